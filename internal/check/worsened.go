package check

import (
	"math"
	"math/big"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/freq"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// worsened returns the bounds of a site whose claim is further off than the wrong claims before the step can explain.
//
//	head: br %go, %body, %out    claimed 700:1000, ran 1000:1000
//	=>
//	body: br %go, %body, %out    claimed 4294966996:1000, ran 0:1000
//
// The step is derived again with each count anywhere between what it was and what was claimed.
// Those bounds hold whatever a pass believed, so a claim far outside them is the pass's own work.
func (b *blamedStep) worsened(s *suspect, d measure.Derivation, doubted []earlier) (worse measure.Derivation, found bool, err error) {
	claim, explicable := s.state.claims[s.site], b.explicable(doubted)
	if !b.mayHaveWorsened(s, doubted) || d.Bounds.Distance(claim.Weights) <= explicable {
		return worse, false, nil
	}
	widened := map[string]*derive.Known{}
	for _, e := range doubted {
		if name := e.site.Func.Name; widened[name] == nil {
			widened[name] = betweenCountsAndClaims(b.states.At(name, b.time-1), d.Premises.Of(name), d.AssumedCalls == 0)
		}
	}
	worse = d
	worse.Premises = d.Premises.With(widened)
	if worse.Result, err = derive.Step(b.step.Step, worse.Premises); err != nil {
		return worse, false, err
	}
	worse.Bounds = worse.Result.Bounds(d.Site)
	return worse, worse.Bounds.Distance(claim.Weights) > explicable, nil
}

// explicable is the error that wrong claims may cause without a fault of the pass.
// One of e in a premise is one of 2e in a site that gets half of its runs.
func (b *blamedStep) explicable(doubted []earlier) float64 {
	worst := 0.0
	for _, e := range doubted {
		worst = max(worst, e.err)
	}
	return b.Tolerance + 2*worst
}

// mayHaveWorsened reports whether a site is much further off than claims before the step that are known to be a little off.
func (b *blamedStep) mayHaveWorsened(s *suspect, doubted []earlier) bool {
	unmeasurable := func(e earlier) bool {
		return e.claim.Kind != profile.Weights || e.standing == unsure && !b.input.Measured
	}
	// An entry count is a difference, which makes a small error of its terms a large one.
	return s.site > 0 && len(doubted) > 0 && !slices.ContainsFunc(doubted, unmeasurable) &&
		s.state.claims[s.site].Kind == profile.Weights && s.state.records[s.site].err > b.explicable(doubted)
}

// betweenCountsAndClaims widens the premises on a function to hold the counts that its claims imply too.
func betweenCountsAndClaims(s *state, known *derive.Known, entryIsOnScale bool) *derive.Known {
	entries := known.At(0)
	if claim := s.claims[0]; entryIsOnScale && claim.Kind == profile.Weights {
		entries = derive.Interval{Low: min(entries.Low, claim.Weights[0]), High: max(entries.High, claim.Weights[0])}
	}
	perEntry := freq.Solve(s.IR, 1, func(site profile.Site) []uint64 {
		if _, i := s.recordOf(site); i > 0 && s.claims[i].Kind == profile.Weights {
			return s.claims[i].Weights
		}
		return nil
	}).Slots
	counts := slices.Repeat([]derive.Interval{{High: derive.Unbounded}}, len(perEntry))
	for slot, frequency := range perEntry {
		if frequency != nil {
			low, high := times(frequency, entries)
			counts[slot] = derive.Interval{Low: min(known.At(slot).Low, low), High: max(known.At(slot).High, high)}
		}
	}
	return &derive.Known{Counts: counts}
}

func times(frequency *big.Rat, entries derive.Interval) (low, high uint64) {
	f, _ := frequency.Float64()
	if high = profile.Whole(math.Ceil(f * float64(entries.High))); entries.High == derive.Unbounded && f > 0 {
		high = derive.Unbounded
	}
	return profile.Whole(math.Floor(f * float64(entries.Low))), high
}
