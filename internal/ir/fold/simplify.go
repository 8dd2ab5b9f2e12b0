// Package fold finds the instructions whose result is a constant or a value that exists already.
package fold

import "weighbridge/internal/ir"

// Simplify returns a constant or an existing value that may stand for in, or nil.
// It never makes an instruction, and does not guess at undef or poison.
func Simplify(in *ir.Instr) ir.Value {
	if in.Op == ir.OpPhi {
		return soleValue(in)
	}
	return SimplifyWith(in, in.Args)
}

// SimplifyWith is Simplify for an instruction, not a phi, as if it had other operands.
func SimplifyWith(in *ir.Instr, args []ir.Value) ir.Value {
	switch {
	case in.Op == ir.OpICmp && in.Typ.Kind == ir.IntKind:
		if result, known := Compare(in.Pred, args[0], args[1]); known {
			return ir.NewBool(result)
		}
	case in.Op == ir.OpFCmp:
		if result, known := compareFloats(in.Pred, args[0], args[1]); known {
			return ir.NewBool(result)
		}
	case in.Op == ir.OpSelect:
		if c := ir.AsInt(args[0]); c != nil {
			return args[2-c.Bits]
		}
		if ir.SameValue(args[1], args[2]) {
			return args[1]
		}
	case in.Op == ir.OpFreeze:
		if c := ir.AsInt(args[0]); c != nil {
			return c
		}
	case !isWord(in.Typ):
	case in.Op.IsBinary():
		return simplifyBinary(in.Op, args[0], args[1])
	case in.Op == ir.OpTrunc || in.Op == ir.OpZExt:
		if c := ir.AsInt(args[0]); c != nil {
			return ir.NewInt(in.Typ, int64(c.Bits))
		}
	case in.Op == ir.OpSExt:
		if c := ir.AsInt(args[0]); c != nil {
			return ir.NewInt(in.Typ, c.Signed())
		}
	}
	return nil
}

func isWord(t *ir.Type) bool { return t.Kind == ir.IntKind && t.Bits <= 64 }

// soleValue returns the one value, apart from itself, that a phi can take, or nil.
func soleValue(phi *ir.Instr) ir.Value {
	var only ir.Value
	for _, arg := range phi.Args {
		switch {
		case arg == ir.Value(phi):
		case only == nil:
			only = arg
		case !ir.SameValue(only, arg):
			return nil
		}
	}
	return only
}

// Compare returns the result of an icmp of two scalars, if their being equal or constant settles it.
func Compare(pred ir.Pred, a, b ir.Value) (result, known bool) {
	x, _ := a.(*ir.Const)
	y, _ := b.(*ir.Const)
	switch {
	case x == nil && a == b, x != nil && y != nil && x.Kind == ir.NullConst && y.Kind == ir.NullConst:
		return holds(pred, 0, 0), true
	case x == nil || y == nil || x.Kind != ir.IntConst || y.Kind != ir.IntConst || !isWord(x.Typ):
		return false, false
	case pred[0] == 's':
		const sign = 1 << 63
		return holds(pred, uint64(x.Signed())^sign, uint64(y.Signed())^sign), true
	}
	return holds(pred, x.Bits, y.Bits), true
}

// holds compares as unsigned numbers, whatever the predicate's sign.
func holds(pred ir.Pred, x, y uint64) bool {
	switch pred {
	case ir.EQ:
		return x == y
	case ir.NE:
		return x != y
	case ir.UGT, ir.SGT:
		return x > y
	case ir.UGE, ir.SGE:
		return x >= y
	case ir.ULT, ir.SLT:
		return x < y
	}
	return x <= y
}

func simplifyBinary(op ir.Op, a, b ir.Value) ir.Value {
	x, y := ir.AsInt(a), ir.AsInt(b)
	if x != nil && y != nil {
		if result, defined := Binary(op, x.Bits, y.Bits, x.Typ.Bits); defined {
			return ir.NewInt(x.Typ, int64(result))
		}
		return nil
	}
	if Commutes(op) && x != nil {
		a, y = b, x
	}
	if y == nil {
		return nil
	}
	zero, ones := y.Bits == 0, y.Signed() == -1
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpXor, ir.OpShl, ir.OpLShr, ir.OpAShr:
		if zero {
			return a
		}
	case ir.OpMul, ir.OpAnd:
		if zero {
			return y
		}
		if op == ir.OpMul && y.Bits == 1 || op == ir.OpAnd && ones {
			return a
		}
	case ir.OpOr:
		if zero {
			return a
		}
		if ones {
			return y
		}
	}
	return nil
}
