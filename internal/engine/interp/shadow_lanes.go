package interp

import (
	"strings"

	"weighbridge/internal/ir"
)

// In a made-up call the shadow of a vector has a bit for each lane, and that of an aggregate one for each member.

const maxShadowLanes = 64

// shadowBits returns how many bits the shadow of a type has; 0 if its values count as defined.
func (l *lowerer) shadowBits(t *ir.Type) int {
	switch {
	case widthOf(t) > 0:
		return 1
	case !l.madeUp || t.Member(0) == nil || membersOf(t) > maxShadowLanes:
		return 0
	}
	return membersOf(t)
}

func (l *lowerer) constantShadow(c *ir.Const) (shadow uint64) {
	if c.Kind == ir.UndefConst || c.Kind == ir.PoisonConst {
		return mask(l.shadowBits(c.Typ))
	}
	if c.Kind == ir.AggregateConst {
		for i, elem := range c.Elems {
			shadow |= bit(elem.Kind == ir.UndefConst || elem.Kind == ir.PoisonConst) << i
		}
	}
	return shadow
}

// laneMask packs a condition, or a vector of them, into a shadow.
func (l *lowerer) laneMask(conditions value) operand {
	return l.reinterpret(conditions, ir.I64, 0).word()
}

// spread returns a shadow of type t that is all ones if the given one has any.
func (l *lowerer) spread(shadow operand, t *ir.Type) operand {
	if shadow == (operand{}) {
		return shadow
	}
	some := l.wordCompare(ir.OpICmp, ir.NE, ir.I64, shadow, constant(0))
	return l.wordBinary(ir.OpMul, ir.I64, some, constant(mask(l.shadowBits(t))))
}

// shadowParts returns the bytes in memory for which each bit of a shadow stands.
func (l *lowerer) shadowParts(t *ir.Type) (parts [][2]uint64) {
	for i := range l.shadowBits(t) {
		switch {
		case widthOf(t) > 0:
			parts = append(parts, [2]uint64{0, uint64(l.layout.StoreSize(t))})
		case isPacked(t):
			return nil
		case t.Kind == ir.VectorKind:
			size := uint64(l.layout.StoreSize(t.Elem))
			parts = append(parts, [2]uint64{uint64(i) * size, size})
		default:
			parts = append(parts, [2]uint64{l.offsetOf(t, i), uint64(l.layout.StoreSize(t.Member(i)))})
		}
	}
	return parts
}

// movedShadow follows the instructions that move lanes and members about.
func (l *lowerer) movedShadow(in *ir.Instr) (shadow operand, moves bool) {
	var first, second, third operand
	for i, into := range []*operand{&first, &second, &third}[:min(len(in.Args), 3)] {
		*into = l.shadow(in.Args[i])
	}
	all := mask(l.shadowBits(in.Typ))
	switch in.Op {
	case ir.OpExtractElement:
		index, lanes := l.value(in.Args[1]).words[0], uint64(in.Args[0].Type().Len)
		return l.produceBy(func(m *machine) uint64 {
			return m.get(first)>>m.get(index)&1 | m.get(second) | bit(m.get(index) >= lanes)
		}), true
	case ir.OpInsertElement:
		index, lanes := l.value(in.Args[2]).words[0], uint64(in.Typ.Len)
		return l.produceBy(func(m *machine) uint64 {
			at := m.get(index)
			return m.get(first)&^(1<<at) | m.get(second)<<at | all*(m.get(third)|bit(at >= lanes))
		}), true
	case ir.OpShuffleVector:
		order, lanes := l.value(in.Args[2]).words, uint64(in.Args[0].Type().Len)
		return l.produceBy(func(m *machine) (shadow uint64) {
			for i, at := range order {
				shadow |= ((m.get(first)>>at.imm | m.get(second)>>(at.imm-lanes)) & 1) << i
			}
			return shadow | m.get(third)
		}), true
	case ir.OpExtractValue:
		at := in.Indices[0]
		return l.produceBy(func(m *machine) uint64 { return all * (m.get(first) >> at & 1) }), true
	case ir.OpInsertValue:
		at, whole := in.Indices[0], mask(max(l.shadowBits(in.Args[1].Type()), 1))
		direct := len(in.Indices) == 1
		return l.produceBy(func(m *machine) uint64 { return m.get(first)&^(1<<at) | bit(direct && m.get(second) == whole)<<at }), true
	case ir.OpSelect:
		if condition := l.value(in.Args[0]); len(condition.words) > 1 {
			taken := l.laneMask(condition)
			return l.produceBy(func(m *machine) uint64 { return m.get(first) | m.get(second)&m.get(taken) | m.get(third)&^m.get(taken) }), true
		}
	case ir.OpFreeze:
		l.helper(func(m *machine) { m.world.arbitrary = m.world.arbitrary || m.get(first) != 0 })
		return operand{}, true
	}
	return operand{}, false
}

// mixesLanes reports whether an intrinsic may leave out some lanes of its operands. Its result counts as defined.
func mixesLanes(in *ir.Instr) bool {
	switch ir.IntrinsicFamily(in.CalleeName()) {
	case "masked", "vp", "matrix":
		return true
	case "vector":
		return !strings.Contains(in.CalleeName(), ".reduce.")
	}
	return false
}
