package interp

import (
	"math/big"
	"slices"

	"weighbridge/internal/ir"
)

// value is an IR value of any type, as the operands that hold it. The methods of
// this file compute with values: vectors lane by lane, wide integers word by word.
type value struct {
	typ   *ir.Type
	words []operand
}

func scalar(t *ir.Type, o operand) value { return value{t, []operand{o}} }

func inRegisters(t *ir.Type, first reg) value {
	v := value{t, make([]operand, wordsOf(t))}
	for i := range v.words {
		v.words[i].reg = first + reg(i)
	}
	return v
}

func constantValue(t *ir.Type, words []uint64) value {
	v := value{t, make([]operand, len(words))}
	for i, word := range words {
		v.words[i].imm = word
	}
	return v
}

// splatBig returns a value with the same bits in each lane.
func splatBig(t *ir.Type, x *big.Int) value {
	require(widthOf(t.Scalar()) > 0 && wordsOf(t) > 0)
	lane := appendBig(nil, truncate(x, widthOf(t.Scalar())), wordsOf(t.Scalar()))
	return constantValue(t, slices.Repeat(lane, lanesOf(t)))
}

func splat(t *ir.Type, x int64) value { return splatBig(t, big.NewInt(x)) }

func (l *lowerer) value(v ir.Value) value {
	if isWord(v.Type()) {
		return scalar(v.Type(), l.operand(v))
	}
	if c, ok := v.(*ir.Const); ok {
		return constantValue(c.Typ, l.words(nil, c))
	}
	if wordsOf(v.Type()) == 0 {
		return value{typ: v.Type()}
	}
	return inRegisters(v.Type(), l.home(v))
}

func (v value) width() int { return widthOf(v.typ.Scalar()) }

// lane returns one lane of a vector; a scalar is the same in every lane.
func (v value) lane(i int) value {
	if v.typ.Kind != ir.VectorKind {
		return v
	}
	require(i < v.typ.Len)
	n := len(v.words) / v.typ.Len
	return value{v.typ.Elem, v.words[i*n : (i+1)*n]}
}

// word returns a value that must take one register.
func (v value) word() operand {
	require(len(v.words) == 1)
	return v.words[0]
}

// byLane builds a value of type t from its lanes.
func byLane(t *ir.Type, lane func(i int) value) value {
	result := value{t, make([]operand, 0, wordsOf(t))}
	for i := range lanesOf(t) {
		result.words = append(result.words, lane(i).words...)
	}
	require(len(result.words) == wordsOf(t))
	return result
}

func requireAlike(x, y value) {
	require(x.width() > 0 && x.width() == y.width() && len(x.words) == len(y.words))
}

func (l *lowerer) binary(code ir.Op, x, y value) value {
	requireAlike(x, y)
	return byLane(x.typ, func(i int) value {
		x, y := x.lane(i), y.lane(i)
		if isWord(x.typ) {
			return scalar(x.typ, l.wordBinary(code, x.typ, x.word(), y.word()))
		}
		return l.wideBinary(code, x, y)
	})
}

func (l *lowerer) wideBinary(code ir.Op, x, y value) value {
	word := func(code ir.Op, x, y operand) operand { return l.wordBinary(code, ir.I64, x, y) }
	below := func(x, y operand) operand { return l.wordCompare(ir.OpICmp, ir.ULT, ir.I64, x, y) }
	a, b, width := x.words, y.words, x.width()
	byConstant := b[0].isConstant() && b[0].imm < uint64(width) &&
		!slices.ContainsFunc(b[1:], func(o operand) bool { return o != operand{} })
	switch {
	case code == ir.OpAnd, code == ir.OpOr, code == ir.OpXor:
		result := value{x.typ, make([]operand, len(a))}
		for i := range a {
			result.words[i] = word(code, a[i], b[i])
		}
		return result
	case code == ir.OpShl && byConstant:
		return l.reinterpret(x, x.typ, -int(b[0].imm))
	case code == ir.OpLShr && byConstant:
		return l.reinterpret(x, x.typ, int(b[0].imm))
	case code == ir.OpAdd && width == 128:
		low := word(code, a[0], b[0])
		return value{x.typ, []operand{low, word(code, word(code, a[1], b[1]), below(low, a[0]))}}
	case code == ir.OpSub && width == 128:
		return value{x.typ, []operand{word(code, a[0], b[0]), word(code, word(code, a[1], b[1]), below(a[0], b[0]))}}
	case code == ir.OpMul && width == 128:
		high := l.produce(op{code: opMulHigh, a: l.inRegister(a[0]), b: b[0].reg, imm: b[0].imm})
		cross := word(ir.OpAdd, word(code, a[0], b[1]), word(code, a[1], b[0]))
		return value{x.typ, []operand{word(code, a[0], b[0]), word(ir.OpAdd, high, cross)}}
	}
	return l.exactly(evaluator(code, "", x.typ, x.typ), x.typ, x, y)
}

// compare is icmp or fcmp, as the type demands.
func (l *lowerer) compare(pred ir.Pred, x, y value) value {
	requireAlike(x, y)
	code := ir.OpICmp
	if x.typ.Scalar().Kind == ir.FloatKind {
		code = ir.OpFCmp
	}
	return byLane(withScalar(x.typ, ir.I1), func(i int) value {
		x, y := x.lane(i), y.lane(i)
		if isWord(x.typ) {
			return scalar(ir.I1, l.wordCompare(code, pred, x.typ, x.word(), y.word()))
		}
		if pred == ir.EQ || pred == ir.NE {
			var differs operand
			for _, word := range l.binary(ir.OpXor, x, y).words {
				differs = l.either(differs, word)
			}
			return scalar(ir.I1, l.wordCompare(code, pred, ir.I64, differs, constant(0)))
		}
		return l.exactly(evaluator(code, pred, x.typ, ir.I1), ir.I1, x, y)
	})
}

func (l *lowerer) cast(code ir.Op, x value, to *ir.Type) value {
	require(x.width() > 0 && widthOf(to.Scalar()) > 0)
	if code == ir.OpBitCast {
		return l.bitcast(x, to)
	}
	if l.castsNarrowPointer(code, x.typ, to) {
		return l.narrowPointerCast(code, x, to)
	}
	return byLane(to, func(i int) value {
		x, to := x.lane(i), to.Scalar()
		switch {
		case isWord(x.typ) && isWord(to):
			return scalar(to, l.wordCast(code, x.typ, to, x.word()))
		case code == ir.OpZExt, code == ir.OpTrunc:
			return l.reinterpret(x, to, 0)
		case code == ir.OpSExt && isWord(x.typ) && to.Bits == 128:
			low := l.wordCast(code, x.typ, ir.I64, x.word())
			return value{to, []operand{low, l.wordBinary(ir.OpAShr, ir.I64, low, constant(63))}}
		}
		return l.exactly(evaluator(code, "", x.typ, to), to, x)
	})
}

// resize truncates or extends each lane to a width.
func (l *lowerer) resize(x value, width int, signed bool) value {
	code := ir.OpZExt
	if width < x.width() {
		code = ir.OpTrunc
	} else if signed && width > x.width() {
		code = ir.OpSExt
	}
	return l.cast(code, x, withScalar(x.typ, ir.Int(width)))
}

// bitRanges returns where each register of a scalar or vector starts among its bits, and then their number.
func bitRanges(t *ir.Type) []int {
	starts, width := make([]int, 0, wordsOf(t)+1), widthOf(t.Scalar())
	for lane := range lanesOf(t) {
		for done := 0; done < width; done += 64 {
			starts = append(starts, lane*width+done)
		}
	}
	return append(starts, lanesOf(t)*width)
}

// reinterpret returns the bits of x from the given one on, as another type. Those outside x are 0.
func (l *lowerer) reinterpret(x value, to *ir.Type, first int) value {
	sources, targets := bitRanges(x.typ), bitRanges(to)
	result := value{to, make([]operand, len(targets)-1)}
	for i := range result.words {
		low, high := targets[i]+first, targets[i+1]+first
		j, _ := slices.BinarySearch(sources, low+1)
		for j = max(j-1, 0); j < len(x.words) && sources[j] < high; j++ {
			part := x.words[j]
			if sources[j+1] <= low || part == (operand{}) {
				continue
			}
			if shift := low - sources[j]; shift > 0 {
				part = l.wordBinary(ir.OpLShr, ir.I64, part, constant(uint64(shift)))
			} else if shift < 0 {
				part = l.wordBinary(ir.OpShl, ir.I64, part, constant(uint64(-shift)))
			}
			if sources[j+1] > high {
				part = l.wordBinary(ir.OpAnd, ir.I64, part, constant(mask(high-low)))
			}
			if result.words[i] != (operand{}) {
				part = l.wordBinary(ir.OpOr, ir.I64, result.words[i], part)
			}
			result.words[i] = part
		}
	}
	return result
}

// choose is a select that is not counted.
func (l *lowerer) choose(condition, x, y value) value {
	lanes := len(condition.words)
	require(len(x.words) == len(y.words) && lanes > 0 && len(x.words)%lanes == 0)
	result := value{x.typ, make([]operand, len(x.words))}
	for i := range result.words {
		lane := condition.words[i/(len(x.words)/lanes)]
		result.words[i] = l.wordSelect(l.inRegister(lane), x.words[i], y.words[i], l.noCounter())
	}
	return result
}

// withSignBit combines each lane with its sign bit.
func (l *lowerer) withSignBit(code ir.Op, x value) value {
	require(x.width() > 0)
	return l.binary(code, x, splatBig(x.typ, powerOfTwo(x.width()-1)))
}

// exactSteps is about how many plain operations take as long as an exact one.
const exactSteps = 100

// exactly applies an exact operation to scalars.
func (l *lowerer) exactly(evaluate exact, to *ir.Type, args ...value) value {
	n := wordsOf(to)
	dst, steps := l.temps(n), uint64(n+len(args[0].words))
	l.helper(func(m *machine) {
		m.charge(steps*steps + exactSteps)
		numbers := make([]*big.Int, len(args))
		for i, arg := range args {
			numbers[i] = toBig(m.gather(arg))
		}
		result, trap := evaluate(numbers)
		if trap != "" {
			m.trap(trap)
		}
		m.args = appendBig(m.args[:0], truncate(result, widthOf(to)), n)
		copy(m.stack[m.base+int(dst):], m.args)
	})
	return inRegisters(to, dst)
}

// gather returns the words of a value, which hold until the next use of m.args.
func (m *machine) gather(v value) []uint64 {
	m.args = m.args[:0]
	for _, word := range v.words {
		m.args = append(m.args, m.get(word))
	}
	return m.args
}
