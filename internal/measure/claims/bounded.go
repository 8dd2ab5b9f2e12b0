package claims

import (
	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// bounded is a version of a function with the bounds of its sites. It is a measure.Counts.
type bounded struct {
	*measure.Version
	unit
	sites   []siteBounds
	entry   derive.Bounds  // in the unit of the other sites
	deriver *deriver       // of the step that made the bounds, while that is being judged
	result  *derive.Result // likewise, the one that bounds its calls
}

type siteBounds struct {
	derive.Bounds
	margin float64
}

// unit says what a function's counts are counts of.
type unit struct {
	assumedCalls uint64 // unless 0, they are for so many calls, and not on the scale of the entry counts
	rounded      bool   // the weights were no counts, so that their last digit may be wrong
	sampled      bool   // they count samples
}

func newBounded(f *ir.Function, u unit) *bounded {
	v := measure.NewVersion(f)
	return &bounded{Version: v, unit: u, sites: make([]siteBounds, len(v.Sites))}
}

func (b *bounded) function() *measure.Function {
	return &measure.Function{Version: b.Version, Counts: b, Calls: b.call}
}

func (b *bounded) Total(site int) derive.Interval          { return b.sites[site].Total }
func (b *bounded) Narrow(site int, tolerance float64) bool { return b.sites[site].Narrow(tolerance) }
func (b *bounded) Observed() (profile.Counts, bool)        { return nil, false }
func (b *bounded) Relative() bool                          { return b.rounded }

func (b *bounded) Bounds(site int) derive.Bounds {
	if site == 0 {
		return b.entry
	}
	return b.sites[site].Bounds
}

func (b *bounded) Error(site int, weights []uint64) (least, most float64) {
	width, _ := b.sites[site].Width().Float64()
	least = b.sites[site].Distance(weights)
	return least, least + width
}

func (b *bounded) Margin(site int) float64 {
	if b.deriver != nil {
		b.sites[site].margin = max(b.sites[site].margin, b.deriver.margin(b, site))
	}
	return b.sites[site].margin
}

// Executions gives those for each call of the function where the weights are no counts.
func (b *bounded) Executions(site int, claim profile.Claim) float64 {
	least := b.sites[site].Total.Low
	switch {
	case site == 0:
		return float64(max(least, profile.Sum(claim.Weights)))
	case b.rounded:
		return float64(least) / float64(max(b.assumedCalls, 1))
	}
	return float64(least)
}

// grain returns how many executions half a unit of a site's weights stands for, or their noise if they are sampled.
// Weights as small as 3:1 are taken to be meant exactly.
func (b *bounded) grain(site int) float64 {
	const leastRounded = 100
	if weights := b.Claims[site].Weights; b.sampled && weights != nil {
		return float64(b.sites[site].Total.Low) * profile.Noise(weights)
	}
	sum := profile.Sum(b.Claims[site].Weights)
	if sum < leastRounded {
		return 0
	}
	return float64(b.sites[site].Total.Low) / float64(sum) / 2
}
