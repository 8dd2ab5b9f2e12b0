// Package weigh is where the built-in passes get their weights. It hands a
// step's lineage to package derive, with the input's claims as premises, and
// moves the pass's own estimate, which conserves flow, into the bounds that come back.
package weigh

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// widestGuess is how wide the bounds may be for their middle to be worth more than `unknown`.
const widestGuess = 0.5

// resolution keeps the rounding of counts that are only ratios from showing in the weights.
const resolution = 1 << 16

// mostDerivedSites is how many sites of one function a pass may change and still have bounds derived,
// which takes about a millisecond each. Beyond it the pass's own estimate stands.
const mostDerivedSites = 2000

// Function lets transform edit f, a definition of m, through the fresh editor e, and then weighs the sites
// whose counts that changed. others is what is known of m's other functions. After is nil if nothing changed.
func Function(m *ir.Module, f *ir.Function, e *edit.Editor, others derive.Premises, transform func()) (step.Change, error) {
	var counts *freq.Counts
	var scale *big.Rat
	if hasWeights(f) {
		if counts = freq.Claimed(f); counts.Slots[0].Sign() == 0 {
			counts = freq.Solve(f, 1, premise.Weights) // weights in a function said never to run are still ratios
			counts.Relative = true
		}
		scale = premise.ScaleFor(counts, resolution)
		assumeFlow(e, f, counts, scale)
	}
	if transform(); !e.Changed() {
		return step.Change{}, nil
	}
	estimates := e.Estimates()
	change := e.Finish()
	if counts == nil || !anyRuns(estimates) {
		return change, nil
	}
	boundsOf := derive.OpenBounds
	if len(estimates) <= mostDerivedSites {
		after := m.Fork()
		after.SetFunc(change.After)
		s := &step.Step{Function: f.Name, Before: m, After: after, Changes: []step.Change{change}}
		result, err := derive.Step(s, others.With(map[string]*derive.Known{f.Name: premise.Scaled(f, premise.Weights, counts, scale)}))
		if err != nil {
			return step.Change{}, err
		}
		boundsOf = result.Bounds
	}
	shareCorrections(change, estimates, boundsOf)
	var claims []step.Weights
	for _, site := range profile.Sites(change.After)[1:] {
		// A site that does not run keeps its claim, and so does a hint.
		if estimate := estimates[site.Instr]; runs(estimate) && profile.ClaimOf(site).Kind != profile.Expected {
			claims = append(claims, step.Weights{Site: site, Claim: claimWithin(site, boundsOf(site), estimate, scale)})
		}
	}
	write(claims)
	Trips(&step.Step{Function: f.Name, Before: m, Changes: []step.Change{change}})
	return change, nil
}

// shareCorrections keeps the copies of a site adding up: what the bounds take from the rarer ones goes to the most frequent.
//
//	guard 10:0, latch 1258:9    =>    guard 9:1, since its first run must skip the loop; so latch 1259:8
func shareCorrections(change step.Change, estimates map[*ir.Instr][]float64, boundsOf func(profile.Site) derive.Bounds) {
	copies := map[int32][]profile.Site{}
	for _, site := range profile.Sites(change.After)[1:] {
		estimate, origin := estimates[site.Instr], change.Origins.At(site.Instr.Index)
		if origin.Func != "" && site.Kind == profile.Branch && runs(estimate) && !slices.ContainsFunc(estimate, math.IsNaN) {
			copies[origin.Index] = append(copies[origin.Index], site)
		}
	}
	total := func(site profile.Site) float64 { return estimates[site.Instr][0] + estimates[site.Instr][1] }
	for _, sites := range copies {
		most := slices.MaxFunc(sites, func(a, b profile.Site) int { return cmp.Compare(total(a), total(b)) })
		for _, site := range sites {
			if site == most || !boundsOf(site).Total.Exact() {
				continue
			}
			for arm, count := range within(boundsOf(site), estimates[site.Instr]) {
				estimates[most.Instr][arm] += estimates[site.Instr][arm] - float64(count)
			}
		}
	}
}

// NewSites weighs the sites that a step made from nothing, in the functions that have a
// profile. It edits the functions that the step changed, which must not be shared yet.
func NewSites(s *step.Step) error {
	var sites []profile.Site
	for _, change := range s.Changes {
		if change.Before == nil || change.After == nil || !profiled(change.Before) {
			continue
		}
		for _, site := range profile.Sites(change.After)[1:] {
			if change.Origins.At(site.Instr.Index).Func == "" {
				sites = append(sites, site)
			}
		}
	}
	if len(sites) == 0 {
		return nil
	}
	result, err := derive.Step(s, premisesOf(s.Before))
	if err != nil {
		return err
	}
	claims := make([]step.Weights, len(sites))
	for i, site := range sites {
		claims[i] = step.Weights{Site: site, Claim: middle(result.Bounds(site))}
	}
	write(claims)
	return nil
}

// write comes last, since derive must see the step as the pass left it.
func write(claims []step.Weights) {
	for _, w := range claims {
		profile.SetClaim(w.Site, w.Claim)
	}
}

func runs(estimate []float64) bool {
	return slices.ContainsFunc(estimate, func(arm float64) bool { return !(arm < 1e-6) })
}

func anyRuns(estimates map[*ir.Instr][]float64) bool {
	for _, estimate := range estimates {
		if runs(estimate) {
			return true
		}
	}
	return false
}

// middle returns the claim for a site of which nothing is known but its bounds.
func middle(bounds derive.Bounds) profile.Claim {
	if width, _ := bounds.Width().Float64(); width > widestGuess || bounds.Total.High == 0 {
		return profile.Claim{Kind: profile.Unknown}
	}
	return profile.Claim{Kind: profile.Weights, Weights: bounds.Ratio()}
}

func claimWithin(site profile.Site, bounds derive.Bounds, estimate []float64, scale *big.Rat) profile.Claim {
	old := profile.ClaimOf(site)
	claim := profile.Claim{Kind: profile.Weights}
	if old.Kind != profile.Weights || slices.ContainsFunc(estimate, math.IsNaN) {
		if claim = middle(bounds); claim.Kind == profile.Unknown && old.Kind != profile.Weights {
			return old
		}
	} else if claim.Weights = within(bounds, estimate); profile.Sum(claim.Weights) == 0 {
		return old
	}
	if scale.Cmp(big.NewRat(1, 1)) != 0 {
		profile.LowestTerms(claim.Weights)
	}
	return claim
}

// within returns the counts inside the bounds that lie nearest to an estimate, and have its total if they can.
// Two sites whose estimates share one guess are moved alike, so that flow is still conserved.
func within(bounds derive.Bounds, estimate []float64) []uint64 {
	if width, _ := bounds.Width().Float64(); width == 0 && bounds.Total.High > 0 && !bounds.Total.Exact() {
		return bounds.Ratio()
	}
	weights, total := make([]uint64, len(estimate)), 0.0
	for i, arm := range estimate {
		weights[i] = nearest(bounds.Counts[i], arm)
		total += arm
	}
	want, have := nearest(bounds.Total, total), profile.Sum(weights)
	for i, count := range bounds.Counts {
		if have < want {
			gain := min(want-have, count.High-weights[i])
			weights[i], have = weights[i]+gain, have+gain
		} else {
			loss := min(have-want, weights[i]-count.Low)
			weights[i], have = weights[i]-loss, have-loss
		}
	}
	return weights
}

func nearest(allowed derive.Interval, count float64) uint64 {
	return min(max(profile.Whole(count), allowed.Low), allowed.High)
}
