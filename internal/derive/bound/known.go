package bound

import (
	"math/bits"

	"weighbridge/internal/profile"
)

// Known is what is known about the counts of one function. It is immutable once it is in a Premises.
type Known struct {
	// Counts has an interval for each slot. If it is nil, nothing is known.
	Counts []Interval
	// Ratios holds, by a site's first slot, the exact ratio of its arms. It is
	// for sites whose counts are not exact, and each weight must be below 2^32.
	Ratios map[int][]uint64
	// Calls holds what is known about the calls that have claims, or had them, by Index.
	Calls map[int]*Call
}

// WithCalls returns a copy that has other Calls.
func (k *Known) WithCalls(calls map[int]*Call) *Known {
	with := *k
	with.Calls = calls
	return &with
}

// KnownOf returns the counts of some like runs of a function, or nil if it never ran.
func KnownOf(counts profile.Counts, runs uint64) *Known {
	if counts == nil {
		return nil
	}
	known := &Known{Counts: make([]Interval, len(counts))}
	for slot, n := range counts {
		overflow, scaled := bits.Mul64(n, runs)
		if known.Counts[slot] = Exactly(scaled); overflow > 0 {
			known.Counts[slot] = Interval{n, Unbounded}
		}
	}
	return known
}

// At returns the interval of a slot. k may be nil.
func (k *Known) At(slot int) Interval {
	switch {
	case k == nil:
		return Interval{}
	case slot >= len(k.Counts):
		return Interval{0, Unbounded}
	}
	return k.Counts[slot]
}

// RatioAt returns the exact ratio of the site at a slot, or nil. k may be nil.
func (k *Known) RatioAt(slot int) []uint64 {
	if k == nil {
		return nil
	}
	return k.Ratios[slot]
}
