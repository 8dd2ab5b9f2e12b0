package check

import (
	"weighbridge/internal/derive"
	"weighbridge/internal/profile"
)

// VerdictOf returns what a site's bounds make of a claim that is off: Derivable, Impossible or Undetermined.
func VerdictOf(bounds derive.Bounds, claim profile.Claim, tolerance float64) Verdict {
	switch {
	case bounds.Runs() && bounds.Narrow(tolerance):
		return Derivable
	case claim.Kind == profile.Weights && profile.Exceeds(bounds.Distance(claim.Weights), tolerance):
		return Impossible
	}
	return Undetermined
}

// Settle sets a finding's verdict, bounds and derived weights.
func (f *Finding) Settle(bounds derive.Bounds, tolerance float64) {
	var claim profile.Claim
	if f.Kind == Wrong {
		claim = profile.Claim{Kind: profile.Weights, Weights: f.Claimed}
	}
	if f.Verdict = VerdictOf(bounds, claim, tolerance); f.Verdict == Derivable {
		f.Derived = bounds.Ratio()
	}
	f.Bounds = nil
	if bounds.Shares == nil {
		f.Bounds = []Range{{float64(bounds.Total.Low), float64(bounds.Total.High)}}
	}
	for _, share := range bounds.Shares {
		low, high := share.Floats()
		f.Bounds = append(f.Bounds, Range{low, high})
	}
}
