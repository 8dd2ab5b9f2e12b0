package symbolic

import (
	"cmp"
	"math"
	"slices"

	"weighbridge/internal/ir"
)

// Span is a closed range of unsigned values.
type Span struct{ Low, High uint64 }

// Set is a set of values of one width: spans in order that do not touch. It is immutable.
type Set []Span

func mask(bits int) uint64 { return math.MaxUint64 >> (64 - bits) }

func signed(value uint64, bits int) int64 { return int64(value<<(64-bits)) >> (64 - bits) }

// Only returns the set of one value.
func Only(value uint64) Set { return Set{{value, value}} }

// SetOf returns the set of the given values.
func SetOf(values []uint64) Set {
	spans := make([]Span, len(values))
	for i, v := range values {
		spans[i] = Span{v, v}
	}
	return normal(spans)
}

func normal(spans []Span) Set {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Low, b.Low) })
	set := spans[:0]
	for _, s := range spans {
		if n := len(set); n > 0 && (s.Low <= set[n-1].High || s.Low-1 == set[n-1].High) {
			set[n-1].High = max(set[n-1].High, s.High)
		} else {
			set = append(set, s)
		}
	}
	return set
}

// Single returns the set's value if it has just one.
func (s Set) Single() (uint64, bool) {
	if len(s) == 1 && s[0].Low == s[0].High {
		return s[0].Low, true
	}
	return 0, false
}

// from returns the spans that end at value or later.
func (s Set) from(value uint64) Set {
	i, _ := slices.BinarySearchFunc(s, value, func(span Span, v uint64) int { return cmp.Compare(span.High, v) })
	return s[i:]
}

// Has reports whether value is in the set.
func (s Set) Has(value uint64) bool {
	rest := s.from(value)
	return len(rest) > 0 && rest[0].Low <= value
}

// Intersect returns the values that are in both sets.
func (s Set) Intersect(t Set) Set {
	if len(s) > len(t) {
		s, t = t, s
	}
	var both Set
	for _, a := range s {
		for _, b := range t.from(a.Low) {
			if b.Low > a.High {
				break
			}
			both = append(both, Span{max(a.Low, b.Low), min(a.High, b.High)})
		}
	}
	return both
}

// Complement returns the other values of the given width.
func (s Set) Complement(bits int) Set {
	var rest Set
	next := uint64(0)
	for _, span := range s {
		if span.Low > next {
			rest = append(rest, Span{next, span.Low - 1})
		}
		if span.High == mask(bits) {
			return rest
		}
		next = span.High + 1
	}
	return append(rest, Span{next, mask(bits)})
}

// shift adds a constant to every value, with wrapping.
func (s Set) shift(by uint64, bits int) Set {
	var spans []Span
	for _, span := range s {
		low, high := (span.Low+by)&mask(bits), (span.High+by)&mask(bits)
		if low <= high {
			spans = append(spans, Span{low, high})
		} else {
			spans = append(spans, Span{low, mask(bits)}, Span{0, high})
		}
	}
	return normal(spans)
}

// unextend returns the values of width from whose sign extension to width to is in the set.
func (s Set) unextend(from, to int) Set {
	half := uint64(1) << (from - 1)
	return s.shift(half, to).Intersect(Set{{0, mask(from)}}).shift(half, from)
}

// satisfying returns the values x for which `icmp pred x, c` holds.
func satisfying(pred ir.Pred, c uint64, bits int) Set {
	if pred[0] == 's' {
		half := uint64(1) << (bits - 1)
		return satisfying("u"+pred[1:], (c+half)&mask(bits), bits).shift(half, bits)
	}
	switch pred {
	case ir.EQ:
		return Only(c)
	case ir.NE:
		return Only(c).Complement(bits)
	case ir.ULE:
		return Set{{0, c}}
	case ir.UGT:
		return Set{{0, c}}.Complement(bits)
	case ir.UGE:
		return Set{{c, mask(bits)}}
	}
	return Set{{c, mask(bits)}}.Complement(bits)
}

// Two values that are not constant are compared through their order, a small
// number, so that one comparison of them implies another as ranges do.
const (
	intOrderBits   = 3
	floatOrderBits = 2
)

// intOrder is 0 if x equals y. Otherwise it is 1, plus 1 if x is the greater
// when both are unsigned, plus 2 if it is when both are signed.
func intOrder(x, y uint64, bits int) uint64 {
	if x == y {
		return 0
	}
	order := uint64(1)
	if x > y {
		order++
	}
	if signed(x, bits) > signed(y, bits) {
		order += 2
	}
	return order
}

// intOrders returns the orders in which an icmp holds. The impossible orders, 5 to 7, go with 4.
func intOrders(pred ir.Pred) Set {
	switch pred {
	case ir.EQ:
		return Only(0)
	case ir.ULT:
		return Set{{1, 1}, {3, 3}}
	case ir.SLT:
		return Set{{1, 2}}
	case ir.ULE:
		return Set{{0, 1}, {3, 3}}
	case ir.SLE:
		return Set{{0, 2}}
	}
	return intOrders(pred.Inverse()).Complement(intOrderBits)
}

// floatOrders returns the orders in which an fcmp holds: 0 is equal, 1 greater, 2 less and 3 unordered.
func floatOrders(pred ir.Pred) Set {
	holds := slices.Index(floatPreds(), pred)
	var orders []uint64
	for order := range uint64(4) {
		if holds>>order&1 == 1 {
			orders = append(orders, order)
		}
	}
	return SetOf(orders)
}

// floatPreds lists fcmp's predicates so that bit n of a position says whether it holds in order n.
func floatPreds() []ir.Pred {
	return []ir.Pred{"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"}
}
