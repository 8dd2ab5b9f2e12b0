package interp

import (
	"math"

	"weighbridge/internal/ir"
)

// This file lowers arithmetic on scalars that fit one register.

func isHardwareFloat(t *ir.Type) bool {
	return t.Kind == ir.FloatKind && (t.Bits == 32 || t.Bits == 64)
}

func padOf(t *ir.Type) uint8 { return uint8(64 - widthOf(t)) }

func (l *lowerer) wordBinary(code ir.Op, t *ir.Type, x, y operand) operand {
	if code >= ir.OpFAdd {
		return l.floatBinary(code, t, x, y)
	}
	commutes := code == ir.OpAdd || code == ir.OpMul || code >= ir.OpAnd
	if commutes && x.isConstant() {
		x, y = y, x
	}
	codes := [...]opcode{
		ir.OpAdd: opAdd, ir.OpSub: opSub, ir.OpMul: opMul, ir.OpUDiv: opUDiv, ir.OpSDiv: opSDiv,
		ir.OpURem: opURem, ir.OpSRem: opSRem, ir.OpShl: opShl, ir.OpLShr: opLShr, ir.OpAShr: opAShr,
		ir.OpAnd: opAnd, ir.OpOr: opOr, ir.OpXor: opXor,
	}
	o := op{code: codes[code], pad: padOf(t), scale: 63, a: l.inRegister(x), b: y.reg, imm: y.imm, aux: mask(widthOf(t))}
	if widthOf(t) <= 32 {
		o.scale = 31
	}
	return l.produce(o)
}

func (l *lowerer) floatBinary(code ir.Op, t *ir.Type, x, y operand) operand {
	switch {
	case !isHardwareFloat(t):
		return l.wordExact(code, "", t, t, x, y)
	case code == ir.OpFRem:
		return l.floatFunction(t, math.Mod, x, y)
	}
	first := opFAdd32
	if t.Bits == 64 {
		first = opFAdd64
	}
	return l.produce(op{code: first + opcode(code-ir.OpFAdd), a: l.inRegister(x), b: y.reg, imm: y.imm})
}

// floatFunction applies a function of doubles to floats or doubles.
func (l *lowerer) floatFunction(t *ir.Type, f func(x, y float64) float64, x, y operand) operand {
	if t.Bits == 32 {
		return l.produceBy(func(m *machine) uint64 {
			return from32(float32(f(float64(to32(m.get(x))), float64(to32(m.get(y))))))
		})
	}
	return l.produceBy(func(m *machine) uint64 { return from64(f(to64(m.get(x)), to64(m.get(y)))) })
}

func (l *lowerer) wordCompare(code ir.Op, pred ir.Pred, t *ir.Type, x, y operand) operand {
	switch {
	case code == ir.OpICmp:
		return l.produce(l.comparing(pred, t, x, y))
	case !isHardwareFloat(t):
		return l.wordExact(code, pred, t, ir.I1, x, y)
	}
	test := opFCmp32 + opcode(bit(t.Bits == 64))
	return l.produce(op{code: test, a: l.inRegister(x), b: y.reg, imm: y.imm, aux: uint64(relationOf(pred))})
}

func (l *lowerer) comparing(pred ir.Pred, t *ir.Type, x, y operand) op {
	c := comparisonOf(pred)
	return op{code: c.test, flag: c.flip, pad: padOf(t), a: l.inRegister(x), b: y.reg, imm: y.imm}
}

func (l *lowerer) wordCast(code ir.Op, from, to *ir.Type, x operand) operand {
	if keepsBits(code, from, to) {
		return x
	}
	convert := func(code opcode, pad uint8) operand {
		return l.produce(op{code: code, pad: pad, a: l.inRegister(x), aux: mask(widthOf(to))})
	}
	switch code {
	case ir.OpTrunc, ir.OpPtrToInt, ir.OpPtrToAddr:
		return l.wordBinary(ir.OpAnd, from, x, constant(mask(widthOf(to))))
	case ir.OpSExt:
		return convert(opSExt, padOf(from))
	case ir.OpFPExt:
		if from.Bits == 32 && to.Bits == 64 {
			return convert(opFPExt, 0)
		}
	case ir.OpFPTrunc:
		if from.Bits == 64 && to.Bits == 32 {
			return convert(opFPTrunc, 0)
		}
	case ir.OpSIToFP, ir.OpUIToFP:
		switch signed := opSIToFP32 + opcode(bit(to.Bits == 64)); {
		case !isHardwareFloat(to):
		case code == ir.OpSIToFP:
			return convert(signed, padOf(from))
		case widthOf(from) < 64:
			return convert(signed, 0)
		case to.Bits == 32:
			return l.produceBy(func(m *machine) uint64 { return from32(float32(m.get(x))) })
		default:
			return l.produceBy(func(m *machine) uint64 { return from64(float64(m.get(x))) })
		}
	case ir.OpFPToSI, ir.OpFPToUI:
		if !isHardwareFloat(from) {
			break
		}
		if from.Bits == 32 {
			x = convert(opFPExt, 0)
		}
		if code == ir.OpFPToUI && widthOf(to) == 64 {
			double := x
			return l.produceBy(func(m *machine) uint64 { return uint64(to64(m.get(double))) })
		}
		return convert(opFPToSI, 0)
	}
	return l.wordExact(code, "", from, to, x)
}

func (l *lowerer) wordExact(code ir.Op, pred ir.Pred, from, to *ir.Type, args ...operand) operand {
	values := make([]value, len(args))
	for i, arg := range args {
		values[i] = scalar(from, arg)
	}
	return l.exactly(evaluator(code, pred, from, to), to, values...).words[0]
}

// wordSelect counts the choice at the given counter.
func (l *lowerer) wordSelect(condition reg, x, y operand, counter int32) operand {
	return l.produce(op{code: opSelect, a: condition, b: x.reg, imm: x.imm, c: y.reg, aux: y.imm, index: counter})
}

// noCounter is where choices that are no sites are counted.
func (l *lowerer) noCounter() int32 { return int32(l.code.slots) }

func (l *lowerer) selectOn(in *ir.Instr) {
	f := &l.facts[in.Index]
	if f.counter != 0 {
		condition := l.inRegister(l.operand(in.Args[0]))
		if isWord(in.Typ) {
			l.assign(f.reg, l.wordSelect(condition, l.operand(in.Args[1]), l.operand(in.Args[2]), f.counter))
			return
		}
		l.wordSelect(condition, operand{}, operand{}, f.counter)
	}
	l.define(in, l.choose(l.value(in.Args[0]), l.value(in.Args[1]), l.value(in.Args[2])))
}
