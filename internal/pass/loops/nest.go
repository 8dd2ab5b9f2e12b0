// Package loops holds the passes on natural loops: loop-simplify, lcssa and loop-rotate.
package loops

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/pass/edit"
)

// MayLoop reports whether a function has an edge that leads backward in its text, as every loop does.
func MayLoop(f *ir.Function) bool {
	for _, b := range f.Blocks {
		for _, succ := range b.Succs() {
			if succ.Index <= b.Index {
				return true
			}
		}
	}
	return false
}

// loop is a natural loop. Edits move its header and add blocks, but never change how loops nest.
type loop struct {
	header   *ir.Block
	parent   *loop
	depth    int
	exiting  int // how many of its own blocks can leave it
	from, to int // the loops inside it, and itself, are nest.loops[from:to]
}

// holds reports whether inner, which may be nil for no loop, is l or lies inside it.
func (l *loop) holds(inner *loop) bool {
	return inner != nil && l.from <= inner.from && inner.from < l.to
}

// nest is a function's loops, found once and kept up to date.
type nest struct {
	*edit.Editor
	loops     []*loop // each before the loops inside it
	innermost []*loop // by block
}

// findLoops also removes unreachable blocks from a function that has loops, since they could enter a loop anywhere.
func findLoops(e *edit.Editor) *nest {
	e.Settle()
	graph := cfg.New(e.Func)
	forest := graph.Loops(graph.Dominators())
	if len(forest.Loops) > 0 && len(graph.RPO) < len(graph.Blocks) && e.RemoveUnreachable() {
		return findLoops(e)
	}
	n := &nest{Editor: e, innermost: make([]*loop, len(graph.Blocks))}
	counterparts := make([]*loop, len(forest.Loops))
	var stack []*cfg.Loop
	for _, l := range forest.Loops {
		if l.Parent == nil {
			stack = append(stack, l)
		}
	}
	for len(stack) > 0 {
		found := stack[len(stack)-1]
		stack = append(stack[:len(stack)-1], found.Children...)
		l := &loop{header: found.Header, depth: found.Depth, from: len(n.loops), to: len(n.loops) + 1}
		if found.Parent != nil {
			l.parent = counterparts[found.Parent.Index]
		}
		counterparts[found.Index], n.loops = l, append(n.loops, l)
	}
	for i := len(n.loops) - 1; i >= 0; i-- {
		if l := n.loops[i]; l.parent != nil {
			l.parent.to = max(l.parent.to, l.to)
		}
	}
	for _, b := range graph.RPO {
		if l := forest.Of(b); l != nil {
			n.innermost[b.Index] = counterparts[l.Index]
			if slices.ContainsFunc(b.Succs(), func(succ *ir.Block) bool { return !l.Contains(succ) }) {
				counterparts[l.Index].exiting++
			}
		}
	}
	return n
}

func (n *nest) loopOf(b *ir.Block) *loop { return n.innermost[b.Index] }

func (n *nest) contains(l *loop, b *ir.Block) bool { return l.holds(n.loopOf(b)) }

// place records the innermost loop of a new block.
func (n *nest) place(b *ir.Block, l *loop) {
	for len(n.innermost) <= b.Index {
		n.innermost = append(n.innermost, nil)
	}
	n.innermost[b.Index] = l
}

// ways returns the blocks that branch to a loop's header, from outside it and from inside.
func (n *nest) ways(l *loop) (entries, latches []*ir.Block) {
	for _, pred := range edit.Distinct(n.Preds(l.header)) {
		if n.contains(l, pred) {
			latches = append(latches, pred)
		} else {
			entries = append(entries, pred)
		}
	}
	return entries, latches
}

// exits reports whether an edge leaves l from b.
func (n *nest) exits(l *loop, b *ir.Block) bool {
	for _, succ := range b.Succs() {
		if !n.contains(l, succ) {
			return true
		}
	}
	return false
}

func derivedName(b *ir.Block, suffix string) string { return edit.Suffixed(b.Name, b.Unnamed, suffix) }
