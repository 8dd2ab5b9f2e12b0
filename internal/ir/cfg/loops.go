package cfg

import (
	"slices"

	"weighbridge/internal/ir"
)

// Loop is a natural loop: a header and the blocks that it dominates and that lead back to it.
type Loop struct {
	Index    int // position in Forest.Loops
	Depth    int // 1 for an outermost loop
	Header   *ir.Block
	Latches  []*ir.Block // the blocks of the loop that branch to the header, each once
	Blocks   []*ir.Block // the header first; inner loops included; a part of Forest.Order
	Parent   *Loop
	Children []*Loop

	forest *Forest
	start  int // of Blocks in Forest.Order
	size   int
}

// Edge is the Slot'th successor of From.
type Edge struct {
	From, To *ir.Block
	Slot     int
}

// Forest holds the natural loops of a function.
type Forest struct {
	Loops []*Loop // each before the loops inside it
	// Order holds the reachable blocks, with each loop in one piece. In a
	// reducible graph only the edges from latches to headers lead backward in it.
	Order []*ir.Block
	// Irreducible says that some reachable cycle can be entered at two blocks.
	// Such a cycle is no Loop.
	Irreducible bool

	graph     *Graph
	innermost []*Loop
	position  []int // in Order, or -1
}

// Loops finds the natural loops. dom is the graph's dominator tree.
func (g *Graph) Loops(dom *Tree) *Forest {
	f := &Forest{graph: g, innermost: make([]*Loop, len(g.Blocks))}
	// Union-find: a block leads to the header of the outermost loop found around it so far.
	leader := make([]int, len(g.Blocks))
	for i := range leader {
		leader[i] = i
	}
	for _, header := range slices.Backward(g.RPO) {
		var latches []*ir.Block
		for _, p := range g.Preds(header) {
			if dom.Dominates(header, p) {
				latches = append(latches, p)
			} else if g.Rank(p) > g.Rank(header) {
				f.Irreducible = true
			}
		}
		if latches != nil {
			f.collect(&Loop{Header: header, Latches: slices.Compact(latches), forest: f, size: 1}, leader)
		}
	}
	f.arrange()
	return f
}

// collect walks back from the latches and claims blocks and inner loops for l.
func (f *Forest) collect(l *Loop, leader []int) {
	g := f.graph
	f.innermost[l.Header.Index] = l
	for work := slices.Clone(l.Latches); len(work) > 0; {
		v := work[len(work)-1].Index
		work = work[:len(work)-1]
		for leader[v] != v {
			leader[v] = leader[leader[v]]
			v = leader[v]
		}
		if v == l.Header.Index || g.rank[v] < 0 {
			continue
		}
		leader[v] = l.Header.Index
		if inner := f.innermost[v]; inner != nil {
			inner.Parent = l
			l.size += inner.size
		} else {
			f.innermost[v] = l
			l.size++
		}
		work = append(work, g.predBlocks[v]...)
	}
}

// arrange lays the blocks out in Order and links the loops downward.
func (f *Forest) arrange() {
	f.Order = make([]*ir.Block, len(f.graph.RPO))
	f.position = slices.Repeat([]int{-1}, len(f.innermost))
	free := []int{0} // the next place outside all loops, then in each loop
	take := func(l *Loop, n int) int {
		i := 0
		if l != nil {
			i = l.Index + 1
		}
		free[i] += n
		return free[i] - n
	}
	for _, b := range f.graph.RPO {
		l := f.innermost[b.Index]
		if l != nil && l.Header == b {
			l.Index, l.Depth, l.start = len(f.Loops), 1, take(l.Parent, l.size)
			l.Blocks = slices.Clip(f.Order[l.start : l.start+l.size])
			if l.Parent != nil {
				l.Depth = l.Parent.Depth + 1
				l.Parent.Children = append(l.Parent.Children, l)
			}
			f.Loops, free = append(f.Loops, l), append(free, l.start)
		}
		f.position[b.Index] = take(l, 1)
		f.Order[f.position[b.Index]] = b
	}
}

// Of returns the innermost loop that holds b, or nil.
func (f *Forest) Of(b *ir.Block) *Loop { return f.innermost[b.Index] }

// Contains reports, in constant time, whether b is in l or in a loop inside it.
func (l *Loop) Contains(b *ir.Block) bool {
	blocks := l.forest.graph.Blocks
	if b.Index >= len(blocks) || blocks[b.Index] != b {
		return false
	}
	offset := l.forest.position[b.Index] - l.start
	return offset >= 0 && offset < l.size
}

// Exits returns the edges that leave the loop.
func (l *Loop) Exits() []Edge {
	var exits []Edge
	for _, b := range l.Blocks {
		for slot, s := range b.Succs() {
			if !l.Contains(s) {
				exits = append(exits, Edge{From: b, To: s, Slot: slot})
			}
		}
	}
	return exits
}

// Entries returns the blocks outside the loop that branch to its header, each once.
func (l *Loop) Entries() []*ir.Block {
	return slices.Compact(slices.DeleteFunc(slices.Clone(l.forest.graph.Preds(l.Header)), l.Contains))
}
