package weigh

import (
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Copies moves the estimates for the sites that a step inlined into the first function of its
// changes, which must not be shared yet, into their bounds. A site whose estimate lies inside keeps its claim.
func Copies(s *step.Step, others derive.Premises, estimates map[*ir.Instr][]float64) error {
	if !anyRuns(estimates) {
		return nil
	}
	known := make(map[string]*derive.Known, len(s.Changes))
	for _, change := range s.Changes {
		known[change.Before.Name] = knownOf(change.Before)
	}
	result, err := derive.Step(s, others.With(known))
	if err != nil {
		return err
	}
	var claims []step.Weights
	for _, site := range profile.Sites(s.Changes[0].After)[1:] {
		estimate := estimates[site.Instr]
		if !runs(estimate) {
			continue
		}
		bounds := result.Bounds(site)
		inside := slices.EqualFunc(estimate, bounds.Counts, func(arm float64, count derive.Interval) bool {
			return arm > float64(count.Low)-1e-3 && arm < float64(count.High)+1e-3
		})
		if weights := within(bounds, estimate); !inside && profile.Sum(weights) > 0 {
			claims = append(claims, step.Weights{Site: site, Claim: profile.Claim{Kind: profile.Weights, Weights: weights}})
		}
	}
	write(claims)
	return nil
}
