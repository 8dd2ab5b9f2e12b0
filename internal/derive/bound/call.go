package bound

import (
	"maps"
	"slices"

	"weighbridge/internal/profile"
)

// Call is what is known about the runs of one call. It is immutable.
type Call struct {
	Kind   profile.ValueKind
	Runs   Interval
	Values map[uint64]Interval // the runs with each of some values
	Other  Interval            // the runs with any other, or that took no edge
}

// CallOf returns the counts of a call in some like runs.
func CallOf(count profile.CallCount, runs uint64) *Call {
	times := func(n uint64) Interval { return KnownOf(profile.Counts{n}, runs).Counts[0] }
	c, other := &Call{Kind: count.Kind, Runs: times(count.Runs), Values: make(map[uint64]Interval, len(count.Values))}, count.Runs
	for value, n := range count.Values {
		c.Values[value], other = times(n), other-min(n, other)
	}
	c.Other = times(other)
	return c
}

// OfRuns returns a call of which only the runs are known.
func OfRuns(kind profile.ValueKind, runs Interval) *Call {
	return &Call{Kind: kind, Runs: runs, Other: runs}
}

// As returns what is known about the call when its runs are told apart by values of a kind.
func (c *Call) As(kind profile.ValueKind) *Call {
	if c.Kind == kind {
		return c
	}
	return OfRuns(kind, c.Runs)
}

// At bounds the runs with one value.
func (c *Call) At(value uint64) Interval {
	if count, listed := c.Values[value]; listed {
		return count
	}
	return Interval{High: c.Other.High}
}

// Only returns the call with all but some values forgotten.
func (c *Call) Only(values []uint64) *Call {
	only, named := &Call{Kind: c.Kind, Runs: c.Runs, Values: make(map[uint64]Interval, len(values)), Other: c.Other}, Interval{}
	for _, value := range values {
		if _, listed := c.Values[value]; !listed {
			only.Other.Low = 0
		}
		only.Values[value], named = c.At(value), named.Plus(c.At(value))
	}
	for value, count := range c.Values {
		if !slices.Contains(values, value) {
			only.Other = only.Other.Plus(count)
		}
	}
	only.Other.Low = max(only.Other.Low, c.Runs.Low-min(named.High, c.Runs.Low))
	if c.Runs.High != Unbounded {
		only.Other.High = max(min(only.Other.High, c.Runs.High-min(named.Low, c.Runs.High)), only.Other.Low)
	}
	return only
}

// Over returns the bounds of the arms that profile.CallClaim.Arms gives for some values.
func (c *Call) Over(values []uint64) Bounds {
	only, arms := c.Only(values), make([]Interval, len(values), len(values)+1)
	for i, value := range values {
		arms[i] = only.Values[value]
	}
	if c.Kind == profile.EdgeValues {
		return Of(profile.Invoke, arms, Interval{High: c.Runs.High}, nil)
	}
	return Bounds{Counts: append(arms, only.Other), Total: c.Runs}
}

// Listed returns the values that have bounds of their own, in order.
func (c *Call) Listed() []uint64 { return slices.Sorted(maps.Keys(c.Values)) }

// Meets reports whether two accounts of one call can both be true.
func (c *Call) Meets(other *Call) bool {
	values := c.Listed()
	return c.Runs.Meets(other.Runs) && slices.EqualFunc(c.Over(values).Counts, other.As(c.Kind).Over(values).Counts, Interval.Meets)
}

// Meets reports whether two intervals have a count in common.
func (i Interval) Meets(j Interval) bool { return i.Low <= j.High && j.Low <= i.High }

// countWidth is Width for a site that claims counts.
func (b Bounds) countWidth() (open, most uint64) {
	var least uint64
	for _, count := range b.Counts {
		least = Saturated(least, count.Low)
	}
	return b.Total.High - min(least, b.Total.High), b.Total.High
}

// countDistance is Distance for a site that claims counts. Its error is
// the part of the larger total on which the claim and the truth do not agree.
func (b Bounds) countDistance(claimed []uint64) float64 {
	var agreed, lacking uint64
	for i, n := range claimed {
		agreed = Saturated(agreed, min(n, b.Counts[i].High))
		lacking = Saturated(lacking, b.Counts[i].Low-min(n, b.Counts[i].Low))
	}
	larger := max(profile.Sum(claimed), b.Total.Low, 1)
	if profile.Sum(claimed) == 0 && b.Total.Low == 0 {
		return 0
	}
	return max(float64(larger-min(agreed, b.Total.High))/float64(larger), float64(lacking)/float64(max(larger, b.Total.High)))
}

// WithSlack returns bounds that also allow for counts which were rounded.
func (b Bounds) WithSlack() Bounds {
	if b.Shares != nil {
		return b
	}
	widen := func(i Interval, by uint64) Interval { return Interval{i.Low - min(i.Low, by), Saturated(i.High, by)} }
	wide := Bounds{Total: widen(b.Total, uint64(len(b.Counts)))}
	for _, count := range b.Counts {
		wide.Counts = append(wide.Counts, widen(count, 1))
	}
	return wide
}
