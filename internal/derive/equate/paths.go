package equate

import (
	"slices"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/walk"
	"weighbridge/internal/ir"
)

// Deciders returns the sites before the step whose arms go with those of a site that has no pair:
// the selects that test what it tests, else the sites that moved alone on its paths, else the pair at which those begin.
func (r *Relation) Deciders(p match.Point) (sites []match.Point) {
	m := r.Match
	isSelect := m.At(p).Instr.Op == ir.OpSelect
	holdsSite := func(g walk.Group) bool {
		return slices.ContainsFunc(g, func(t walk.Tally) bool { return t.Point == p })
	}
	aloneBefore := func(t walk.Tally) bool { return t.Alone && !m.IsAfter(t.Point) }
	for _, i := range r.pathsThrough(p) {
		path := r.Graph.Paths[i]
		tallies, grouped := path.Tallies, slices.IndexFunc(path.Open, holdsSite)
		if grouped >= 0 {
			tallies = path.Open[grouped]
		} else if from := r.Graph.Nodes[path.From]; from.Kind == walk.Decided && !slices.ContainsFunc(tallies, aloneBefore) {
			sites = append(sites, from.Before)
		}
		for _, t := range tallies {
			siteBefore := !m.IsAfter(t.Point) && m.At(t.Point).Instr.Call == nil
			if siteBefore && (t.Alone || isSelect) {
				sites = append(sites, t.Point)
			}
		}
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}

// Settled reports whether a site runs, and the code leaves it no choice on any path.
func (r *Relation) Settled(p match.Point) bool {
	ways, _, others := r.KnownWays(p, func(t walk.Tally) bool { return t.Known })
	return ways != nil && !others
}

// pathsThrough returns the paths that may be taken and that pass a site.
func (r *Relation) pathsThrough(p match.Point) []int {
	if r.through == nil {
		r.through = make(map[match.Point][]int)
		for i, path := range r.Graph.Paths {
			if _, most := r.eq.System.Interval(r.taken[i]); most == 0 {
				continue
			}
			for _, t := range append(slices.Concat(path.Open...), path.Tallies...) {
				if passing := r.through[t.Point]; len(passing) == 0 || passing[len(passing)-1] != i {
					r.through[t.Point] = append(passing, i)
				}
			}
		}
	}
	return r.through[p]
}

// Settles reports whether, in an inlined or deleted call, the code leaves a site of the callee no choice.
func (x Expansion) Settles(site *ir.Instr) bool {
	_, _, others := x.Relation.KnownWays(x.Frame.Point(site), func(t walk.Tally) bool { return t.Known })
	return !others
}

// Way is an arm that a site must take when it is reached in one way.
type Way struct {
	Join  walk.Edge
	Since walk.Node // if there is no such edge: the decision that leads to it
	Arm   int
}

// KnownWays groups the paths on which a site has no choice, and reports whether it has one on any other.
func (r *Relation) KnownWays(p match.Point, only func(walk.Tally) bool) (ways []Way, taken map[Way][]linear.Var, others bool) {
	taken = make(map[Way][]linear.Var)
	for _, i := range r.pathsThrough(p) {
		path := r.Graph.Paths[i]
		at := slices.IndexFunc(path.Tallies, func(t walk.Tally) bool { return t.Point == p && only(t) })
		if at < 0 {
			others = true
			continue
		}
		w := Way{Join: path.Tallies[at].Join, Arm: int(path.Tallies[at].Arm)}
		if from := r.Graph.Nodes[path.From]; w.Join.To == nil && from.Kind == walk.Decided {
			w.Since = walk.Node{Kind: walk.Decided, Before: from.Before, After: from.After, Arms: from.Arms}
		}
		if taken[w] == nil {
			ways = append(ways, w)
		}
		taken[w] = append(taken[w], r.taken[i])
	}
	return ways, taken, others
}
