package picture

import (
	"strconv"

	"weighbridge/internal/profile"
)

// shares holds a site's claim beside its counts.
type shares struct {
	claim           profile.Claim
	counts          []uint64 // nil if the program was not run
	weight, ran     float64  // the sums of the claim and of the counts
	arms            int
	claimIsReadable bool
}

func (g *Graph) sharesOf(site profile.Site) shares {
	s := shares{claim: profile.ClaimOf(site), arms: site.Arms}
	s.weight, s.claimIsReadable = float64(profile.Sum(s.claim.Weights)), len(s.claim.Weights) == site.Arms
	if g.measured {
		s.counts = g.counts.Of(site)
		s.ran = float64(profile.Sum(s.counts))
	}
	return s
}

func sumOf(values []uint64, arms []int) (sum float64) {
	for _, arm := range arms {
		sum += float64(values[arm])
	}
	return sum
}

func (s shares) claimed(arms []int) float64 {
	switch {
	case !s.claimIsReadable:
		return 0
	case s.weight == 0: // LLVM reads weights that are all zero as even
		return float64(len(arms)) / float64(s.arms)
	}
	return sumOf(s.claim.Weights, arms) / s.weight
}

func (s shares) measured(arms []int) float64 {
	if s.ran == 0 {
		return 0
	}
	return sumOf(s.counts, arms) / s.ran
}

// lines describes some arms together: the claim, then the measurement.
func (s shares) lines(arms []int) []line {
	claim := "claimed " + percent(s.claimed(arms))
	switch {
	case s.claim.Kind == profile.Unknown:
		claim = "unknown"
	case !s.claimIsReadable:
		claim = "no claim"
	case s.claim.Kind == profile.Expected:
		claim = "expected " + percent(s.claimed(arms))
	}
	switch {
	case s.counts == nil:
		return []line{{text: claim}}
	case s.ran == 0:
		return []line{{claim, "dim"}, {"never ran", "dim"}}
	}
	return []line{{text: claim}, {text: "measured " + percent(s.measured(arms))}}
}

// percent never rounds a share to none or to all.
func percent(share float64) string {
	switch {
	case share == 0:
		return "0%"
	case share == 1:
		return "100%"
	case share < 0.001:
		return "<0.1%"
	case share > 0.999:
		return ">99.9%"
	}
	return strconv.FormatFloat(100*share, 'f', 1, 64) + "%"
}
