package derive

import (
	"slices"

	"weighbridge/internal/ir"
)

// This file works out what became of the calls that have no image.

// mostExpanded limits the instructions of callees that are expanded although nothing came from them.
const mostExpanded = 3000

// expandVanished gives a frame to the calls that left nothing behind: they
// were dead, or were inlined and folded away.
func (u *unit) expandVanished() {
	inlines, budget := len(u.frames) > 1, mostExpanded
	for next := 0; next < len(u.frames); next++ {
		f := u.frames[next]
		for _, in := range f.instrs {
			if in.Call == nil || u.at(f.point(in)).images > 0 || f.inner[in] != nil || !f.mayRun(in.Block) || !defines(u.step.Before, in.CalleeName()) {
				continue
			}
			if f == u.root && !inlines && u.becameJump(in) {
				u.at(f.point(in)).jumps, u.recurses = true, true
				continue
			}
			dead := f.dead || u.removable(u.step.Before, in)
			if callee := u.before(in.CalleeName()); callee != nil && len(callee.instrs) <= budget && !f.within(callee) &&
				!u.guessesLost(in) && (dead || inlines || f != u.root || !u.mayHaveMerged(in)) {
				budget -= len(callee.instrs)
				u.newFrame(callee, f, in).dead = dead
			}
		}
	}
}

// outlines reports whether the function now hands a part of its work to one that the step made.
func (u *unit) outlines() bool {
	return slices.ContainsFunc(u.after.instrs, func(in *ir.Instr) bool {
		name := in.CalleeName()
		return name != "" && u.at(u.after.point(in)).origin == nowhere && defines(u.step.After, name) && !defines(u.step.Before, name)
	})
}

func (f *frame) within(b *body) bool {
	return f != nil && (f.body == b || f.parent.within(b))
}

// guessesLost reports whether a call that seems to have vanished may be one that has no origin.
func (u *unit) guessesLost(call *ir.Instr) bool {
	for _, in := range u.after.callsOf(call.CalleeName()) {
		if u.at(u.after.point(in)).origin == nowhere {
			return true
		}
	}
	return false
}

// mayHaveMerged reports whether a call that is left may stand for this one too.
func (u *unit) mayHaveMerged(call *ir.Instr) bool {
	const mostCompared = 32
	others := u.root.callsOf(call.CalleeName())
	if len(others) > mostCompared {
		return true
	}
	for _, other := range others {
		tree, left := u.root.dominators(), u.at(u.root.point(other))
		if left.images > 0 && (!u.stayed(left) || !tree.Dominates(other.Block, call.Block) && !tree.Dominates(call.Block, other.Block)) {
			return true
		}
	}
	return false
}

// becameJump reports whether a vanished call is a tail call of its own function, which now begins with a loop.
func (u *unit) becameJump(call *ir.Instr) bool {
	start := u.after.Blocks[0].Succs()
	if call.CalleeName() != u.root.Name || call.Op != ir.OpCall || len(start) != 1 ||
		u.after.loops().Of(start[0]) == nil || len(u.after.loops().Loops) <= len(u.root.loops().Loops) {
		return false
	}
	const mostBlocks = 8
	rest := following(call)
	for range mostBlocks {
		for _, in := range rest {
			if u.root.isSite(in) || in.Op == ir.OpStore || in.Call != nil && !in.CallsIntrinsic() {
				return false
			}
		}
		term := rest[len(rest)-1]
		if term.Op != ir.OpBr {
			return term.Op == ir.OpRet
		}
		rest = term.Blocks[0].Instrs
	}
	return false
}
