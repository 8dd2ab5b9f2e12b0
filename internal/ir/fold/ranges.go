package fold

import (
	"math"

	"weighbridge/internal/ir"
)

// Call is a view of a function's body from one call of it.
type Call struct {
	Args []ir.Value              // in the caller
	Of   func(ir.Value) ir.Value // what a value of the body has been simplified to, or the value itself
}

// Simplify is [SimplifyWith] for the simplified operands of in, and looks further:
// at the ranges that casts and masks leave them, also in the caller.
func (c Call) Simplify(in *ir.Instr) ir.Value {
	var room [3]ir.Value
	args := room[:0]
	for _, arg := range in.Args {
		args = append(args, c.Of(arg))
	}
	if simpler := SimplifyWith(in, args); simpler != nil {
		return simpler
	}
	switch {
	case in.Op == ir.OpICmp && isWord(args[0].Type()):
		if result, known := compareRanges(in.Pred, c.rangeOf(args[0], lookBack), c.rangeOf(args[1], lookBack)); known {
			return ir.NewBool(result)
		}
	case !isWord(in.Typ):
	case in.Op == ir.OpSelect && in.Typ.Bits == 1:
		if (is(args[1], -1) || args[1] == args[0]) && (is(args[2], 0) || args[2] == args[0]) {
			return args[0]
		}
	case in.Op == ir.OpTrunc:
		if wide, ok := args[0].(*ir.Instr); ok && (wide.Op == ir.OpZExt || wide.Op == ir.OpSExt) && wide.Args[0].Type().Equal(in.Typ) {
			return c.Of(wide.Args[0])
		}
	case in.Op.IsBinary():
		return identity(in.Op, args[0], args[1])
	}
	return nil
}

func is(v ir.Value, n int64) bool {
	c := ir.AsInt(v)
	return c != nil && c.Signed() == n
}

func identity(op ir.Op, a, b ir.Value) ir.Value {
	divides, remains := op == ir.OpUDiv || op == ir.OpSDiv, op == ir.OpURem || op == ir.OpSRem
	shifts := op == ir.OpShl || op == ir.OpLShr || op == ir.OpAShr
	switch {
	case a == b && (op == ir.OpAnd || op == ir.OpOr), divides && is(b, 1), (divides || remains || shifts) && is(a, 0):
		return a
	case a == b && (op == ir.OpSub || op == ir.OpXor), remains && is(b, 1):
		return ir.Zero(a.Type())
	}
	return nil
}

// span is a range of signed values.
type span struct{ low, high int64 }

const lookBack = 4 // instructions

func spanOf(t *ir.Type) span {
	return span{math.MinInt64 >> (64 - t.Bits), math.MaxInt64 >> (64 - t.Bits)}
}

// Narrow reports whether v is a constant, or an integer whose making rules out some values.
func Narrow(v ir.Value) bool {
	_, constant := v.(*ir.Const)
	return constant || isWord(v.Type()) && Call{}.rangeOf(v, lookBack) != spanOf(v.Type())
}

func (c Call) rangeOf(v ir.Value, depth int) span {
	if c.Of != nil {
		v = c.Of(v)
	}
	switch v := v.(type) {
	case *ir.Const:
		if v.Kind == ir.IntConst {
			return span{v.Signed(), v.Signed()}
		}
	case *ir.Param:
		if c.Args != nil {
			return Call{}.rangeOf(c.Args[v.Index], depth)
		}
	case *ir.Instr:
		if depth > 0 && (v.Op.IsCast() || v.Op.IsBinary()) && isWord(v.Args[0].Type()) {
			return c.resultRange(v, depth-1)
		}
	}
	return spanOf(v.Type())
}

func (c Call) resultRange(in *ir.Instr, depth int) span {
	whole, x := spanOf(in.Typ), c.rangeOf(in.Args[0], depth)
	switch in.Op {
	case ir.OpZExt:
		if x.low < 0 {
			return span{0, 1<<in.Args[0].Type().Bits - 1}
		}
		return x
	case ir.OpSExt, ir.OpTrunc:
		if x.low >= whole.low && x.high <= whole.high {
			return x
		}
	case ir.OpAnd:
		if y := c.rangeOf(in.Args[1], depth); y.low >= 0 {
			return span{0, y.high}
		} else if x.low >= 0 {
			return span{0, x.high}
		}
	case ir.OpURem:
		if y := c.rangeOf(in.Args[1], depth); y.low > 0 {
			return span{0, y.high - 1}
		}
	case ir.OpLShr, ir.OpAShr:
		if x.low >= 0 {
			return span{0, x.high}
		}
	}
	return whole
}

func compareRanges(pred ir.Pred, x, y span) (result, known bool) {
	// As unsigned numbers in the same order; a range across zero is then no range at all.
	order := func(s span) (low, high uint64) {
		const sign = 1 << 63
		switch {
		case pred[0] != 'u':
			return uint64(s.low) ^ sign, uint64(s.high) ^ sign
		case s.low < 0 && s.high >= 0:
			return 0, math.MaxUint64
		}
		return uint64(s.low), uint64(s.high)
	}
	xLow, xHigh := order(x)
	yLow, yHigh := order(y)
	if pred == ir.EQ || pred == ir.NE {
		return pred == ir.NE, xHigh < yLow || yHigh < xLow
	}
	result = holds(pred, xLow, yHigh)
	return result, result == holds(pred, xHigh, yLow)
}
