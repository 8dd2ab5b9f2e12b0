package derive

import (
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// This file moves one side of a walk from one stop to the next. A stop is a
// terminator that decides, an anchor, a call that may not return, or the end.

// enter takes the edge between two blocks and runs to the next stop.
func (w *walker) enter(t *trail, f *frame, from, to *ir.Block) point {
	return w.proceed(t, f, w.cross(t, f, from, to))
}

// cross gives the phis of a block their values, and returns the instructions that follow them.
func (w *walker) cross(t *trail, f *frame, from, to *ir.Block) []*ir.Instr {
	phis := to.Phis()
	w.scratch = w.scratch[:0]
	for _, phi := range phis {
		value := f.phis.Incoming(phi, from)
		if value == nil {
			value = ir.Poison(phi.Typ)
		}
		w.scratch = append(w.scratch, w.term(f, value))
	}
	for i, phi := range phis {
		if !f.expands(phi) { // one that does would keep the binding into the next trip
			w.bind(f.point(phi), w.scratch[i])
		}
	}
	if len(phis) > 0 && len(phis[0].Args) > 1 {
		t.joins[w.side(f.base)] = edge{from, to}
	}
	if f != w.after && !w.sameEdges {
		if loop := f.loops().Of(to); loop != nil && loop.Header == to && !loop.Contains(from) && w.inLoop(t.met, f, loop) {
			t.met = nowhere
		}
	}
	return to.Instrs[len(phis):]
}

// following returns the instructions after one in its block.
func following(in *ir.Instr) []*ir.Instr {
	return in.Block.Instrs[in.Position()+1:]
}

// resume returns the instructions that run when a call returns.
func (w *walker) resume(t *trail, f *frame, call *ir.Instr) []*ir.Instr {
	if call.Op == ir.OpCall {
		return following(call)
	}
	return w.cross(t, f, call.Block, call.Blocks[0])
}

// handler returns the invoke that catches what is thrown at a point, if any.
// It also reports whether the premises let the exception, or an exit, get that far.
func handler(f *frame, in *ir.Instr) (catcher *frame, invoke *ir.Instr, possible bool) {
	for in.Op != ir.OpInvoke {
		if f.parent == nil {
			return nil, nil, true
		}
		if f, in = f.parent, f.call; f.provenToReturn(in) {
			return nil, nil, false
		}
	}
	return f, in, true
}

// unwind runs from a throw at a point to the next stop.
func (w *walker) unwind(t *trail, p point) point {
	f, invoke, possible := handler(w.at(p).frame, w.at(p).in)
	switch {
	case !possible:
		return never
	case invoke == nil:
		return gone
	}
	return w.enter(t, f, invoke.Block, invoke.Blocks[1])
}

// pass runs from a stop that is no decision to the next stop.
func (w *walker) pass(t *trail, p point) point {
	f, in := w.at(p).frame, w.at(p).in
	if in.Typ.Kind != ir.VoidKind {
		w.execute(p)
	}
	if in.Call == nil {
		return w.proceed(t, f, following(in))
	}
	return w.proceed(t, f, w.resume(t, f, in))
}

// proceed runs the instructions, and whatever must follow them, up to the next stop.
func (w *walker) proceed(t *trail, f *frame, rest []*ir.Instr) point {
	for jumps := 0; jumps <= len(w.places); {
		in := rest[0]
		p := f.point(in)
		here := w.at(p)
		rest = rest[1:]
		w.work--
		if here.origin != nowhere {
			w.trace = append(w.trace, here.origin)
		}
		if in.Call != nil && !in.CallsIntrinsic() && w.counted(here) {
			w.tallies = append(w.tallies, tally{point: p})
		}
		switch {
		case in.Op == ir.OpCallBr:
			return p
		case here.anchor || here.fails:
			return p
		case here.jumps:
			rest = w.restart(f, in)
			jumps++
		case in.Call != nil && f.inner[in] != nil:
			f = f.inner[in]
			rest = f.Blocks[0].Instrs
		case in.Op == ir.OpRet && f.parent != nil:
			if len(in.Args) > 0 && in.Args[0].Type().Equal(f.call.Typ) {
				w.bind(f.parent.point(f.call), w.term(f, in.Args[0]))
			} else {
				w.execute(f.parent.point(f.call))
			}
			f, rest = f.parent, w.resume(t, f.parent, f.call)
		case in.Op == ir.OpRet:
			return returned
		case in.Op == ir.OpResume:
			return w.unwind(t, p)
		case in.Op == ir.OpUnreachable:
			return never
		case in.Op == ir.OpBr && len(in.Blocks) == 1 || in.Op == ir.OpInvoke:
			if in.Op == ir.OpInvoke {
				w.execute(p)
			}
			rest = w.cross(t, f, in.Block, in.Blocks[0])
			jumps++
		case len(rest) == 0:
			return p
		default:
			if f.isSite(in) {
				w.selects = append(w.selects, choice{p, w.term(f, in.Args[0]), t.joins[w.side(p)]})
			}
			if in.Typ.Kind != ir.VoidKind && !f.expands(in) {
				w.execute(p)
			}
		}
	}
	return never
}

// counted reports whether the runs of a call must be added up, because its callee may now be entered more or less often.
func (u *unit) counted(call *place) bool {
	switch {
	case !call.anchor:
		return true
	case call.origin != nowhere:
		return u.at(call.origin).in.CalleeName() != call.in.CalleeName()
	}
	return false
}

// restart passes the arguments of a tail call to the function's own parameters.
func (w *walker) restart(f *frame, call *ir.Instr) []*ir.Instr {
	var terms []symbolic.Term
	for _, arg := range call.CallArgs() {
		terms = append(terms, w.term(f, arg))
	}
	for i, param := range f.Params[:min(len(terms), len(f.Params))] {
		w.bind(f.param(param), terms[i])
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
			values[i], c.armOf[caseValue(arg)] = caseValue(arg), i+1
		}
		c.others = symbolic.SetOf(values).Complement(symbolic.Width(in.Args[0].Type()))
		w.switches[in] = c
	}
	return c
}

// tested reports whether a terminator decides on a value that terms can follow.
func tested(in *ir.Instr) bool {
	return in.Op == ir.OpBr || in.Op == ir.OpSwitch && symbolic.Width(in.Args[0].Type()) > 0
}

// guard returns the condition under which a terminator takes an arm.
func (w *walker) guard(p point, arm int) symbolic.Term {
	f, in := w.at(p).frame, w.at(p).in
	if !tested(in) {
		return symbolic.True
	}
	subject := w.term(f, in.Args[0])
	switch {
	case in.Op == ir.OpBr:
		return subject ^ symbolic.Term(arm)
	case arm == 0:
		return w.table.In(subject, w.casesOf(in).others)
	}
	return w.table.In(subject, symbolic.Only(caseValue(in.Args[arm])))
}

// options returns the arms of a terminator that the facts allow.
func (w *walker) options(p point) (arms []int) {
	f, in := w.at(p).frame, w.at(p).in
	if in.Op == ir.OpSwitch && tested(in) {
		if value, known := w.facts.Possible(w.term(f, in.Args[0])).Single(); known {
			return []int{w.casesOf(in).armOf[value]}
		}
	}
	w.work -= len(in.Blocks)
	for arm := range in.Blocks {
		if w.facts.Decide(w.guard(p, arm)) != symbolic.False {
			arms = append(arms, arm)
		}
	}
	return arms
}

// ran reports whether the premises allow that a terminator or select took an arm.
func (u *unit) ran(p point, arm int) bool {
	f, in := u.at(p).frame, u.at(p).in
	return f == u.after || !f.isSite(in) || f.known.At(f.slot(in)+arm).High > 0
}

// take follows an arm of a terminator to the next stop.
func (w *walker) take(t *trail, p point, arm int) point {
	f, in := w.at(p).frame, w.at(p).in
	if in.Typ.Kind != ir.VoidKind {
		w.execute(p)
	}
	return w.enter(t, f, in.Block, in.Blocks[arm])
}
