package derive

import (
	"slices"

	"weighbridge/internal/ir"
)

// deletions indexes the terminators that decide before the step and have no image.
type deletions struct {
	leadingTo map[[2]*ir.Block]bool // by destinations
	below     map[sibling]bool      // those that may have run
}

// sibling groups the terminators of one kind whose blocks have one immediate dominator.
type sibling struct {
	dominator *ir.Block
	op        ir.Op
}

// mayStandForTwo reports whether a terminator may now do the work of a deleted one too: one that
// led to the same blocks, or one on another arm of a decision that is gone as well.
func (u *unit) mayStandForTwo(b *place) bool {
	if u.sameEdges || b.frame != u.root {
		return false
	}
	if u.deleted == nil {
		u.deleted = u.findDeletions()
	}
	s, onOneArm := u.siblingOf(b.in), len(u.root.graph().Preds(b.in.Block)) == 1
	return u.deleted.leadingTo[destinations(b.in)] ||
		onOneArm && u.deleted.below[s] && s.dominator != nil && u.at(u.root.point(s.dominator.Term())).images == 0
}

func (u *unit) findDeletions() *deletions {
	deleted := &deletions{leadingTo: map[[2]*ir.Block]bool{}, below: map[sibling]bool{}}
	for _, site := range u.root.sites[1:] {
		if in := site.Instr; in.Op != ir.OpSelect && u.at(u.root.point(in)).images == 0 {
			deleted.leadingTo[destinations(in)] = true
			if u.root.mayRun(in.Block) {
				deleted.below[u.siblingOf(in)] = true
			}
		}
	}
	return deleted
}

func (u *unit) siblingOf(term *ir.Instr) sibling {
	return sibling{u.root.dominators().Parent(term.Block), term.Op}
}

// destinations returns the first and last, in the function's order, of the blocks that a terminator leads to.
func destinations(term *ir.Instr) [2]*ir.Block {
	order := func(a, b *ir.Block) int { return a.Index - b.Index }
	return [2]*ir.Block{slices.MinFunc(term.Blocks, order), slices.MaxFunc(term.Blocks, order)}
}
