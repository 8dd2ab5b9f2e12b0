package equate

import (
	"cmp"
	"encoding/binary"
	"slices"

	"weighbridge/internal/derive/flow"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/walk"
	"weighbridge/internal/ir"
)

// Relation is the walk of one function, with its variables.
type Relation struct {
	Match *match.Match
	Graph *walk.Graph
	Calls map[match.Point][]linear.Var // the paths on which each call that is counted lies
	From  []int                        // for each slot after the step, the slot of its origin that has the same variable, or -1
	Flow  *flow.Flow                   // after the step; nil if From gives every site

	eq      *Equations
	taken   []linear.Var          // how often each path is taken
	arms    flow.Counts           // for the slots of all frames
	through map[match.Point][]int // the paths on which each site lies; made when first needed

	shared, allRules rule.Set // those that bear on all of it, and on any of it
	blocks           blockRules
	loopsBack        bool // a run can go back other than by an edge, so that blocks does not hold
}

// Counts returns the variables of a frame's slots.
func (r *Relation) Counts(f *match.Frame) flow.Counts { return r.arms[f.First:][:f.NumSlots()] }

// relate adds the equations of a match whose function is entered entry times.
func (e *Equations) relate(m *match.Match, entry linear.Var) {
	source, target := e.account(m.Root.Name), e.account(m.After.Name)
	source.related, target.Matches = true, append(target.Matches, m)
	graph, limit := e.walk(m)
	target.Limit = cmp.Or(limit, target.Limit)
	if graph == nil {
		e.relateUnwalked(m, entry)
		return
	}
	r := &Relation{Match: m, Graph: graph, Calls: make(map[match.Point][]linear.Var), eq: e, shared: e.System.Rules | m.Rules | rule.Flow}
	defer e.System.Under(r.shared)()
	r.conserve(entry)
	r.tally(entry)
	for _, f := range m.Frames {
		a := e.account(f.Name)
		if a.uses = append(a.uses, r.runs(f)); f != m.Root {
			a.Expanded = append(a.Expanded, Expansion{r, f})
			restore := e.System.Under(r.rulesAt(f.Parent, f.Call))
			e.gate(r.Counts(f)[0], r.Counts(f)[1:])
			restore()
		}
	}
	target.parts, target.Relations = append(target.parts, r.runs(m.After)), append(target.Relations, r)
	r.findAliases()
	if e.options.Exhaustive || slices.Contains(r.From[1:], -1) {
		if r.loopsBack {
			e.System.Rules = r.allRules
		}
		r.Flow = e.writeFlow(m.After.Body, r.Counts(m.After), r.blocks.after, func(call *ir.Instr) bool { return m.At(m.After.Point(call)).Fails })
		r.boundLoops()
		r.boundGuards()
	}
	r.bookCalls()
}

func (e *Equations) walk(m *match.Match) (*walk.Graph, walk.Limit) {
	if e.options.Distrusted[m.After.Name] {
		return nil, walk.Contradictory
	}
	if e.Walked = append(e.Walked, m.After.Name); !m.PairSites() {
		return nil, ""
	}
	return walk.Together(m)
}

// pruneDeadEnds returns how many paths from each node lead on to the function's end or round a cycle,
// and the rules of each node together with those that closed its other paths.
func pruneDeadEnds(g *walk.Graph, arriving [][]int) (ways []int, rules []rule.Set) {
	ways, rules = make([]int, len(g.Nodes)), slices.Clone(g.Rules)
	for _, p := range g.Paths {
		ways[p.From]++
	}
	var deadEnds []int
	for n := range g.Nodes {
		if ways[n] == 0 {
			deadEnds = append(deadEnds, n)
		}
	}
	for next := 0; next < len(deadEnds); next++ {
		for _, i := range arriving[deadEnds[next]] {
			from := g.Paths[i].From
			rules[from] |= rules[deadEnds[next]]
			if ways[from]--; ways[from] == 0 {
				deadEnds = append(deadEnds, from)
			}
		}
	}
	return ways, rules
}

// conserve gives a variable to each path that a run can take, and says that what reaches a node leaves it.
func (r *Relation) conserve(entry linear.Var) {
	nodes, paths, system := r.Graph.Nodes, r.Graph.Paths, r.eq.System
	arriving := make([][]int, len(nodes))
	for i, p := range paths {
		if p.To >= 0 {
			arriving[p.To] = append(arriving[p.To], i)
		}
	}
	ways, rules := pruneDeadEnds(r.Graph, arriving)
	r.keepRules(rules)
	r.taken = make([]linear.Var, len(paths))
	in, out := make([][]linear.Var, len(nodes)), make([][]linear.Var, len(nodes))
	in[0] = []linear.Var{entry}
	for i, p := range paths {
		if p.To >= 0 && ways[p.To] == 0 {
			continue
		}
		oneWayIn := len(arriving[p.From]) == 1 && len(in[p.From]) == 1 && !r.reenters(nodes[p.From])
		if oneWayIn && ways[p.From] == 1 {
			r.taken[i] = in[p.From][0]
		} else {
			r.taken[i] = system.Var()
		}
		if out[p.From] = append(out[p.From], r.taken[i]); p.To >= 0 {
			in[p.To] = append(in[p.To], r.taken[i])
		}
	}
	for n, node := range nodes {
		if r.reenters(node) {
			in[n] = append(in[n], system.Var())
		}
		r.eq.equate(rule.Flow|rules[n]|r.rulesOnReaching(node), system.Sum(in[n]...), out[n]...)
	}
	r.eq.gate(entry, r.taken)
}

// groupKey is the same for two groups of the same selects that go together in the same way.
func groupKey(g walk.Group) string {
	var key []byte
	for _, t := range g {
		key = binary.AppendUvarint(key, uint64(t.Point)<<1|uint64(t.Arm^g[0].Arm))
	}
	return string(key)
}

// reenters reports whether a run can come to a node through longjmp.
func (r *Relation) reenters(n walk.Node) bool {
	return n.Kind == walk.Anchored && r.Match.At(n.Before).ReturnsTwice()
}

// tally adds up, for each slot of each frame, the paths that take it.
func (r *Relation) tally(entry linear.Var) {
	parts := make([][]linear.Var, r.Match.NumSlots)
	add := func(t walk.Tally, flip int32, v linear.Var) {
		here := r.Match.At(t.Point)
		if here.Instr.Call != nil {
			r.Calls[t.Point] = append(r.Calls[t.Point], v)
		} else {
			slot := here.Frame.First + here.Frame.Slot(here.Instr) + int(t.Arm^flip)
			parts[slot] = append(parts[slot], v)
		}
	}
	var groups []walk.Group
	var passing [][]linear.Var
	index := make(map[string]int)
	for i, p := range r.Graph.Paths {
		if r.taken[i] == linear.Zero {
			continue
		}
		for _, t := range p.Tallies {
			add(t, 0, r.taken[i])
		}
		for _, g := range p.Open {
			key := groupKey(g)
			if _, found := index[key]; !found {
				index[key], groups, passing = len(groups), append(groups, g), append(passing, nil)
			}
			passing[index[key]] = append(passing[index[key]], r.taken[i])
		}
	}
	for i, g := range groups {
		holds, fails := r.eq.System.Var(), r.eq.System.Var()
		var rules rule.Set
		for _, t := range g {
			rules |= r.rulesAt(r.Match.At(t.Point).Frame, r.Match.At(t.Point).Instr)
		}
		r.eq.equate(rules, r.eq.System.Sum(passing[i]...), holds, fails)
		for _, t := range g {
			add(t, 0, holds)
			add(t, 1, fails)
		}
	}
	parts[r.Match.After.First], parts[r.Match.Root.First] = []linear.Var{entry}, []linear.Var{entry}
	for _, f := range r.Match.Frames[1:] {
		parts[f.First] = r.Calls[f.Parent.Point(f.Call)]
	}
	for _, call := range r.Match.Root.CallsOf(r.Match.Root.Name) {
		if p := r.Match.Root.Point(call); r.Match.At(p).Jumps {
			parts[r.Match.Root.First] = append(parts[r.Match.Root.First], r.Calls[p]...)
		}
	}
	r.arms = make(flow.Counts, r.Match.NumSlots)
	for slot := range parts {
		r.arms[slot] = r.eq.System.Sum(parts[slot]...)
	}
}

// findAliases finds the sites whose arms are taken on exactly the paths on which those of their origins were.
func (r *Relation) findAliases() {
	after, before := r.Counts(r.Match.After), r.Counts(r.Match.Root)
	r.From = make([]int, len(after))
	for slot := range r.From {
		r.From[slot] = -1
	}
	if after[0] == before[0] {
		r.From[0] = 0
	}
	for _, site := range r.Match.After.Sites[1:] {
		a := r.Match.At(r.Match.After.Point(site.Instr))
		if !r.Match.CameFromSite(a) || r.Match.At(a.Origin).Frame != r.Match.Root {
			continue
		}
		was := r.Match.Root.Site(r.Match.At(a.Origin).Instr)
		candidates := [][]match.Arms{match.Positional(site.Arms), {{Before: 0, After: 1}, {Before: 1, After: 0}}}
		if a.Pair != nil {
			candidates[0] = a.Pair.Arms
		}
		differ := func(p match.Arms) bool { return after[site.Slot+p.After] != before[was.Slot+p.Before] }
		for _, list := range candidates {
			if oneToOne := len(list) == site.Arms && len(list) == was.Arms; oneToOne && !slices.ContainsFunc(list, differ) {
				for _, p := range list {
					r.From[site.Slot+p.After] = was.Slot + p.Before
				}
				break
			}
		}
	}
}
