package derive

import (
	"slices"

	"weighbridge/internal/ir"
)

// caution says how little is taken for granted about the order of side effects.
// A function is walked again with more caution when its two sides meet different effects.
type caution uint8

const (
	allEffects     caution = iota // stores and calls that the step seems to have left in place keep their order
	visibleEffects                // only volatile accesses and calls that have side effects do
)

// anyPlain is the class of all the effects that a pass may rewrite at will: a new store can do the work of any.
const anyPlain = "*"

// effectClass names the instructions that a pass could merge with in, or is "" if in has no effect.
func effectClass(in *ir.Instr) string {
	switch {
	case isRealCall(in):
		return "call " + in.CalleeName()
	case in.Op == ir.OpStore && isVolatile(in):
		return "volatile store"
	case in.Op == ir.OpStore:
		return in.Args[0].Type().String()
	case in.Op == ir.OpLoad && isVolatile(in):
		return "volatile load"
	}
	return ""
}

func isVolatile(in *ir.Instr) bool { return in.Flags != "" && in.Flags.Has("volatile") }

// findAnchors marks the side effects that both sides must meet in the same
// order, and the calls that may not return.
func (u *unit) findAnchors() {
	unsettled := u.unsettledClasses()
	failing := make(map[string]bool)
	for _, f := range u.frames {
		for _, in := range f.instrs {
			b, class := u.at(f.point(in)), effectClass(in)
			expanded := b.jumps || f.inner[in] != nil
			b.anchor = class != "" && !expanded && !unsettled[class] && u.anchors(b, unsettled)
			b.fails = in.Call != nil && !expanded && !f.dead && u.mayFail(u.step.Before, in) && f.mayRun(in.Block) && !f.provenToReturn(in)
			if b.fails {
				failing[class] = true
			}
		}
	}
	for _, in := range u.after.instrs {
		a := u.at(u.after.point(in))
		if a.origin == nowhere {
			a.anchor, a.fails = false, in.Call != nil && u.mayFail(u.step.After, in)
			continue
		}
		b := u.at(a.origin)
		a.anchor = b.anchor
		a.fails = b.fails || !b.anchor && in.Call != nil && failing[effectClass(b.in)] && u.mayFail(u.step.After, in)
	}
}

// unsettledClasses returns the classes of which the step made or deleted a
// member. Any that is left may have been moved to stand for several.
func (u *unit) unsettledClasses() map[string]bool {
	unsettled := make(map[string]bool)
	for _, in := range u.root.instrs {
		if b, inner := u.at(u.root.point(in)), u.root.inner[in]; b.images == 0 && !b.jumps && (inner == nil || inner.dead) && u.root.graph().Reachable(in.Block) {
			unsettled[effectClass(in)] = true
		}
	}
	if u.guessed {
		// Several passes may have copied a call and then inlined some of the copies.
		for _, f := range u.frames[1:] {
			unsettled[effectClass(f.call)] = true
		}
	}
	for _, in := range u.after.instrs {
		a, class := u.at(u.after.point(in)), effectClass(in)
		if a.origin == nowhere {
			unsettled[class] = true
			unsettled[anyPlain] = unsettled[anyPlain] || in.Op == ir.OpStore && len(u.frames) == 1
		} else if was := effectClass(u.at(a.origin).in); was != class && in.Call == nil {
			unsettled[class], unsettled[was] = true, true
		}
	}
	return unsettled
}

// anchors reports whether a side effect of a settled class is an anchor. One
// without an image is in an inlined body, and so was found to be unreachable.
func (u *unit) anchors(b *place, unsettled map[string]bool) bool {
	switch {
	case b.frame.dead || b.images == 0 && (u.guessed || u.outlined || b.frame == u.root):
		return false
	case isVolatile(b.in):
		return true
	case b.in.Call != nil && !u.removable(u.step.Before, b.in):
		// What has no image may also have been inlined in its turn, or rewritten if it is a library's.
		return b.images > 0 || !defines(u.step.Before, b.in.CalleeName()) && b.in.CalleeName() != "" && b.frame.traced
	case u.caution == visibleEffects || unsettled[anyPlain] || u.shapeAt(b.frame.point(b.in)).shared:
		return false
	case b.in.Call != nil:
		// In the function's own code, such a call may be dead in one copy of its block, or on most trips of its loop.
		return b.images == 1 && b.frame != u.root
	case b.images == 0:
		return b.frame.traced
	}
	deepest, kept := false, false
	for p := b.image; p != nowhere; p = u.at(p).image {
		a := u.at(p)
		if value, isInstr := a.in.Args[0].(*ir.Instr); isInstr && value.Op == ir.OpSelect && b.frame == u.root && !u.came(b.frame, b.in.Args[0], value) {
			return false // it may now store the old value where it did not run
		}
		deepest, kept = deepest || !u.shallower(b, a), kept || a.same
	}
	return deepest || kept && b.images > 1 || b.frame != u.root
}

// stayed reports whether an instruction still shares its block with something that cannot move.
func (u *unit) stayed(b *place) bool {
	const nearest = 64
	a := u.at(b.image)
	at := a.in.Position()
	near := a.in.Block.Instrs[max(at-nearest, 0):min(at+nearest, len(a.in.Block.Instrs))]
	return u.counterpart(a.in.Block) == b.in.Block || !u.shallower(b, a) && slices.ContainsFunc(near, func(in *ir.Instr) bool {
		other := u.at(u.after.point(in))
		return other != a && other.same && u.at(other.origin).in.Block == b.in.Block &&
			(in.Op == ir.OpPhi || in.Op == ir.OpStore || isRealCall(in) && !u.removable(u.step.After, in))
	})
}

// callKey identifies the calls that have the same attributes.
type callKey struct {
	module *ir.Module
	scope  *ir.Scope
	callee string
	attrs  ir.Words
	op     ir.Op
}

type callTraits struct{ removable, fails bool }

func (d *deriver) traits(m *ir.Module, call *ir.Instr) callTraits {
	key := callKey{m, call.Block.Func.Scope, call.CalleeName(), call.Call.Attrs, call.Op}
	traits, found := d.callTraits[key]
	if !found {
		traits.removable = !call.CallsIntrinsic() && removable(m, call)
		traits.fails = (!traits.removable || call.Op == ir.OpInvoke) && d.premises.Exits.mayFail(m, call)
		d.callTraits[key] = traits
	}
	return traits
}

func (d *deriver) removable(m *ir.Module, call *ir.Instr) bool { return d.traits(m, call).removable }

func (d *deriver) mayFail(m *ir.Module, call *ir.Instr) bool {
	return d.traits(m, call).fails || call.Block.Term().Op == ir.OpUnreachable && !call.CallsIntrinsic() && call.Index+1 == call.Block.Term().Index
}
