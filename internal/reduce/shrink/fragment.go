package shrink

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/reduce/compose"
)

// The moves in this file are for fragments. Nothing has to run, so values
// come from parameters and external functions, as they do in LLVM's tests.

func fragmentMoves() []move {
	return []move{
		dropDefinitions, stripDecoration, dropColdArms, returnEarly, dropEffects, tidyFunctions, byNewParam, takeHotArms, takeOtherArms, dropCases,
		tidyBlocks, byOperand, byExternalCall, intoPhi, plainCalls, plainOperands, byLastValue(isNumber), trimSignatures, trimDeclarations,
		zeroGlobals, stripEachWord, stripEachAttachment,
	}
}

// looseningMoves put no constant or other operand in place of a value, which could settle a site that claims to go both ways.
func looseningMoves() []move {
	return []move{
		dropDefinitions, stripDecoration, dropColdArms, returnEarly, dropEffects, tidyFunctions, byNewParam, byExternalCall, takeHotArms, takeOtherArms,
		dropCases, tidyBlocks, plainCalls, trimSignatures, trimDeclarations, stripEachWord, stripEachAttachment,
	}
}

// looseGlobals returns the defined globals that no function leads to. A pass may read them all the same, as it does vtables.
func looseGlobals(m *ir.Module) (names []string) {
	used := m.Fork()
	compose.KeepReachable(used, compose.Definitions(m)...)
	for _, g := range m.Globals() {
		if g.Init != nil && used.Global(g.Name) == nil {
			names = append(names, g.Name)
		}
	}
	return names
}

func dropDefinitions(s *subject) (changes []change) {
	for _, name := range s.loose {
		changes = append(changes, onModule(func(m *ir.Module) { m.RemoveGlobal(name) }))
	}
	for _, f := range s.Module.Funcs() {
		if f.Defined {
			changes = append(changes, onModule(func(m *ir.Module) { m.SetFunc(compose.Declaration(f)) }))
		}
	}
	return changes
}

func isUnused(in *ir.Instr) bool { return in.Typ.Kind == ir.VoidKind || !uses(in.Block.Func, in) }

func isNumber(in *ir.Instr) bool {
	kind := in.Typ.Scalar().Kind
	return kind == ir.IntKind || kind == ir.FloatKind
}

func dropEffects(s *subject) []change { return byLastValue(isUnused)(s) }

// canBeGiven reports whether an instruction's result could come from outside instead.
func canBeGiven(in *ir.Instr) bool {
	return in.Typ.Kind != ir.VoidKind && in.Typ.String() != "token" && !in.Op.IsPad() && (!in.Op.IsTerminator() || in.Op == ir.OpInvoke)
}

// givenName is called where a new parameter is to be. An editor cannot add one.
const givenName = "weighbridge.given"

// byNewParam replaces an instruction, and what only it needed, by a new parameter.
func byNewParam(s *subject) (changes []change) {
	for _, f := range s.Module.Funcs() {
		if !f.Defined {
			continue
		}
		graph := cfg.New(f)
		loops := graph.Loops(graph.Dominators())
		for in := range f.Instrs() {
			// A loop in which nothing changes has faults of its own.
			if !canBeGiven(in) || loops.Of(in.Block) != nil && (s.KeepsClaims || in.Op != ir.OpLoad) {
				continue
			}
			changes = append(changes, func(d *draft) {
				if d.open[f] == nil {
					onFunc(f.Name, takeGiven)(d)
				}
				onInstr(in, func(e *edit.Editor, in *ir.Instr) {
					replaceByCall(e, in, e.Entry(), 0, &ir.Function{Name: givenName, Result: in.Typ, Scope: f.Scope})
				})(d)
			})
		}
	}
	return changes
}

func replaceByCall(e *edit.Editor, in *ir.Instr, b *ir.Block, at int, callee *ir.Function) {
	call := compose.Call(callee)
	call.Name, call.Unnamed = in.Name, in.Unnamed
	e.Insert(b, at, call)
	replace(e, in, call)
}

func takeGiven(m *ir.Module, f *ir.Function) {
	with, old := map[ir.Value]ir.Value{}, len(f.Params)
	for in := range f.Instrs() {
		if in.CalleeName() == givenName && uses(f, in) {
			f.Params = append(f.Params, &ir.Param{Name: in.Name, Unnamed: in.Unnamed, Typ: in.Typ})
			with[in] = f.Params[len(f.Params)-1]
		}
	}
	f.ReplaceUses(with)
	for _, b := range f.Blocks {
		b.RemoveIf(func(in *ir.Instr) bool { return in.CalleeName() == givenName })
	}
	rewriteCalls(m, f, func(call *ir.Instr) []ir.Value {
		args := slices.Clone(call.CallArgs())
		for _, p := range f.Params[old:] {
			args = append(args, ordinaryValue(m, p.Typ))
		}
		return args
	})
}

// byExternalCall is for the values that must differ from trip to trip of a loop, or from call to call.
func byExternalCall(s *subject) (changes []change) {
	for in := range s.instrs() {
		if !canBeGiven(in) || in.Typ.Kind != ir.IntKind && !strings.HasPrefix(in.Typ.String(), "ptr") {
			continue
		}
		name := "get." + in.Typ.String()
		if in.Typ.IsInt(1) {
			name = "cond"
		}
		changes = append(changes, withExternal(name, in.Typ, in, func(e *edit.Editor, in *ir.Instr, callee *ir.Function) {
			replaceByCall(e, in, in.Block, max(slices.Index(in.Block.Instrs, in), slices.Index(in.Block.Instrs, in.Block.FirstNonPhi())), callee)
		}))
	}
	return changes
}

// plainCalls replaces what is only there for its effect by the plainest of calls.
func plainCalls(s *subject) (changes []change) {
	for in := range s.instrs() {
		if in.Op == ir.OpStore || in.Op == ir.OpCall && isUnused(in) {
			changes = append(changes, withExternal("effect", ir.Void, in, func(e *edit.Editor, in *ir.Instr, callee *ir.Function) {
				e.Insert(in.Block, slices.Index(in.Block.Instrs, in), compose.Call(callee))
				replace(e, in, ir.Zero(in.Typ))
			}))
		}
	}
	return changes
}

// withExternal makes a change of an edit that needs a function without parameters to be declared.
func withExternal(name string, result *ir.Type, in *ir.Instr, do func(*edit.Editor, *ir.Instr, *ir.Function)) change {
	return func(d *draft) {
		callee := &ir.Function{Name: name, Result: result, Scope: d.module.Scope}
		if other := d.module.Func(name); d.module.Global(name) != nil || other != nil && (other.Defined || !other.Type().Equal(callee.Type())) {
			return
		}
		d.module.SetFunc(callee)
		onInstr(in, func(e *edit.Editor, in *ir.Instr) { do(e, in, callee) })(d)
	}
}

func trimDeclarations(s *subject) (changes []change) {
	for _, f := range s.Module.Funcs() {
		if !f.Defined && !f.Variadic && !strings.HasPrefix(f.Name, "llvm.") {
			changes = append(changes, onFunc(f.Name, dropUnusedParams), onFunc(f.Name, dropResult))
		}
	}
	return changes
}

// hasEndlessLoop reports whether a function can get to a block from which no way leads out.
func hasEndlessLoop(m *ir.Module) bool {
	return slices.ContainsFunc(m.Funcs(), func(f *ir.Function) bool {
		if !f.Defined {
			return false
		}
		edges := cfg.New(f).Edges()
		return slices.ContainsFunc(cfg.SCCs(edges), func(component []int) bool {
			leaves := func(b int) bool {
				return slices.ContainsFunc(edges[b], func(to int) bool { return !slices.Contains(component, to) })
			}
			return cfg.Cyclic(edges, component) && !slices.ContainsFunc(component, leaves)
		})
	})
}
