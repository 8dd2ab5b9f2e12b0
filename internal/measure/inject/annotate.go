package inject

import (
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// With returns the result that other calls give.
func (r Result) With(calls []*Call) *Result {
	r.Calls, r.Module = calls, r.original.Fork()
	counts, summary := r.Counts(), profile.ReadSummary(r.original)
	// With a sample profile, LLVM knows how often a call ran only from the call itself.
	countsEveryCall := summary != nil && summary.Format == "SampleProfile"
	for _, f := range r.original.Funcs() {
		if r.Injected[f.Name] {
			r.Module.SetFunc(annotated(f, counts[f.Name], countsEveryCall))
		}
	}
	return &r
}

// Counts adds up those of the calls.
func (r *Result) Counts() profile.ModuleCounts {
	counts := profile.ModuleCounts{}
	for _, call := range r.Calls {
		counts.Add(call.Outcome.Counts, call.Repeats)
	}
	return counts
}

// annotated returns a copy of f that claims the counts. A site that never ran keeps what it has.
func annotated(f *ir.Function, counts profile.Counts, countsEveryCall bool) *ir.Function {
	f = f.Clone()
	for _, site := range profile.Sites(f) {
		if arms := counts.Of(site); site.Kind == profile.Entry || profile.Sum(arms) > 0 {
			profile.SetClaim(site, profile.Claim{Kind: profile.Weights, Weights: arms})
		}
	}
	var runs *freq.Counts
	for in := range f.Instrs() {
		if in.Op != ir.OpCall || in.CallsIntrinsic() || !countsEveryCall && in.Meta.Get("prof") == nil {
			continue
		}
		if runs == nil {
			runs = freq.Claimed(f)
		}
		if count := runs.Blocks[in.Block.Index]; count != nil {
			f.SetMeta(in, "prof", profile.RecountedCall(in, freq.Round(count)))
		}
	}
	return f
}

// Notes name the functions that are left without a profile.
func (r *Result) Notes() (notes []string) {
	if r.Guessed {
		notes = append(notes, GuessedNote)
	}
	if len(r.Failed) > 0 {
		notes = append(notes, "No plausible profile was found, so not checked: "+measure.SomeOf(r.Failed)+".")
	}
	return notes
}
