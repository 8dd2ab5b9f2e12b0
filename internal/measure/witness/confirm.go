package witness

import (
	"context"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/profile"
)

// Outcome is what made-up calls say of the way in which a site's bounds were derived.
type Outcome uint8

// The outcomes.
const (
	Unreached Outcome = iota // no call ran the site, or none gave bounds that could fail
	Confirmed
	Refuted // the counts of some mix lie outside the bounds derived for it
)

// Confirm derives the step from the counts before it of several mixes, and sees whether those after it lie inside.
// The premises are the real profile's. It fails only if a function cannot be parsed.
func (s *Step) Confirm(ctx context.Context, site profile.Site, premises derive.Premises) (Outcome, error) {
	outcome, err := s.confirmIn(ctx, s.localWorld(), s.localRoots(site), site, premises)
	if err != nil || outcome == Confirmed || !seesWholeModule(s.step) {
		return outcome, err
	}
	whole, err := s.confirmIn(ctx, s.wholeWorld(), s.wholeRoots(site), site, premises)
	if whole == Unreached {
		return outcome, err
	}
	return whole, err
}

func (s *Step) confirmIn(ctx context.Context, w *world, roots []string, site profile.Site, premises derive.Premises) (Outcome, error) {
	w.gather(ctx, roots, site)
	if !s.Brief {
		w.insist(ctx, roots, site)
	}
	calls, exits := slices.DeleteFunc(slices.Clone(w.calls), func(c *Call) bool { return !c.regular }), derive.AssumeReturns()
	reaches := func(c *Call) bool { return c.reaches(site) }
	if !slices.ContainsFunc(calls, reaches) {
		calls, exits = w.calls, nil
	}
	outcome := Unreached
	for _, mix := range mixesFor(site, calls, premises) {
		tested, err := s.test(w, mix, site, premises, exits)
		if err != nil || tested == Refuted {
			return Refuted, err
		}
		outcome = max(outcome, tested)
	}
	return outcome, ctx.Err()
}

// mixesFor returns the mixes that test a site. That of all calls finds a wrong equation wherever it bites. That of the calls which
// fit the real profile is derived as the real one was. A single call gives the narrowest bounds, so there is one for each arm.
func mixesFor(site profile.Site, calls []*Call, premises derive.Premises) (mixes []Mix) {
	const mostSingles = 4
	reaching := slices.DeleteFunc(slices.Clone(calls), func(c *Call) bool { return !c.reaches(site) })
	if len(reaching) == 0 {
		return nil
	}
	mixes = append(mixes, weighted(calls))
	fitting := slices.DeleteFunc(slices.Clone(calls), func(c *Call) bool { return !c.fits(premises) })
	if len(fitting) < len(calls) && slices.ContainsFunc(fitting, func(c *Call) bool { return c.reaches(site) }) {
		mixes = append(mixes, weighted(fitting))
	}
	var seen [][]bool // the sets of arms that a single call took
	for _, call := range reaching {
		single := Mix{{call, 1}}
		var taken []bool
		for _, n := range single.After(site) {
			taken = append(taken, n > 0)
		}
		if len(calls) > 1 && len(seen) < mostSingles && !slices.ContainsFunc(seen, func(other []bool) bool { return slices.Equal(other, taken) }) {
			seen, mixes = append(seen, taken), append(mixes, single)
		}
	}
	return mixes
}

// test refutes a site by any other of its function too, since they share their equations.
func (s *Step) test(w *world, mix Mix, site profile.Site, profiled derive.Premises, exits *derive.Exits) (Outcome, error) {
	before, after := mix.Counts()
	premises := w.premises(before, exits)
	var callsAfter profile.ModuleCalls
	if restsOnCalls(site, profiled) {
		premises, callsAfter = mix.withCalls(premises, profiled)
	}
	result, err := derive.Step(s.step, premises)
	if err != nil {
		return Unreached, err
	}
	if site.Kind.OfCall() {
		return testCall(result, site, callsAfter), nil
	}
	name, bounds := site.Func.Name, result.Bounds(site)
	if result.Limit(name) == derive.Contradictory || !bounds.Contains(after[name].Of(site)) {
		return Refuted, nil
	}
	if known := result.Solution.Next().Of(name); known != nil {
		for slot, n := range after[name] {
			if !known.At(slot).Contains(n) {
				return Refuted, nil
			}
		}
	}
	if width, _ := bounds.Width().Float64(); width < 1 {
		return Confirmed, nil
	}
	return Unreached, nil
}

func (w *world) premises(before profile.ModuleCounts, exits *derive.Exits) derive.Premises {
	return derive.Lookup(func(name string) *derive.Known {
		if w.opaque[name] {
			return &derive.Known{}
		}
		return derive.KnownOf(before[name], 1)
	}, exits)
}
