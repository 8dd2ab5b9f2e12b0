package equate

import (
	"maps"
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// Transfer names calls of one function that now call another.
type Transfer struct{ From, To string }

// bookCalls notes, for each callee, the calls that may have changed in number or in kind.
//
//	a:  call void @g()    =>    join:  call void @g()    ; merged: equal in number
//	b:  call void @g()
//	%n = call i32 @h()    =>                             ; lost
func (r *Relation) bookCalls() {
	e, m, s := r.eq, r.Match, r.Match.Sides.Step
	defer e.System.Under(r.allRules)()
	obscure := m.Guessed && m.MayHideInlining() || m.Outlined
	changes := r.callChanges(obscure)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		c := changes[name]
		if name == "" && c.before != nil {
			e.lose(name, r.lostPointers(c), true)
		}
		if !code.Defines(s.Before, name) && !code.Defines(s.After, name) {
			continue
		}
		lost, gained := e.System.Sum(c.before...), e.System.Sum(c.after...)
		merged := c.moved && !c.deep && !c.novel && len(m.Frames) == 1
		switch {
		case lost == gained:
		case merged:
			e.equate(rule.MergedCalls, lost, gained)
		default:
			e.lose(name, lost, c.deep)
			e.gain(name, gained, c.novel)
		}
	}
}

// callChanges sorts the counted calls by their callee before the step. If the match is obscure, any may hide others.
func (r *Relation) callChanges(obscure bool) map[string]*callChange {
	m, s := r.Match, r.Match.Sides.Step
	changes := make(map[string]*callChange)
	of := func(call *ir.Instr) *callChange {
		name := code.Resolve(s.Before, call.CalleeName())
		if changes[name] == nil {
			changes[name] = &callChange{}
		}
		return changes[name]
	}
	for _, p := range slices.Sorted(maps.Keys(r.Calls)) {
		call := m.At(p)
		switch inner := call.Frame.Inner[call.Instr]; {
		case call.Jumps:
		case inner != nil:
			c := of(call.Instr)
			c.novel = c.novel || inner.Dead // a call that is left may have been moved to stand for this one
		case !m.IsAfter(p):
			c := of(call.Instr)
			c.before = append(c.before, r.Calls[p]...)
			c.deep = c.deep || call.Frame.Dead || obscure || m.Sides.Removable(s.Before, call.Instr)
			if call.Images == 0 {
				c.vanished = append(c.vanished, r.Calls[p]...)
			}
			if call.Images == 0 && (call.Frame == m.Root || call.Frame.Dead) {
				r.eq.dropCallbacks(call.Instr, r.eq.System.Sum(r.Calls[p]...))
			}
		case call.Origin == match.Nowhere:
			c := of(call.Instr)
			c.after, c.novel = append(c.after, r.Calls[p]...), true
		default:
			origin := m.At(call.Origin)
			if t := (Transfer{origin.Instr.CalleeName(), call.Instr.CalleeName()}); t.From != t.To && code.Defines(s.Before, t.From) {
				r.eq.move(t, r.eq.System.Sum(r.Calls[p]...))
			}
			if call.Anchor {
				continue
			}
			c := of(origin.Instr)
			c.after = append(c.after, r.Calls[p]...)
			mayRunMore := s.After.CallHas(call.Instr, "speculatable") || m.Ordering > match.AllEffects
			c.novel = c.novel || mayRunMore || obscure
			c.moved = c.moved || origin.Frame == m.Root && origin.Images == 1 && !m.Stayed(origin)
		}
	}
	return changes
}

// lose notes calls of a function that were made before the step, and may not be now. If the
// loss is deep, so may the calls that they made; otherwise those have been booked where they are now.
func (e *Equations) lose(name string, calls linear.Var, deep bool) {
	if calls != linear.Zero && name == "" {
		e.loseIndirect(calls)
	}
	if name = code.Resolve(e.Sides.Step.Before, name); calls == linear.Zero || !code.Defines(e.Sides.Step.Before, name) {
		return
	}
	a := e.account(name)
	defer e.System.Under(e.System.Rules | rule.CallBalance)()
	a.lost, a.bookedBy = append(a.lost, calls), a.bookedBy|e.System.Rules
	if a.Dropped == nil {
		if b := e.Sides.Before(name); b != nil {
			a.Dropped = e.unknowns(b)
			a.uses = append(a.uses, runs{counts: a.Dropped, all: rule.CallBalance})
			e.later(func() { a.droppedFlow, a.droppedBy = e.Flow(b, a.Dropped) })
		}
	}
	if deep && !a.deep {
		a.deep = true
		e.later(func() { e.dropCalls(a) })
	}
}

// dropCalls passes the loss of a function's runs on to its callees.
func (e *Equations) dropCalls(a *Account) {
	b := e.Sides.Before(a.Name)
	if b == nil {
		return
	}
	defer e.System.Under(e.System.Rules | a.droppedBy)()
	for _, in := range b.Code {
		if code.IsRealCall(in) && b.MayRun(in.Block) {
			e.lose(in.CalleeName(), a.droppedFlow.Calls[in], true)
			e.dropCallbacks(in, a.droppedFlow.Calls[in])
		}
	}
}

// gain notes calls of a function that are made after the step. Unless they are
// novel, each is one of the calls that were noted as lost.
func (e *Equations) gain(name string, calls linear.Var, novel bool) {
	if name = code.Resolve(e.Sides.Step.After, name); calls == linear.Zero || !code.Defines(e.Sides.Step.After, name) {
		return
	}
	a := e.account(name)
	defer e.System.Under(e.System.Rules | rule.CallBalance)()
	a.gained, a.bookedBy = append(a.gained, calls), a.bookedBy|e.System.Rules
	b := e.Sides.After(name)
	if !novel || a.Added != nil || b == nil {
		return
	}
	a.Added = e.unknowns(b)
	a.parts = append(a.parts, runs{counts: a.Added, all: rule.CallBalance})
	e.later(func() {
		flows, rules := e.Flow(b, a.Added)
		defer e.System.Under(e.System.Rules | rules)()
		for _, in := range b.Code {
			if code.IsRealCall(in) {
				e.gain(in.CalleeName(), flows.Calls[in], true)
			}
		}
	})
}

// move notes calls of one function that now call another, which does the same.
func (e *Equations) move(t Transfer, calls linear.Var) {
	defer e.System.Under(e.System.Rules | rule.RedirectedCall)()
	e.movedBy[t] |= e.System.Rules
	if _, found := e.moved[t]; !found && !e.absorbed[t] {
		entry := e.System.Var()
		e.Entries[t] = entry
		e.Transfers = append(e.Transfers, t)
		e.later(func() { e.relateAcross(t, entry) })
	}
	e.moved[t] = append(e.moved[t], calls)
}

// relateAcross relates the runs of one function before the step to those of another after it.
func (e *Equations) relateAcross(t Transfer, entry linear.Var) {
	source, target := e.Sides.Before(t.From), e.Sides.After(t.To)
	if source == nil || target == nil {
		return
	}
	related := e.account(t.From).related
	origins, guessed := e.originsAcross(source, target)
	e.relate(match.New(e.Sides, source, target, origins, guessed), entry)
	e.account(t.From).related = related
}

// callChange is what became of the calls that one function made of another.
type callChange struct {
	before, after []linear.Var
	vanished      []linear.Var // those before the step that have no image
	novel         bool         // a call after the step may be none of those before it
	deep          bool         // see lose
	moved         bool         // a call left its place
}
