package interp

import (
	"strings"

	"weighbridge/internal/ir"
)

// loopIntrinsic lowers what passes put in the place of a loop or its test. Branches depend on these, so they cannot be opaque.
func (l *lowerer) loopIntrinsic(name string, a arguments, result *ir.Type) (value, bool) {
	nonZero := func(x value) value { return l.compare(ir.NE, x, splat(x.typ, 0)) }
	switch strings.TrimPrefix(name, "experimental.") {
	case "start.loop.iterations":
		return a.at(0), true
	case "test.start.loop.iterations":
		return pair(a.at(0), nonZero(a.at(0))), true
	case "loop.decrement.reg":
		return l.binary(ir.OpSub, a.at(0), a.at(1)), true
	case "set.loop.iterations":
		l.setLoopCounter(a.at(0))
	case "test.set.loop.iterations":
		l.setLoopCounter(a.at(0))
		return nonZero(a.at(0)), true
	case "loop.decrement":
		step := l.resize(a.at(0), 64, false)
		left := l.binary(ir.OpSub, scalar(ir.I64, l.produceBy(func(m *machine) uint64 { return m.process.loopCounter })), step)
		l.setLoopCounter(left)
		return nonZero(l.resize(left, a.at(0).width(), false)), true
	case "memset.pattern":
		l.fillWithPattern(a.at(0).word(), a.at(1), l.resize(a.at(2), 64, false).word())
	case "vector.match":
		return byLane(result, func(i int) value {
			found := splat(ir.I1, 0)
			for k := range lanesOf(a.at(1).typ) {
				found = l.binary(ir.OpOr, found, l.compare(ir.EQ, a.at(0).lane(i), a.at(1).lane(k)))
			}
			return l.binary(ir.OpAnd, found, a.at(2).lane(i))
		}), true
	default:
		return value{}, false
	}
	return value{}, true
}

// setLoopCounter writes the one register in which a processor counts the trips of a hardware loop.
func (l *lowerer) setLoopCounter(trips value) {
	word := l.resize(trips, 64, false).word()
	l.helper(func(m *machine) { m.process.loopCounter = m.get(word) })
}

// fillWithPattern stores a value some number of times in a row.
func (l *lowerer) fillWithPattern(to operand, pattern value, count operand) {
	size := uint64(l.layout.Size(pattern.typ))
	require(size <= spareSize)
	model := l.produceBy(func(m *machine) uint64 { return m.libcObject(spareID, spareSize, nil) })
	l.storeValue(pattern, pointerTo(model))
	l.helper(func(m *machine) {
		for i := range m.get(count) {
			m.charge(1)
			m.move(m.get(to)+i*size, m.get(model), size)
		}
	})
}
