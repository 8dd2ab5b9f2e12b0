package match

import (
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/ir"
)

// Guessed origins are good enough for what one pass does to a function. Two
// files may be any number of passes apart, and then a guess can look right and be wrong.

// credible reports whether guessed origins, with their pairs, describe a single rewrite of the function.
func (m *Match) credible() bool {
	inlined := false
	for _, f := range m.Frames[1:] {
		inlined = inlined || !f.Dead
	}
	keepsLoops := len(m.After.Loops().Loops) >= len(m.Root.Loops().Loops)
	for _, site := range m.Root.Sites[1:] {
		b := m.At(m.Root.Point(site.Instr))
		if inlined && (b.Images != 1 || !b.Paired) {
			return false // inlining leaves the caller's own sites alone
		}
		pairedExit := b.Paired && m.Root.LeavesLoop(b.Instr)
		if keepsLoops && pairedExit && !m.stillInLoop(b) && !m.hoisted(b, m.At(b.Image)) {
			return false // the test that ends the loop now was not recognised
		}
	}
	for _, site := range m.After.Sites[1:] {
		if a := m.At(m.After.Point(site.Instr)); a.Pair != nil && !a.Same && m.deeper(m.At(a.Origin), a) {
			return false // no pass copies a decision into a loop
		}
	}
	return true
}

// MayHideInlining reports whether a call may have been inlined, with calls of its own, without a frame to show for it.
func (m *Match) MayHideInlining() bool {
	lost := func(in *ir.Instr) bool {
		name := in.CalleeName()
		inlinable := in.Call != nil && (name == "" || code.Defines(m.Sides.Step.Before, name))
		return inlinable && m.At(m.Root.Point(in)).Images == 0 && m.Root.MayRun(in.Block)
	}
	return m.Ordering > AllEffects || slices.ContainsFunc(m.Root.Code, lost)
}

func (m *Match) deeper(b, a *Place) bool {
	return m.After.loopDepth(a.Instr.Block) > b.Frame.loopDepth(b.Instr.Block)
}
