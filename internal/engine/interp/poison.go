package interp

import "weighbridge/internal/ir"

// poisons returns whether an instruction makes poison of defined operands.
func (l *lowerer) poisons(in *ir.Instr) (poison operand) {
	if !in.Op.IsBinary() && !in.Op.IsCast() && in.Op != ir.OpICmp || in.Args[0].Type().Kind != ir.IntKind {
		return poison
	}
	if in.Op == ir.OpShl || in.Op == ir.OpLShr || in.Op == ir.OpAShr {
		amount := l.value(in.Args[1])
		poison = l.compare(ir.UGT, amount, splat(amount.typ, int64(amount.width()-1))).word()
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
		return l.compare(ir.NE, l.resize(l.value(in), x.width(), flag == "nsw"), x).word()
	case wraps && (in.Op == ir.OpAdd || in.Op == ir.OpSub || in.Op == ir.OpMul || in.Op == ir.OpShl):
		_, overflow := l.overflowing(in.Op, flag == "nsw", x, y)
		return overflow.word()
	case flag == "exact" && (in.Op == ir.OpLShr || in.Op == ir.OpAShr):
		return l.compare(ir.NE, l.binary(ir.OpShl, l.value(in), y), x).word()
	case flag == "exact" && (in.Op == ir.OpUDiv || in.Op == ir.OpSDiv):
		return l.compare(ir.NE, l.binary(ir.OpMul, l.value(in), y), x).word()
	case flag == "disjoint":
		return l.compare(ir.NE, l.binary(ir.OpAnd, x, y), none).word()
	case flag == "nneg":
		return l.compare(ir.SLT, x, none).word()
	case flag == "samesign":
		return l.compare(ir.SLT, l.binary(ir.OpXor, x, y), none).word()
	}
	return operand{}
}
