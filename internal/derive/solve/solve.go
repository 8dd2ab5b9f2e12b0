// Package solve is the fourth stage of derive. It turns the equations of a step into
// the bounds of each site, and says, as data, what those bounds rest on.
package solve

import (
	"slices"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/walk"
	"weighbridge/internal/profile"
)

// Solution holds the bounds of the sites of a step's After. It is not safe for
// concurrent use, but the results of different steps are independent.
type Solution struct {
	eq      *equate.Equations
	solved  bool            // propagation found no contradiction
	refuted map[string]bool // the functions in which the simplex found one
	bounds  map[siteKey]bound.Bounds
	alone   map[string]*Solution // see codeAlone
}

// Equations returns the equations that were solved.
func (s *Solution) Equations() *equate.Equations { return s.eq }

// mostArms is how many arms a site may have for the simplex to be tried.
const mostArms = 32

type siteKey struct {
	function string
	slot     int
}

// Functions returns the names of the definitions of After whose code or counts the step may have changed, in order.
func (s *Solution) Functions() []string {
	return slices.DeleteFunc(slices.Clone(s.eq.Names), func(name string) bool { return !code.Defines(s.eq.Sides.Step.After, name) })
}

// Limit returns what kept the named function from being solved, or "".
func (s *Solution) Limit(name string) walk.Limit {
	if s.Infeasible(name) {
		return walk.Contradictory
	}
	if a := s.eq.Accounts[name]; a != nil {
		return a.Limit
	}
	return ""
}

// Infeasible reports whether the equations of a function have no solution, so that they say nothing.
func (s *Solution) Infeasible(name string) bool {
	a := s.eq.Accounts[name]
	return a != nil && (s.refuted[name] || !s.solved && a.After != nil)
}

// Source returns the site of Before that has exactly the counts of a site of
// After, arm for arm, if there is one: the step neither made nor changed such a site.
func (s *Solution) Source(site profile.Site) (source profile.Site, found bool) {
	a := s.eq.Accounts[site.Func.Name]
	if a == nil {
		return site, true
	}
	if source, found = s.Alias(site); !found {
		return source, false
	}
	for arm := range site.Arms {
		if a.SourceOf(site.Slot+arm) != source.Slot+arm {
			return source, false
		}
	}
	return source, true
}

// Alias returns the site of Before that has the counts of a site of After, in any order.
func (s *Solution) Alias(site profile.Site) (source profile.Site, found bool) {
	slot := s.eq.Accounts[site.Func.Name].SourceOf(site.Slot)
	before := s.eq.Sides.Before(site.Func.Name)
	if slot < 0 || before == nil || s.Infeasible(site.Func.Name) {
		return source, false
	}
	return before.SiteAtSlot(slot), true
}

// intervals returns what propagation alone says about a site.
func (s *Solution) intervals(site profile.Site) (counts []bound.Interval, total bound.Interval, ratio []uint64) {
	counts, total = make([]bound.Interval, site.Arms), bound.Interval{High: bound.Unbounded}
	a := s.eq.Accounts[site.Func.Name]
	if s.Infeasible(site.Func.Name) {
		for arm := range counts {
			counts[arm] = total
		}
		return counts, total, nil
	}
	if a == nil {
		known := s.eq.Sides.Known(site.Func.Name)
		for arm := range counts {
			counts[arm] = known.At(site.Slot + arm)
		}
		return counts, total, known.RatioAt(site.Slot)
	}
	if source, found := s.Alias(site); found {
		known := s.eq.Sides.Known(site.Func.Name)
		for arm := range counts {
			slot := a.SourceOf(site.Slot + arm)
			if counts[arm] = known.At(slot); known.RatioAt(source.Slot) != nil {
				ratio = append(ratio, known.RatioAt(source.Slot)[slot-source.Slot])
			}
		}
	} else if a.After != nil && site.Instr != nil {
		total = bound.Between(s.eq.System.Interval(s.eq.System.Sum(a.After[site.Slot:][:site.Arms]...)))
	}
	for arm := range counts {
		if a.After != nil && (!counts[arm].Exact() || a.SourceOf(site.Slot) < 0) {
			counts[arm] = bound.Between(s.eq.System.Interval(a.After[site.Slot+arm]))
		}
	}
	return counts, total, ratio
}

// needsSimplex reports whether the simplex may improve on the intervals of a site.
func (s *Solution) needsSimplex(site profile.Site, counts []bound.Interval) bool {
	a := s.eq.Accounts[site.Func.Name]
	if a == nil || a.After == nil || s.Infeasible(a.Name) {
		return false
	}
	return !bound.AllExact(counts) && site.Arms <= mostArms && a.SourceOf(site.Slot) < 0
}

// Bounds returns the bounds of a site of the step's After.
func (s *Solution) Bounds(site profile.Site) bound.Bounds {
	key := siteKey{site.Func.Name, site.Slot}
	if b, found := s.bounds[key]; found && !s.refuted[site.Func.Name] {
		return b
	}
	counts, total, ratio := s.intervals(site)
	if !s.needsSimplex(site, counts) {
		return bound.Of(site.Kind, counts, total, ratio)
	}
	b, feasible := s.bySimplex(site)
	if !feasible {
		s.refute(s.eq.Accounts[site.Func.Name])
		return s.Bounds(site)
	}
	s.bounds[key] = b
	return b
}

// refute disbelieves the equations of a function, and of those whose runs it shares.
func (s *Solution) refute(a *equate.Account) {
	s.refuted[a.Name] = true
	relations := slices.Clone(a.Relations)
	for _, x := range a.Expanded {
		relations = append(relations, x.Relation)
	}
	for _, r := range relations {
		s.refuted[r.Match.After.Name] = true
		for _, f := range r.Match.Frames {
			s.refuted[f.Name] = true
		}
	}
}

// Refutations counts the functions whose equations the simplex has found to have no solution. If it grows, earlier bounds may be void.
func (s *Solution) Refutations() int { return len(s.refuted) }

// bySimplex bounds a site that has variables by the equations nearest to them.
func (s *Solution) bySimplex(site profile.Site) (b bound.Bounds, feasible bool) {
	arms := s.eq.Accounts[site.Func.Name].After[site.Slot:][:site.Arms]
	all := s.eq.System.Sum(arms...)
	problem := s.eq.System.Around(append([]linear.Var{all}, arms...)...)
	if problem == nil {
		return b, false
	}
	counts := make([]bound.Interval, len(arms))
	for arm, v := range arms {
		counts[arm] = bound.Between(problem.Range(v))
	}
	b = bound.Of(site.Kind, counts, bound.Between(problem.Range(all)), nil)
	if !bound.AllExact(counts) && b.Shares != nil {
		for arm, v := range arms {
			low, high := problem.Share(v, all)
			b.Shares[arm] = b.Shares[arm].Within(bound.Share{Low: low, High: high})
		}
	}
	return b, true
}

// Next returns the premises of the next step.
func (s *Solution) Next() code.Premises {
	const mostSimplexes = 64 // the other sites pass on their intervals
	simplexes, refutations := 0, s.Refutations()
	next := make(map[string]*bound.Known)
	for _, name := range s.eq.Names {
		a := s.eq.Accounts[name]
		if !code.Defines(s.eq.Sides.Step.After, name) || a.After == nil && a.From == nil {
			if s.eq.Sides.Premises.Of(name) != nil {
				next[name] = nil
			}
			continue
		}
		after := s.eq.Sides.After(name)
		known := &bound.Known{Counts: make([]bound.Interval, 0, after.NumSlots())}
		for _, site := range after.Sites {
			counts, _, ratio := s.intervals(site)
			if _, found := s.bounds[siteKey{name, site.Slot}]; found || simplexes < mostSimplexes && s.needsSimplex(site, counts) {
				b := s.Bounds(site)
				counts, ratio = b.Counts, b.ExactRatio()
				simplexes++
			}
			if known.Counts = append(known.Counts, counts...); ratio != nil && !bound.AllExact(counts) {
				if known.Ratios == nil {
					known.Ratios = make(map[int][]uint64)
				}
				known.Ratios[site.Slot] = ratio
			}
		}
		next[name] = known
	}
	if s.Refutations() > refutations {
		return s.Next()
	}
	return s.eq.Sides.Premises.With(next)
}
