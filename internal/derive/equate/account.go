package equate

import (
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/flow"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/walk"
	"weighbridge/internal/profile"
)

// Account splits the counts that a function had before the step among the
// places where those runs are now, and adds up the runs that it has after it.
type Account struct {
	Name  string
	uses  []runs // they add up to its premises
	parts []runs // they add up to its counts after the step

	From      []int // if the step left its decisions in place: the slot before the step of each slot after it
	fromRules rule.Set
	related   bool           // its own runs are among the uses already
	Matches   []*match.Match // of which it is the side after the step, walked or not
	Relations []*Relation
	Expanded  []Expansion // the calls of it that were inlined or deleted

	lost, gained []linear.Var // calls of it before and after the step that are not known to be the same
	bookedBy     rule.Set     // what those rest on
	Dropped      flow.Counts  // the runs that no longer happen
	droppedFlow  *flow.Flow
	droppedBy    rule.Set    // what that flow rests on
	Added        flow.Counts // the runs that are new
	deep         bool        // dropped runs take their calls with them

	Before flow.Counts // its premises, if the equations mention them
	After  flow.Counts // its counts after the step, unless it never ran or From gives them all
	Limit  walk.Limit
	Part   *Part // if the step split it from a coroutine
}

// Expansion is a call that the step inlined or deleted.
type Expansion struct {
	Relation *Relation
	Frame    *match.Frame
}

// runs is some of the runs of a function.
type runs struct {
	counts  flow.Counts
	all     rule.Set                    // what the counts rest on
	rulesOf func(profile.Site) rule.Set // if not nil: the part of that which bears on one site
}

func (r runs) rules(site profile.Site) rule.Set {
	if r.rulesOf == nil {
		return r.all
	}
	return r.rulesOf(site)
}

// Rules returns the rules by which the variables of a site after the step stand for its counts.
func (a *Account) Rules(site profile.Site) rule.Set {
	rules := a.fromRules
	for _, part := range a.parts {
		rules |= part.rules(site)
	}
	return rules
}

// onlyItsOwn reports whether all runs of the function, before and after the step, are those of one walk of it.
func (a *Account) onlyItsOwn() bool {
	single := len(a.uses) == 1 && len(a.parts) == 1 && len(a.Relations) == 1
	return single && a.Relations[0].Match.Root.Name == a.Name
}

func (e *Equations) account(name string) *Account {
	a := e.Accounts[name]
	if a == nil {
		a = &Account{Name: name}
		e.Accounts[name], e.Names = a, append(e.Names, name)
	}
	return a
}

// close adds the equations of an account, once all its calls are booked.
//
//	lost calls + added runs = gained calls + dropped runs
//	premises                = kept runs + inlined runs + dropped runs    (uses)
//	counts after the step   = kept runs + added runs + transferred runs  (parts)
func (e *Equations) close(a *Account) {
	if a.lost != nil || a.gained != nil {
		dropped, added := linear.Zero, linear.Zero
		if a.Dropped != nil {
			dropped = a.Dropped[0]
		}
		if a.Added != nil {
			added = a.Added[0]
		}
		e.equate(a.bookedBy, e.System.Sum(append(a.lost, added)...), append(a.gained, dropped)...)
	}
	if a.uses == nil && a.parts == nil && a.gained == nil {
		return
	}
	before, after := e.Sides.Before(a.Name), e.Sides.After(a.Name)
	if before != nil && after != nil && !a.related && e.Sides.Premises.MayRun(a.Name) {
		e.keepRest(a, before)
	}
	if before != nil {
		e.give(a, before)
	}
	if after != nil {
		a.After = e.total(a.parts, after.NumSlots())
		for _, site := range after.Sites[1:] {
			if a.SourceOf(site.Slot) < 0 {
				e.System.Sum(a.After.Of(after, site.Instr)...)
			}
		}
	}
}

// keepRest adds the runs that a function keeps when the step left its decisions in place.
func (e *Equations) keepRest(a *Account, before *code.Body) {
	rest := e.unknowns(before)
	e.Flow(before, rest)
	a.uses = append(a.uses, runs{counts: rest})
	if a.From != nil {
		moved := make(flow.Counts, len(a.From))
		for slot, from := range a.From {
			moved[slot] = rest[from]
		}
		rest = moved
	}
	a.parts = append(a.parts, runs{counts: rest})
}

func (e *Equations) total(vectors []runs, slots int) flow.Counts {
	if len(vectors) == 1 {
		return vectors[0].counts
	}
	total, column := make(flow.Counts, slots), make([]linear.Var, len(vectors))
	for slot := range total {
		for i, vector := range vectors {
			column[i] = vector.counts[slot]
		}
		total[slot] = e.System.Sum(column...)
	}
	return total
}

// give ties the uses of a function to its premises.
func (e *Equations) give(a *Account, b *code.Body) {
	given := make(flow.Counts, b.NumSlots())
	a.Before = given
	column := make([]linear.Var, len(a.uses))
	for _, site := range b.Sites {
		for slot := site.Slot; slot < site.Slot+site.Arms; slot++ {
			var rules rule.Set
			for i, use := range a.uses {
				column[i] = use.counts[slot]
				rules |= use.rules(site)
			}
			known := b.Known.At(slot)
			given[slot] = e.System.Bounded(known.Low, known.High)
			e.PremiseOf[given[slot]] = site
			e.equate(rules, given[slot], column...)
		}
		if ratio := b.Known.RatioAt(site.Slot); len(ratio) == site.Arms {
			e.proportion(given[site.Slot:][:site.Arms], ratio)
		}
	}
}

// proportion says that the arms are in a ratio.
func (e *Equations) proportion(arms []linear.Var, ratio []uint64) {
	largest := slices.Index(ratio, slices.Max(ratio))
	for i, weight := range ratio {
		e.System.Add(linear.Term{Coef: int64(ratio[largest]), Var: arms[i]}, linear.Term{Coef: -int64(weight), Var: arms[largest]})
	}
	// Without this, intervals cannot tell that an arm runs because its site does.
	whole := int64(0)
	for _, weight := range ratio {
		whole += int64(weight)
	}
	e.System.Add(linear.Term{Coef: whole, Var: arms[largest]}, linear.Term{Coef: -int64(ratio[largest]), Var: e.System.Sum(arms...)})
}

// SourceOf returns the slot before the step that has the same count as one after it, or -1.
func (a *Account) SourceOf(slot int) int {
	switch {
	case a == nil:
		return slot
	case a.uses == nil && a.parts == nil && a.From != nil:
		return a.From[slot]
	case a.onlyItsOwn():
		return a.Relations[0].From[slot]
	}
	return -1
}
