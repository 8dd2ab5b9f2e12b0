package derive

import (
	"slices"

	"weighbridge/internal/ir"
)

// Guessed origins are good enough for what one pass does to a function. Two
// files may be any number of passes apart, and then a guess can look right and be wrong.

// credible reports whether guessed origins, with their pairs, describe a single rewrite of the function.
func (u *unit) credible() bool {
	inlined := false
	for _, f := range u.frames[1:] {
		inlined = inlined || !f.dead
	}
	keepsLoops := len(u.after.loops().Loops) >= len(u.root.loops().Loops)
	for _, site := range u.root.sites[1:] {
		b := u.at(u.root.point(site.Instr))
		if inlined && (b.images != 1 || !b.paired) {
			return false // inlining leaves the caller's own sites alone
		}
		if keepsLoops && b.paired && u.root.leavesLoop(b.in) && !u.stillInLoop(b) && !u.hoisted(b, u.at(b.image)) {
			return false // the test that ends the loop now was not recognised
		}
	}
	for _, site := range u.after.sites[1:] {
		if a := u.at(u.after.point(site.Instr)); a.pair != nil && !a.same && u.deeper(u.at(a.origin), a) {
			return false // no pass copies a decision into a loop
		}
	}
	return true
}

// mayHideInlining reports whether a call may have been inlined, with calls of its own, without a frame to show for it.
func (u *unit) mayHideInlining() bool {
	lost := func(in *ir.Instr) bool {
		name := in.CalleeName()
		return in.Call != nil && (name == "" || defines(u.step.Before, name)) && u.at(u.root.point(in)).images == 0 && u.root.mayRun(in.Block)
	}
	return u.caution > allEffects || slices.ContainsFunc(u.root.instrs, lost)
}

func (u *unit) deeper(b, a *place) bool {
	return u.after.loopDepth(a.in.Block) > b.frame.loopDepth(b.in.Block)
}
