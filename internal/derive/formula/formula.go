// Package formula finds the rule that a pass could follow: each count after a step in terms of those before it.
//
// It derives the step again with no count known. Nothing then rests on an arm that happened not to
// run, or on a count that happened to be small, so what the equations still settle holds for every profile.
package formula

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/solve"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// mostTerms is how long the expression for one arm may be. Nobody would commit a longer one.
const mostTerms = 12

// Finder gives the formulas of one step. It does nothing until it is asked.
type Finder struct {
	actual  *solve.Solution
	general []*general // as far as they have been needed; nil where a function cannot be parsed
}

// general is the step, solved with no count known.
type general struct {
	*solve.Solution
	counts     map[linear.Var]count
	vocabulary *linear.Vocabulary
}

// New returns the finder for the step of a solution.
func New(actual *solve.Solution) *Finder { return &Finder{actual: actual} }

// Formula returns an expression for each arm of a site of the step's After, or nil if none is known to hold for every profile.
func (f *Finder) Formula(site profile.Site) []string {
	sides := f.actual.Equations().Sides
	// LLVM's frequencies take every call to return. Where this profile shows otherwise, its own exits stand.
	for i, exits := range []*code.Exits{sides.Premises.Exits.AssumingReturns(), sides.Premises.Exits} {
		if i == len(f.general) {
			f.general = append(f.general, newGeneral(sides, exits))
		}
		if g := f.general[i]; g == nil || g.Limit(site.Func.Name) != "" || g.missesCode(site) {
			return nil
		}
		if formula, refuted := f.general[i].formula(site, sides.Premises, f.actual.Bounds(site)); !refuted {
			return formula
		}
	}
	return nil
}

func newGeneral(actual *code.Sides, exits *code.Exits) *general {
	unknown := &bound.Known{}
	solution, err := solve.Step(actual.Step, code.Lookup(func(name string) *bound.Known {
		if f := actual.Step.Before.Func(name); f == nil || !f.Defined || f.Load() == nil && f.IsStub() {
			return nil
		}
		return unknown
	}, exits))
	if err != nil {
		return nil
	}
	eq, g := solution.Equations(), &general{Solution: solution, counts: map[linear.Var]count{}}
	var arms []linear.Var
	for _, v := range slices.Sorted(maps.Keys(eq.PremiseOf)) {
		site := eq.PremiseOf[v] // the arms of a site have consecutive variables
		g.counts[v], arms = count{site, len(arms)}, append(arms, v)
		if len(arms) < site.Arms {
			continue
		}
		if site.Arms > 1 {
			g.counts[eq.System.Sum(arms...)] = count{site, allArms}
		}
		arms = nil
	}
	eq.System.Propagate()
	g.vocabulary = eq.System.Given(func(v linear.Var) bool { return g.counts[v].site.Func != nil })
	return g
}

// missesCode reports whether a site may depend on a function that was not recorded, because it never ran in this profile.
func (g *general) missesCode(site profile.Site) bool {
	eq := g.Equations()
	a := eq.Accounts[site.Func.Name]
	if a == nil {
		return false
	}
	if fact := eq.Facts[site.Instr]; fact.Rule&(rule.GlobalStores|rule.GlobalFlow) != 0 {
		return slices.ContainsFunc(eq.Sides.Step.After.Funcs(), func(f *ir.Function) bool { return f.Defined && f.Load() == nil && f.IsStub() })
	}
	expandsStub := func(r *equate.Relation) bool {
		return slices.ContainsFunc(r.Match.Frames, func(f *match.Frame) bool { return f.IsStub() })
	}
	return slices.ContainsFunc(a.Relations, expandsStub) || slices.ContainsFunc(a.Expanded, func(x equate.Expansion) bool { return expandsStub(x.Relation) })
}

// formula spells the counts of a site, or else its shares if those are constants. It is refuted if it does not give the actual bounds.
func (g *general) formula(site profile.Site, premises code.Premises, actual bound.Bounds) (formula []string, refuted bool) {
	for arm, e := range g.express(site, premises) {
		if !e.fits(premises, actual.Counts[arm]) {
			return nil, true
		}
		formula = append(formula, e.spell(site.Func.Name))
	}
	if formula != nil || site.Kind == profile.Entry {
		return formula, false
	}
	ratio := g.Bounds(site).ExactRatio()
	if actual.Distance(ratio) > 0 {
		return nil, true
	}
	for _, weight := range ratio {
		formula = append(formula, strconv.FormatUint(weight, 10))
	}
	return formula, false
}

// express returns the expression of each arm, or nil.
func (g *general) express(site profile.Site, premises code.Premises) (all []expression) {
	eq := g.Equations()
	a := eq.Accounts[site.Func.Name]
	if source, found := g.Alias(site); found {
		for arm := range site.Arms {
			all = append(all, expression{[]term{{1, count{source, a.SourceOf(site.Slot+arm) - source.Slot}}}, 1})
		}
		return all
	}
	if a == nil || a.After == nil {
		return nil
	}
	for _, form := range g.vocabulary.Express(a.After[site.Slot:][:site.Arms], g.price(site, premises)) {
		if len(form.Terms) > mostTerms {
			return nil
		}
		e := expression{over: form.Over}
		for _, t := range form.Terms {
			e.terms = append(e.terms, term{t.Coef, g.counts[t.Var]})
		}
		slices.SortStableFunc(e.terms, func(a, b term) int { return cmp.Compare(b.times, 0) - cmp.Compare(a.times, 0) })
		all = append(all, e)
	}
	return all
}

// price favours few terms, and among as many the counts that a pass has at hand: those of the sites that this one came from.
func (g *general) price(site profile.Site, premises code.Premises) linear.Price {
	const forTerm, forUnknown, forScaled, forOther, forNegative = 10, 20, 3, 2, 1
	sources := map[*ir.Instr]bool{}
	for _, source := range g.Equations().Sides.Lineage.Sources(site) {
		sources[source.Site.Instr] = true
	}
	return func(v linear.Var, negative, scaled bool) int {
		c, price := g.counts[v], forTerm
		if c.under(premises) == (bound.Interval{High: bound.Unbounded}) {
			price += forUnknown
		}
		if scaled {
			price += forScaled
		}
		if !sources[c.site.Instr] {
			price += forOther
		}
		if negative {
			price += forNegative
		}
		return price
	}
}
