package equate

import (
	"slices"

	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/walk"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// blockRules holds, for the function before the step and after it, the rules on which the walk's account of each block rests.
type blockRules struct{ before, after []rule.Set }

// spreadRules works out the blockRules of a walk. If a rule that was used on
// leaving a node is false, a run may go from there to any block that follows.
func spreadRules(g *walk.Graph, byNode []rule.Set) blockRules {
	m := g.Match
	rules := blockRules{make([]rule.Set, len(m.Root.Blocks)), make([]rule.Set, len(m.After.Blocks))}
	for i, n := range g.Nodes {
		var arms match.Arms
		if n.Kind == walk.Decided {
			arms = m.At(n.After).Pair.Arms[n.Arms]
		}
		spread(rules.before, resumesIn(m, m.Root, n, n.Before, arms.Before), byNode[i])
		spread(rules.after, resumesIn(m, m.After, n, n.After, arms.After), byNode[i])
	}
	return rules
}

// resumesIn returns the block of a frame in which one side, at p, goes on from a node.
func resumesIn(m *match.Match, f *match.Frame, n walk.Node, p match.Point, arm int) *ir.Block {
	if n.Kind == walk.Start || p < 0 { // a side that has ended may have done so by mistake, anywhere
		return f.Blocks[0]
	}
	here := m.At(p)
	if n.Kind == walk.Decided && here.Frame == f {
		return here.Instr.Blocks[arm]
	}
	return here.Frame.Lift(here.Instr, f).Block
}

// spread adds rules to a block and to all that it reaches.
func spread(byBlock []rule.Set, from *ir.Block, rules rule.Set) {
	if byBlock[from.Index].Has(rules) {
		return
	}
	for stack := []*ir.Block{from}; len(stack) > 0; {
		block := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; !byBlock[block.Index].Has(rules) {
			byBlock[block.Index] |= rules
			stack = append(stack, block.Succs()...)
		}
	}
}

// rulesAt returns the rules on which the counts of an instruction of a frame rest.
func (r *Relation) rulesAt(f *match.Frame, in *ir.Instr) rule.Set {
	switch {
	case r.blocks.after == nil || r.loopsBack:
		return r.allRules
	case f == r.Match.After:
		return r.shared | r.blocks.after[in.Block.Index]
	}
	return r.shared | r.blocks.before[f.Lift(in, r.Match.Root).Block.Index]
}

// runs returns the counts of a frame, with their rules.
func (r *Relation) runs(f *match.Frame) runs {
	return runs{counts: r.Counts(f), all: r.allRules, rulesOf: func(site profile.Site) rule.Set {
		switch {
		case site.Instr != nil:
			return r.rulesAt(f, site.Instr)
		case f.Parent != nil:
			return r.rulesAt(f.Parent, f.Call)
		case r.loopsBack:
			return r.allRules
		}
		return r.shared
	}}
}

// keepRules records what the walk rests on, given the rules of each node.
func (r *Relation) keepRules(byNode []rule.Set) {
	r.allRules, r.blocks = r.shared, spreadRules(r.Graph, byNode)
	r.loopsBack = r.Match.Recurses || slices.ContainsFunc(r.Graph.Nodes, r.reenters)
	for _, rules := range byNode {
		r.allRules |= rules
	}
}

// rulesOnReaching returns the rules which say that the paths to a node are all the ways to it.
func (r *Relation) rulesOnReaching(n walk.Node) (rules rule.Set) {
	for _, p := range []match.Point{n.Before, n.After} {
		if n.Kind != walk.Start && p >= 0 {
			rules |= r.rulesAt(r.Match.At(p).Frame, r.Match.At(p).Instr)
		}
	}
	return rules
}
