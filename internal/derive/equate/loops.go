package equate

import (
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

// boundLoops adds what the code after the step says about the loops in which it changed a site.
func (r *Relation) boundLoops() {
	forest := r.Match.After.Loops()
	changed := make([]bool, len(forest.Loops))
	for _, site := range r.Match.After.Sites[1:] {
		if r.eq.options.Exhaustive || r.From[site.Slot] < 0 {
			for loop := forest.Of(site.Block()); loop != nil && !changed[loop.Index]; loop = loop.Parent {
				changed[loop.Index] = true
			}
		}
	}
	const deepest = 16 // each loop costs as much as its blocks
	for _, loop := range forest.Loops {
		reentered := func(b *ir.Block) bool { return r.Flow.Reentered[b.Index] }
		if changed[loop.Index] && loop.Depth <= deepest && !slices.ContainsFunc(loop.Blocks, reentered) {
			r.boundLoop(loop)
		}
	}
}

// boundLoop says that a loop is left as often as it is entered, and on which trip where the code tells.
func (r *Relation) boundLoop(loop *cfg.Loop) {
	e, after := r.eq, r.Match.After
	defer e.System.Under(r.rulesAt(after, loop.Header.Term()) | rule.Flow)()
	var entering, leaving, leaks []linear.Var
	for _, from := range loop.Entries() {
		for i, succ := range from.Succs() {
			if succ == loop.Header && after.CFG().Reachable(from) {
				entering = append(entering, r.Flow.Edges[from.Index][i])
			}
		}
	}
	for _, exit := range loop.Exits() {
		leaving = append(leaving, r.Flow.Edges[exit.From.Index][exit.Slot])
	}
	invariant := true
	for _, block := range loop.Blocks {
		leaks = append(leaks, r.Flow.Leaks[block.Index]...)
		if term := block.Term(); invariant && len(term.Blocks) != 1 {
			invariant = code.Tested(term) && after.Invariant(term.Args[0], loop)
		}
	}
	entries, trips := e.System.Sum(entering...), r.Flow.Blocks[loop.Header.Index]
	e.System.Equate(entries, append(leaving, leaks...)...)
	e.gate(entries, []linear.Var{trips})
	if invariant && leaks == nil {
		e.equate(rule.InvariantLoop, entries, trips)
		for _, block := range loop.Blocks {
			e.Facts[block.Term()] = Fact{Rule: rule.InvariantLoop, Loop: loop}
		}
		return
	}
	if !hasUnnaturalCycle(after.Body, loop) {
		for _, exit := range loop.Exits() {
			r.boundTrips(loop, exit, leaks)
		}
	}
}

// hasUnnaturalCycle reports whether a loop holds a cycle that is no loop, whose blocks may run any number of times on one trip.
func hasUnnaturalCycle(b *code.Body, loop *cfg.Loop) bool {
	return slices.ContainsFunc(loop.Blocks, func(from *ir.Block) bool {
		return slices.ContainsFunc(from.Succs(), func(to *ir.Block) bool {
			return loop.Contains(to) && b.CFG().Rank(to) <= b.CFG().Rank(from) && !b.Dominators().Dominates(to, from)
		})
	})
}

// onEveryTrip reports whether a block runs once on each trip that a loop completes.
func onEveryTrip(b *code.Body, loop *cfg.Loop, block *ir.Block) bool {
	avoids := func(latch *ir.Block) bool { return !b.Dominators().Dominates(block, latch) }
	return b.Loops().Of(block) == loop && !slices.ContainsFunc(loop.Latches, avoids)
}

// boundTrips bounds an exit that runs on every trip, if it ends the loop on a constant one.
//
//	%i = phi i32 [ 0, %entry ], [ %next, %loop ]    stay = 3*leave + once + partial
//	%next = add i32 %i, 1                           partial <= 3*early
//	%more = icmp ult i32 %next, 4
//	br i1 %more, label %latch, label %exit
//
// once counts the entries that a later test, whose condition never changes, ends on their
// first trip. early counts those that end in some other way, and partial the trips that they make.
func (r *Relation) boundTrips(loop *cfg.Loop, exit cfg.Edge, leaks []linear.Var) {
	system, after, term := r.eq.System, r.Match.After, exit.From.Term()
	if term.Op != ir.OpBr || !onEveryTrip(after.Body, loop, exit.From) {
		return
	}
	stays, known := staysBefore(r.Match, loop, exit)
	if !known {
		return
	}
	defer system.Under(system.Rules | rule.ConstantTripCount)()
	var once []linear.Var
	early, others := slices.Clone(leaks), slices.DeleteFunc(loop.Exits(), func(other cfg.Edge) bool { return other == exit })
	for _, other := range others {
		test, taken := other.From.Term(), r.Flow.Edges[other.From.Index][other.Slot]
		if !code.Tested(test) || !after.Invariant(test.Args[0], loop) || !onEveryTrip(after.Body, loop, other.From) {
			early = append(early, taken)
			continue
		}
		if system.Rules |= rule.InvariantExit; after.Dominators().Dominates(exit.From, other.From) {
			once = append(once, taken)
		}
	}
	leave, stay := r.Flow.Edges[exit.From.Index][exit.Slot], r.Flow.Edges[exit.From.Index][1-exit.Slot]
	partial, slack := system.Var(), system.Var()
	system.Add(linear.Term{Coef: -1, Var: stay}, linear.Term{Coef: stays, Var: leave}, linear.Term{Coef: 1, Var: system.Sum(append(once, partial)...)})
	system.Add(linear.Term{Coef: -stays, Var: system.Sum(early...)}, linear.Term{Coef: 1, Var: partial}, linear.Term{Coef: 1, Var: slack})
	r.eq.Facts[term] = Fact{Rule: rule.ConstantTripCount, Suffices: len(others)+len(leaks) == 0, Loop: loop, Trip: stays + 1}
}

// staysBefore returns how often a branch that runs on every trip stays in the loop before it leaves, if that is a constant.
func staysBefore(m *match.Match, loop *cfg.Loop, exit cfg.Edge) (stays int64, known bool) {
	const mostPhis = 16
	v := m.PlainValues()
	leaves := v.Term(m.After, exit.From.Term().Args[0]) ^ symbolic.Term(exit.Slot)
	phis := loop.Header.Phis()
	for _, phi := range phis[:min(len(phis), mostPhis)] {
		first, following := code.StartAndNext(phi, loop)
		if first == nil || following == nil || symbolic.Width(phi.Typ) == 0 {
			continue
		}
		if start, isConst := m.Table.Value(v.Term(m.After, first)); isConst {
			if stays, known = m.Table.Steps(v.Term(m.After, phi), start, v.Term(m.After, following), leaves); known {
				return stays, true
			}
		}
	}
	return 0, false
}
