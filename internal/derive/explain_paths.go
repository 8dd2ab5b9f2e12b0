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
	if a.origin != nowhere && r.at(a.origin).frame.isSite(r.at(a.origin).in) {
		origin := r.siteAt(a.origin)
		if e.restOn(origin); a.in.Op != ir.OpSelect && r.hoisted(r.at(a.origin), a) && r.byCode(r.at(a.origin), a) != unrelated {
			e.say("it runs %s times, and tests ahead of the loop what %s tested, with the same outcome, on every trip; that went %s",
				e.Bounds(e.site).Total, e.name(origin), e.went(origin))
			return
		}
	}
	if a.pair != nil && r.describeCopy(e, a) {
		return
	}
	var deciders []string
	for _, q := range r.deciders(p) {
		e.restOn(r.siteAt(q))
		if name := fmt.Sprintf("%s (%s)", e.name(r.siteAt(q)), e.went(r.siteAt(q))); !slices.Contains(deciders, name) {
			deciders = append(deciders, name)
		}
	}
	if deciders != nil && !e.Bounds(e.site).Narrow(wide) {
		e.say("it runs %s times, and is only partly settled by %s before the step", e.Bounds(e.site).Total, list(deciders))
	} else if deciders != nil {
		e.say("it runs %s times, and its condition follows from the ways taken by %s before the step", e.Bounds(e.site).Total, list(deciders))
	}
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
		e.say("the condition is %s%s, %s of %s times", armName(e.site.Instr, w.arm), r.when(w), e.count(taken[w]...), e.Bounds(e.site).Total)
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
		e.say("that one gave %s%s, %s times, and those runs no longer test it", armName(b.in, w.arm), r.when(w), e.count(taken[w]...))
	}
	listed := 0
	for other := b.image; other != nowhere && listed < mostListed; other = r.at(other).image {
		if copied := r.at(other); copied != a && copied.pair != nil {
			e.say("the copy in %s takes %s", label(copied.in.Block), e.spell(r.counts(r.after).of(r.after.body, copied.in)))
			listed++
		}
	}
	for _, x := range r.account(b.frame.Name).expanded {
		if arms := x.relation.counts(x.frame).of(x.frame.body, b.in); x.frame != b.frame && listed < mostListed && e.count(arms...).High > 0 {
			e.say("the call of @%s in %s accounts for %s", ir.Quote(x.frame.Name), label(x.frame.call.Block), e.spell(arms))
			listed++
		}
	}
	if len(ways) == 0 && listed == 0 || !e.Bounds(e.site).Narrow(wide) {
		e.say("this one runs %s times", e.Bounds(e.site).Total)
	}
	return true
}

// deciders returns the sites before the step whose arms go with those of a site that has no pair.
func (r *relation) deciders(p point) (sites []point) {
	for _, i := range r.pathsThrough(p) {
		path := r.graph.paths[i]
		grouped := slices.IndexFunc(path.open, func(g group) bool { return slices.ContainsFunc(g, func(t tally) bool { return t.point == p }) })
		tallies := path.tallies
		if grouped >= 0 {
			tallies = path.open[grouped]
		} else if from := r.graph.nodes[path.from]; from.kind == decided && !slices.ContainsFunc(tallies, func(t tally) bool { return t.alone && !r.isAfter(t.point) }) {
			sites = append(sites, from.before)
		}
		for _, t := range tallies {
			if !r.isAfter(t.point) && r.at(t.point).in.Call == nil && (grouped >= 0 || t.alone || r.at(p).in.Op == ir.OpSelect) {
				sites = append(sites, t.point)
			}
		}
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}
