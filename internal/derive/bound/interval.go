package bound

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"weighbridge/internal/derive/linear"
)

func (i Interval) String() string {
	switch {
	case i.Exact():
		return strconv.FormatUint(i.Low, 10)
	case i.High == Unbounded:
		return fmt.Sprintf("(%d or more)", i.Low)
	}
	return fmt.Sprintf("(%d to %d)", i.Low, i.High)
}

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
	return Interval{Saturated(i.Low, j.Low), Saturated(i.High, j.High)}
}

// Between returns the interval of a variable of package linear.
func Between(lo, hi int64) Interval {
	if hi == linear.Inf {
		return Interval{uint64(lo), Unbounded}
	}
	return Interval{uint64(lo), uint64(max(lo, hi))}
}

// AllExact reports whether each interval holds one count.
func AllExact(counts []Interval) bool {
	return !slices.ContainsFunc(counts, func(i Interval) bool { return !i.Exact() })
}
