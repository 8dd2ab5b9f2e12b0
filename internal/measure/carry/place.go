package carry

import (
	"math/rand/v2"

	"weighbridge/internal/ir"
)

// spread finds the nodes that may run and their places, and marks the others' items dead.
// The linker is nil if there is no version before.
func (o *Outline) spread(l *linker) {
	for slot, id := range o.armIDs {
		if id == 0 {
			o.armIDs[slot] = rand.Uint64()
		}
	}
	s := spreader{Outline: o, linker: l, blocks: make([]blockFlow, len(o.IR.Blocks))}
	if !o.Layout.Idle() {
		s.reach()
		s.place()
	}
	for i := range o.nodes {
		if n := &o.nodes[i]; !n.live {
			for item := range n.items {
				o.Layout.marks[item] = dead
			}
		}
	}
}

// items yields those of a node.
func (n *node) items(yield func(int32) bool) {
	for arm := range n.arms {
		if !yield(n.slot + arm) {
			return
		}
	}
	_ = (n.item == 0 || yield(n.item)) && (n.loadItem == 0 || yield(n.loadItem))
}

type spreader struct {
	*Outline
	linker *linker
	blocks []blockFlow
}

type blockFlow struct {
	live      bool
	placed    bool
	restarted bool
	awaited   int32 // its edges from blocks that end in no site, and that have no place yet
	place     place
	nodes     []node
}

// onward returns the successors of a block that ends in no site, less those that are cold.
func (s *spreader) onward(term *ir.Instr) []*ir.Block {
	if n := s.node(term.Index); n != nil && n.item != 0 && s.Layout.marks[n.item] == cold {
		return term.Blocks[:1]
	}
	return term.Blocks
}

// branchOf returns the site that ends a block, or nil.
func (o *Outline) branchOf(b *ir.Block) *node {
	if n := o.node(b.Term().Index); n != nil && n.isBranch() {
		return n
	}
	return nil
}

// reach adds each arm that is taken to the place of the block that it leads to.
func (s *spreader) reach() {
	stack := []*ir.Block{s.IR.Blocks[0]}
	s.blocks[0].live, s.blocks[0].place.arms = true, s.armIDs[0]
	enter := func(b *ir.Block) *blockFlow {
		flow := &s.blocks[b.Index]
		if !flow.live {
			flow.live, stack = true, append(stack, b)
		}
		return flow
	}
	for len(stack) > 0 {
		b := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		n := s.branchOf(b)
		if n == nil {
			for _, succ := range s.onward(b.Term()) {
				enter(succ).awaited++
			}
			continue
		}
		if s.linker != nil {
			s.linker.revive(n)
		}
		for arm, succ := range n.Blocks {
			if slot := int(n.slot) + arm; s.Layout.marks[slot] != cold {
				enter(succ).place.arms += s.armIDs[slot]
			}
		}
	}
}

// place hands places on along the edges that no site decides.
func (s *spreader) place() {
	for first := 0; first < len(s.nodes); {
		b, end := s.nodes[first].Block, first+1
		for end < len(s.nodes) && s.nodes[end].Block == b {
			end++
		}
		s.blocks[b.Index].nodes, first = s.nodes[first:end], end
	}
	for _, b := range s.IR.Blocks {
		if s.blocks[b.Index].awaited == 0 {
			s.placeFrom(b)
		}
	}
	for _, b := range s.IR.Blocks {
		if flow := &s.blocks[b.Index]; !flow.placed { // it lies in a loop without a site, or behind one
			flow.place.arms = rand.Uint64()
			s.placeFrom(b)
		}
	}
}

func (s *spreader) placeFrom(b *ir.Block) {
	for stack := append(make([]*ir.Block, 0, 8), b); len(stack) > 0; {
		b, stack = stack[len(stack)-1], stack[:len(stack)-1]
		flow := &s.blocks[b.Index]
		if flow.placed || !flow.live {
			continue
		}
		flow.placed, flow.restarted = true, flow.restarted || s.linker != nil && s.linker.restarts(b)
		at := flow.place
		for i := range flow.nodes {
			n := &flow.nodes[i]
			if n.live, n.place, n.restarted = true, at, flow.restarted; n.Call != nil && !n.CallsIntrinsic() {
				at.calls += hashOfCallee(n.Instr)
			}
		}
		if s.branchOf(b) != nil {
			continue
		}
		// An invoke is a call that may not return, and the edge on which it does not is as good as a new arm.
		for edge, succ := range s.onward(b.Term()) {
			next := &s.blocks[succ.Index]
			if next.place.calls += at.calls; edge == 0 {
				next.place.arms += at.arms
			} else {
				next.place.arms += at.arms * (2*(at.calls+uint64(edge)) + 1)
			}
			next.restarted = next.restarted || flow.restarted
			if next.awaited--; next.awaited == 0 {
				stack = append(stack, succ)
			}
		}
	}
}
