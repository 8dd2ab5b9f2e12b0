package equate

import (
	"cmp"
	"maps"
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// This file follows the runs of functions that are entered through a pointer.

// pointed is what may have become of the calls through pointers.
type pointed struct {
	lost, losses []linear.Var // the calls that may not be made now, and each function's part in those
	rules        rule.Set
}

// AddressTaken returns the definitions that one side of the step names other than to call them.
func (e *Equations) AddressTaken(m *ir.Module) map[string]bool {
	if e.taken[m] == nil {
		e.Sides.Err = cmp.Or(e.Sides.Err, m.LoadAll())
		if e.taken[m] = map[string]bool{}; e.Sides.Err == nil {
			e.taken[m] = code.AddressTaken(m)
		}
	}
	return e.taken[m]
}

// loseIndirect allows for calls through a pointer that may not be made now, or not through a pointer.
//
//	%r = call i32 %callback(i32 1)    =>    ; the pointer was found to be @half, which was inlined and folded away
func (e *Equations) loseIndirect(calls linear.Var) {
	p := &e.pointed
	first := p.lost == nil
	if p.lost, p.rules = append(p.lost, calls), p.rules|e.System.Rules|rule.CallBalance; !first {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(e.AddressTaken(e.Sides.Step.Before))) {
		if code.Defines(e.Sides.Step.Before, name) && e.Sides.Premises.MayRun(name) {
			loss := e.System.Var()
			p.losses = append(p.losses, loss)
			e.lose(name, loss, true)
		}
	}
}

// shareIndirect says that the functions lose no more runs than there are such calls.
func (e *Equations) shareIndirect() {
	if p := e.pointed; p.losses != nil {
		e.equate(p.rules, e.System.Sum(p.lost...), append(p.losses, e.System.Var())...)
	}
}

// lostPointers returns those of a function's calls through pointers that may have been inlined, dropped or made direct.
func (r *Relation) lostPointers(c *callChange) linear.Var {
	switch system := r.eq.System; {
	case c.deep || r.eq.mayPromote(r.Match):
		return system.Sum(c.before...)
	case c.after != nil && len(r.Match.Frames) == 1 && !madeDirect(r.Match):
		return linear.Zero // those that are left stand for the others
	default:
		return system.Sum(c.vanished...)
	}
}

// madeDirect reports whether a call through a pointer now names its callee. Others may then have been found to repeat it.
func madeDirect(m *match.Match) bool {
	return slices.ContainsFunc(m.After.Code, func(in *ir.Instr) bool {
		origin := m.At(m.After.Point(in)).Origin
		return in.CalleeName() != "" && origin != match.Nowhere && m.At(origin).Instr.Call != nil && m.At(origin).Instr.CalleeName() == ""
	})
}

// mayPromote reports whether a call without an origin may be one that went through a pointer.
func (e *Equations) mayPromote(m *match.Match) bool {
	return slices.ContainsFunc(m.After.Code, func(in *ir.Instr) bool {
		before, name := e.Sides.Step.Before, in.CalleeName()
		return code.Defines(before, name) && m.At(m.After.Point(in)).Origin == match.Nowhere && e.AddressTaken(before)[name]
	})
}

// dropCallbacks allows for calls of other people's code, such as atexit, that were handed a function and may not be made now.
func (e *Equations) dropCallbacks(call *ir.Instr, calls linear.Var) {
	before := e.Sides.Step.Before
	if calls == linear.Zero || code.Defines(before, code.Resolve(before, call.CalleeName())) {
		return
	}
	named := map[string]bool{}
	for _, arg := range call.CallArgs() {
		code.AddGlobals(named, arg)
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if name = code.Resolve(before, name); code.Defines(before, name) {
			callbacks := e.System.Var()
			e.gate(calls, []linear.Var{callbacks})
			e.lose(name, callbacks, true)
		}
	}
}

// enterNew allows for any number of calls of a function that the step made, if only pointers or other modules lead to it.
func (e *Equations) enterNew(name string) {
	a := e.account(name)
	isExported := !ir.IsLocal(e.Sides.Step.After.Func(name).Linkage())
	if a.parts == nil && a.gained == nil && (isExported || e.AddressTaken(e.Sides.Step.After)[name]) {
		e.gain(name, e.System.Var(), true)
	}
}
