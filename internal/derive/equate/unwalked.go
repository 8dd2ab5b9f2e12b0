package equate

import (
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/walk"
)

// relateUnwalked ties the two sides of a match by their entry alone.
func (e *Equations) relateUnwalked(m *match.Match, entry linear.Var) {
	source, target := e.account(m.Root.Name), e.account(m.After.Name)
	rules := e.System.Rules | m.AllRules()&(m.Rules|rule.InlinedCall|rule.VanishedCall|rule.TailCall|rule.DispensableCall)
	defer e.System.Under(rules)()
	before, after := e.unknowns(m.Root.Body), e.unknowns(m.After.Body)
	flowAfter, flowRules := e.Flow(m.After.Body, after)
	if target.Limit != walk.TooLarge {
		r := &Relation{Match: m, From: slices.Repeat([]int{-1}, len(after)), Flow: flowAfter, eq: e, allRules: rules | flowRules}
		r.boundLoops()
	}
	e.System.Equate(entry, after[0])
	if m.Recurses {
		e.System.Equate(before[0], entry, e.System.Var())
	} else {
		e.System.Equate(before[0], entry)
	}
	source.uses = append(source.uses, runs{counts: before, all: rules})
	target.parts = append(target.parts, runs{counts: after, all: rules})
	e.bookUnwalkedCalls(m)
}

// bookUnwalkedCalls allows for any number of each call that may have been lost or gained.
func (e *Equations) bookUnwalkedCalls(m *match.Match) {
	obscure := m.Guessed || m.Promoted || m.Elides
	for _, f := range m.Frames {
		for _, in := range f.Code {
			b := m.At(f.Point(in))
			if !code.IsRealCall(in) || b.Jumps || !f.MayRun(in.Block) {
				continue
			}
			deep := f.Dead || obscure || e.Sides.Removable(e.Sides.Step.Before, in)
			kept := b.Images > 0 && m.At(b.Image).Instr.CalleeName() == in.CalleeName()
			if in.CalleeName() == "" {
				kept = b.Images > 0 && !e.mayPromote(m)
			}
			if inner := f.Inner[in]; inner != nil && !m.Promoted {
				e.lose(inner.Name, e.System.Var(), deep)
			} else if deep || !kept {
				e.lose(in.CalleeName(), e.System.Var(), deep)
			}
			if b.Images == 0 {
				e.dropCallbacks(in, e.System.Var())
			}
		}
	}
	for _, in := range m.After.Code {
		if !code.IsRealCall(in) {
			continue
		}
		a := m.At(m.After.Point(in))
		kept := !obscure && a.Origin != match.Nowhere && m.At(a.Origin).Instr.CalleeName() == in.CalleeName()
		if !kept || e.Sides.Step.After.CallHas(in, "speculatable") {
			e.gain(in.CalleeName(), e.System.Var(), true)
		}
	}
}
