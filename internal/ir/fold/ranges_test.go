package fold_test

import (
	"testing"

	"pgregory.net/rapid"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
)

// evaluate returns the value of an expression in x, or nil if it is undefined.
func evaluate(v ir.Value, x *ir.Const) ir.Value {
	switch v := v.(type) {
	case *ir.Param:
		return x
	case *ir.Instr:
		args := make([]ir.Value, len(v.Args))
		for i, arg := range v.Args {
			if args[i] = evaluate(arg, x); args[i] == nil {
				return nil
			}
		}
		return fold.SimplifyWith(v, args)
	}
	return v
}

func expression(t *rapid.T, x *ir.Param, typ *ir.Type, depth int) ir.Value {
	pick := func(ops ...ir.Op) ir.Op { return rapid.SampledFrom(ops).Draw(t, "op") }
	operand := func(typ *ir.Type) ir.Value { return expression(t, x, typ, depth-1) }
	other := rapid.SampledFrom([]*ir.Type{ir.I1, x.Typ, ir.I8, ir.I64}).Draw(t, "type")
	switch kind := rapid.IntRange(0, 6).Draw(t, "kind"); {
	case depth == 0 && typ == x.Typ:
		return x
	case depth == 0 || kind == 6:
		return ir.NewInt(typ, rapid.Int64Range(-17, 17).Draw(t, "constant"))
	case kind < 3 && typ == ir.I1:
		pred := rapid.SampledFrom([]ir.Pred{ir.EQ, ir.NE, ir.ULT, ir.ULE, ir.UGT, ir.UGE, ir.SLT, ir.SLE, ir.SGT, ir.SGE}).Draw(t, "pred")
		return &ir.Instr{Op: ir.OpICmp, Pred: pred, Typ: typ, Args: []ir.Value{operand(other), operand(other)}}
	case kind < 4 && other.Bits < typ.Bits:
		return &ir.Instr{Op: pick(ir.OpZExt, ir.OpSExt), Typ: typ, Args: []ir.Value{operand(other)}}
	case kind < 4 && other.Bits > typ.Bits:
		return &ir.Instr{Op: ir.OpTrunc, Typ: typ, Args: []ir.Value{operand(other)}}
	case kind == 4:
		return &ir.Instr{Op: ir.OpSelect, Typ: typ, Args: []ir.Value{operand(ir.I1), operand(typ), operand(typ)}}
	}
	op := pick(ir.OpAnd, ir.OpURem, ir.OpLShr, ir.OpAShr, ir.OpSub, ir.OpOr, ir.OpSDiv, ir.OpSRem)
	return &ir.Instr{Op: op, Typ: typ, Args: []ir.Value{operand(typ), operand(typ)}}
}

func TestSimplificationsHoldForEveryInput(t *testing.T) {
	x := &ir.Param{Typ: ir.Int(4)}
	var check func(t *rapid.T, v ir.Value)
	check = func(t *rapid.T, v ir.Value) {
		in, ok := v.(*ir.Instr)
		if !ok {
			return
		}
		simpler := fold.Call{Of: func(v ir.Value) ir.Value { return v }}.Simplify(in)
		for n := int64(0); simpler != nil && n < 16; n++ {
			if want := evaluate(in, ir.NewInt(x.Typ, n)); want != nil && !ir.SameValue(want, evaluate(simpler, ir.NewInt(x.Typ, n))) {
				t.Fatalf("%s is not %s for %d", in, ir.Ref(simpler), n)
			}
		}
		for _, arg := range in.Args {
			check(t, arg)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			check(t, expression(t, x, ir.I1, 4))
		}
	})
}
