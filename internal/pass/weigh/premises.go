package weigh

import (
	"math"
	"math/big"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Profiled reports whether a loaded definition has an entry count or any measured weights.
func Profiled(f *ir.Function) bool {
	_, counted := freq.EntryCount(f)
	return counted || hasWeights(f)
}

func hasWeights(f *ir.Function) bool {
	return slices.ContainsFunc(profile.Sites(f)[1:], func(site profile.Site) bool { return weightsOf(site) != nil })
}

// weightsOf returns a site's weights, unless it has none or they are only a hint.
func weightsOf(site profile.Site) []uint64 {
	if claim := profile.ClaimOf(site); claim.Kind == profile.Weights {
		return claim.Weights
	}
	return nil
}

// Premises returns what the claims of a module, whose bodies are loaded, say about its counts.
func Premises(m *ir.Module) derive.Premises {
	known := make(map[string]*derive.Known)
	for _, f := range m.Funcs() {
		if f.Defined {
			known[f.Name] = Known(f)
		}
	}
	return derive.Premises{Exits: derive.AssumeReturns()}.With(known)
}

// Known returns what the claims of a loaded definition say about its counts: nil if it never ran.
func Known(f *ir.Function) *derive.Known {
	if entry, counted := freq.EntryCount(f); counted && entry == 0 && !hasWeights(f) {
		return nil
	}
	counts := freq.Claimed(f)
	if counts.Relative {
		return knownOf(f, counts, nil)
	}
	return knownOf(f, counts, big.NewRat(1, 1))
}

// knownOf multiplies counts by scale. Without a scale only the zeros and the ratios are known.
func knownOf(f *ir.Function, counts *freq.Counts, scale *big.Rat) *derive.Known {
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
	inexact := func(count derive.Interval) bool { return !count.Exact() }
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

// scaleFor returns a number of runs over which counts that are only ratios become whole, or else
// large enough for rounding not to matter. It is 1 for counts that look measured.
func scaleFor(counts *freq.Counts) *big.Rat {
	const resolution, mostDenominatorBits, mostBits = 1 << 16, 20, 50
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
