package inject

import (
	"slices"

	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// With returns the result that other calls give.
func (r Result) With(calls []*Call) *Result {
	r.Calls, r.Module = calls, r.original.Fork()
	counts, callCounts := r.Counts(), r.CallCounts()
	for _, f := range r.original.Funcs() {
		if r.Injected[f.Name] {
			r.Module.SetFunc(annotated(f, counts[f.Name], callCounts[f.Name], profile.Sampled(r.original)))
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

// CallCounts adds up the counts of the calls that those make. It has none unless some call has a claim.
func (r *Result) CallCounts() profile.ModuleCalls {
	counts := profile.ModuleCalls{}
	for _, call := range r.Calls {
		counts.Add(call.Outcome.Calls, call.Repeats)
	}
	return counts
}

// NewLoader returns one that counts what the calls were counted by.
func (r *Result) NewLoader() *interp.Loader {
	if r.countsCalls {
		return interp.NewLoader().Counting(profile.AnyCall)
	}
	return interp.NewLoader()
}

// countCalls makes the calls again, and this time counts the calls that they make, if any has or needs a claim.
func (r *Result) countCalls(calls []*Call) {
	claimsCalls := func(f *ir.Function) bool { return profile.CallClaims(f) != nil }
	if r.countsCalls = profile.Sampled(r.original) || slices.ContainsFunc(r.original.Funcs(), claimsCalls); !r.countsCalls {
		return
	}
	module := r.NewLoader().Load(r.original)
	for _, call := range calls {
		call.Outcome.Calls = module.Replay(call.Input, interp.ReplayFuel(call.Outcome.Steps)).Calls
	}
}

// annotated returns a copy of f that claims the counts. A site that never ran keeps what it has, and a value profile
// keeps its shares, which a test needs for its pass to fire. With a sample profile, LLVM knows how often a call ran only from the call itself.
func annotated(f *ir.Function, counts profile.Counts, calls profile.CallCounts, countsEveryCall bool) *ir.Function {
	f = f.Clone()
	for _, site := range profile.Sites(f) {
		if arms := counts.Of(site); site.Kind == profile.Entry || profile.Sum(arms) > 0 {
			profile.SetClaim(site, profile.Claim{Kind: profile.Weights, Weights: arms})
		}
	}
	for in := range f.Instrs() {
		claim, count := profile.CallClaimOf(in), calls[in.Index]
		switch {
		case claim != nil && claim.Kind == profile.EdgeValues:
			if claim = count.Claim(in, nil); count.Runs > 0 {
				f.SetMeta(in, "prof", claim.Node())
			}
		case claim != nil, countsEveryCall && profile.CanHave(in, profile.NoValues):
			f.SetMeta(in, "prof", profile.RecountedCall(in, count.Runs))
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
