package shrink

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/reduce/compose"
)

// The moves in this file change signatures and globals.

func callsOf(m *ir.Module, callee string) (calls []*ir.Instr) {
	for _, f := range m.Funcs() {
		for in := range f.Instrs() {
			if in.CalleeName() == callee {
				calls = append(calls, in)
			}
		}
	}
	return calls
}

// rewriteCalls gives each call of f, whose signature has changed, the arguments that args returns.
func rewriteCalls(m *ir.Module, f *ir.Function, args func(call *ir.Instr) []ir.Value) {
	callers := map[*ir.Function]bool{}
	for _, call := range callsOf(m, f.Name) {
		callers[call.Block.Func] = true
	}
	for caller := range callers {
		if caller != f {
			caller = caller.Clone()
			m.SetFunc(caller)
		}
		for in := range caller.Instrs() {
			if in.CalleeName() == f.Name {
				call := compose.Call(f, args(in)...)
				in.Typ, in.Elem, in.Args, in.Call.ArgAttrs = call.Typ, call.Elem, call.Args, call.Call.ArgAttrs
			}
		}
		caller.Renumber()
	}
}

// internalFuncs returns the definitions whose signature may change.
func (s *subject) internalFuncs() []*ir.Function {
	return slices.DeleteFunc(s.Module.Funcs(), func(f *ir.Function) bool { return !f.Defined || f.Name == "main" && !s.Fragment || f.Variadic })
}

func uses(f *ir.Function, v ir.Value) bool {
	for in := range f.Instrs() {
		if slices.Contains(in.Args, v) {
			return true
		}
	}
	return false
}

// fixParams replaces a parameter by the constant that its first call passes.
func fixParams(s *subject) (changes []change) {
	for _, f := range s.internalFuncs() {
		calls := callsOf(s.Module, f.Name)
		for i, p := range f.Params {
			if len(calls) == 0 || i >= len(calls[0].CallArgs()) || !uses(f, p) {
				continue
			}
			if value, ok := calls[0].Args[i].(*ir.Const); ok {
				changes = append(changes, func(d *draft) {
					e := d.editor(f)
					users := e.Users(e.Func.Params[i])
					e.ReplaceUses(e.Func.Params[i], value)
					e.Propagate(users...)
				})
			}
		}
	}
	return changes
}

// trimSignatures removes unused parameters, and results.
func trimSignatures(s *subject) (changes []change) {
	for _, f := range s.internalFuncs() {
		changes = append(changes, onFunc(f.Name, dropUnusedParams))
		if f.Result.Kind != ir.VoidKind {
			changes = append(changes, onFunc(f.Name, dropResult))
		}
	}
	return changes
}

// trimMain removes the unused parameters at the end of main's.
func trimMain(*subject) []change {
	return []change{onFunc("main", func(_ *ir.Module, main *ir.Function) {
		dropDebugValues(main)
		for n := len(main.Params); n > 0 && !uses(main, main.Params[n-1]); n-- {
			main.Params = main.Params[:n-1]
		}
	})}
}

func dropUnusedParams(m *ir.Module, f *ir.Function) {
	dropDebugValues(f)
	f.Params = slices.DeleteFunc(f.Params, func(p *ir.Param) bool { return !uses(f, p) })
	kept := make([]int, len(f.Params))
	for i, p := range f.Params {
		kept[i] = p.Index
	}
	rewriteCalls(m, f, func(call *ir.Instr) (args []ir.Value) {
		for _, i := range kept {
			args = append(args, call.Args[min(i, len(call.Args)-1)])
		}
		return args
	})
}

func dropResult(m *ir.Module, f *ir.Function) {
	if slices.ContainsFunc(callsOf(m, f.Name), func(call *ir.Instr) bool { return uses(call.Block.Func, call) }) {
		return
	}
	f.Result = ir.Void
	for _, b := range f.Blocks {
		if b.Term().Op == ir.OpRet {
			b.Term().Args = nil
		}
	}
	rewriteCalls(m, f, (*ir.Instr).CallArgs)
}

// byParam makes a parameter of an instruction that the callers' constants settle.
func byParam(s *subject) (changes []change) {
	for _, f := range s.internalFuncs() {
		for in := range f.Instrs() {
			if edit.IsPure(in) && len(operandInstrs(in)) == 0 && !in.Unnamed {
				changes = append(changes, onFunc(f.Name, func(m *ir.Module, f *ir.Function) { hoistToCallers(m, f, in.Name) }))
			}
		}
	}
	return changes
}

func hoistToCallers(m *ir.Module, f *ir.Function, name string) {
	var hoisted *ir.Instr
	for in := range f.Instrs() {
		if in.Name == name && edit.IsPure(in) && len(operandInstrs(in)) == 0 {
			hoisted = in
		}
	}
	if hoisted == nil {
		return
	}
	param := &ir.Param{Name: name, Typ: hoisted.Typ}
	f.Params = append(f.Params, param)
	f.ReplaceUses(map[ir.Value]ir.Value{hoisted: param})
	hoisted.Block.RemoveIf(func(in *ir.Instr) bool { return in == hoisted })
	rewriteCalls(m, f, func(call *ir.Instr) []ir.Value {
		operands := slices.Clone(hoisted.Args)
		for i, operand := range operands {
			if p, ok := operand.(*ir.Param); ok && p.Index < len(call.Args) {
				operands[i] = call.Args[p.Index]
			}
		}
		return append(slices.Clone(call.CallArgs()), evaluate(hoisted, operands))
	})
}

// evaluate returns what an instruction gives for other operands, or zero if it cannot tell.
func evaluate(in *ir.Instr, operands []ir.Value) ir.Value {
	if in.Op == ir.OpICmp { // a driver's pointers are numbers
		for i, operand := range operands {
			if k, ok := operand.(*ir.Const); ok && k.Kind == ir.NullConst {
				operands[i] = ir.Zero(ir.I64)
			} else if ok && k.Kind == ir.ExprConst && k.Expr.Op == ir.OpIntToPtr && k.Expr.Args[0].Type().IsInt(64) {
				operands[i] = k.Expr.Args[0]
			}
		}
	}
	if value := fold.SimplifyWith(in, operands); value != nil {
		return value
	}
	return ir.Zero(in.Typ)
}

// becomeMain puts a function in main's place, with the arguments of one of its calls.
func becomeMain(s *subject) (changes []change) {
	for _, f := range s.internalFuncs() {
		calls := callsOf(s.Module, f.Name)
		for _, call := range calls[:min(len(calls), 3)] {
			if len(call.CallArgs()) != len(f.Params) {
				continue
			}
			for _, opaque := range slices.Compact([]bool{false, len(f.Params) > 0}) {
				changes = append(changes, onModule(func(m *ir.Module) { m.SetFunc(asMain(m, f, call, opaque)) }))
			}
		}
	}
	return changes
}

// asMain gives the parameters their values as constants, or if opaque as loads, which do not fold.
// It keeps the stores of constants that came before the call.
func asMain(m *ir.Module, f *ir.Function, call *ir.Instr, opaque bool) *ir.Function {
	main, args := f.Clone(), call.CallArgs()
	with := map[ir.Value]ir.Value{}
	for i, p := range main.Params {
		value, ok := args[i].(*ir.Const)
		if !ok {
			value = ir.Zero(p.Typ)
		}
		if with[p] = value; opaque && uses(main, p) {
			load := loadOfNew(m, value)
			load.Name, load.Unnamed, with[p] = p.Name, p.Unnamed, load
			main.Blocks[0].Insert(0, load)
		}
	}
	main.ReplaceUses(with)
	for _, in := range slices.Backward(call.Block.Instrs[:slices.Index(call.Block.Instrs, call)]) {
		if in.Op == ir.OpStore && !slices.ContainsFunc(in.Args, isLocal) {
			main.Blocks[0].Insert(0, in.Clone())
		}
	}
	main.Name, main.Prefix, main.Params = "main", "", nil
	if !main.Result.IsInt(32) {
		main.Result = ir.I32
		for _, b := range main.Blocks {
			if b.Term().Op == ir.OpRet {
				b.Term().Args = compose.Return(ir.I32).Args
			}
		}
	}
	main.Renumber()
	return main
}

func isLocal(v ir.Value) bool {
	_, isConstant := v.(*ir.Const)
	return !isConstant
}

// zeroGlobals also frees what their initialisers name.
func zeroGlobals(s *subject) (changes []change) {
	for _, g := range s.Module.Globals() {
		if g.Init != nil && g.Keyword != "alias" && g.Keyword != "ifunc" && !ir.SameValue(g.Init, ir.Zero(g.Elem)) {
			changes = append(changes, onGlobal(g.Name, func(g *ir.Global) { g.Init = ir.Zero(g.Elem) }))
		}
		if g.Init != nil && g.Elem.Kind != ir.IntKind && !s.Module.Scope.TypedPointers() {
			changes = append(changes, onGlobal(g.Name, func(g *ir.Global) { g.Keyword, g.Elem, g.Init = "global", ir.I64, ir.Zero(ir.I64) }))
		}
		if g.Linkage() == "appending" {
			changes = append(changes, onModule(func(m *ir.Module) { m.RemoveGlobal(g.Name) }))
		}
	}
	return changes
}
