package interp

import (
	"slices"

	"weighbridge/internal/ir"
)

// member returns the part of an aggregate that extractvalue names. It shares v's words.
func (v value) member(indices []int) value {
	for _, index := range indices {
		t := v.typ.Member(index)
		require(t != nil && index >= 0 && index < membersOf(v.typ))
		start := index * wordsOf(t)
		if v.typ.Kind == ir.StructKind {
			start = 0
			for _, field := range v.typ.Fields[:index] {
				start += wordsOf(field)
			}
		}
		v = value{t, v.words[start : start+wordsOf(t)]}
	}
	return v
}

func (v value) withMember(indices []int, member value) value {
	v.words = slices.Clone(v.words)
	part := v.member(indices)
	require(len(part.words) == len(member.words))
	copy(part.words, member.words)
	return v
}

// pair returns the struct of two values.
func pair(x, y value) value {
	return value{&ir.Type{Kind: ir.StructKind, Fields: []*ir.Type{x.typ, y.typ}}, slices.Concat(x.words, y.words)}
}

// isLane returns whether an index names lane i.
func (l *lowerer) isLane(index value, i int) value {
	return scalar(ir.I1, l.wordCompare(ir.OpICmp, ir.EQ, ir.I64, index.words[0], constant(uint64(i))))
}

// extractElement gives some lane for an index past the end, whose result is poison.
func (l *lowerer) extractElement(vector, index value) value {
	lanes := lanesOf(vector.typ)
	if at := index.words[0]; at.isConstant() {
		return vector.lane(int(at.imm % uint64(lanes)))
	}
	result := vector.lane(0)
	for i := 1; i < lanes; i++ {
		result = l.choose(l.isLane(index, i), vector.lane(i), result)
	}
	return result
}

func (l *lowerer) insertElement(vector, element, index value) value {
	return byLane(vector.typ, func(i int) value {
		switch at := index.words[0]; {
		case !at.isConstant():
			return l.choose(l.isLane(index, i), element, vector.lane(i))
		case at.imm == uint64(i):
			return element
		}
		return vector.lane(i)
	})
}

func shuffle(x, y, order value) value {
	lanes := uint64(lanesOf(x.typ))
	return byLane(withScalar(order.typ, x.typ.Scalar()), func(i int) value {
		at := order.lane(i).word()
		require(at.isConstant())
		if at.imm < lanes {
			return x.lane(int(at.imm))
		}
		return y.lane(int(at.imm % lanes))
	})
}
