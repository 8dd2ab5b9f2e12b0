package match

import (
	"slices"

	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

// This file holds the signs that a site does not decide as its origin did.

// hoisted reports whether a test that was the same on every trip of a loop is now made outside it.
//
//	loop:  br i1 %flag, label %a, label %b    =>    entry:  br i1 %flag, label %loop.a, label %loop.b
func (m *Match) hoisted(b, a *Place) bool {
	if m.SameEdges {
		return false
	}
	loop := b.Frame.Loops().Of(b.Instr.Block)
	return loop != nil && m.shallower(b, a) && b.Frame.Invariant(b.Instr.Args[0], loop)
}

// repeats reports whether a copy tests the very value that its origin, which is still there, tests.
// It may be a new test that borrowed the origin, and the value ties the two without a pair.
func (m *Match) repeats(b, a *Place) bool {
	if a.Same || b.Frame != m.Root {
		return false
	}
	const mostCompared = 64
	for p, n := b.Image, 0; p != Nowhere && n < mostCompared; p, n = m.At(p).Image, n+1 {
		if original := m.At(p); original.Same {
			return original.Instr.Args[0] == a.Instr.Args[0]
		}
	}
	return false
}

// widened reports whether a condition now tests all that it did, and more.
func (m *Match) widened(b, a *Place) bool {
	before, after := m.tests(b), m.tests(a)
	return len(after) > len(before) && !slices.ContainsFunc(before, func(t symbolic.Term) bool { return !slices.Contains(after, t) })
}

// exitsAlike reports whether a branch with a rewritten condition, if it leaves a
// loop, does so on the same trip. A loop's trips are a pass's to change.
//
//	%more = icmp ult i32 %i, %n    =>    %more = icmp ult i32 %i, %n.rounded    ; in the unrolled copy: no
func (m *Match) exitsAlike(b, a *Place) bool {
	if !b.Frame.LeavesLoop(b.Instr) {
		return true
	}
	loop, now := b.Frame.Loops().Of(b.Instr.Block), m.After.Loops().Of(a.Instr.Block)
	before, after := m.SameComparison(b, a)
	ownCopy := !a.Same && b.Frame == m.Root
	inSameLoop := now != nil && !m.shallower(b, a) && len(now.Children) == len(loop.Children)
	if ownCopy || !inSameLoop || m.LoopChangeAt(a.Origin).Reshaped {
		return after != nil && m.sameLimits(b.Frame, loop, before, after)
	}
	becameInvariant := m.After.Invariant(a.Instr.Args[0], now) && !b.Frame.Invariant(b.Instr.Args[0], loop)
	return !becameInvariant || after != nil && m.kept(b.Frame, before, after)
}

// sameLimits reports whether the operands of a comparison that do not change in a loop are what they were.
func (m *Match) sameLimits(f *Frame, loop *cfg.Loop, before, after *ir.Instr) bool {
	for i, operand := range before.Args {
		if f.Invariant(operand, loop) && m.Term(f, operand) != m.Term(m.After, after.Args[i]) {
			return false
		}
	}
	return true
}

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
//
//	    br i1 %c, label %l, label %r    =>    br i1 %d, label %x, label %y    ; runs for both
//	l:  br i1 %d, label %x, label %y
//	r:  br i1 %d, label %x, label %y
func (m *Match) mayStandForTwo(b *Place) bool {
	if m.SameEdges || b.Frame != m.Root {
		return false
	}
	if m.deleted == nil {
		m.deleted = m.findDeletions()
	}
	if m.deleted.leadingTo[destinations(b.Instr)] {
		return true
	}
	s, onOneArm := m.siblingOf(b.Instr), len(m.Root.CFG().Preds(b.Instr.Block)) == 1
	parentGone := s.dominator != nil && m.At(m.Root.Point(s.dominator.Term())).Images == 0
	return onOneArm && parentGone && m.deleted.below[s]
}

func (m *Match) findDeletions() *deletions {
	deleted := &deletions{leadingTo: map[[2]*ir.Block]bool{}, below: map[sibling]bool{}}
	for _, site := range m.Root.Sites[1:] {
		if in := site.Instr; in.Op != ir.OpSelect && m.At(m.Root.Point(in)).Images == 0 {
			deleted.leadingTo[destinations(in)] = true
			if m.Root.MayRun(in.Block) {
				deleted.below[m.siblingOf(in)] = true
			}
		}
	}
	return deleted
}

func (m *Match) siblingOf(term *ir.Instr) sibling {
	return sibling{m.Root.Dominators().Parent(term.Block), term.Op}
}

// destinations returns the first and last, in the function's order, of the blocks that a terminator leads to.
func destinations(term *ir.Instr) [2]*ir.Block {
	order := func(a, b *ir.Block) int { return a.Index - b.Index }
	return [2]*ir.Block{slices.MinFunc(term.Blocks, order), slices.MaxFunc(term.Blocks, order)}
}
