package solve

import (
	"slices"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Support is what the bounds of a site rest on.
type Support struct {
	Sites []profile.Site // of the step's Before: those that the site came from, and those whose counts were used
	Calls []Call         // of an entry: the calls, in the function that the step changed, through which it inlined this one

	// Profiled is the call before the step whose value profile the site tests. Its Instr is nil if there is none.
	Profiled profile.Site

	// Rules holds every rule that the bounds rest on. Where the code after the step gives the
	// shares whatever the counts, it holds only the rules for those, and not for how often the site runs.
	Rules rule.Set
}

// Call is a call in the step's Before, and how often it was made.
type Call struct {
	Instr *ir.Instr
	Count bound.Interval
}

// Support returns what the bounds of a site of the step's After rest on.
func (s *Solution) Support(site profile.Site) Support {
	bounds := s.Bounds(site) // the simplex may yet refute the equations
	return Support{Sites: s.sites(site), Calls: s.inlinedCalls(site), Profiled: s.eq.Facts[site.Instr].Call, Rules: s.rules(site, bounds)}
}

func (s *Solution) sites(site profile.Site) []profile.Site {
	a := s.eq.Accounts[site.Func.Name]
	if a == nil {
		return []profile.Site{site}
	}
	if s.Infeasible(a.Name) {
		return nil
	}
	if source, found := s.Alias(site); found {
		return []profile.Site{source}
	}
	if a.After == nil {
		return nil
	}
	var sites []profile.Site
	for _, source := range s.eq.Sides.Lineage.Sources(site) {
		sites = append(sites, source.Site)
	}
	fact, hasFact := s.eq.Facts[site.Instr]
	if hasConstantCondition(site) || fact.Suffices {
		return sites
	}
	if site.Instr != nil && !hasFact {
		sites = append(sites, deciders(a, site)...)
	}
	given, _ := s.eq.System.Support(a.After[site.Slot:][:site.Arms]...)
	for _, v := range given {
		if premise, isPremise := s.eq.PremiseOf[v]; isPremise {
			sites = append(sites, premise)
		}
	}
	seen := make(map[profile.Site]bool, len(sites))
	return slices.DeleteFunc(sites, func(site profile.Site) bool {
		repeated := seen[site]
		seen[site] = true
		return repeated
	})
}

// deciders returns the sites before the step whose arms go with those of one that has neither a pair nor a settled condition.
func deciders(a *equate.Account, site profile.Site) (sites []profile.Site) {
	for _, r := range a.Relations {
		p := r.Match.After.Point(site.Instr)
		if here := r.Match.At(p); here.Pair != nil || r.Settled(p) || r.Match.MovedAhead(here) {
			continue
		}
		for _, q := range r.Deciders(p) {
			sites = append(sites, r.Match.SiteAt(q))
		}
	}
	return sites
}

func hasConstantCondition(site profile.Site) bool {
	return site.Instr != nil && ir.AsInt(site.Instr.Args[0]) != nil
}

func (s *Solution) inlinedCalls(site profile.Site) (calls []Call) {
	a := s.eq.Accounts[site.Func.Name]
	if a == nil || site.Kind != profile.Entry {
		return nil
	}
	for _, x := range a.Expanded {
		outermost := x.Frame
		for outermost.Parent != x.Relation.Match.Root {
			outermost = outermost.Parent
		}
		if outermost.Traced && !slices.ContainsFunc(calls, func(c Call) bool { return c.Instr == outermost.Call }) {
			calls = append(calls, Call{outermost.Call, s.Count(site, x.Relation.Counts(outermost)[0])})
		}
	}
	return calls
}

// Wide is the width from which bounds are too wide for the counts behind them to be worth the simplex.
const Wide = 0.05

// Count bounds a sum of variables that bears on a site.
func (s *Solution) Count(site profile.Site, parts ...linear.Var) bound.Interval {
	const mostSolved = 16
	sum := bound.Between(s.eq.System.Interval(parts...))
	if !sum.Exact() && len(parts) <= mostSolved && s.Bounds(site).Narrow(Wide) {
		if problem := s.eq.System.Around(parts...); problem != nil {
			return bound.Between(problem.Range(parts...))
		}
	}
	return sum
}
