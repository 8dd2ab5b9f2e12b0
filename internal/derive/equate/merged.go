package equate

import (
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/flow"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

// This file follows the runs of a function that the step deleted, or folded into another.

// originsAcross returns the origins in source of the instructions of another function.
func (e *Equations) originsAcross(source, target *code.Body) (origins []step.Origin, guessed bool) {
	if code.SameCode(source, target) {
		return step.Identity(source.Function, target.Function).Origins.All(), false
	}
	if change, changed := e.Sides.Changes[target.Name]; changed {
		return e.Sides.Lineage.Origins(target.Name), change.Origins == nil
	}
	return nil, true
}

// absorb hands all the runs of one function to another that has its code, and returns their number.
func (e *Equations) absorb(t Transfer) (entry linear.Var) {
	defer e.System.Under(rule.MergedFunction)()
	e.absorbed[t] = true
	e.account(t.From).related = true
	entry = e.System.Var()
	e.later(func() { e.relateAcross(t, entry) })
	return entry
}

// becameThunk reports whether a function now only calls another that has the code that it had, and if so relates them.
//
//	define void @g(i1 %c) { <as @f> }    =>    define void @g(i1 %c) { tail call void @f(i1 %c) ... }
func (e *Equations) becameThunk(before, after *code.Body) bool {
	calls := code.RealCalls(after.Blocks[0])
	if onlyCalls := len(after.Blocks) == 1 && len(calls) == 1 && len(after.Sites) == 1; !onlyCalls || calls[0].CalleeName() == after.Name {
		return false
	}
	t := Transfer{before.Name, calls[0].CalleeName()}
	if target := e.Sides.After(t.To); target == nil || !code.SameCode(before, target) || code.SameCode(before, after) {
		return false
	}
	all := e.absorb(t)
	a, entry := e.account(before.Name), e.System.Var()
	a.parts = append(a.parts, runs{counts: flow.Counts{entry}, all: rule.MergedFunction})
	e.thunks = append(e.thunks, func() { e.equate(rule.MergedFunction|e.movedBy[t], all, append(e.moved[t], entry)...) })
	return true
}

// followDeleted accounts for the runs of a function that has no body after the step.
func (e *Equations) followDeleted(before *code.Body) {
	a := e.account(before.Name)
	declared := e.Sides.Step.After.Func(before.Name) != nil && !e.Sides.Emptied(before.Name)
	unexplained := e.Sides.Step.After.Func(before.Name) == nil && a.uses == nil && a.lost == nil
	redirected := slices.ContainsFunc(e.Transfers, func(t Transfer) bool { return t.From == a.Name })
	if unexplained || redirected {
		if duplicate := e.duplicateOf(before); duplicate != "" {
			t := Transfer{a.Name, duplicate}
			if _, found := e.Entries[t]; found {
				// Calls through its address went the same way.
				e.movedBy[t] |= rule.MergedFunction
				e.moved[t] = append(e.moved[t], e.System.Var())
			} else {
				e.absorb(t)
			}
			return
		}
	}
	if e.options.Closed {
		a.uses = append(a.uses, runs{counts: make(flow.Counts, before.NumSlots())})
		return
	}
	if a.uses == nil || !ir.IsLocal(before.Linkage()) || e.Sides.Guessing {
		e.lose(a.Name, e.System.Var(), declared || e.Sides.Guessing)
	}
	if declared {
		e.allowCallbacks(before)
	}
}

// allowCallbacks allows for the copy in a library that runs in a function's stead: it may call what this one called, or its own copies.
func (e *Equations) allowCallbacks(before *code.Body) {
	for _, in := range before.Code {
		if callee := e.Sides.Step.After.Func(in.CalleeName()); callee != nil && !ir.IsLocal(callee.Linkage()) && before.MayRun(in.Block) {
			e.gain(callee.Name, e.System.Var(), false)
		}
	}
}

// duplicateOf returns a function after the step that has the code of one before it, or "".
func (e *Equations) duplicateOf(before *code.Body) string {
	for _, t := range e.Transfers {
		if t.From == before.Name {
			if target := e.Sides.After(t.To); target != nil && code.SameCode(before, target) {
				return t.To
			}
			return ""
		}
	}
	if alias := e.Sides.Step.After.Global(before.Name); alias != nil && alias.Init != nil && code.Defines(e.Sides.Step.After, alias.Init.Name) {
		return alias.Init.Name
	}
	if before.Known.At(0).Low == 0 {
		return ""
	}
	for _, f := range e.Sides.Step.After.Funcs() {
		sameType := f.Defined && len(f.Params) == len(before.Params) && f.Result.Equal(before.Result)
		if sameType && f.Load() == nil && f.NumInstrs() == len(before.Code) && !f.IsStub() && code.SameCode(before, e.Sides.After(f.Name)) {
			return f.Name
		}
	}
	return ""
}

// followConstructors allows for constructors that the step ran itself.
func (e *Equations) followConstructors() {
	for _, list := range []string{"llvm.global_ctors", "llvm.global_dtors"} {
		before, after := e.Sides.Step.Before.Global(list), e.Sides.Step.After.Global(list)
		if before == after || before == nil || before.Init == nil {
			continue
		}
		var left []string
		if after != nil && after.Init != nil {
			after.Init.Walk(func(c *ir.Const) { left = append(left, c.Name) })
		}
		before.Init.Walk(func(c *ir.Const) {
			if c.Kind == ir.GlobalConst && !slices.Contains(left, c.Name) {
				e.lose(c.Name, e.System.Var(), true)
			}
		})
	}
}
