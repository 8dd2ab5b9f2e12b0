package derive

import (
	"fmt"
	"slices"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// pathsThrough returns the paths that may be taken and that pass a site.
func (r *relation) pathsThrough(p point) []int {
	if r.through == nil {
		r.through = make(map[point][]int)
		for i, path := range r.graph.paths {
			if _, most := r.system.Interval(r.taken[i]); most == 0 {
				continue
			}
			for _, t := range append(slices.Concat(path.open...), path.tallies...) {
				if passing := r.through[t.point]; len(passing) == 0 || passing[len(passing)-1] != i {
					r.through[t.point] = append(passing, i)
				}
			}
		}
	}
	return r.through[p]
}

func (r *relation) siteAt(p point) profile.Site { return r.at(p).frame.site(r.at(p).in) }

// describe says how the paths of the walk bear on a site after the step.
func (r *relation) describe(e *explanation) {
	p := r.after.point(e.site.Instr)
	if r.describeKnown(e, p) {
		return
	}
	a := r.at(p)
	if r.cameFromSite(a) && r.movedAhead(a) {
		origin := r.siteAt(a.origin)
		e.say("it runs %s, and tests ahead of the loop what %s tested, with the same outcome, on every trip; that went %s",
			e.runs(), e.name(origin), e.went(origin))
		return
	}
	if a.pair != nil && r.describeCopy(e, a) {
		return
	}
	r.describeDeciders(e, p)
}

// movedAhead reports whether a site stands for a test that every trip of a loop made, and not for one trip of an unrolled loop.
func (r *relation) movedAhead(a *place) bool {
	b := r.at(a.origin)
	return a.in.Op != ir.OpSelect && r.hoisted(b, a) && r.byCode(b, a) != unrelated && (b.images == 1 || r.stillInLoop(b))
}

// settles reports whether, in an inlined or deleted call, the code leaves a site of the callee no choice.
func (x expansion) settles(site *ir.Instr) bool {
	_, _, others := x.relation.knownWays(x.frame.point(site), func(t tally) bool { return t.known })
	return !others
}

// way is an arm that a site must take when it is reached in one way.
type way struct {
	join  edge
	since node // if there is no such edge: the decision that leads to it
	arm   int
}

// when spells a way as a clause, with a space before it.
func (r *relation) when(w way) string {
	switch {
	case w.join.to != nil:
		return fmt.Sprintf(" whenever %s is reached from %s", label(w.join.to), label(w.join.from))
	case w.since.kind == decided:
		a := r.at(w.since.after)
		return fmt.Sprintf(" whenever %s has gone to %s", label(a.in.Block), label(a.in.Blocks[a.pair.arms[w.since.arms].after]))
	}
	return " by the code that leads to it"
}

// knownWays groups the paths on which a site has no choice, and reports whether it has one on any other.
func (r *relation) knownWays(p point, only func(tally) bool) (ways []way, taken map[way][]linear.Var, others bool) {
	taken = make(map[way][]linear.Var)
	for _, i := range r.pathsThrough(p) {
		path := r.graph.paths[i]
		at := slices.IndexFunc(path.tallies, func(t tally) bool { return t.point == p && only(t) })
		if at < 0 {
			others = true
			continue
		}
		w := way{join: path.tallies[at].join, arm: int(path.tallies[at].arm)}
		if from := r.graph.nodes[path.from]; w.join.to == nil && from.kind == decided {
			w.since = node{kind: decided, before: from.before, after: from.after, arms: from.arms}
		}
		if taken[w] == nil {
			ways = append(ways, w)
		}
		taken[w] = append(taken[w], r.taken[i])
	}
	return ways, taken, others
}

// describeKnown names the edges on which the condition is settled, and reports whether that says it all.
func (r *relation) describeKnown(e *explanation, p point) bool {
	ways, taken, others := r.knownWays(p, func(t tally) bool { return t.known })
	if total := e.Bounds(e.site).Total; others {
		const noticeable = 20 // a twentieth of its runs
		ways = slices.DeleteFunc(ways, func(w way) bool { return e.count(taken[w]...).Low <= total.Low/noticeable })
	}
	for _, w := range ways[:min(len(ways), mostListed)] {
		part, total := e.count(taken[w]...), e.Bounds(e.site).Total
		if part == total && total.Exact() {
			e.say("the condition is %s%s, which covers all its runs", armName(e.site.Instr, w.arm), r.when(w))
		} else {
			e.say("the condition is %s%s, %s of %s times", armName(e.site.Instr, w.arm), r.when(w), part, total)
		}
	}
	return ways != nil && !others
}

// describeCopy says where the other runs of a site's origin went. It fails if the two never decide together.
func (r *relation) describeCopy(e *explanation, a *place) bool {
	b, origin := r.at(a.origin), r.siteAt(a.origin)
	verb := "is what is left of"
	if b.images > 1 || b.frame != r.root || r.root.Name != r.after.Name {
		verb = "is a copy of"
	}
	if a.pair.crossed {
		verb += " the inverse of"
	}
	e.say("it %s %s, which went %s", verb, e.name(origin), e.went(origin))
	ways, taken, _ := r.knownWays(a.origin, func(t tally) bool { return t.alone })
	ways = slices.DeleteFunc(ways, func(w way) bool { return !e.count(taken[w]...).Exact() })
	for _, w := range ways[:min(len(ways), mostListed)] {
		e.say("that one gave %s%s, %s, and those runs no longer test it", armName(b.in, w.arm), r.when(w), times(e.count(taken[w]...)))
	}
	copies, calls := r.describeSiblings(e, a), r.describeOtherCalls(e, b)
	if siblings := copies + calls; len(ways)+siblings == 0 || siblings > 1 || !e.narrow() {
		e.say("this one runs %s", e.runs())
	}
	return true
}

// describeSiblings says what the other copies of a site's origin take, and returns their number.
func (r *relation) describeSiblings(e *explanation, a *place) int {
	var blocks []*ir.Block
	var arms [][]linear.Var
	for other := r.at(a.origin).image; other != nowhere; other = r.at(other).image {
		if copied := r.at(other); copied != a && copied.pair != nil {
			blocks, arms = append(blocks, copied.in.Block), append(arms, r.counts(r.after).of(r.after.body, copied.in))
		}
	}
	alike := !slices.ContainsFunc(arms, func(one []linear.Var) bool { return len(one) != len(arms[0]) })
	if len(arms) > mostListed && alike {
		e.say("the %d other copies take %s together", len(arms), e.spell(arms...))
		return len(arms)
	}
	for i, block := range blocks[:min(len(blocks), mostListed)] {
		e.say("the copy in %s takes %s", label(block), e.spell(arms[i]))
	}
	return len(arms)
}

// describeOtherCalls says what the other inlined calls of a function account for at one of its sites, and returns their number.
func (r *relation) describeOtherCalls(e *explanation, b *place) int {
	var calls []expansion
	var arms [][]linear.Var
	for _, x := range r.account(b.frame.Name).expanded {
		if taken := x.relation.counts(x.frame).of(x.frame.body, b.in); x.frame != b.frame && e.count(taken...).High > 0 {
			calls, arms = append(calls, x), append(arms, taken)
		}
	}
	if len(calls) > mostListed {
		e.say("the %d other inlined calls account for %s together", len(calls), e.spell(arms...))
		return len(calls)
	}
	for i, x := range calls {
		why := ""
		if x.settles(b.in) {
			why = ", which settles the condition,"
		}
		e.say("the call in %s%s accounts for %s", label(x.frame.call.Block), why, e.spell(arms[i]))
	}
	return len(calls)
}
