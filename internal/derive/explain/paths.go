package explain

import (
	"fmt"
	"slices"

	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/walk"
	"weighbridge/internal/ir"
)

// describePaths says how the paths of the walk bear on a site after the step.
func (e *explanation) describePaths(r *equate.Relation) {
	p := r.Match.After.Point(e.site.Instr)
	if e.describeKnown(r, p) {
		return
	}
	a := r.Match.At(p)
	if r.Match.MovedAhead(a) {
		origin := r.Match.SiteAt(a.Origin)
		e.say("%stests ahead of the loop what %s tested, with the same outcome, on every trip", e.itRunsAnd("it "), e.name(origin))
		e.say("that went %s", e.went(origin))
		return
	}
	if a.Pair != nil {
		e.describeCopy(r, a)
		return
	}
	e.describeDeciders(r, p)
}

// when spells a way as a clause, with a space before it.
func when(r *equate.Relation, w equate.Way) string {
	switch {
	case w.Join.To != nil:
		return fmt.Sprintf(" whenever %s is reached from %s", label(w.Join.To), label(w.Join.From))
	case w.Since.Kind == walk.Decided:
		a := r.Match.At(w.Since.After)
		return fmt.Sprintf(" whenever %s has gone to %s", label(a.Instr.Block), label(a.Instr.Blocks[a.Pair.Arms[w.Since.Arms].After]))
	}
	return " by the code that leads to it"
}

// describeKnown names the edges on which the condition is settled, and reports whether that says it all.
func (e *explanation) describeKnown(r *equate.Relation, p match.Point) bool {
	ways, taken, others := r.KnownWays(p, func(t walk.Tally) bool { return t.Known })
	if total := e.bounds.Total; others {
		const noticeable = 20 // a twentieth of its runs
		ways = slices.DeleteFunc(ways, func(w equate.Way) bool { return e.count(taken[w]...).Low <= total.Low/noticeable })
	}
	for _, w := range ways[:min(len(ways), mostListed)] {
		part, total := e.count(taken[w]...), e.bounds.Total
		if part.High = min(part.High, total.High); part == total && total.Exact() {
			e.say("the condition is %s%s, which covers all its runs", armName(e.site.Instr, w.Arm), when(r, w))
		} else if part.Low == 0 || !e.say("the condition is %s%s, %s of %s times", armName(e.site.Instr, w.Arm), when(r, w), part, total) {
			e.say("the condition is %s%s", armName(e.site.Instr, w.Arm), when(r, w))
		}
	}
	return ways != nil && !others
}

// describeCopy says where the other runs of a site's origin went.
func (e *explanation) describeCopy(r *equate.Relation, a *match.Place) {
	b, origin := r.Match.At(a.Origin), r.Match.SiteAt(a.Origin)
	verb := "is what is left of"
	if b.Images > 1 || b.Frame != r.Match.Root || r.Match.Root.Name != r.Match.After.Name {
		verb = "is a copy of"
	}
	if a.Pair.Crossed {
		verb += " the inverse of"
	}
	e.say("it %s %s, %s", verb, e.name(origin), e.whichWent(origin))
	ways, taken, _ := r.KnownWays(a.Origin, func(t walk.Tally) bool { return t.Alone })
	ways = slices.DeleteFunc(ways, func(w equate.Way) bool { return !e.count(taken[w]...).Exact() })
	for _, w := range ways[:min(len(ways), mostListed)] {
		e.say("that one gave %s%s, %s, and those runs no longer test it", armName(b.Instr, w.Arm), when(r, w), times(e.count(taken[w]...)))
	}
	copies, calls := e.describeSiblings(r, a), e.describeOtherCalls(b)
	if siblings := copies + calls; len(ways)+siblings == 0 || siblings > 1 || !e.narrow() {
		e.say("this one runs %s", e.runs())
	}
}

// describeSiblings says what the other copies of a site's origin take, and returns their number.
func (e *explanation) describeSiblings(r *equate.Relation, a *match.Place) int {
	var blocks []*ir.Block
	var arms [][]linear.Var
	for other := r.Match.At(a.Origin).Image; other != match.Nowhere; other = r.Match.At(other).Image {
		if copied := r.Match.At(other); copied != a && copied.Pair != nil {
			blocks, arms = append(blocks, copied.Instr.Block), append(arms, r.Counts(r.Match.After).Of(r.Match.After.Body, copied.Instr))
		}
	}
	alike := !slices.ContainsFunc(arms, func(one []linear.Var) bool { return len(one) != len(arms[0]) })
	if len(arms) > mostListed && alike {
		if !e.say("the %d other copies take %s together", len(arms), e.spell(arms...)) {
			e.say("there are %d other copies", len(arms))
		}
		return len(arms)
	}
	for i, block := range blocks[:min(len(blocks), mostListed)] {
		if !e.say("the copy in %s takes %s", label(block), e.spell(arms[i])) {
			e.say("another copy is in %s", label(block))
		}
	}
	return len(arms)
}

// describeOtherCalls says what the other inlined calls of a function account for at one of its sites, and returns their number.
func (e *explanation) describeOtherCalls(b *match.Place) int {
	var calls []equate.Expansion
	var arms [][]linear.Var
	for _, x := range e.eq.Accounts[b.Frame.Name].Expanded {
		if taken := x.Relation.Counts(x.Frame).Of(x.Frame.Body, b.Instr); x.Frame != b.Frame && e.count(taken...).High > 0 {
			calls, arms = append(calls, x), append(arms, taken)
		}
	}
	if len(calls) > mostListed {
		e.say("the %d other inlined calls account for %s together", len(calls), e.spell(arms...))
		return len(calls)
	}
	for i, x := range calls {
		why := ""
		if x.Settles(b.Instr) {
			why = ", which settles the condition,"
		}
		e.say("the call in %s%s accounts for %s", label(x.Frame.Call.Block), why, e.spell(arms[i]))
	}
	return len(calls)
}
