package derive

import (
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

// unit relates the runs of one function before a step to runs of one after it.
type unit struct {
	*deriver
	root, after   *frame
	frames        []*frame // those before the step
	places        []place
	slots         int
	caution       caution
	guessed       bool // the origins are not the optimiser's
	outlined      bool // some of its code is now in a function that the step made
	recurses      bool // some call jumps
	table         *symbolic.Table
	static, plain *values
	shapes        map[loopKey]shape
	deleted       *deletions // nil until it is needed
	sameEdges     bool
	graph         *product // nil if the function was left as it was, or could not be walked
}

func (d *deriver) newUnit(source, target *body, origins []step.Origin, guessed bool) *unit {
	u := &unit{deriver: d, guessed: guessed}
	u.places = make([]place, 0, len(source.instrs)+len(source.Params)+len(target.instrs)+len(target.Params))
	u.after = u.newFrame(target, nil, nil)
	u.root = u.newFrame(source, nil, nil)
	u.root.traced = true
	frames := make([]*frame, len(origins))
	for i, origin := range origins {
		frames[i] = u.frameOf(origin)
	}
	for i, origin := range origins {
		if f := frames[i]; f != nil && int(origin.Index) < len(f.instrs) {
			u.link(point(i), f.point(f.instrs[origin.Index]), origin.Same && f == u.root)
		}
	}
	u.outlined = u.outlines()
	u.expandVanished()
	// A guess takes the one branch that is left of an unrolled loop for the original.
	u.sameEdges = u.keepsEdges() && (!guessed || !u.changesTrips())
	return u
}

func (u *unit) newFrame(b *body, parent *frame, call *ir.Instr) *frame {
	f := &frame{body: b, parent: parent, call: call, base: point(len(u.places)), first: u.slots}
	u.slots += b.slots()
	for _, in := range b.instrs {
		u.places = append(u.places, place{in: in, frame: f, origin: nowhere, image: nowhere})
	}
	for range b.Params {
		u.places = append(u.places, place{frame: f, origin: nowhere, image: nowhere})
	}
	if u.after != nil {
		u.frames = append(u.frames, f)
	}
	if parent != nil {
		if parent.inner == nil {
			parent.inner = make(map[*ir.Instr]*frame)
		}
		parent.inner[call] = f
	}
	return f
}

func (u *unit) at(p point) *place { return &u.places[p] }

// cameFromSite reports whether an instruction after the step has a site for its origin.
func (u *unit) cameFromSite(a *place) bool {
	return a.origin != nowhere && u.at(a.origin).frame.isSite(u.at(a.origin).in)
}

func (u *unit) isAfter(p point) bool { return p >= 0 && p < u.root.base }

// frameOf returns the frame that holds an origin, or nil if it names none.
func (u *unit) frameOf(origin step.Origin) *frame {
	f := u.root
	for i, via := range origin.Via {
		callee := origin.Func
		if i+1 < len(origin.Via) {
			callee = origin.Via[i+1].Func
		}
		if via.Func != f.Name || int(via.Index) >= len(f.instrs) {
			return nil
		}
		call := f.instrs[via.Index]
		if call.Call == nil || call.CalleeName() != "" && call.CalleeName() != callee && u.step.Before.Func(call.CalleeName()) != nil {
			return nil
		}
		inner := f.inner[call]
		if inner == nil {
			b := u.before(callee)
			if b == nil {
				return nil
			}
			inner = u.newFrame(b, f, call)
			inner.traced = true
		}
		f = inner
	}
	if f.Name != origin.Func {
		return nil
	}
	return f
}

// link records an origin if it is the same kind of instruction.
func (u *unit) link(after, before point, same bool) {
	a, b := u.at(after), u.at(before)
	switch {
	case a.in.Call != nil && b.in.Call != nil:
		if b.frame.inner[b.in] != nil || !u.sameCallee(b.in, a.in) {
			return
		}
	case a.in.Op != b.in.Op:
		return
	case a.in.Op == ir.OpBr && !same && (len(a.in.Blocks) == 1 || len(b.in.Blocks) == 1):
		return // a new jump borrows the place of whatever is near
	}
	a.origin, a.same, a.image = before, same, b.image
	b.image = after
	b.images++
}

// sameCallee reports whether two calls can be one: the step may have found
// what a pointer points to, or put another definition in the callee's stead.
func (u *unit) sameCallee(before, after *ir.Instr) bool {
	was, is := before.CalleeName(), after.CalleeName()
	return was == is || was == "" && !after.CallsIntrinsic() || u.step.Before.Func(was) == nil && u.step.Before.Global(was) != nil ||
		defines(u.step.Before, was) && defines(u.step.After, is)
}

func defines(m *ir.Module, name string) bool {
	f := m.Func(name)
	return f != nil && f.Defined
}
