package walk

import (
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// This file moves one side of a walk from one stop to the next. A stop is a
// terminator that decides, an anchor, a call that may not return, or the end.

// enter takes the edge between two blocks and runs to the next stop.
func (w *walker) enter(t *cursor, f *match.Frame, from, to *ir.Block) match.Point {
	return w.proceed(t, f, w.cross(t, f, from, to))
}

// cross gives the phis of a block their values, and returns the instructions that follow them.
func (w *walker) cross(t *cursor, f *match.Frame, from, to *ir.Block) []*ir.Instr {
	phis := to.Phis()
	w.scratch = w.scratch[:0]
	for _, phi := range phis {
		value := f.Phis.Incoming(phi, from)
		if value == nil {
			value = ir.Poison(phi.Typ)
		}
		w.scratch = append(w.scratch, w.values.Term(f, value))
	}
	for i, phi := range phis {
		if !f.Expands(phi) { // one that does would keep the binding into the next trip
			w.values.Bind(f.Point(phi), w.scratch[i])
		}
	}
	if len(phis) > 0 && len(phis[0].Args) > 1 {
		t.joins[w.m.Side(f.Base)] = Edge{from, to}
	}
	if f != w.m.After && !w.m.SameEdges {
		loop := f.Loops().Of(to)
		if enters := loop != nil && loop.Header == to && !loop.Contains(from); enters && w.m.InLoop(t.met, f, loop) {
			t.met = match.Nowhere // that was on an earlier visit to the loop
		}
	}
	return to.Instrs[len(phis):]
}

// resume returns the instructions that run when a call returns.
func (w *walker) resume(t *cursor, f *match.Frame, call *ir.Instr) []*ir.Instr {
	if call.Op == ir.OpCall {
		return code.Following(call)
	}
	return w.cross(t, f, call.Block, call.Blocks[0])
}

// handler returns the invoke that catches what is thrown at a point, if any.
// It also reports whether the premises let the exception, or an exit, get that far.
func (w *walker) handler(f *match.Frame, in *ir.Instr) (catcher *match.Frame, invoke *ir.Instr, possible bool) {
	for in.Op != ir.OpInvoke {
		if f.Parent == nil {
			return nil, nil, true
		}
		if f, in = f.Parent, f.Call; f.ProvenToReturn(in) {
			w.rules |= rule.CountedReturn
			return nil, nil, false
		}
	}
	return f, in, true
}

// unwind runs from a throw at a point to the next stop.
func (w *walker) unwind(t *cursor, p match.Point) match.Point {
	f, invoke, possible := w.handler(w.m.At(p).Frame, w.m.At(p).Instr)
	switch {
	case !possible:
		return match.Never
	case invoke == nil:
		return match.Gone
	}
	return w.enter(t, f, invoke.Block, invoke.Blocks[1])
}

// pass runs from a stop that is no decision to the next stop.
func (w *walker) pass(t *cursor, p match.Point) match.Point {
	f, in := w.m.At(p).Frame, w.m.At(p).Instr
	if in.Typ.Kind != ir.VoidKind {
		w.values.Execute(p)
	}
	if in.Call == nil {
		return w.proceed(t, f, code.Following(in))
	}
	return w.proceed(t, f, w.resume(t, f, in))
}

// proceed runs the instructions, and whatever must follow them, up to the next stop.
func (w *walker) proceed(t *cursor, f *match.Frame, rest []*ir.Instr) match.Point {
	for jumps := 0; jumps <= len(w.m.Places); {
		in := rest[0]
		p := f.Point(in)
		here := w.m.At(p)
		rest = rest[1:]
		w.work--
		w.rules |= here.Rules | here.Effect
		if here.Origin != match.Nowhere {
			w.trace = append(w.trace, here.Origin)
		}
		if code.IsRealCall(in) && counted(w.m, here) {
			w.tallies = append(w.tallies, Tally{Point: p})
		}
		switch {
		case in.Op == ir.OpCallBr:
			return p
		case here.Anchor || here.Fails:
			return p
		case here.Jumps:
			rest = w.restart(f, in)
			jumps++
		case in.Call != nil && f.Inner[in] != nil:
			f = f.Inner[in]
			rest = f.Blocks[0].Instrs
		case in.Op == ir.OpRet && f.Parent != nil:
			if len(in.Args) > 0 && in.Args[0].Type().Equal(f.Call.Typ) {
				w.values.Bind(f.Parent.Point(f.Call), w.values.Term(f, in.Args[0]))
			} else {
				w.values.Execute(f.Parent.Point(f.Call))
			}
			f, rest = f.Parent, w.resume(t, f.Parent, f.Call)
		case in.Op == ir.OpRet:
			return match.Returned
		case in.Op == ir.OpResume:
			return w.unwind(t, p)
		case in.Op == ir.OpUnreachable && code.MayTrapIn(in.Block):
			return match.Gone
		case in.Op == ir.OpUnreachable:
			w.rules |= rule.Unreachable
			return match.Never
		case in.Op == ir.OpBr && len(in.Blocks) == 1 || in.Op == ir.OpInvoke:
			if in.Op == ir.OpInvoke {
				w.values.Execute(p)
			}
			rest = w.cross(t, f, in.Block, in.Blocks[0])
			jumps++
		case len(rest) == 0:
			return p
		default:
			if f.IsSite(in) {
				w.selects = append(w.selects, choice{p, w.values.Term(f, in.Args[0]), t.joins[w.m.Side(p)]})
			}
			if in.Typ.Kind != ir.VoidKind && !f.Expands(in) {
				w.values.Execute(p)
			}
		}
	}
	return match.Never
}

// counted reports whether the runs of a call must be added up, because its callee may now be entered more or less often.
func counted(m *match.Match, call *match.Place) bool {
	switch {
	case !call.Anchor:
		return true
	case call.Origin != match.Nowhere:
		return m.At(call.Origin).Instr.CalleeName() != call.Instr.CalleeName()
	}
	return false
}

// restart passes the arguments of a tail call to the function's own parameters.
func (w *walker) restart(f *match.Frame, call *ir.Instr) []*ir.Instr {
	var terms []symbolic.Term
	for _, arg := range call.CallArgs() {
		terms = append(terms, w.values.Term(f, arg))
	}
	for i, param := range f.Params[:min(len(terms), len(f.Params))] {
		w.values.Bind(f.Param(param), terms[i])
	}
	return f.Blocks[0].Instrs
}

// cases indexes a switch.
type cases struct {
	armOf  map[uint64]int
	others symbolic.Set
}

func (w *walker) casesOf(in *ir.Instr) *cases {
	c := w.switches[in]
	if c == nil {
		c = &cases{armOf: make(map[uint64]int, len(in.Args))}
		values := make([]uint64, len(in.Args)-1)
		for i, arg := range in.Args[1:] {
			values[i], c.armOf[code.CaseValue(arg)] = code.CaseValue(arg), i+1
		}
		c.others = symbolic.SetOf(values).Complement(symbolic.Width(in.Args[0].Type()))
		w.switches[in] = c
	}
	return c
}

// guard returns the condition under which a terminator takes an arm.
func (w *walker) guard(p match.Point, arm int) symbolic.Term {
	f, in := w.m.At(p).Frame, w.m.At(p).Instr
	if !code.Tested(in) {
		return symbolic.True
	}
	subject := w.values.Term(f, in.Args[0])
	switch {
	case in.Op == ir.OpBr:
		return subject ^ symbolic.Term(arm)
	case arm == 0:
		return w.m.Table.In(subject, w.casesOf(in).others)
	}
	return w.m.Table.In(subject, symbolic.Only(code.CaseValue(in.Args[arm])))
}

// options returns the arms of a terminator that the facts allow.
func (w *walker) options(p match.Point) (arms []int) {
	f, in := w.m.At(p).Frame, w.m.At(p).Instr
	if in.Op == ir.OpSwitch && code.Tested(in) {
		if value, known := w.facts.Possible(w.values.Term(f, in.Args[0])).Single(); known {
			w.settled(in)
			return []int{w.casesOf(in).armOf[value]}
		}
	}
	w.work -= len(in.Blocks)
	for arm := range in.Blocks {
		if w.facts.Decide(w.guard(p, arm)) != symbolic.False {
			arms = append(arms, arm)
		}
	}
	if len(arms) < len(in.Blocks) {
		w.settled(in)
	}
	return arms
}

// take follows an arm of a terminator to the next stop.
func (w *walker) take(t *cursor, p match.Point, arm int) match.Point {
	f, in := w.m.At(p).Frame, w.m.At(p).Instr
	if in.Typ.Kind != ir.VoidKind {
		w.values.Execute(p)
	}
	return w.enter(t, f, in.Block, in.Blocks[arm])
}

// settled names the rule by which an arm of a site was ruled out.
func (w *walker) settled(site *ir.Instr) {
	if ir.AsInt(site.Args[0]) != nil {
		w.rules |= rule.ConstantCondition
	} else {
		w.rules |= rule.ImpliedCondition
	}
}
