package solve

import (
	"slices"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// rules returns the rules that a site's bounds rest on. Two arguments may give the same
// shares, and the one from the code after the step alone comes first: it trusts no origin.
func (s *Solution) rules(site profile.Site, bounds bound.Bounds) rule.Set {
	if rules := s.provedByCode(site, bounds); rules != 0 {
		return rules
	}
	return s.rulesOfEquations(site) | rule.SameCalls
}

// provedByCode returns the rules by which the code after the step gives a site's shares whatever the counts, if it does.
//
//	%v = select i1 %fits, i32 1, i32 2    ; 30:0 by the counts before the step,
//	                                      ; and 1:0 by the code if every path to it implies %fits
func (s *Solution) provedByCode(site profile.Site, bounds bound.Bounds) rule.Set {
	never := func(share bound.Share) bool { return share.High.Sign() == 0 }
	if hasConstantCondition(site) && site.Kind != profile.Switch && never(bounds.Shares[ir.AsInt(site.Instr.Args[0]).Bits]) {
		return rule.ConstantCondition
	}
	// A second walk is worth it only for the shares that code tends to give.
	likely := s.eq.Facts[site.Instr].Loop != nil || slices.ContainsFunc(bounds.Shares, never)
	if !likely || !bounds.Narrow(1) || site.Arms > mostArms {
		return 0
	}
	alone := s.codeAlone(site.Func)
	if alone == nil || alone.Infeasible(site.Func.Name) {
		return 0
	}
	byCode, feasible := alone.bySimplex(site)
	if !feasible || !slices.EqualFunc(bounds.Shares, byCode.Shares, encloses) {
		return 0
	}
	// No call was assumed to return, and what is assumed in matching two sides holds of a function and itself.
	rules := alone.rulesOfEquations(site)
	return rules &^ rules.Assumed()
}

func encloses(outer, inner bound.Share) bool {
	return outer.Low.Cmp(inner.Low) <= 0 && inner.High.Cmp(outer.High) <= 0
}

// rulesOfEquations returns the rules by which a site's variables stand for its counts, and those of the equations that bound them.
func (s *Solution) rulesOfEquations(site profile.Site) rule.Set {
	a := s.eq.Accounts[site.Func.Name]
	switch {
	case a == nil:
		return 0
	case a.After == nil:
		return a.Rules(site)
	}
	targets := a.After[site.Slot:][:site.Arms]
	if site.Kind != profile.Entry && a.SourceOf(site.Slot) < 0 {
		targets = append(slices.Clip(targets), s.eq.System.Sum(targets...))
	}
	return a.Rules(site) | s.eq.System.RulesOf(targets...)
}

// codeAlone returns what the code of a function after the step says when no count is known, or nil.
func (s *Solution) codeAlone(f *ir.Function) *Solution {
	alone, found := s.alone[f.Name]
	if !found {
		unknown := code.Lookup(func(string) *bound.Known { return &bound.Known{} }, s.eq.Sides.Premises.Exits.AssumingNothing())
		// A callee that cannot be parsed only leaves the site with the rules of the step's own equations.
		alone, _ = Probe(s.eq.Sides.Step.After, f, unknown)
		s.alone[f.Name] = alone
	}
	return alone
}
