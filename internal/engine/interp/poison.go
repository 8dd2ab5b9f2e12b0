package interp

import (
	"math"

	"weighbridge/internal/ir"
)

// poisons returns whether an instruction makes poison of defined operands.
func (l *lowerer) poisons(in *ir.Instr) (poison operand) {
	if l.madeUp {
		poison = l.rarePoison(in)
	}
	if !in.Op.IsBinary() && !in.Op.IsCast() && in.Op != ir.OpICmp || in.Args[0].Type().Scalar().Kind != ir.IntKind {
		return poison
	}
	if in.Op == ir.OpShl || in.Op == ir.OpLShr || in.Op == ir.OpAShr {
		amount := l.value(in.Args[1])
		poison = l.laneMask(l.compare(ir.UGT, amount, splat(amount.typ, int64(amount.width()-1))))
	}
	for flag := range in.Flags.All() {
		poison = l.either(poison, l.breaks(in, flag))
	}
	return poison
}

// breaks returns whether the integer operands of an instruction break what a flag promises.
func (l *lowerer) breaks(in *ir.Instr, flag string) operand {
	x, y := l.value(in.Args[0]), l.value(in.Args[len(in.Args)-1])
	none, wraps := splat(x.typ, 0), flag == "nsw" || flag == "nuw"
	switch {
	case wraps && in.Op == ir.OpTrunc:
		return l.laneMask(l.compare(ir.NE, l.resize(l.value(in), x.width(), flag == "nsw"), x))
	case wraps && (in.Op == ir.OpAdd || in.Op == ir.OpSub || in.Op == ir.OpMul || in.Op == ir.OpShl):
		_, overflow := l.overflowing(in.Op, flag == "nsw", x, y)
		return l.laneMask(overflow)
	case flag == "exact" && (in.Op == ir.OpLShr || in.Op == ir.OpAShr):
		return l.laneMask(l.compare(ir.NE, l.binary(ir.OpShl, l.value(in), y), x))
	case flag == "exact" && (in.Op == ir.OpUDiv || in.Op == ir.OpSDiv):
		return l.laneMask(l.compare(ir.NE, l.binary(ir.OpMul, l.value(in), y), x))
	case flag == "disjoint":
		return l.laneMask(l.compare(ir.NE, l.binary(ir.OpAnd, x, y), none))
	case flag == "nneg":
		return l.laneMask(l.compare(ir.SLT, x, none))
	case flag == "samesign":
		return l.laneMask(l.compare(ir.SLT, l.binary(ir.OpXor, x, y), none))
	}
	return operand{}
}

// rarePoison covers addresses, floats and intrinsics, where made-up values go wrong more often than a program's do.
func (l *lowerer) rarePoison(in *ir.Instr) operand {
	family := ir.IntrinsicFamily(in.CalleeName())
	flagged := func() bool { return len(in.Args) == 3 && ir.AsInt(in.Args[1]) != nil && ir.AsInt(in.Args[1]).Bits == 1 }
	switch {
	case in.Op == ir.OpGEP && in.Flags != "" && isWord(in.Typ):
		from, to, inBounds, rises := l.operand(in.Args[0]), l.operand(in), in.Flags.Has("inbounds"), in.Flags.Has("nuw")
		return l.produceBy(func(m *machine) uint64 {
			from, to := m.get(from), m.get(to)
			return bit(rises && to < from || inBounds && to != from && !m.staysInside(from, to))
		})
	case (family == "ctlz" || family == "cttz") && flagged() && in.Typ.Equal(in.Args[0].Type()):
		return l.laneMask(l.compare(ir.EQ, l.value(in.Args[0]), splat(in.Typ, 0)))
	case family == "abs" && flagged():
		return l.laneMask(l.compare(ir.SLT, l.value(in), splat(in.Typ, 0)))
	case (in.Op == ir.OpFPToSI || in.Op == ir.OpFPToUI) && isHardwareFloat(in.Args[0].Type()):
		t, x, low, high := in.Args[0].Type(), l.operand(in.Args[0]), 0.0, math.Ldexp(1, in.Typ.Bits)
		if in.Op == ir.OpFPToSI {
			low, high = -high/2, high/2
		}
		return l.produceBy(func(m *machine) uint64 {
			whole := math.Trunc(floatOf(t, m.get(x)))
			return bit(math.IsNaN(whole) || whole < low || whole >= high)
		})
	}
	return l.breaksFastMath(in)
}

// breaksFastMath returns whether an operand or the result is a NaN or infinite, though a flag says otherwise.
func (l *lowerer) breaksFastMath(in *ir.Instr) (poison operand) {
	p := promise{noNaN: in.Flags.Has("nnan") || in.Flags.Has("fast"), noInf: in.Flags.Has("ninf") || in.Flags.Has("fast")}
	if !p.limitsValue() {
		return poison
	}
	for _, v := range append([]ir.Value{in}, in.Args...) {
		if isHardwareFloat(v.Type().Scalar()) && lanesOf(v.Type()) == lanesOf(in.Typ) {
			poison = l.either(poison, l.kept(p, v, operand{}))
		}
	}
	return poison
}

// staysInside reports whether two addresses are in one object, or just past its end.
func (m *machine) staysInside(from, to uint64) bool {
	id := idOf(from)
	if id == 0 || id != idOf(to) {
		return false
	}
	isLive := int(id) < len(m.objects) && m.objects[id].size > 0
	return !isLive || m.objects[id].offsetOf(to) <= uint64(m.objects[id].size)
}
