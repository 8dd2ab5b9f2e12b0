package code

import (
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// callKey identifies the calls that have the same attributes.
type callKey struct {
	module *ir.Module
	scope  *ir.Scope
	callee string
	attrs  ir.Words
	op     ir.Op
}

type callTraits struct {
	removable, fails bool
	returnsBy        rule.Set
}

func (s *Sides) traitsOf(m *ir.Module, call *ir.Instr) callTraits {
	key := callKey{m, call.Block.Func.Scope, call.CalleeName(), call.Call.Attrs, call.Op}
	traits, found := s.traits[key]
	if !found {
		traits.removable = !call.CallsIntrinsic() && removable(m, call)
		traits.fails, traits.returnsBy = s.Premises.Exits.mayFail(m, call)
		dispensable := traits.removable && call.Op != ir.OpInvoke && !s.Premises.Exits.isStrict()
		if traits.fails && dispensable {
			traits.fails, traits.returnsBy = false, rule.DispensableCall
		}
		s.traits[key] = traits
	}
	return traits
}

// Removable reports whether a pass may move or drop a call of m.
func (s *Sides) Removable(m *ir.Module, call *ir.Instr) bool { return s.traitsOf(m, call).removable }

// MayFail reports whether a call of a body may end without returning. If it cannot,
// MayFail gives the rule that says so; there is none where its attributes do.
func (s *Sides) MayFail(b *Body, call *ir.Instr) (fails bool, returnsBy rule.Set) {
	traits, term := s.traitsOf(b.Module, call), call.Block.Term()
	beforeUnreachable := term.Op == ir.OpUnreachable && call.Index+1 == term.Index && !call.CallsIntrinsic()
	switch {
	case !traits.fails && !beforeUnreachable:
		return false, traits.returnsBy
	case b.Ran != nil && b.ProvenToReturn(call):
		return false, rule.CountedReturn
	}
	return true, 0
}
