package global

import (
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/flow"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// byValue has a variable for each value of a global: how many of some runs find it there.
type byValue []linear.Var

// splitter gives the program one flow for each value of a global. A store moves runs from the others to its own.
type splitter struct {
	*reaching
	calls   map[*code.Body][]byValue // the runs that enter each function
	returns map[*code.Body][]byValue // those that come back from it to a call, if it may store
	exits   map[*code.Body][]byValue // those that reach its returns
}

// split returns how often each load sees each value, or nothing if that would take too many equations.
func (r *reaching) split() map[*ir.Instr][]linear.Var {
	const mostValues, mostInstrs, mostForAllGlobals = 3, 4000, 250_000
	if r.runs != nil {
		return r.runs
	}
	r.runs = make(map[*ir.Instr][]linear.Var)
	size := 0
	for _, b := range r.funcs {
		size += len(b.Code)
		tooLarge := len(r.values) > mostValues || size > mostInstrs || r.splitInstrs+size > mostForAllGlobals
		if tooLarge || r.wild != 0 || r.exposed(b) || resumesElsewhere(b) {
			return r.runs
		}
	}
	r.splitInstrs += size
	s := &splitter{r, map[*code.Body][]byValue{}, map[*code.Body][]byValue{}, map[*code.Body][]byValue{}}
	entries := make([]byValue, len(r.funcs))
	for i, b := range r.funcs {
		entries[i] = s.splitFunction(b)
	}
	for i, b := range r.funcs {
		if b.Name == "main" {
			s.calls[b] = append(s.calls[b], s.only(0, r.eq.System.Var()))
		}
		s.equate(entries[i], s.calls[b]...)
		if _, stores := r.effects[b]; stores && b.Name != "main" {
			s.equate(s.add(s.exits[b]...), s.returns[b]...)
		}
	}
	return r.runs
}

// parts splits some runs among the values that they may find.
func (s *splitter) parts(runs linear.Var, held contents) byValue {
	parts := make(byValue, len(s.values))
	for bit := range parts {
		if held>>bit&1 == 1 && runs != linear.Zero {
			parts[bit] = s.eq.System.Var()
		}
	}
	s.eq.System.Equate(runs, parts...)
	return parts
}

func (s *splitter) only(bit int, runs linear.Var) byValue {
	parts := make(byValue, len(s.values))
	parts[bit] = runs
	return parts
}

func (s *splitter) add(all ...byValue) byValue {
	sum, column := make(byValue, len(s.values)), make([]linear.Var, len(all))
	for bit := range sum {
		for i, runs := range all {
			column[i] = runs[bit]
		}
		sum[bit] = s.eq.System.Sum(column...)
	}
	return sum
}

func (s *splitter) equate(total byValue, parts ...byValue) {
	for bit, v := range s.add(parts...) {
		s.eq.System.Equate(total[bit], v)
	}
}

// flowsOf returns the flow of all the runs of a function after the step.
func (s *splitter) flowsOf(b *code.Body) (*flow.Flow, rule.Set) {
	a := s.eq.Accounts[b.Name]
	if a != nil && a.After != nil {
		return s.eq.Flow(b, a.After)
	}
	before := s.eq.Sides.Before(b.Name)
	c := make(flow.Counts, b.NumSlots())
	for slot := range c {
		if before != nil && a.SourceOf(slot) >= 0 {
			known := before.Known.At(a.SourceOf(slot))
			c[slot] = s.eq.System.Bounded(known.Low, known.High)
			s.eq.PremiseOf[c[slot]] = before.SiteAtSlot(a.SourceOf(slot))
		}
	}
	return s.eq.Flow(b, c)
}

// splitFunction splits the flow of a function, and returns the runs that enter it.
func (s *splitter) splitFunction(b *code.Body) byValue {
	flows, rules := s.flowsOf(b)
	s.eq.System.Rules |= rules // for all that the split goes on to say
	held := make([]contents, len(b.Code))
	everything := func(block *ir.Block) []*ir.Instr { return block.Instrs }
	s.scan(b, s.entries[b], everything, func(in *ir.Instr, may contents) { held[in.Index] |= may })
	starts, arriving := make([]byValue, len(b.Blocks)), make([][]byValue, len(b.Blocks))
	for _, block := range b.CFG().RPO {
		starts[block.Index] = s.parts(flows.Blocks[block.Index], held[block.Instrs[0].Index])
		runs := starts[block.Index]
		for _, in := range block.Instrs {
			runs = s.pass(b, in, runs, held)
		}
		var leaving []byValue
		for i, succ := range block.Succs() {
			leaving = append(leaving, s.parts(flows.Edges[block.Index][i], held[block.Term().Index]))
			arriving[succ.Index] = append(arriving[succ.Index], leaving[i])
		}
		if leaving != nil {
			s.equate(runs, leaving...)
		}
	}
	for _, block := range b.CFG().RPO[1:] {
		s.equate(starts[block.Index], arriving[block.Index]...)
	}
	return starts[0]
}

// pass takes the runs through one instruction.
func (s *splitter) pass(b *code.Body, in *ir.Instr, runs byValue, held []contents) byValue {
	switch {
	case in.Op == ir.OpRet:
		s.exits[b] = append(s.exits[b], runs)
	case accessed(in) == s.global && in.Op == ir.OpLoad:
		s.runs[in] = runs
	case accessed(in) == s.global && held[in.Index] != 0:
		return s.only(slices.Index(s.values, ir.AsInt(in.Args[0]).Bits), s.eq.System.Sum(runs...))
	case code.IsRealCall(in):
		callee := s.callee(in)
		s.calls[callee] = append(s.calls[callee], runs)
		_, stores := s.effects[callee]
		fails, _ := s.eq.Sides.MayFail(b, in)
		if !stores && !fails {
			break
		}
		next := s.parts(s.eq.System.Var(), held[in.Index+1])
		if !stores {
			s.equate(runs, next, s.parts(s.eq.System.Var(), held[in.Index]))
		} else if s.returns[callee] = append(s.returns[callee], next); !fails {
			s.eq.System.Equate(s.eq.System.Sum(runs...), next...)
		}
		return next
	}
	return runs
}

// resumesElsewhere reports whether a run may come out of a call other than by one return to the next instruction.
func resumesElsewhere(b *code.Body) bool {
	return slices.ContainsFunc(b.Code, func(in *ir.Instr) bool { return in.Call != nil && in.Op != ir.OpCall || b.ReturnsTwice(in) })
}
