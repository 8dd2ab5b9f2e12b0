package premise

import (
	"math"
	"math/big"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Weights returns a site's weights, unless it has none or they are only a hint.
func Weights(site profile.Site) []uint64 {
	if claim := profile.ClaimOf(site); claim.Kind == profile.Weights {
		return claim.Weights
	}
	return nil
}

// Scaled returns the premises that counts give when multiplied by scale; weights are those that they were solved from.
// Without a scale only the zeros and the ratios are known.
func Scaled(f *ir.Function, weightsOf func(profile.Site) []uint64, counts *freq.Counts, scale *big.Rat) *derive.Known {
	known := &derive.Known{Counts: make([]derive.Interval, len(counts.Slots))}
	var scaled big.Rat
	for slot, count := range counts.Slots {
		switch {
		case count != nil && count.Sign() == 0:
		case count == nil || scale == nil:
			known.Counts[slot] = derive.Interval{High: derive.Unbounded}
		default:
			known.Counts[slot] = enclose(scaled.Mul(count, scale))
		}
	}
	for _, site := range profile.Sites(f)[1:] {
		if !slices.ContainsFunc(known.Counts[site.Slot:site.Slot+site.Arms], inexact) {
			continue
		}
		// Rounded counts cannot keep an exact ratio, so only one of the two is a premise.
		if weights := weightsOf(site); profile.Sum(weights) > 0 && slices.Max(weights) <= math.MaxUint32 &&
			(scale == nil || slices.Contains(counts.Slots[site.Slot:site.Slot+site.Arms], nil)) {
			if known.Ratios == nil {
				known.Ratios = make(map[int][]uint64)
			}
			known.Ratios[site.Slot] = weights
		}
	}
	return known
}

// enclose returns the integers next to a count.
func enclose(count *big.Rat) derive.Interval {
	floor := new(big.Int).Quo(count.Num(), count.Denom())
	switch {
	case !floor.IsInt64():
		return derive.Interval{Low: math.MaxInt64, High: derive.Unbounded}
	case count.IsInt():
		return derive.Exactly(floor.Uint64())
	}
	return derive.Interval{Low: floor.Uint64(), High: floor.Uint64() + 1}
}

// ScaleFor returns a number of runs over which counts that are only ratios become whole multiples of resolution, or else
// large enough for rounding not to matter. It is 1 for counts that look measured.
func ScaleFor(counts *freq.Counts, resolution int64) *big.Rat {
	const mostDenominatorBits, mostBits = 20, 50
	common, largest := big.NewInt(1), 0
	for _, count := range counts.Slots {
		if count == nil {
			continue
		}
		largest = max(largest, count.Num().BitLen()-count.Denom().BitLen())
		if !count.IsInt() && common.BitLen() <= mostDenominatorBits {
			divisor := new(big.Int).GCD(nil, nil, common, count.Denom())
			common.Mul(common, divisor.Quo(count.Denom(), divisor))
		}
	}
	switch {
	case !counts.Relative && common.BitLen() == 1:
		return big.NewRat(1, 1)
	case common.BitLen() > mostDenominatorBits || largest+common.BitLen()+16 > mostBits:
		return big.NewRat(1<<max(mostBits-largest-10, 0), 1)
	}
	return big.NewRat(common.Int64()*resolution, 1)
}

// Unscaled returns what is left of known, for a function with the given sites,
// when its counts cannot be compared with others: the zeros and the ratios.
func Unscaled(sites []profile.Site, known *derive.Known) *derive.Known {
	if known == nil || known.Counts == nil {
		return known
	}
	left := &derive.Known{Counts: make([]derive.Interval, len(known.Counts)), Ratios: map[int][]uint64{}}
	for slot, count := range known.Counts {
		if count.High > 0 {
			left.Counts[slot].High = derive.Unbounded
		}
	}
	for _, site := range sites[1:] {
		ratio := known.Ratios[site.Slot]
		if arms := known.Counts[site.Slot : site.Slot+site.Arms]; !slices.ContainsFunc(arms, inexact) {
			ratio = make([]uint64, len(arms))
			for i, arm := range arms {
				ratio[i] = arm.Low
			}
			profile.LowestTerms(ratio)
		}
		if profile.Sum(ratio) > 0 && slices.Max(ratio) <= math.MaxUint32 {
			left.Ratios[site.Slot] = ratio
		}
	}
	return left
}

func inexact(count derive.Interval) bool { return !count.Exact() }

// Profiled reports whether a loaded definition has an entry count, or weights that are no hint.
func Profiled(f *ir.Function) bool {
	b := newBody(nil, f)
	return b.counted || b.weighted
}
