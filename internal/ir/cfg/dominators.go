package cfg

import (
	"slices"

	"weighbridge/internal/ir"
)

// Tree is a dominator or post-dominator tree.
type Tree struct {
	blocks []*ir.Block
	parent []int // -1 for the root and for nodes outside the tree
	walk   traversal
	size   []int // of each subtree
}

// Dominators returns the dominator tree. Unreachable blocks are outside it.
func (g *Graph) Dominators() *Tree { return newTree(g.Blocks, g.succs, g.preds, 0) }

// PostDominators returns the post-dominator tree, which holds every block.
// Its root is no block but an exit that follows all blocks without successors,
// and one block of each cycle that cannot be left.
func (g *Graph) PostDominators() *Tree {
	var ends []int
	component := make([]int, len(g.Blocks))
	for i, members := range SCCs(g.succs) {
		closed := true
		for _, v := range members {
			component[v] = i + 1
		}
		for _, v := range members {
			closed = closed && !slices.ContainsFunc(g.succs[v], func(s int) bool { return component[s] != i+1 })
		}
		if closed {
			ends = append(ends, g.farthest(members))
		}
	}
	backward := append(slices.Clip(g.preds), ends)
	return newTree(g.Blocks, backward, reverse(backward), len(g.Blocks))
}

// farthest returns the last block that a search finds in a component that cannot
// be left. It starts at the first block and prefers later ones, as LLVM's does.
func (g *Graph) farthest(members []int) int {
	slices.Sort(members)
	succs := make([][]int, len(members))
	for i, v := range members {
		for _, s := range g.succs[v] {
			place, _ := slices.BinarySearch(members, s)
			succs[i] = append(succs[i], place)
		}
		slices.SortFunc(succs[i], func(a, b int) int { return b - a })
	}
	return members[search(succs, 0).preorder[len(members)-1]]
}

func newTree(blocks []*ir.Block, succs, preds [][]int, root int) *Tree {
	t := &Tree{blocks: blocks}
	if len(succs) == 0 {
		return t
	}
	t.parent = immediateDominators(succs, preds, root)
	up := make([][]int, len(succs))
	for v, p := range t.parent {
		if p >= 0 {
			up[v] = t.parent[v : v+1]
		}
	}
	t.walk = search(reverse(up), root)
	t.size = make([]int, len(succs))
	for _, v := range t.walk.postorder {
		t.size[v]++
		if v != root {
			t.size[t.parent[v]] += t.size[v]
		}
	}
	return t
}

// Dominates reports, in constant time, whether a is b or an ancestor of b.
// It is false if either is outside the tree.
func (t *Tree) Dominates(a, b *ir.Block) bool {
	distance := t.walk.number[b.Index] - t.walk.number[a.Index]
	return distance >= 0 && distance < t.size[a.Index]
}

// StrictlyDominates reports whether a dominates b and is not b.
func (t *Tree) StrictlyDominates(a, b *ir.Block) bool { return a != b && t.Dominates(a, b) }

// Parent returns the immediate dominator of b, or nil if no block is.
func (t *Tree) Parent(b *ir.Block) *ir.Block {
	if p := t.parent[b.Index]; p >= 0 && p < len(t.blocks) {
		return t.blocks[p]
	}
	return nil
}

// immediateDominators is Lengauer and Tarjan's algorithm with path compression.
// It works on preorder numbers.
func immediateDominators(succs, preds [][]int, root int) []int {
	walk := search(succs, root)
	n := len(walk.preorder)
	f := semiForest{ancestor: slices.Repeat([]int{-1}, n), semi: make([]int, n), best: make([]int, n)}
	for v := range n {
		f.semi[v], f.best[v] = v, v
	}
	idom := make([]int, n)
	// Each node heads a list of the nodes whose semidominator it is. The root, 0, is in no list.
	first, next := make([]int, n), make([]int, n)
	for w := n - 1; w > 0; w-- {
		for _, p := range preds[walk.preorder[w]] {
			if v := walk.number[p]; v >= 0 {
				f.semi[w] = min(f.semi[w], f.semi[f.lowest(v)])
			}
		}
		next[w], first[f.semi[w]] = first[f.semi[w]], w
		parent := walk.parent[w]
		f.ancestor[w] = parent
		for v := first[parent]; v != 0; v = next[v] {
			idom[v] = parent
			if u := f.lowest(v); f.semi[u] < f.semi[v] {
				idom[v] = u
			}
		}
		first[parent] = 0
	}
	result := slices.Repeat([]int{-1}, len(succs))
	for w := 1; w < n; w++ {
		if idom[w] != f.semi[w] {
			idom[w] = idom[idom[w]]
		}
		result[walk.preorder[w]] = walk.preorder[idom[w]]
	}
	return result
}

// semiForest is the part of the search tree that has been processed.
type semiForest struct{ ancestor, semi, best, path []int }

// lowest returns the node of least semidominator on the path from v up to, but without, its root.
func (f *semiForest) lowest(v int) int {
	f.path = f.path[:0]
	for u := v; f.ancestor[u] >= 0 && f.ancestor[f.ancestor[u]] >= 0; u = f.ancestor[u] {
		f.path = append(f.path, u)
	}
	for _, u := range slices.Backward(f.path) {
		above := f.ancestor[u]
		if f.semi[f.best[above]] < f.semi[f.best[u]] {
			f.best[u] = f.best[above]
		}
		f.ancestor[u] = f.ancestor[above]
	}
	return f.best[v]
}
