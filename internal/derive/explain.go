package derive

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Support is what the bounds of a site rest on.
type Support struct {
	Sites []profile.Site // of the step's Before: those that the site came from, and those whose counts were used
	Calls []Call         // of an entry: the calls that the step inlined, straight from the function that it changed
}

// Call is a call in the step's Before, and how often it was made.
type Call struct {
	Instr *ir.Instr
	Count Interval
}

// Support returns what the bounds of a site of the step's After rest on.
func (r *Result) Support(site profile.Site) Support {
	_, support := r.reason(site)
	return support
}

// Explain gives the reason for the bounds of a site of the step's After, as a clause that a person can check against the IR.
func (r *Result) Explain(site profile.Site) string {
	because, _ := r.reason(site)
	return because
}

func (r *Result) reason(site profile.Site) (string, Support) {
	a := r.d.accounts[site.Func.Name]
	if a == nil {
		return "the step changed neither @" + ir.Quote(site.Func.Name) + " nor any call of it", Support{Sites: []profile.Site{site}}
	}
	r.Bounds(site)
	e := &explanation{Result: r, account: a, site: site}
	source, aliased := r.alias(site)
	switch {
	case r.Limit(a.name) == Contradictory:
		e.say("the counts before the step contradict each other, or what the step did")
	case aliased:
		e.sameAs(source)
	case a.after == nil:
		e.say("@%s never ran", ir.Quote(a.name))
	default:
		e.restOnOrigin()
		e.describe()
		e.restOnSupport()
	}
	return strings.Join(e.clauses, "; "), Support{e.rests, e.inlinedCalls()}
}

func (e *explanation) inlinedCalls() (calls []Call) {
	for _, x := range e.account.expanded {
		if e.site.Instr == nil && x.frame.traced && x.frame.parent == x.relation.root {
			calls = append(calls, Call{x.frame.call, e.count(x.relation.counts(x.frame)[0])})
		}
	}
	return calls
}

// note is a fact about the code after the step that bears on a site.
type note struct {
	text     string
	suffices bool // it gives the site's shares without any count
}

// explanation collects the reason for one site.
type explanation struct {
	*Result
	account *account
	site    profile.Site
	clauses []string
	rests   []profile.Site
	resting map[profile.Site]bool
}

// mostListed is how many like things one reason names.
const mostListed = 3

// wide is the width of bounds from which a reason says what is not known.
const wide = 0.05

// mostSpelled is how many arms of a site it gives counts for.
const mostSpelled = 8

func (e *explanation) say(format string, args ...any) {
	if clause := fmt.Sprintf(format, args...); !slices.Contains(e.clauses, clause) {
		e.clauses = append(e.clauses, clause)
	}
}

func (e *explanation) restOn(site profile.Site) {
	if e.resting == nil {
		e.resting = make(map[profile.Site]bool)
	}
	if !e.resting[site] {
		e.resting[site], e.rests = true, append(e.rests, site)
	}
}

// restOnSupport adds the sites whose counts the bounds were worked out from, unless the code alone gives the shares.
func (e *explanation) restOnSupport() {
	if in := e.site.Instr; in != nil && (ir.AsInt(in.Args[0]) != nil || e.d.notes[in].suffices) {
		return
	}
	for _, v := range e.d.system.Support(e.account.after[e.site.Slot:][:e.site.Arms]...) {
		if premise, isPremise := e.d.premiseOf[v]; isPremise {
			e.restOn(premise)
		}
	}
}

// restOnOrigin adds the sites that this one came from, whether or not the reason names them.
func (e *explanation) restOnOrigin() {
	if e.site.Instr == nil {
		return
	}
	for _, r := range e.account.relations {
		for _, source := range r.sources(r.after.point(e.site.Instr)) {
			e.restOn(r.siteAt(source))
		}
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
	known := e.known(site.Func.Name)
	var arms []string
	for arm := range min(site.Arms, mostSpelled) {
		if ratio := known.ratio(site.Slot); ratio != nil {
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

func (i Interval) String() string {
	switch {
	case i.Exact():
		return strconv.FormatUint(i.Low, 10)
	case i.High == Unbounded:
		return fmt.Sprintf("(%d or more)", i.Low)
	}
	return fmt.Sprintf("(%d to %d)", i.Low, i.High)
}

// times spells how often something happens.
func times(i Interval) string {
	if i == Exactly(1) {
		return "once"
	}
	return i.String() + " times"
}

// runs spells how often the site runs.
func (e *explanation) runs() string { return times(e.Bounds(e.site).Total) }

func (e *explanation) narrow() bool { return e.Bounds(e.site).Narrow(wide) }

// count bounds a sum of variables.
func (e *explanation) count(parts ...linear.Var) Interval {
	const mostSolved = 16
	sum := intervalOf(e.d.system.Interval(parts...))
	if !sum.Exact() && len(parts) <= mostSolved && e.narrow() {
		if problem := e.d.system.Around(parts...); problem != nil {
			return intervalOf(problem.Range(parts...))
		}
	}
	return sum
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
	e.restOn(source)
	switch {
	case source.Instr == nil:
		e.say("the step left the calls of @%s alone, and there were %s", ir.Quote(source.Func.Name), e.went(source))
	case source.Arms == 2 && source.Kind != profile.Switch && e.account.sourceOf(e.site.Slot) != source.Slot:
		e.say("it runs exactly when %s did before the step, which went %s, and tests the opposite", e.name(source), e.went(source))
	default:
		e.say("it runs exactly when %s did before the step, and decides alike; that went %s", e.name(source), e.went(source))
	}
}

func (e *explanation) describe() {
	if e.account.limit == TooLarge {
		e.say("@%s is too large to follow through this step", ir.Quote(e.account.name))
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
	if note, found := e.d.notes[e.site.Instr]; found {
		if e.say("%s", note.text); !e.narrow() {
			e.say("the counts before the step do not settle the rest")
		}
		return
	}
	if e.account.from != nil || e.d.changes[e.account.name].After == nil {
		e.describeRest()
	}
	for _, r := range e.account.relations[:min(len(e.account.relations), mostListed)] {
		r.describe(e)
	}
	if e.clauses == nil && e.account.relations == nil {
		e.say("the step could not be followed through @%s, and by flow alone it runs %s", ir.Quote(e.account.name), e.runs())
	} else if e.clauses == nil {
		e.say("no site before the step tests its condition, and it runs %s", e.runs())
	}
}

func (e *explanation) describeEntry() {
	a := e.account
	if before := e.d.before(a.name); before != nil {
		e.restOn(before.sites[0])
		e.say("@%s was entered %s", ir.Quote(a.name), times(before.known.At(0)))
	}
	e.describeRemoved(0, "calls")
	for _, r := range a.relations {
		entry := r.counts(r.after)[0]
		if r.root.Name != a.name {
			e.say("%s calls of @%s now go to it", e.count(entry), ir.Quote(r.root.Name))
		}
		var jumps []linear.Var
		for _, call := range r.root.callsOf(r.root.Name) {
			if p := r.root.point(call); r.at(p).jumps {
				jumps = append(jumps, r.calls[p]...)
			}
		}
		if jumps != nil {
			e.say("%s of the calls were tail calls that are now jumps", e.count(jumps...))
		}
	}
	for _, t := range e.d.transfers {
		if t.from == a.name {
			e.say("%s of the calls now go to @%s", e.count(e.d.entries[t]), ir.Quote(t.to))
		}
	}
	if a.added != nil {
		e.say("the step added %s calls", e.count(a.added[0]))
	}
	if e.clauses == nil {
		e.say("nothing calls @%s", ir.Quote(a.name))
	}
}

// describeRest explains a site that the step left in place, in a function that lost or gained calls.
func (e *explanation) describeRest() {
	before := e.d.before(e.account.name)
	if before == nil {
		return
	}
	slot := e.site.Slot
	if e.account.from != nil {
		slot = e.account.from[slot]
	}
	source := before.siteAtSlot(slot)
	e.restOn(source)
	e.say("it went %s before the step", e.went(source))
	e.describeRemoved(source.Slot, "runs")
}

// describeRemoved says which runs of the site at a slot before the step are no longer its function's.
func (e *explanation) describeRemoved(slot int, what string) {
	before := e.d.before(e.account.name)
	if before == nil {
		return
	}
	site := before.siteAtSlot(slot)
	arms, settled := site.Arms, site.Instr != nil
	var inlined, deleted [][]linear.Var
	var callers []string
	for _, x := range e.account.expanded {
		if x.frame.dead {
			deleted = append(deleted, x.relation.counts(x.frame)[slot:][:arms])
			continue
		}
		inlined = append(inlined, x.relation.counts(x.frame)[slot:][:arms])
		settled = settled && x.settles(site.Instr)
		if caller := "@" + ir.Quote(x.relation.after.Name); !slices.Contains(callers, caller) {
			callers = append(callers, caller)
		}
	}
	if e.account.dropped != nil {
		deleted = append(deleted, e.account.dropped[slot:][:arms])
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
