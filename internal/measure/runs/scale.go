package runs

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// claimScale relates a profile's numbers to the counts of one run.
type claimScale struct {
	runs    uint64 // how many runs the entry counts add up
	plusOne bool   // every weight is a count plus one
}

func scaleOf(m *ir.Module, counts profile.ModuleCounts) claimScale {
	scale := claimScale{runs: 1}
	if profile.Sampled(m) {
		return scale
	}
	if main := m.Func("main"); main != nil {
		if claim := profile.EntryClaim(main); claim.Kind == profile.Weights {
			scale.runs = max(claim.Weights[0]/max(counts["main"].Entry(), 1), 1)
		}
	}
	votes := 0
	for _, f := range m.Funcs() {
		if counts[f.Name] == nil {
			continue
		}
		for _, site := range profile.Sites(f)[1:] {
			claim, measured := profile.ClaimOf(site), counts[f.Name].Of(site)
			if claim.Kind != profile.Weights || profile.Sum(measured) == 0 {
				continue
			}
			if slices.Contains(claim.Weights, 0) {
				return scale
			}
			votes += plusOneVote(claim, measured, scale.runs)
		}
	}
	scale.plusOne = votes > 0
	return scale
}

// plusOneVote is 1 if a site's weights are its counts plus one, and -1 if they are the counts.
func plusOneVote(claim profile.Claim, measured []uint64, runs uint64) int {
	switch profile.Sum(claim.Weights) {
	case profile.Sum(measured) * runs:
		return -1
	case profile.Sum(measured)*runs + uint64(len(measured)):
		return 1
	}
	return 0
}
