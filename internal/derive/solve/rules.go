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
	if s.mayFollowFromCode(site, bounds) {
		if alone := s.codeAlone(site.Func); alone != nil && sameShares(alone.Bounds(site), bounds) {
			// A function is matched with itself there, so the rules that match two sides hold trivially.
			return alone.rulesOfEquations(site)&rule.OfOneSide | rule.Flow
		}
	}
	return s.rulesOfEquations(site) | rule.SameCalls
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

// mayFollowFromCode reports whether codeAlone is worth asking: a site has an arm that it never takes, or is in a loop with a known trip count.
func (s *Solution) mayFollowFromCode(site profile.Site, bounds bound.Bounds) bool {
	if fact := s.eq.Facts[site.Instr]; fact.Loop != nil {
		return true
	}
	return slices.ContainsFunc(bounds.Shares, func(share bound.Share) bool { return share.High.Sign() == 0 })
}

// codeAlone returns what the code of a function after the step says when no count is known, or nil.
func (s *Solution) codeAlone(f *ir.Function) *Solution {
	alone, found := s.alone[f.Name]
	if !found {
		unknown := code.Lookup(func(string) *bound.Known { return &bound.Known{} }, s.eq.Sides.Premises.Exits)
		// A callee that cannot be parsed only leaves the site with the rules of the step's own equations.
		alone, _ = Probe(s.eq.Sides.Step.After, f, unknown)
		s.alone[f.Name] = alone
	}
	return alone
}

func sameShares(a, b bound.Bounds) bool {
	return slices.EqualFunc(a.Shares, b.Shares, func(x, y bound.Share) bool { return x.Low.Cmp(y.Low) == 0 && x.High.Cmp(y.High) == 0 })
}
