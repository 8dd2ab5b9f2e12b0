package walk

import (
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// Graph is what every run of a function follows, seen before and after a
// step at once. Each of its paths says which arms both sides take on it.
type Graph struct {
	Match *match.Match
	Nodes []Node // the first is the start
	Paths []Path
	Rules []rule.Set // by node: those that say that a run leaves it by one of its paths
}

// String lists the paths. Each gives its nodes, the arms and calls on it, and in braces the selects that go either way together.
func (g *Graph) String() string {
	var text strings.Builder
	list := func(tallies []Tally) string {
		var items []string
		for _, t := range tallies {
			items = append(items, fmt.Sprintf("%s:%d", g.Match.Name(t.Point), t.Arm))
		}
		return strings.Join(items, " ")
	}
	for _, p := range g.Paths {
		fmt.Fprintf(&text, "%d -> %d [%s]", p.From, p.To, list(p.Tallies))
		for _, group := range p.Open {
			fmt.Fprintf(&text, " {%s}", list(group))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// Node is a pair of stops at which the walk forgets how it got there.
type Node struct {
	Kind          NodeKind
	Before, After match.Point
	Arms          int32  // of a decided node: which of the pair's
	facts         string // what is remembered; see carry
}

// NodeKind says where the sides are at a node.
type NodeKind uint8

// The kinds of node.
const (
	Start     NodeKind = iota
	Meeting            // at the two sites of a pair
	Decided            // just past them
	Anchored           // at an anchor and its image
	Unaligned          // anywhere: one side may be trips of a loop ahead
	End
)

// Path leads from one node to another.
type Path struct {
	From, To int // To is -1 at the function's end
	Tallies  []Tally
	Open     []Group // selects that may go either way on it
}

// Edge is an edge of a control-flow graph.
type Edge struct{ From, To *ir.Block }

// Tally is one run of a call, or of an arm of a site.
type Tally struct {
	Point match.Point
	Arm   int32
	Alone bool // the other side had no site that went with it
	Known bool // the way from the last node leaves it no other arm
	Join  Edge // the last edge on that way, on its side, that gave a phi one of several values
}

// arrive records the path, which ends at a node.
func (w *walker) arrive(to Node, open []Group) {
	index := -1
	if to.Kind != End {
		index = w.number(to)
	}
	w.budget--
	w.work -= 16 + len(w.tallies)
	w.graph.Paths = append(w.graph.Paths, Path{From: w.from, To: index, Tallies: slices.Clone(w.tallies), Open: open})
}

// number returns the index of a node, which remembers facts unless there are too many like it.
func (w *walker) number(n Node) int {
	const mostVariants = 4
	plain := n
	if n.Kind != Unaligned && !w.apart() {
		n.facts = w.carry(n)
	}
	if _, found := w.index[n]; !found && n != plain {
		if w.variants[plain]++; w.variants[plain] > mostVariants {
			n = plain
		}
	}
	index, found := w.index[n]
	if !found {
		index = len(w.graph.Nodes)
		w.graph.Nodes, w.index[n] = append(w.graph.Nodes, n), index
	}
	return index
}
