package weigh

import (
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// claimsOfCopies returns new claims for the inlined sites whose estimates lie outside their bounds.
func claimsOfCopies(s *step.Step, others derive.Premises, estimates map[*ir.Instr][]float64) ([]step.Weights, error) {
	known := make(map[string]*derive.Known, len(s.Changes))
	for _, change := range s.Changes {
		known[change.Before.Name] = knownOf(change.Before)
	}
	result, err := derive.Step(s, derive.Lookup(func(name string) *derive.Known {
		if changed, found := known[name]; found {
			return changed
		}
		return others.Of(name)
	}, others.Exits))
	if err != nil {
		return nil, err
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
	return claims, nil
}
