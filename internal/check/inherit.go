package check

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// premisesOf returns the sites before the step whose claims a pass would have needed.
// Shares that follow from one function alone are the same whatever its entry count.
func (b *blamedStep) premisesOf(d measure.Derivation, support derive.Support) (premises []earlier) {
	foreign := func(site profile.Site) bool { return site.Func.Name != d.Site.Func.Name }
	scaleFree := d.Site.Kind != profile.Entry && (d.AssumedCalls > 0 || !slices.ContainsFunc(support.Sites, foreign))
	for _, site := range support.Sites {
		if !scaleFree || site.Kind != profile.Entry {
			premises = append(premises, b.earlier(site))
		}
	}
	if call := support.Profiled; call.Instr != nil {
		if r := b.states.At(call.Func.Name, b.time-1).callAt(call.Instr.Index); r != nil && !r.sharesAreRight(b.Tolerance) {
			premises = append(premises, earlier{record: &r.record, site: call})
		}
	}
	return premises
}

// inherits reports whether a finding's bounds rest on claims that could not be relied on.
func (b *blamedStep) inherits(found *finding.Finding, premises []earlier, calls []derive.Call) (because string, inherited bool) {
	if i := slices.IndexFunc(premises, earlier.inDoubt); i >= 0 {
		return fmt.Sprintf("its weights follow from %s, which was already off", finding.Describe(premises[i].site)), true
	}
	hint := slices.IndexFunc(premises, func(e earlier) bool { return e.claim.Kind == profile.Expected && e.standing == exempt })
	if hint >= 0 && found.Verdict != finding.Undetermined {
		return fmt.Sprintf("its weights follow from %s, which has only a hint", finding.Describe(premises[hint].site)), true
	}
	return b.misled(calls)
}

// callsOfIdleCallers returns the calls through which the step may have inlined a function into one that never ran.
// No bound rests on them, but if that caller claims to run, the inliner takes its claim from the callee's.
func (b *blamedStep) callsOfIdleCallers(site profile.Site) (calls []derive.Call) {
	if site.Kind != profile.Entry || !strings.HasSuffix(b.step.Pass, "inline") {
		return nil
	}
	for _, change := range b.step.Changes {
		if change.Before == nil {
			continue
		}
		if s := b.states.At(change.Before.Name, b.time-1); !s.known() || !s.idle() || s.records[0].standing == right {
			continue
		}
		for in := range change.Before.Instrs() {
			if in.Call != nil && b.leadsTo(in.CalleeName(), site.Func.Name, map[string]bool{}) {
				calls = append(calls, derive.Call{Instr: in})
			}
		}
	}
	return calls
}

// leadsTo reports whether a function is another, or may call it by name before the step.
func (b *blamedStep) leadsTo(from, to string, seen map[string]bool) bool {
	loads := func(f *ir.Function) bool { return f != nil && f.Defined && f.Load() == nil }
	f := b.step.Before.Func(from)
	if from == to || seen[from] || !loads(f) {
		return from == to
	}
	if whole := b.input.Module.Func(from); f.IsStub() && loads(whole) {
		f = whole // it never ran, so the steps lack its code
	}
	seen[from] = true
	for in := range f.Instrs() {
		if in.Call != nil && b.leadsTo(in.CalleeName(), to, seen) {
			return true
		}
	}
	return false
}

// findingAmong returns the finding about the first of some sites that is in doubt and has one, or nil.
func findingAmong(sites []earlier) *finding.Finding {
	for _, e := range sites {
		if e.inDoubt() && e.found != nil {
			return e.found
		}
	}
	return nil
}

// findingInCallers returns the worst finding that stood in the functions which make some calls, or nil.
func (b *blamedStep) findingInCallers(calls []derive.Call) (worst *finding.Finding) {
	for _, call := range calls {
		caller := b.states.At(call.Instr.Block.Func.Name, b.time-1)
		if !caller.known() {
			continue
		}
		for _, r := range caller.records {
			if r.standing >= unsure && r.found != nil && (worst == nil || r.found.Misplaced > worst.Misplaced) {
				worst = r.found
			}
		}
	}
	return worst
}

// hasDoubt reports whether some claim of a function could not be relied on before the step.
func (b *blamedStep) hasDoubt(function string) bool {
	s := b.states.At(function, b.time-1)
	return s == nil || slices.ContainsFunc(s.records, func(r record) bool { return r.standing != right })
}

// misled reports whether the claims of callers put the number of some inlined calls off. A pass
// takes that number from the callee's entry count, and has no other way to know it.
func (b *blamedStep) misled(calls []derive.Call) (because string, misled bool) {
	byCaller := map[*ir.Function][]derive.Call{}
	var callers []*ir.Function
	for _, call := range calls {
		caller := call.Instr.Block.Func
		if byCaller[caller] == nil && b.hasDoubt(caller.Name) {
			callers = append(callers, caller)
		}
		byCaller[caller] = append(byCaller[caller], call)
	}
	for _, caller := range callers {
		claimed, known := claimedCalls(caller, byCaller[caller])
		if !known {
			return fmt.Sprintf("the weights of @%s, which were already off, do not say how often the inlined calls ran", ir.Quote(caller.Name)), true
		}
		var made derive.Interval
		for _, call := range byCaller[caller] {
			made = made.Plus(call.Count)
		}
		if profile.Exceeds(derive.EntryBounds(made).Distance([]uint64{claimed}), b.Tolerance) {
			return fmt.Sprintf("the weights of @%s, which were already off, put the inlined calls at %d and not %s", ir.Quote(caller.Name), claimed, made), true
		}
	}
	return "", false
}

// claimedCalls returns how often some calls are made if their function's claims are true.
func claimedCalls(caller *ir.Function, calls []derive.Call) (count uint64, known bool) {
	counts, sum := freq.Claimed(caller), new(big.Rat)
	for _, call := range calls {
		runs := counts.Blocks[call.Instr.Block.Index]
		if runs == nil || counts.Relative {
			return 0, false
		}
		sum.Add(sum, runs)
	}
	total, _ := sum.Float64()
	return profile.Whole(total), true
}
