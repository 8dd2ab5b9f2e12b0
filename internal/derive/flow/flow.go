// Package flow writes the equations which say that what enters a block leaves it.
package flow

import (
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// Counts has a variable for each slot of a function.
type Counts []linear.Var

// Of returns the variables of a site's arms.
func (c Counts) Of(b *code.Body, site *ir.Instr) []linear.Var {
	return c[b.Slot(site):][:b.Site(site).Arms]
}

// Outcomes is what a call may do other than return once.
type Outcomes uint8

// The outcomes.
const (
	Exits   Outcomes = 1 << iota // leave the function
	Unwinds                      // take the second edge of an invoke
	Repeats                      // return again, after a longjmp
	Fails   = Exits | Unwinds
)

// Function is a function whose flow is wanted.
type Function struct {
	Body     *code.Body
	Counts   Counts
	Outcomes func(call *ir.Instr) Outcomes
	Rules    []rule.Set // by block: what the counts up to there rest on; may be nil
}

// Flow has variables for how often the parts of a function run.
type Flow struct {
	Blocks    []linear.Var
	Edges     [][]linear.Var // by block and successor
	Calls     map[*ir.Instr]linear.Var
	Leaks     [][]linear.Var // by block: the runs that end in it
	Reentered []bool         // by block: a run may come back to it through longjmp
}

// Write adds the flow of a function to a system.
//
//	a:    call void @mayExit()            ; Blocks[a] = past + Leaks[a]
//	      br i1 %c, label %x, label %y    ; past = Edges[a][0] + Edges[a][1], the site's Counts
//	x:    ...                             ; Blocks[x] = the sum of the edges to it
func Write(s *linear.System, fn Function) *Flow {
	graph, n := fn.Body.CFG(), len(fn.Body.Blocks)
	f := &Flow{make([]linear.Var, n), make([][]linear.Var, n), map[*ir.Instr]linear.Var{}, make([][]linear.Var, n), make([]bool, n)}
	shared := s.Rules | rule.Flow
	defer s.Under(shared)()
	enter := func(block int) {
		if fn.Rules != nil {
			s.Rules = shared | fn.Rules[block]
		}
	}
	for _, block := range fn.Body.Blocks {
		if !graph.Reachable(block) {
			f.cross(s, fn, block)
		}
	}
	arriving := make([][]linear.Var, n)
	for _, block := range graph.RPO {
		switch i := block.Index; {
		case i == 0:
			f.Blocks[0] = fn.Counts[0]
		case len(arriving[i]) == len(graph.Preds(block)):
			f.Blocks[i], arriving[i] = s.Sum(arriving[i]...), nil
		default: // a back edge is still to come
			f.Blocks[i] = s.Var()
		}
		enter(block.Index)
		f.cross(s, fn, block)
		for i, succ := range block.Succs() {
			arriving[succ.Index] = append(arriving[succ.Index], f.Edges[block.Index][i])
		}
	}
	for i, edges := range arriving {
		if edges != nil {
			enter(i)
			s.Equate(f.Blocks[i], edges...)
		}
	}
	return f
}

// cross follows the runs of a block from its start to its edges.
func (f *Flow) cross(s *linear.System, fn Function, block *ir.Block) {
	running, edges := f.Blocks[block.Index], &f.Edges[block.Index]
	split := func(ways int, leaks bool) []linear.Var {
		parts := make([]linear.Var, ways, ways+1)
		for i := range parts {
			parts[i] = s.Var()
		}
		if leaks {
			parts = append(parts, s.Var())
			f.Leaks[block.Index] = append(f.Leaks[block.Index], parts[ways])
		}
		s.Equate(running, parts...)
		return parts[:ways]
	}
	for _, in := range block.Instrs {
		var may Outcomes
		if in.Call != nil {
			f.Calls[in], may = running, fn.Outcomes(in)
		}
		switch {
		case fn.Body.IsSite(in):
			*edges = fn.Counts.Of(fn.Body, in)
			s.Equate(running, s.Sum(*edges...))
		case in.Op == ir.OpBr:
			*edges = []linear.Var{running}
		case may&Repeats != 0 && running != linear.Zero:
			if may&Exits != 0 {
				running = linear.Zero // not even the first return is certain
			}
			running, f.Reentered[block.Index] = s.Sum(running, s.Var()), true
			*edges = []linear.Var{running, s.Var()}
		case in.Op == ir.OpInvoke && may&Unwinds != 0:
			*edges = split(2, may&Exits != 0)
		case in.Op == ir.OpCall || in.Op == ir.OpInvoke:
			if may&Exits != 0 && running != linear.Zero {
				running = split(1, true)[0]
			}
			if in.Op == ir.OpInvoke {
				*edges = []linear.Var{running, linear.Zero}
			}
		case in.Op != ir.OpPhi && len(in.Blocks) > 0:
			*edges = split(len(in.Blocks), true)
		}
	}
}
