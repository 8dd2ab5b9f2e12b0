package derive

import (
	"fmt"
	"iter"
	"slices"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// This file works out what the loads of a global see, once the edges that never
// ran are removed. It looks at the internal globals that the
// step changed, and only if nothing but plain loads and stores of constants use them.

// program is the part of the module after the step that may run.
type program struct {
	*deriver
	ran     map[*body][]bool // by block
	open    map[*body][]bool // by slot
	escapes map[string]bool  // its address is used other than to call, load or store
	callers map[string][]*body
	users   map[string][]*body // of each global
	closed  bool               // main is there, and nothing outside the module can call into it by name
}

// boundLoads ties the sites that test a changed global to what is stored in it, and reports whether there were any.
func (d *deriver) boundLoads() (found bool) {
	var p *program
	var changed []string
	globals := make(map[string]*reaching)
	for _, name := range d.names {
		for _, r := range d.accounts[name].relations {
			if changed == nil {
				changed = append(ir.Diff(d.step.Before, d.step.After).Globals, "")
				slices.Sort(changed)
			}
			if len(changed) == 1 || r.flows == nil {
				continue
			}
			for site, load := range r.loadsTested(changed) {
				if p == nil {
					p = d.newProgram()
				}
				if _, done := globals[accessed(load)]; !done {
					globals[accessed(load)] = p.follow(accessed(load))
				}
				if g := globals[accessed(load)]; g != nil {
					found = r.settleByLoad(g, site, load) || found
				}
			}
		}
	}
	return found
}

// loadsTested yields each changed branch or select with the loads of the given globals that its condition uses.
func (r *relation) loadsTested(globals []string) iter.Seq2[*ir.Instr, *ir.Instr] {
	return func(yield func(site, load *ir.Instr) bool) {
		for _, site := range r.after.sites[1:] {
			if r.from[site.Slot] >= 0 || site.Instr.Op != ir.OpSelect && site.Instr.Op != ir.OpBr {
				continue
			}
			for _, load := range leavesOf(r.after.body, site.Instr.Args[0]) {
				if _, listed := slices.BinarySearch(globals, accessed(load)); listed && accessed(load) != "" && !yield(site.Instr, load) {
					return
				}
			}
		}
	}
}

// settleByLoad bounds a site whose condition depends on nothing but a load.
func (r *relation) settleByLoad(g *reaching, site, load *ir.Instr) bool {
	code := r.plainValues()
	var giving [2]contents // the values that lead to each arm
	for bit := range g.seen[load].all() {
		code.bind(r.after.point(load), r.table.Const(g.values[bit], load.Typ.Bits))
		outcome := code.term(r.after, site.Args[0])
		if code.rewind(0); outcome > symbolic.True {
			return false
		}
		giving[outcome.Not()] |= 1 << bit
	}
	global := "@" + ir.Quote(g.global)
	if closed := slices.Index(giving[:], 0); closed >= 0 && giving[1-closed] != 0 {
		r.system.Equate(linear.Zero, r.counts(r.after).of(r.after.body, site)[closed])
		when := "always comes after a store of that value, with no other in between"
		if giving[1-closed]&initial != 0 {
			when = "never comes after a store of anything else"
		}
		r.notes[site] = note{text: fmt.Sprintf("%s is %s whenever %s loads it: on the edges that ran, the load %s", global, g.spell(giving[1-closed], load.Typ), ir.Ref(load), when)}
		return true
	}
	runs := g.split()[load]
	between := func(in *ir.Instr) bool { return in.Index > load.Index && in.Index < site.Index && isRealCall(in) }
	if runs == nil || load.Block != site.Block || slices.ContainsFunc(load.Block.Instrs, between) {
		return false
	}
	for arm, v := range r.account(r.after.Name).after.of(r.after.body, site) {
		var parts []linear.Var
		for bit := range giving[arm].all() {
			parts = append(parts, runs[bit])
		}
		r.system.Equate(v, parts...)
	}
	r.notes[site] = note{text: fmt.Sprintf("the condition holds when %s sees %s in %s, and only %s can change that", ir.Ref(load), g.spell(giving[0], load.Typ), global, list(g.stores))}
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

func (d *deriver) newProgram() *program {
	p := &program{deriver: d, ran: map[*body][]bool{}, open: map[*body][]bool{}, escapes: map[string]bool{}, callers: map[string][]*body{}, users: map[string][]*body{}}
	p.closed = defines(d.step.After, "main")
	for _, global := range d.step.After.Globals() {
		if global.Init != nil {
			addGlobals(p.escapes, global.Init)
		}
	}
	result := newResult(d, true)
	for _, f := range d.step.After.Funcs() {
		if !f.Defined || d.accounts[f.Name] == nil && !d.premises.mayRun(f.Name) {
			continue
		}
		b := d.after(f.Name)
		if b == nil {
			continue
		}
		var open []bool
		for _, site := range b.sites {
			counts, _, _ := result.intervals(site)
			for _, count := range counts {
				open = append(open, count.High > 0)
			}
		}
		p.ran[b] = b.reachable(func(slot int) bool { return open[slot] })
		p.open[b] = open
		for _, in := range b.instrs {
			if p.ran[b][in.Block.Index] {
				p.record(b, in)
			}
		}
	}
	return p
}

func (p *program) record(b *body, in *ir.Instr) {
	operands := in.Args
	if name := in.CalleeName(); name != "" {
		p.callers[name], operands = append(p.callers[name], b), operands[:len(operands)-1]
		p.closed = p.closed && (defines(p.step.After, name) || in.CallsIntrinsic() || libraryReturns(name) || name == "exit")
	} else if name := accessed(in); name != "" {
		p.users[name], operands = append(p.users[name], b), operands[:len(operands)-1]
	}
	for _, operand := range operands {
		addGlobals(p.escapes, operand)
	}
}
