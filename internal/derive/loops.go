package derive

import (
	"fmt"
	"slices"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

// boundLoops adds what the code after the step says about the loops in which it changed a site.
func (r *relation) boundLoops() {
	forest := r.after.loops()
	changed := make([]bool, len(forest.Loops))
	for _, site := range r.after.sites[1:] {
		if r.probing || r.from[site.Slot] < 0 {
			for loop := forest.Of(site.Block()); loop != nil && !changed[loop.Index]; loop = loop.Parent {
				changed[loop.Index] = true
			}
		}
	}
	const deepest = 16 // each loop costs as much as its blocks
	for _, loop := range forest.Loops {
		if !changed[loop.Index] || loop.Depth > deepest || slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool { return r.flows.opened[b.Index] }) {
			continue
		}
		r.boundLoop(loop)
	}
}

func (r *relation) boundLoop(loop *cfg.Loop) {
	var entering, leaving, leaks []linear.Var
	for _, from := range loop.Entries() {
		for i, succ := range from.Succs() {
			if succ == loop.Header && r.after.graph().Reachable(from) {
				entering = append(entering, r.flows.edges[from.Index][i])
			}
		}
	}
	for _, exit := range loop.Exits() {
		leaving = append(leaving, r.flows.edges[exit.From.Index][exit.Slot])
	}
	invariant := true
	for _, block := range loop.Blocks {
		leaks = append(leaks, r.flows.leaks[block.Index]...)
		invariant = invariant && (len(block.Succs()) == 1 || tested(block.Term()) && r.after.invariant(block.Term().Args[0], loop))
	}
	entries, trips := r.sum(entering...), r.flows.blocks[loop.Header.Index]
	r.system.Equate(entries, append(leaving, leaks...)...)
	r.system.Gate(entries, []linear.Var{trips})
	if invariant && leaks == nil {
		r.system.Equate(entries, trips)
		for _, block := range loop.Blocks {
			r.notes[block.Term()] = note{text: fmt.Sprintf("no condition in the loop at %s changes from trip to trip, so a run that ends never takes its back edge", label(loop.Header))}
		}
		return
	}
	for _, exit := range loop.Exits() {
		term := exit.From.Term()
		if term.Op != ir.OpBr || r.after.loops().Of(exit.From) != loop ||
			slices.ContainsFunc(loop.Latches, func(latch *ir.Block) bool { return !r.after.dominators().Dominates(exit.From, latch) }) {
			continue
		}
		if stays, known := r.plainValues().staysBefore(loop, exit); known {
			leave, stay := r.flows.edges[exit.From.Index][exit.Slot], r.flows.edges[exit.From.Index][1-exit.Slot]
			early := r.system.Var() // the entries that end some other way
			r.system.Equate(entries, leave, early)
			partial, missed := r.system.Var(), r.system.Var()
			r.system.Add(linear.Term{Coef: -1, Var: stay}, linear.Term{Coef: stays, Var: leave}, linear.Term{Coef: 1, Var: partial})
			r.system.Add(linear.Term{Coef: -stays, Var: early}, linear.Term{Coef: 1, Var: partial}, linear.Term{Coef: 1, Var: missed})
			onlyExit := len(leaving)+len(leaks) == 1
			if onlyExit {
				r.system.Equate(linear.Zero, early)
			}
			r.notes[term] = note{fmt.Sprintf("the loop at %s counts from a constant to a constant, and this test ends it on trip %d", label(loop.Header), stays+1), onlyExit}
		}
	}
}

// staysBefore returns how often a branch that runs on every trip stays in the loop before it leaves, if that is a constant.
func (v *values) staysBefore(loop *cfg.Loop, exit cfg.Edge) (stays int64, known bool) {
	const mostPhis = 16
	leaves := v.term(v.after, exit.From.Term().Args[0]) ^ symbolic.Term(exit.Slot)
	phis := loop.Header.Phis()
	for _, phi := range phis[:min(len(phis), mostPhis)] {
		first, following := startAndNext(phi, loop)
		if first == nil || following == nil || symbolic.Width(phi.Typ) == 0 {
			continue
		}
		if start, isConst := v.table.Value(v.term(v.after, first)); isConst {
			if stays, known = v.table.Steps(v.term(v.after, phi), start, v.term(v.after, following), leaves); known {
				return stays, true
			}
		}
	}
	return 0, false
}
