// Package cfg analyses control flow: predecessors, orders, dominators, loops
// and strongly connected components.
//
// Every result is indexed by [ir.Block.Index], so a function must be loaded,
// and renumbered after an edit, before it is analysed. Results describe the
// function as it was then, and the slices they return must not be changed.
// Nothing here recurses, and everything runs in near-linear time.
package cfg

import (
	"slices"

	"weighbridge/internal/ir"
)

// Graph is the control-flow graph of one function definition.
type Graph struct {
	Blocks []*ir.Block // all blocks, by Index
	RPO    []*ir.Block // the reachable blocks, in reverse postorder

	succs, preds [][]int
	predBlocks   [][]*ir.Block
	rank         []int // position in RPO, or -1
}

// New returns the graph of f.
func New(f *ir.Function) *Graph { return FromEdges(f, successors(f.Blocks)) }

// FromEdges returns the graph of f's blocks with other edges, such as only those that ran.
// succs lists the successors of each block.
func FromEdges(f *ir.Function, succs [][]int) *Graph {
	g := &Graph{Blocks: slices.Clone(f.Blocks), succs: succs, preds: reverse(succs)}
	g.predBlocks = make([][]*ir.Block, len(g.Blocks))
	pool := make([]*ir.Block, 0, countEdges(g.succs))
	for b, preds := range g.preds {
		start := len(pool)
		for _, p := range preds {
			pool = append(pool, g.Blocks[p])
		}
		g.predBlocks[b] = slices.Clip(pool[start:])
	}
	g.rank = slices.Repeat([]int{-1}, len(g.Blocks))
	if len(g.Blocks) > 0 {
		post := search(g.succs, 0).postorder
		g.RPO = make([]*ir.Block, len(post))
		for i, b := range post {
			g.rank[b] = len(post) - 1 - i
			g.RPO[g.rank[b]] = g.Blocks[b]
		}
	}
	return g
}

func successors(blocks []*ir.Block) [][]int {
	succs := make([][]int, len(blocks))
	pool := make([]int, 0, 2*len(blocks))
	for i, b := range blocks {
		start := len(pool)
		for _, s := range b.Succs() {
			pool = append(pool, s.Index)
		}
		succs[i] = slices.Clip(pool[start:])
	}
	return succs
}

// Preds returns the predecessors of b in block order, one for each edge.
// Unreachable blocks are among them.
func (g *Graph) Preds(b *ir.Block) []*ir.Block { return g.predBlocks[b.Index] }

// Reachable reports whether a path leads from the entry to b.
func (g *Graph) Reachable(b *ir.Block) bool { return g.rank[b.Index] >= 0 }

// Rank returns the position of b in RPO, or -1 if it is unreachable.
func (g *Graph) Rank(b *ir.Block) int { return g.rank[b.Index] }

// Edges returns the successors of every block as indices, for [SCCs].
func (g *Graph) Edges() [][]int { return g.succs }

// reverse returns a graph, given as the successors of each node, with its edges turned round.
func reverse(succs [][]int) [][]int {
	degree := make([]int, len(succs))
	for _, targets := range succs {
		for _, t := range targets {
			degree[t]++
		}
	}
	pool := make([]int, countEdges(succs))
	preds := make([][]int, len(succs))
	for v, d := range degree {
		preds[v], pool = pool[:0:d], pool[d:]
	}
	for v, targets := range succs {
		for _, t := range targets {
			preds[t] = append(preds[t], v)
		}
	}
	return preds
}

func countEdges(succs [][]int) (n int) {
	for _, targets := range succs {
		n += len(targets)
	}
	return n
}

// traversal is the outcome of a depth-first search.
type traversal struct {
	preorder, postorder []int
	number              []int // position in preorder, or -1
	parent              []int // by number: the number of the parent in the search tree
}

// cursor is a node on a search's stack, and the next of its edges to follow.
type cursor struct{ node, edge int }

func search(succs [][]int, root int) traversal {
	n := len(succs)
	t := traversal{
		preorder: append(make([]int, 0, n), root), postorder: make([]int, 0, n),
		number: slices.Repeat([]int{-1}, n), parent: make([]int, 1, n),
	}
	t.number[root] = 0
	for stack := []cursor{{node: root}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if top.edge == len(succs[top.node]) {
			t.postorder = append(t.postorder, top.node)
			stack = stack[:len(stack)-1]
			continue
		}
		next := succs[top.node][top.edge]
		top.edge++
		if t.number[next] < 0 {
			t.number[next] = len(t.preorder)
			t.preorder = append(t.preorder, next)
			t.parent = append(t.parent, t.number[top.node])
			stack = append(stack, cursor{node: next})
		}
	}
	return t
}
