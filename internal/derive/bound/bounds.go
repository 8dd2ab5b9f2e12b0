// Package bound holds the values that go into derive and come out of it: intervals of counts, and the bounds of a site.
package bound

import (
	"math"
	"math/big"
	"slices"

	"weighbridge/internal/profile"
)

// Share is the least and greatest part of a site's executions that take one arm.
// Its ends must not be changed.
type Share struct{ Low, High *big.Rat }

// Bounds encloses the counts that a site can have after a step.
type Bounds struct {
	Counts []Interval // of each arm
	Total  Interval   // of the arms together
	Shares []Share    // of each arm, if the site runs; nil for a site that claims counts
}

// EntryBounds returns the bounds of an entry count that lies in an interval.
func EntryBounds(count Interval) Bounds { return Bounds{Counts: []Interval{count}, Total: count} }

// Runs reports whether the site provably runs.
func (b Bounds) Runs() bool { return b.Total.Low > 0 }

// Width returns a limit on the error between any two sets of counts within the bounds.
func (b Bounds) Width() *big.Rat {
	if b.Shares == nil {
		switch b.Total.High {
		case 0:
			return new(big.Rat)
		case Unbounded:
			return big.NewRat(1, 1)
		}
		return fraction(b.countWidth())
	}
	below, above := big.NewRat(1, 1), big.NewRat(-1, 1)
	for _, share := range b.Shares {
		below.Sub(below, share.Low)
		above.Add(above, share.High)
	}
	return slices.MinFunc([]*big.Rat{below, above, big.NewRat(1, 1)}, (*big.Rat).Cmp)
}

// Narrow reports whether the bounds are narrower than the tolerance, or are a single point.
func (b Bounds) Narrow(tolerance float64) bool {
	width, _ := b.Width().Float64()
	return width == 0 || width < tolerance
}

// Ratio returns weights in the middle of the bounds: the counts themselves
// where they are exact, and for an entry its count. It says little unless they are Narrow.
func (b Bounds) Ratio() []uint64 {
	weights := make([]uint64, len(b.Counts))
	if b.Shares == nil || AllExact(b.Counts) {
		for i, count := range b.Counts {
			weights[i] = count.Low
			if count.High != Unbounded {
				weights[i] += (count.High - count.Low) / 2
			}
		}
		return weights
	}
	if exact := b.ExactRatio(); exact != nil {
		return exact
	}
	// Every arm goes the same part of the way from its least share to its greatest.
	lows, highs := 0.0, 0.0
	for _, share := range b.Shares {
		low, high := share.Floats()
		lows, highs = lows+low, highs+high
	}
	way := 0.0
	if highs > lows {
		way = (1 - lows) / (highs - lows)
	}
	const scale = 1_000_000
	for i, share := range b.Shares {
		low, high := share.Floats()
		weights[i] = uint64(math.Ceil(max(low+way*(high-low), 0)*scale - 1e-6))
	}
	return weights
}

// Floats returns the ends of the share, rounded.
func (s Share) Floats() (low, high float64) {
	low, _ = s.Low.Float64()
	high, _ = s.High.Float64()
	return low, high
}

// ExactRatio returns the shares in lowest terms, or nil unless they are exact and fit 32 bits.
func (b Bounds) ExactRatio() []uint64 {
	common := big.NewInt(1)
	for _, share := range b.Shares {
		if share.Low.Cmp(share.High) != 0 {
			return nil
		}
		gcd := new(big.Int).GCD(nil, nil, common, share.Low.Denom())
		if common.Mul(common, gcd.Div(share.Low.Denom(), gcd)).BitLen() > 32 {
			return nil
		}
	}
	var weights []uint64
	for _, share := range b.Shares {
		weights = append(weights, common.Uint64()/share.Low.Denom().Uint64()*share.Low.Num().Uint64())
	}
	return weights
}

// Contains reports whether measured counts lie within the bounds.
func (b Bounds) Contains(counts []uint64) bool {
	total := profile.Sum(counts)
	if len(counts) != len(b.Counts) || !b.Total.Contains(total) {
		return false
	}
	for i, n := range counts {
		if !b.Counts[i].Contains(n) {
			return false
		}
		if implied := b.Counts[i].Exact() && b.Total.Exact(); b.Shares != nil && total > 0 && !implied {
			if share := fraction(n, total); share.Cmp(b.Shares[i].Low) < 0 || share.Cmp(b.Shares[i].High) > 0 {
				return false
			}
		}
	}
	return true
}

// Distance returns an error that the weights have at least, whatever counts
// within the bounds are the true ones. Where there are no Shares, the weights are counts.
func (b Bounds) Distance(weights []uint64) float64 {
	if len(weights) != len(b.Counts) {
		return 0
	}
	if b.Shares == nil {
		return b.countDistance(weights)
	}
	total, lack, excess := profile.Sum(weights), new(big.Rat), new(big.Rat)
	for i, weight := range weights {
		claimed := big.NewRat(1, int64(len(weights)))
		if total > 0 {
			claimed = fraction(weight, total)
		}
		if share := b.Shares[i]; claimed.Cmp(share.Low) < 0 {
			lack.Add(lack, claimed.Sub(share.Low, claimed))
		} else if claimed.Cmp(share.High) > 0 {
			excess.Add(excess, claimed.Sub(claimed, share.High))
		}
	}
	distance, _ := slices.MaxFunc([]*big.Rat{lack, excess}, (*big.Rat).Cmp).Float64()
	return distance
}

func fraction(n, d uint64) *big.Rat {
	return new(big.Rat).SetFrac(new(big.Int).SetUint64(n), new(big.Int).SetUint64(d))
}

// Saturated returns a sum, or Unbounded if it does not fit.
func Saturated(a, b uint64) uint64 { return profile.Sum([]uint64{a, b}) }

// Of returns the bounds that follow from the intervals of a site's arms
// and of its total, and from its ratio if that is not nil.
func Of(kind profile.SiteKind, counts []Interval, total Interval, ratio []uint64) Bounds {
	var all Interval
	for _, count := range counts {
		all = all.Plus(count)
	}
	b := Bounds{Counts: counts, Total: Interval{max(all.Low, total.Low), min(all.High, total.High)}}
	if kind == profile.Entry {
		return b
	}
	b.Shares = make([]Share, len(counts))
	whole := profile.Sum(ratio)
	for i, count := range counts {
		switch {
		case whole > 0:
			share := fraction(ratio[i], whole)
			b.Shares[i] = Share{share, share}
		case b.Total.High == 0:
			b.Shares[i] = Share{new(big.Rat), big.NewRat(1, 1)}
		case all.Exact():
			share := fraction(count.Low, all.Low)
			b.Shares[i] = Share{share, share}
		default:
			b.Shares[i] = shareOf(count, all, b.Total)
		}
	}
	return b
}

// shareOf bounds an arm's share, given the sums of all arms' ends and the site's total.
func shareOf(count, all, total Interval) Share {
	share := Share{new(big.Rat), big.NewRat(1, 1)}
	if count.High == 0 {
		share.High = new(big.Rat)
	} else if count.High != Unbounded && all.Low != Unbounded {
		share.High = fraction(count.High, max(Saturated(count.High, all.Low-count.Low), total.Low))
	}
	most := total.High
	if all.High != Unbounded {
		if all.High == count.High {
			return Share{big.NewRat(1, 1), share.High}
		}
		most = min(most, count.Low+all.High-count.High)
	}
	if most != Unbounded && count.Low > 0 {
		share.Low = fraction(count.Low, max(most, count.Low))
	}
	return share
}

// Within returns the part of a share that another allows. If there is none, the site never runs, and either will do.
func (s Share) Within(t Share) Share {
	both := s
	if t.Low.Cmp(s.Low) > 0 {
		both.Low = t.Low
	}
	if t.High.Cmp(s.High) < 0 {
		both.High = t.High
	}
	if both.Low.Cmp(both.High) > 0 {
		return s
	}
	return both
}
