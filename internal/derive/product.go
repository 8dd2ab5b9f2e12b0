package derive

import (
	"slices"

	"weighbridge/internal/ir"
)

// product is a graph that every run of a function follows, seen before and
// after a step at once. Each of its paths says which arms both sides take on it.
type product struct {
	nodes []node
	paths []path
}

// node is a pair of stops at which the walk forgets how it got there.
type node struct {
	kind          nodeKind
	before, after point
	arms          int32  // of a decided node: which of the pair's
	facts         string // what is remembered; see carry
}

type nodeKind uint8

const (
	start    nodeKind = iota
	meeting           // at the two sites of a pair
	decided           // just past them
	anchored          // at an anchor and its image
	adrift            // anywhere: one side may be trips of a loop ahead
	end
)

// path leads from one node to another.
type path struct {
	from, to int // to is -1 at the function's end
	tallies  []tally
	open     []group // selects that may go either way on it
}

type edge struct{ from, to *ir.Block }

// tally is one run of a call, or of an arm of a site.
type tally struct {
	point point
	arm   int32
	alone bool // the other side had no site that went with it
	known bool // the way from the last node leaves it no other arm
	join  edge // the last edge on that way, on its side, that gave a phi one of several values
}

// arrive records the path, which ends at a node.
func (w *walker) arrive(to node, open []group) {
	index := -1
	if to.kind != end {
		index = w.number(to)
	}
	w.budget--
	w.work -= 16 + len(w.tallies)
	w.paths = append(w.paths, path{from: w.from, to: index, tallies: slices.Clone(w.tallies), open: open})
}

// number returns the index of a node, which remembers facts unless there are too many like it.
func (w *walker) number(n node) int {
	const mostVariants = 4
	plain := n
	if n.kind != adrift && w.naming == inStep {
		n.facts = w.carry(n)
	}
	if _, found := w.index[n]; !found && n != plain {
		if w.variants[plain]++; w.variants[plain] > mostVariants {
			n = plain
		}
	}
	index, found := w.index[n]
	if !found {
		index = len(w.nodes)
		w.nodes, w.index[n] = append(w.nodes, n), index
	}
	return index
}
