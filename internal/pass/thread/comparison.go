package thread

import (
	"math"

	"weighbridge/internal/ir"
)

// comparison is the statement that x pred y. If only one of them is constant, it is y.
type comparison struct {
	pred ir.Pred
	x, y ir.Value
}

// outcomes is a set of the ways in which two numbers can compare.
type outcomes uint8

const (
	less outcomes = 1 << iota
	equal
	greater
)

func outcomesOf(pred ir.Pred) outcomes {
	switch pred {
	case ir.EQ:
		return equal
	case ir.NE:
		return less | greater
	case ir.ULT, ir.SLT:
		return less
	case ir.ULE, ir.SLE:
		return less | equal
	case ir.UGT, ir.SGT:
		return greater
	}
	return greater | equal
}

func compare(pred ir.Pred, x, y ir.Value) comparison {
	if ir.IsConst(x) && !ir.IsConst(y) {
		return comparison{pred, x, y}.swapped()
	}
	return comparison{pred, x, y}
}

func (c comparison) negated() comparison { return comparison{c.pred.Inverse(), c.x, c.y} }

func (c comparison) swapped() comparison { return comparison{c.pred.Swapped(), c.y, c.x} }

func (c comparison) isEquality() bool { return c.pred == ir.EQ || c.pred == ir.NE }

// implies reports whether other holds whenever c does.
func (c comparison) implies(other comparison) bool {
	if ir.IsConst(c.x) {
		return false // two uses of undef need not agree
	}
	if c.x != other.x {
		if other = other.swapped(); c.x != other.x {
			return false
		}
	}
	if mine, ok := c.values(); ok {
		theirs, ok := other.values()
		return ok && theirs.holds(mine)
	}
	sameOrder := c.isEquality() || other.isEquality() || c.pred[0] == other.pred[0]
	return ir.SameValue(c.y, other.y) && sameOrder && outcomesOf(c.pred)&^outcomesOf(other.pred) == 0
}

// arc is the integers from first to first+extent, which wrap round at mask.
type arc struct{ first, extent, mask uint64 }

func (a arc) holds(b arc) bool {
	offset := (b.first - a.first) & a.mask
	return a.extent == a.mask || offset <= a.extent && b.extent <= a.extent-offset
}

// values returns the values of x for which a comparison with a constant holds, unless there are none.
func (c comparison) values() (arc, bool) {
	y := ir.AsInt(c.y)
	if y == nil || y.Typ.Bits > 64 {
		return arc{}, false
	}
	mask := uint64(math.MaxUint64) >> (64 - y.Typ.Bits)
	var least uint64
	if c.pred[0] == 's' {
		least = mask/2 + 1
	}
	below := (y.Bits - least) & mask // how many values are less than y
	switch outcomesOf(c.pred) {
	case equal:
		return arc{y.Bits, 0, mask}, true
	case less | greater:
		return arc{y.Bits + 1, mask - 1, mask}, true
	case less:
		return arc{least, below - 1, mask}, below > 0
	case less | equal:
		return arc{least, below, mask}, true
	case greater:
		return arc{y.Bits + 1, mask - below - 1, mask}, below < mask
	}
	return arc{y.Bits, mask - below, mask}, true
}
