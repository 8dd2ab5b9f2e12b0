package freq

import (
	"math"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
)

// PerEntry returns how often each block runs for one entry, by Index. weights holds those of each block's
// terminator. A block whose frequency depends on one without any gets NaN. Calls are taken to return.
func PerEntry(f *ir.Function, weights [][]uint64) []float64 {
	edges := make([][]uint64, len(f.Blocks))
	var unknown []*ir.Block
	for v, b := range f.Blocks {
		if b.Term().Op == ir.OpInvoke {
			edges[v] = []uint64{1, 0}
		} else if edges[v] = usable(weights[v], len(b.Succs())); edges[v] == nil {
			if edges[v] = even(len(b.Succs())); len(b.Succs()) > 1 {
				unknown = append(unknown, b)
			}
		}
	}
	c := newChain(f, edges)
	s := solve(c, 1, wideOf)
	unsettled := c.dependents(f, slices.DeleteFunc(unknown, func(b *ir.Block) bool { return s.flow[b.Index].isZero() }))
	if s.endless != nil {
		s = solve(newChain(f, openExits(edges, slices.Concat(s.endless...))), 1, wideOf)
	}
	flow := make([]float64, len(s.flow))
	for v, x := range s.flow {
		flow[v] = math.Ldexp(float64(x.digits), x.exp)
	}
	for _, v := range unsettled {
		flow[v] = math.NaN()
	}
	return flow
}

// openExits gives the edges of weight 0 out of some blocks the least probability that there is, as LLVM does.
func openExits(edges [][]uint64, blocks []int) [][]uint64 {
	for _, v := range blocks {
		opened := make([]uint64, len(edges[v]))
		for i, share := range profile.Shares(edges[v]) {
			opened[i] = max(1, uint64(share*float64(Always)))
		}
		edges[v] = opened
	}
	return edges
}

// Control says which branches decide how often a block runs.
type Control struct{ parents [][]*ir.Block }

// NewControl analyses a loaded definition, in which calls are taken to return.
func NewControl(f *ir.Function) *Control {
	succs := make([][]int, len(f.Blocks))
	for v, b := range f.Blocks {
		for i, succ := range b.Succs() {
			if i == 0 || b.Term().Op != ir.OpInvoke {
				succs[v] = append(succs[v], succ.Index)
			}
		}
	}
	graph := cfg.FromEdges(f, succs)
	c, post := &Control{make([][]*ir.Block, len(f.Blocks))}, graph.PostDominators()
	for _, branch := range graph.RPO {
		join := post.Parent(branch)
		for _, succ := range succs[branch.Index] {
			for b := f.Blocks[succ]; b != nil && b != join && len(succs[branch.Index]) > 1; b = post.Parent(b) {
				if parents := c.parents[b.Index]; len(parents) > 0 && parents[len(parents)-1] == branch {
					break
				}
				c.parents[b.Index] = append(c.parents[b.Index], branch)
			}
		}
	}
	return c
}

// Deciders returns the blocks on whose terminators the frequency of some blocks depends, nearest first.
func (c *Control) Deciders(blocks ...*ir.Block) (deciders []*ir.Block) {
	seen := make([]bool, len(c.parents))
	for work := slices.Clone(blocks); len(work) > 0; work = work[1:] {
		for _, parent := range c.parents[work[0].Index] {
			if !seen[parent.Index] {
				seen[parent.Index], deciders, work = true, append(deciders, parent), append(work, parent)
			}
		}
	}
	return deciders
}
