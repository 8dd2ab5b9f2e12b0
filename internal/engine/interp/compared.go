package interp

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// compared holds the constants that the values of one function are compared
// with. Values near them are the ones that reach every arm.
type compared struct {
	with   map[ir.Value][]*ir.Const
	all    []*ir.Const
	stored map[ir.Value][]ir.Value // into each alloca
}

func findCompared(f *ir.Function) compared {
	const depth = 5
	c := compared{with: map[ir.Value][]*ir.Const{}, stored: map[ir.Value][]ir.Value{}}
	for in := range f.Instrs() {
		if in.Op == ir.OpStore && isOp(in.Args[1], ir.OpAlloca) {
			c.stored[in.Args[1]] = append(c.stored[in.Args[1]], in.Args[0])
		}
	}
	for in := range f.Instrs() {
		if in.Op == ir.OpIndirectBr {
			for _, b := range in.Blocks {
				c.spread(in.Args[0], []*ir.Const{{Kind: ir.BlockConst, Typ: ir.Ptr, Name: f.Name, Block: b.Name}}, depth)
			}
		}
		if in.Op != ir.OpICmp && in.Op != ir.OpFCmp && in.Op != ir.OpSwitch {
			continue
		}
		constants := constantsAmong(in.Args)
		c.all = append(c.all, slices.DeleteFunc(slices.Clone(constants), func(k *ir.Const) bool { return k.Kind == ir.GlobalConst })...)
		for _, arg := range in.Args[:min(len(in.Args), 2)] {
			c.spread(arg, constants, depth)
		}
	}
	return c
}

func constantsAmong(values []ir.Value) (constants []*ir.Const) {
	for _, v := range values {
		k, isConst := v.(*ir.Const)
		if isConst && k.Kind == ir.SplatConst {
			k = k.Elems[0]
		}
		if isConst && (k.Kind == ir.IntConst || k.Kind == ir.FloatConst || k.Kind == ir.GlobalConst) {
			constants = append(constants, k)
		}
	}
	return constants
}

// spread notes constants for a value, and for those that it is worked out from.
func (c *compared) spread(v ir.Value, constants []*ir.Const, depth int) {
	const enough, mostOperands = 64, 3
	if ir.IsConst(v) || len(constants) == 0 || len(c.with[v]) > enough {
		return
	}
	c.with[v] = append(c.with[v], constants...)
	in, isInstr := v.(*ir.Instr)
	if !isInstr || depth == 0 || in.Call != nil && !in.CallsIntrinsic() {
		return
	}
	sources := in.Args
	if in.Op == ir.OpLoad {
		sources = c.stored[in.Args[0]]
	} else if in.Op.IsBinary() && ir.AsInt(in.Args[1]) != nil {
		constants = undone(in.Op, ir.AsInt(in.Args[1]), constants)
	}
	for _, source := range sources[:min(len(sources), mostOperands)] {
		c.spread(source, constants, depth-1)
	}
}

// undone returns values of x for which `code x, by` gives the results, or tells them from others.
func undone(code ir.Op, by *ir.Const, results []*ir.Const) (operands []*ir.Const) {
	for _, result := range results {
		x := result.Signed
		switch {
		case result.Kind != ir.IntConst:
		case code == ir.OpAdd:
			operands = append(operands, ir.NewInt(by.Typ, x()-by.Signed()))
		case code == ir.OpSub:
			operands = append(operands, ir.NewInt(by.Typ, x()+by.Signed()))
		case code == ir.OpLShr, code == ir.OpAShr:
			operands = append(operands, ir.NewInt(by.Typ, x()<<by.Bits))
		case code == ir.OpAnd, code == ir.OpXor:
			operands = append(operands, result, ir.NewInt(by.Typ, x()^by.Signed()))
		default:
			operands = append(operands, result)
		}
	}
	return operands
}

// traceSite notes the comparisons that decide a site. The last are kept, since those end a loop.
func (l *lowerer) traceSite(in *ir.Instr) {
	if _, arms := profile.SiteOf(in); arms == 0 || !isWord(in.Args[0].Type()) {
		return
	}
	type test struct {
		x, y  operand
		width uint8
	}
	var tests []test
	for _, v := range conditionsOf(in.Args[0], 2) {
		if c, ok := v.(*ir.Instr); ok && (c.Op == ir.OpICmp || c.Op == ir.OpFCmp) && isWord(c.Args[0].Type()) {
			tests = append(tests, test{l.operand(c.Args[0]), l.operand(c.Args[1]), uint8(widthOf(c.Args[0].Type()))})
		} else {
			tests = append(tests, test{l.operand(v), constant(0), uint8(widthOf(v.Type()))})
		}
	}
	slot := int(l.facts[in.Index].counter)
	l.helper(func(m *machine) {
		w, first := m.world, &m.fn.traced[slot]
		if w.replay {
			return
		}
		if *first == 0 {
			*first, w.comparisons = int32(len(w.comparisons))+1, append(w.comparisons, make([]Comparison, len(tests))...)
		}
		for i, t := range tests {
			w.comparisons[int(*first)-1+i] = Comparison{m.fn.source.Name, slot, m.get(t.x), m.get(t.y), t.width, len(w.made)}
		}
	})
}

// conditionsOf returns the conditions that logic combines into v.
func conditionsOf(v ir.Value, depth int) (conditions []ir.Value) {
	in, ok := v.(*ir.Instr)
	if !ok || depth == 0 || !in.Typ.IsInt(1) || !slices.Contains([]ir.Op{ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSelect, ir.OpFreeze}, in.Op) {
		return []ir.Value{v}
	}
	for _, arg := range in.Args {
		if !ir.IsConst(arg) {
			conditions = append(conditions, conditionsOf(arg, depth-1)...)
		}
	}
	return conditions
}
