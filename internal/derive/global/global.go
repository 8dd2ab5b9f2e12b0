// Package global adds equations for what the loads of a global see, once the edges
// that never ran are removed. It looks at the internal globals that the step changed,
// and only if nothing but plain loads and stores of constants use them.
package global

import (
	"cmp"
	"iter"
	"slices"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// program is the part of the module after the step that may run.
type program struct {
	eq      *equate.Equations
	bodies  map[string]*code.Body
	ran     map[*code.Body][]bool // by block
	open    map[*code.Body][]bool // by slot
	escapes map[string]bool       // its address is used other than to call, load or store
	callers map[string][]*code.Body
	users   map[string][]*code.Body // of each global
	closed  bool                    // main is there, and nothing outside the module can call into it by name

	mentions     map[string][]*ir.Instr // the calls of each function, and the plain accesses of each global
	returnsTwice map[*code.Body][]*ir.Instr
	splitInstrs  int // so far, for all globals; each splits the callers of its users anew
}

// BoundLoads ties the sites that test a changed global to what is stored in it, and reports whether there were any.
// intervals says what is known so far about a site after the step.
func BoundLoads(e *equate.Equations, intervals func(profile.Site) []bound.Interval) (found bool) {
	var p *program
	var changed []string
	globals := make(map[string]*reaching)
	for _, name := range e.Names {
		for _, r := range e.Accounts[name].Relations {
			if changed == nil {
				changed = append(ir.Diff(e.Sides.Step.Before, e.Sides.Step.After).Globals, "")
				slices.Sort(changed)
			}
			if len(changed) == 1 || r.Flow == nil {
				continue
			}
			for site, load := range loadsTested(r, changed) {
				if p == nil {
					p = newProgram(e, intervals)
					// Which edges ran may follow from anything that is known about the step.
					defer e.System.Under(e.AllRules() | rule.GlobalStores)()
				}
				if _, done := globals[accessed(load)]; !done {
					globals[accessed(load)] = p.follow(accessed(load))
				}
				if g := globals[accessed(load)]; g != nil {
					found = settleByLoad(r, g, site, load) || found
				}
			}
		}
	}
	return found
}

// loadsTested yields each changed branch or select with the loads of the given globals that its condition uses.
func loadsTested(r *equate.Relation, globals []string) iter.Seq2[*ir.Instr, *ir.Instr] {
	return func(yield func(site, load *ir.Instr) bool) {
		for _, site := range r.Match.After.Sites[1:] {
			if r.From[site.Slot] >= 0 || site.Instr.Op != ir.OpSelect && site.Instr.Op != ir.OpBr {
				continue
			}
			for _, load := range code.LeavesOf(r.Match.After.Body, site.Instr.Args[0]) {
				if _, listed := slices.BinarySearch(globals, accessed(load)); listed && accessed(load) != "" && !yield(site.Instr, load) {
					return
				}
			}
		}
	}
}

// settleByLoad bounds a site whose condition depends on nothing but a load.
//
//	%v = load i32, ptr @g    =>    %b = load i1, ptr @g
//	                               %v = select i1 %b, i32 4, i32 0
//
// If the load can see only values for one arm, the other is closed. Otherwise each arm is taken as often as the load sees its values.
func settleByLoad(r *equate.Relation, g *reaching, site, load *ir.Instr) bool {
	e, after, values := g.eq, r.Match.After, r.Match.PlainValues()
	var giving [2]contents // the values that lead to each arm
	for bit := range g.seen[load].all() {
		values.Bind(after.Point(load), r.Match.Table.Const(g.values[bit], load.Typ.Bits))
		outcome := values.Term(after, site.Args[0])
		if values.Rewind(0); outcome > symbolic.True {
			return false
		}
		giving[outcome.Not()] |= 1 << bit
	}
	if closed := slices.Index(giving[:], 0); closed >= 0 && giving[1-closed] != 0 {
		e.System.Equate(linear.Zero, r.Counts(after).Of(after.Body, site)[closed])
		e.Facts[site] = g.fact(rule.GlobalStores, load, giving[1-closed])
		return true
	}
	defer e.System.Under(e.System.Rules | rule.GlobalFlow)()
	runs := g.split()[load]
	between := func(in *ir.Instr) bool { return in.Index > load.Index && in.Index < site.Index && code.IsRealCall(in) }
	if runs == nil || load.Block != site.Block || slices.ContainsFunc(load.Block.Instrs, between) {
		return false
	}
	for arm, v := range e.Accounts[after.Name].After.Of(after.Body, site) {
		var parts []linear.Var
		for bit := range giving[arm].all() {
			parts = append(parts, runs[bit])
		}
		e.System.Equate(v, parts...)
	}
	e.Facts[site] = g.fact(rule.GlobalFlow, load, giving[0])
	return true
}

// accessed returns the global that a plain load or store names, or "".
func accessed(in *ir.Instr) string {
	if in.Op != ir.OpLoad && in.Op != ir.OpStore || in.Flags != "" {
		return ""
	}
	if c, isConst := in.Args[len(in.Args)-1].(*ir.Const); isConst && c.Kind == ir.GlobalConst {
		return c.Name
	}
	return ""
}

func newProgram(e *equate.Equations, intervals func(profile.Site) []bound.Interval) *program {
	p := &program{eq: e, bodies: map[string]*code.Body{}, ran: map[*code.Body][]bool{}, open: map[*code.Body][]bool{}, escapes: map[string]bool{}, callers: map[string][]*code.Body{}, users: map[string][]*code.Body{}}
	p.mentions, p.returnsTwice = map[string][]*ir.Instr{}, map[*code.Body][]*ir.Instr{}
	p.closed = code.Defines(e.Sides.Step.After, "main")
	for _, global := range e.Sides.Step.After.Globals() {
		if global.Init != nil {
			code.AddGlobals(p.escapes, global.Init)
		}
	}

	for _, f := range e.Sides.Step.After.Funcs() {
		if !f.Defined || e.Accounts[f.Name] == nil && !e.Sides.Premises.MayRun(f.Name) {
			continue
		}
		b := e.Sides.After(f.Name)
		if b == nil {
			continue
		}
		var open []bool
		for _, site := range b.Sites {
			for _, count := range intervals(site) {
				open = append(open, count.High > 0)
			}
		}
		p.ran[b] = b.Reachable(func(slot int) bool { return open[slot] })
		p.open[b], p.bodies[f.Name] = open, b
		for _, in := range b.Code {
			if p.ran[b][in.Block.Index] {
				p.record(b, in)
			}
		}
	}
	return p
}

func (p *program) record(b *code.Body, in *ir.Instr) {
	if name := cmp.Or(in.CalleeName(), accessed(in)); name != "" {
		p.mentions[name] = append(p.mentions[name], in)
	}
	if b.ReturnsTwice(in) {
		p.returnsTwice[b] = append(p.returnsTwice[b], in)
	}
	operands := in.Args
	if name := in.CalleeName(); name != "" {
		p.callers[name], operands = append(p.callers[name], b), operands[:len(operands)-1]
		callsNothingBack := in.CallsIntrinsic() || code.LibraryReturns(name) || name == "exit"
		p.closed = p.closed && (callsNothingBack || code.Defines(p.eq.Sides.Step.After, name))
	} else if name := accessed(in); name != "" {
		p.users[name], operands = append(p.users[name], b), operands[:len(operands)-1]
	}
	for _, operand := range operands {
		code.AddGlobals(p.escapes, operand)
	}
}
