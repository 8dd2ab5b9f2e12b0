// Package explain is the last stage of derive. It puts the reason for a site's bounds into words, and decides nothing.
package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/solve"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/derive/walk"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// explanation collects the reason for one site.
type explanation struct {
	*Explainer
	eq      *equate.Equations
	account *equate.Account
	site    profile.Site
	bounds  bound.Bounds
	clauses []string
}

// Explainer gives the reasons for the bounds of one solution.
type Explainer struct {
	solution *solve.Solution
	testers  map[*match.Match]map[symbolic.Term][]match.Point // see testersLike
}

// New returns the explainer of a solution.
func New(solution *solve.Solution) *Explainer {
	return &Explainer{solution, map[*match.Match]map[symbolic.Term][]match.Point{}}
}

// Explain gives the reason for the bounds of a site of the step's After, as a clause that a person can check against the IR.
func (x *Explainer) Explain(site profile.Site) string {
	eq := x.solution.Equations()
	a := eq.Accounts[site.Func.Name]
	if a == nil {
		return "the step changed neither @" + ir.Quote(site.Func.Name) + " nor any call of it"
	}
	e := &explanation{Explainer: x, eq: eq, account: a, site: site, bounds: x.solution.Bounds(site)}
	source, aliased := x.solution.Alias(site)
	switch {
	case x.solution.Limit(a.Name) == walk.Contradictory:
		e.say("the counts before the step contradict each other, or what the step did")
	case aliased:
		e.sameAs(source)
	case a.After == nil:
		e.say("@%s never ran", ir.Quote(a.Name))
	default:
		e.describe()
	}
	return strings.Join(e.clauses, "; ")
}

// mostListed is how many like things one reason names.
const mostListed = 3

// mostSpelled is how many arms of a site it gives counts for.
const mostSpelled = 8

func (e *explanation) say(format string, args ...any) {
	if clause := fmt.Sprintf(format, args...); !slices.Contains(e.clauses, clause) {
		e.clauses = append(e.clauses, clause)
	}
}

func label(block *ir.Block) string { return "%" + ir.Quote(block.Name) }

// name describes a site of Before.
func (e *explanation) name(site profile.Site) string {
	name := fmt.Sprintf("the %s in %s", site.Kind, label(site.Block()))
	if site.Kind == profile.Select {
		name = "the select " + ir.Ref(site.Instr)
	}
	if site.Func.Name != e.site.Func.Name {
		name += " of @" + ir.Quote(site.Func.Name)
	}
	return name
}

// went spells the premises of a site of Before.
func (e *explanation) went(site profile.Site) string {
	known := e.eq.Sides.Known(site.Func.Name)
	var arms []string
	for arm := range min(site.Arms, mostSpelled) {
		if ratio := known.RatioAt(site.Slot); ratio != nil {
			arms = append(arms, strconv.FormatUint(ratio[arm], 10))
		} else {
			arms = append(arms, known.At(site.Slot+arm).String())
		}
	}
	if site.Arms > mostSpelled {
		arms = append(arms, "...")
	}
	return strings.Join(arms, ":")
}

// times spells how often something happens.
func times(i bound.Interval) string {
	if i == bound.Exactly(1) {
		return "once"
	}
	return i.String() + " times"
}

// runs spells how often the site runs.
func (e *explanation) runs() string { return times(e.bounds.Total) }

func (e *explanation) narrow() bool { return e.bounds.Narrow(solve.Wide) }

// count bounds a sum of variables.
func (e *explanation) count(parts ...linear.Var) bound.Interval {
	return e.solution.Count(e.site, parts...)
}

// spell gives the counts of the arms of a site, added up over some of its copies.
func (e *explanation) spell(copies ...[]linear.Var) string {
	var arms []string
	for arm := range min(len(copies[0]), mostSpelled) {
		var column []linear.Var
		for _, copied := range copies {
			column = append(column, copied[arm])
		}
		arms = append(arms, e.count(column...).String())
	}
	return strings.Join(arms, ":")
}

func armName(in *ir.Instr, arm int) string {
	switch {
	case in.Op == ir.OpSwitch && arm == 0:
		return "no case"
	case in.Op == ir.OpSwitch:
		return ir.Ref(in.Args[arm])
	case in.Op == ir.OpIndirectBr:
		return label(in.Blocks[arm])
	}
	return strconv.FormatBool(arm == 0)
}

func (e *explanation) sameAs(source profile.Site) {
	switch {
	case source.Instr == nil:
		e.say("the step left the calls of @%s alone, and there were %s", ir.Quote(source.Func.Name), e.went(source))
	case source.Arms == 2 && source.Kind != profile.Switch && e.account.SourceOf(e.site.Slot) != source.Slot:
		e.say("it runs exactly when %s did before the step, which went %s, and tests the opposite", e.name(source), e.went(source))
	default:
		e.say("it runs exactly when %s did before the step, and decides alike; that went %s", e.name(source), e.went(source))
	}
}

func (e *explanation) describe() {
	if e.account.Limit == walk.TooLarge {
		e.say("@%s is too large to follow through this step", ir.Quote(e.account.Name))
		return
	}
	if e.site.Instr == nil {
		e.describeEntry()
		return
	}
	if condition := ir.AsInt(e.site.Instr.Args[0]); condition != nil {
		e.say("the condition is the constant %s", ir.Ref(condition))
		return
	}
	if fact, found := e.eq.Facts[e.site.Instr]; found {
		if e.describeFact(fact); !e.narrow() {
			e.say("the counts before the step do not settle the rest")
		}
		return
	}
	if e.account.From != nil || e.eq.Sides.Changes[e.account.Name].After == nil {
		e.describeRest()
	}
	for _, r := range e.account.Relations[:min(len(e.account.Relations), mostListed)] {
		e.describePaths(r)
	}
	if e.clauses == nil && e.account.Relations == nil {
		e.say("the step could not be followed through @%s, and by flow alone it runs %s", ir.Quote(e.account.Name), e.runs())
	} else if e.clauses == nil {
		e.say("no site before the step tests its condition, and it runs %s", e.runs())
	}
}

func (e *explanation) describeEntry() {
	a := e.account
	if before := e.eq.Sides.Before(a.Name); before != nil {
		e.say("@%s was entered %s", ir.Quote(a.Name), times(before.Known.At(0)))
	}
	e.describeRemoved(0, "calls")
	for _, r := range a.Relations {
		entry := r.Counts(r.Match.After)[0]
		if r.Match.Root.Name != a.Name {
			e.say("%s calls of @%s now go to it", e.count(entry), ir.Quote(r.Match.Root.Name))
		}
		var jumps []linear.Var
		for _, call := range r.Match.Root.CallsOf(r.Match.Root.Name) {
			if p := r.Match.Root.Point(call); r.Match.At(p).Jumps {
				jumps = append(jumps, r.Calls[p]...)
			}
		}
		if jumps != nil {
			e.say("%s of the calls were tail calls that are now jumps", e.count(jumps...))
		}
	}
	for _, t := range e.eq.Transfers {
		if t.From == a.Name {
			e.say("%s of the calls now go to @%s", e.count(e.eq.Entries[t]), ir.Quote(t.To))
		}
	}
	if a.Added != nil {
		e.say("the step added %s calls", e.count(a.Added[0]))
	}
	if e.clauses == nil {
		e.say("nothing calls @%s", ir.Quote(a.Name))
	}
}

// describeRest explains a site that the step left in place, in a function that lost or gained calls.
func (e *explanation) describeRest() {
	before := e.eq.Sides.Before(e.account.Name)
	if before == nil {
		return
	}
	slot := e.site.Slot
	if e.account.From != nil {
		slot = e.account.From[slot]
	}
	source := before.SiteAtSlot(slot)
	e.say("it went %s before the step", e.went(source))
	e.describeRemoved(source.Slot, "runs")
}

// describeRemoved says which runs of the site at a slot before the step are no longer its function's.
func (e *explanation) describeRemoved(slot int, what string) {
	before := e.eq.Sides.Before(e.account.Name)
	if before == nil {
		return
	}
	site := before.SiteAtSlot(slot)
	arms, settled := site.Arms, site.Instr != nil
	var inlined, deleted [][]linear.Var
	var callers []string
	for _, x := range e.account.Expanded {
		if x.Frame.Dead {
			deleted = append(deleted, x.Relation.Counts(x.Frame)[slot:][:arms])
			continue
		}
		inlined = append(inlined, x.Relation.Counts(x.Frame)[slot:][:arms])
		settled = settled && x.Settles(site.Instr)
		if caller := "@" + ir.Quote(x.Relation.Match.After.Name); !slices.Contains(callers, caller) {
			callers = append(callers, caller)
		}
	}
	if e.account.Dropped != nil {
		deleted = append(deleted, e.account.Dropped[slot:][:arms])
	}
	if inlined != nil && settled {
		e.say("the step inlined %s of the %s into %s, where the caller settles the condition", e.spell(inlined...), what, list(callers))
	} else if inlined != nil {
		e.say("the step inlined %s of the %s into %s", e.spell(inlined...), what, list(callers))
	}
	if deleted != nil {
		e.say("the step did away with %s of the %s", e.spell(deleted...), what)
	}
}

func list(items []string) string {
	switch n := len(items); {
	case n > mostListed:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:mostListed], ", "), n-mostListed)
	case n > 1:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}
