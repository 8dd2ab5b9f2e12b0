package derive

import (
	"maps"
	"math"
	"math/bits"

	"weighbridge/internal/profile"
)

// Unbounded is the High of an interval that has no upper end.
const Unbounded = math.MaxUint64

// Interval is a closed range of counts.
type Interval struct{ Low, High uint64 }

// Exactly returns the interval that holds only n.
func Exactly(n uint64) Interval { return Interval{n, n} }

// Exact reports whether the interval holds one count.
func (i Interval) Exact() bool { return i.Low == i.High }

// Contains reports whether the interval holds n.
func (i Interval) Contains(n uint64) bool { return i.Low <= n && n <= i.High }

// Plus returns the interval of a sum.
func (i Interval) Plus(j Interval) Interval {
	return Interval{saturated(i.Low, j.Low), saturated(i.High, j.High)}
}

// Known is what is known about the counts of one function. It is immutable once it is in a Premises.
type Known struct {
	// Counts has an interval for each slot. If it is nil, nothing is known.
	Counts []Interval
	// Ratios holds, by a site's first slot, the exact ratio of its arms. It is
	// for sites whose counts are not exact, and each weight must be below 2^32.
	Ratios map[int][]uint64
}

// Premises is what is known about the counts of a module. It is immutable.
// The zero value says that nothing ran.
type Premises struct {
	// Exits says which calls may fail to return. If it is nil, only attributes tell.
	Exits *Exits

	first       func(name string) *Known
	old, recent map[string]*Known // recent is small, so that With is cheap
}

// Measured returns the premises that a run gives.
func Measured(counts profile.ModuleCounts, exits *Exits) Premises {
	return Lookup(func(name string) *Known { return KnownOf(counts[name], 1) }, exits)
}

// Lookup returns the premises that a function gives when asked. It returns nil for a definition that never ran.
func Lookup(known func(name string) *Known, exits *Exits) Premises {
	return Premises{Exits: exits, first: known}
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

// With returns the premises with those of some functions replaced. A nil Known says that the function never ran.
func (p Premises) With(known map[string]*Known) Premises {
	const mostRecent = 32
	if len(known) == 0 {
		return p
	}
	p.recent = merged(p.recent, known)
	if len(p.recent) > mostRecent {
		p.old, p.recent = merged(p.old, p.recent), nil
	}
	return p
}

func merged(base, over map[string]*Known) map[string]*Known {
	all := make(map[string]*Known, len(base)+len(over))
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

// Of returns what is known about a function, or nil if it never ran.
func (p Premises) Of(name string) *Known {
	if known, found := p.recent[name]; found {
		return known
	}
	if known, found := p.old[name]; found {
		return known
	}
	if p.first == nil {
		return nil
	}
	return p.first(name)
}

// mayRun reports whether a function may have been entered.
func (p Premises) mayRun(name string) bool { return p.Of(name).At(0).High > 0 }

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

// ratio returns the exact ratio of the site at a slot, or nil. k may be nil.
func (k *Known) ratio(slot int) []uint64 {
	if k == nil {
		return nil
	}
	return k.Ratios[slot]
}
