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
	case x.solution.Infeasible(a.Name):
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

// say adds a clause, unless one of its counts is vague. It reports whether it did.
func (e *explanation) say(format string, args ...any) bool {
	if slices.ContainsFunc(args, vague) {
		return false
	}
	if clause := fmt.Sprintf(format, args...); !slices.Contains(e.clauses, clause) {
		e.clauses = append(e.clauses, clause)
	}
	return true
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

func (e *explanation) narrow() bool { return e.bounds.Narrow(solve.Wide) }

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
		if name := ir.Quote(source.Func.Name); !e.say("the step left the calls of @%s alone, and there were %s", name, e.went(source)) {
			e.say("the step left the calls of @%s alone", name)
		}
	case source.Arms == 2 && source.Kind != profile.Switch && e.account.SourceOf(e.site.Slot) != source.Slot:
		e.say("it runs exactly when %s did before the step, %s, and tests the opposite", e.name(source), e.whichWent(source))
	default:
		e.say("it runs exactly when %s did before the step, and decides alike", e.name(source))
		e.say("that went %s", e.went(source))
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
	if e.clauses == nil {
		e.describeUntied()
	}
}

// describeUntied explains a site that nothing before the step is tied to.
func (e *explanation) describeUntied() {
	a, why, then := e.account, "no site before the step tests its condition", "and it runs"
	switch {
	case a.Part != nil:
		why, then = "it is in a part of the coroutine @"+ir.Quote(a.Part.Coroutine), "and by flow alone it runs"
	case a.Relations == nil:
		why, then = "the step could not be followed through @"+ir.Quote(a.Name), "and by flow alone it runs"
	}
	if !e.say("%s, %s %s", why, then, e.runs()) {
		e.say("%s", why)
	}
}

func (e *explanation) describeEntry() {
	a := e.account
	if before := e.eq.Sides.Before(a.Name); before != nil {
		e.say("@%s was entered %s", ir.Quote(a.Name), times(before.Known.At(0)))
	}
	if a.Part != nil {
		e.describePart(a.Part)
	}
	e.describeRemoved(0, "calls")
	for _, r := range a.Relations {
		entry := r.Counts(r.Match.After)[0]
		if r.Match.Root.Name != a.Name {
			e.say("%s calls of @%s now go to it", e.some(entry), ir.Quote(r.Match.Root.Name))
		}
		var jumps []linear.Var
		for _, call := range r.Match.Root.CallsOf(r.Match.Root.Name) {
			if p := r.Match.Root.Point(call); r.Match.At(p).Jumps {
				jumps = append(jumps, r.Calls[p]...)
			}
		}
		if jumps != nil {
			e.say("%s of the calls were tail calls that are now jumps", e.some(jumps...))
		}
	}
	for _, t := range e.eq.Transfers {
		if t.From == a.Name {
			e.say("%s of the calls now go to @%s", e.some(e.eq.Entries[t]), ir.Quote(t.To))
		}
	}
	if a.Added != nil && e.count(a.Added[0]).High > 0 {
		e.say("the step added %s calls", e.some(a.Added[0]))
	}
	if e.clauses == nil && e.bounds.Total.High == 0 {
		e.say("nothing calls @%s", ir.Quote(a.Name))
	} else if e.clauses == nil {
		e.say("it is not known how often @%s is called", ir.Quote(a.Name))
	}
}

func (e *explanation) describePart(part *equate.Part) {
	coroutine, how := ir.Quote(part.Coroutine), "destroyed"
	if part.Resumes {
		how = "resumed"
	}
	e.say("it is entered when the coroutine @%s is %s", coroutine, how)
	e.say("the suspensions there were %s %s", how, times(e.count(part.Entries)))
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
		e.say("the step inlined %s of the %s into %s, where the caller settles the condition", some(e.spell(inlined...)), what, list(callers))
	} else if inlined != nil {
		e.say("the step inlined %s of the %s into %s", some(e.spell(inlined...)), what, list(callers))
	}
	if deleted == nil || e.count(slices.Concat(deleted...)...).High == 0 {
		return
	}
	if !e.say("the step did away with %s of the %s", e.spell(deleted...), what) {
		e.say("the step may have done away with some of the %s", what)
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
