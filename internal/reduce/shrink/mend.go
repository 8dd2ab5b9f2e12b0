package shrink

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/reduce/compose"
)

// Cutting code leaves behind what no person would write, and what gives LLVM's developers a reason to close a report:
//
//	store i32 poison, ptr null    =>    store i32 0, ptr @object
//	call void null()              =>    call void @callee()

// isBlemish reports whether an operand is undefined, or is an address that no object has.
func isBlemish(in *ir.Instr, at int) bool {
	k, isConstant := in.Args[at].(*ir.Const)
	switch {
	case !isConstant:
		return false
	case k.Kind == ir.UndefConst || k.Kind == ir.PoisonConst:
		buildsOnIt := slices.Contains([]ir.Op{ir.OpInsertElement, ir.OpInsertValue, ir.OpShuffleVector}, in.Op)
		return !buildsOnIt && k.Typ.Kind != ir.OtherKind
	case k.Typ.Kind != ir.PointerKind || !isAddress(in, at):
		return false
	}
	for k.Kind == ir.ExprConst && (k.Expr.Op == ir.OpGEP || k.Expr.Op == ir.OpBitCast) {
		k = k.Expr.Args[0].(*ir.Const)
	}
	return k.Kind == ir.NullConst || k.Kind == ir.ExprConst && k.Expr.Op == ir.OpIntToPtr && in.Op != ir.OpGEP
}

func isAddress(in *ir.Instr, at int) bool {
	switch {
	case in.Call != nil:
		return at == len(in.Args)-1 || in.CallsIntrinsic()
	case in.Op == ir.OpStore:
		return at == 1
	}
	return at == 0 && slices.Contains([]ir.Op{ir.OpLoad, ir.OpGEP, ir.OpAtomicRMW, ir.OpCmpXchg}, in.Op)
}

func hasBlemish(f *ir.Function) bool {
	for in := range f.Instrs() {
		for at := range in.Args {
			if isBlemish(in, at) {
				return true
			}
		}
	}
	return false
}

// mend replaces each blemish.
func mend(m *ir.Module) {
	for _, f := range m.Funcs() {
		if !hasBlemish(f) {
			continue
		}
		f = f.Clone()
		for in := range f.Instrs() {
			for at, arg := range in.Args {
				switch {
				case !isBlemish(in, at):
				case in.Call != nil && at == len(in.Args)-1:
					in.Args[at] = ir.GlobalRef(arg.Type(), declareCallee(m, in.Elem, in))
				default:
					in.Args[at] = ordinaryValue(m, arg.Type())
				}
			}
		}
		f.Renumber()
		m.SetFunc(f)
	}
}

func declareCallee(m *ir.Module, signature *ir.Type, call *ir.Instr) string {
	callee := &ir.Function{Name: compose.UnusedName(m, "callee"), Result: call.Typ, Variadic: signature.Variadic, Scope: m.Scope}
	for _, t := range signature.Fields {
		callee.Params = append(callee.Params, &ir.Param{Typ: t})
	}
	m.SetFunc(callee)
	return callee.Name
}

// ordinaryValue returns zero or, for a plain pointer, the address of a variable.
func ordinaryValue(m *ir.Module, t *ir.Type) *ir.Const {
	const name = "object"
	if t.String() != "ptr" || m.Func(name) != nil {
		return ir.Zero(t)
	}
	if m.Global(name) == nil {
		return compose.Variable(m, name, ir.Zero(ir.I64))
	}
	return ir.GlobalRef(t, name)
}
