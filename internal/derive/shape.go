package derive

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

type loopKey struct {
	frame *frame
	loop  *cfg.Loop
}

// shape says what a step did to the trips of a loop.
type shape struct {
	loop *cfg.Loop // nil outside any loop
	// reshaped says that the loop was copied, turned or given another start, so
	// that the first visit to a site after the step need not be the first before it.
	reshaped bool
	// strided says that one trip after the step may make several of those before it.
	strided bool
	// shared says that the first trips are now made by another loop, perhaps several at a time.
	shared bool
}

// shapeAt returns the shape of the innermost loop around a point before the step.
func (u *unit) shapeAt(p point) shape {
	b := u.at(p)
	if u.sameEdges {
		return shape{}
	}
	return u.shapeOf(b.frame, b.frame.loops().Of(b.in.Block))
}

func (u *unit) shapeOf(f *frame, loop *cfg.Loop) shape {
	if loop == nil {
		return shape{}
	}
	s, found := u.shapes[loopKey{f, loop}]
	if found {
		return s
	}
	s = shape{loop: loop}
	for _, phi := range loop.Header.Phis() {
		restarted, strided := u.inductionChanged(f, loop, phi)
		s.reshaped, s.strided = s.reshaped || restarted || strided, s.strided || strided
		s.shared = s.shared || restarted && u.addsLoops()
	}
	s.reshaped = s.reshaped || u.copied(f, loop) || u.turned(f, loop)
	if u.shapes == nil {
		u.shapes = make(map[loopKey]shape)
	}
	u.shapes[loopKey{f, loop}] = s
	return s
}

// changesTrips reports whether any loop of the function was copied, or counts differently.
func (u *unit) changesTrips() bool {
	for _, loop := range u.root.loops().Loops {
		if u.copied(u.root, loop) || slices.ContainsFunc(loop.Header.Phis(), func(phi *ir.Instr) bool {
			restarted, strided := u.inductionChanged(u.root, loop, phi)
			return restarted || strided
		}) {
			return true
		}
	}
	return false
}

// addsLoops reports whether the step made a loop other than by inlining.
func (u *unit) addsLoops() bool {
	return (len(u.frames) == 1 || !u.frames[1].traced) && len(u.after.loops().Loops) > len(u.root.loops().Loops)
}

// copied reports whether an instruction of the loop's own blocks now stands in several places.
func (u *unit) copied(f *frame, loop *cfg.Loop) bool {
	for _, block := range loop.Blocks {
		if f.loops().Of(block) != loop {
			continue
		}
		for _, in := range block.Instrs {
			b := u.at(f.point(in))
			if b.images > 1 && in.Op != ir.OpPhi && (!pure(in) || u.at(b.image).in.Block != u.at(u.at(b.image).image).in.Block) {
				return true
			}
		}
	}
	return false
}

// turned reports whether the test with which every trip began now ends a trip, or comes later in it.
func (u *unit) turned(f *frame, loop *cfg.Loop) bool {
	test := u.at(f.point(loop.Header.Term()))
	if !f.isSite(test.in) || test.images == 0 || slices.Contains(loop.Latches, loop.Header) {
		return false
	}
	image := u.at(test.image)
	if image.same && !u.guessed && u.shallower(test, image) {
		return false // the loop is no more
	}
	block := image.in.Block
	now := u.after.loops().Of(block)
	return now != nil && (now.Header != block || slices.Contains(now.Latches, block))
}

// inductionChanged compares a phi of a loop's header with what became of it.
func (u *unit) inductionChanged(f *frame, loop *cfg.Loop, phi *ir.Instr) (restarted, strided bool) {
	for p := u.at(f.point(phi)).image; p != nowhere; p = u.at(p).image {
		image := u.at(p).in
		now := u.after.loops().Of(image.Block)
		if now == nil || now.Header != image.Block {
			continue
		}
		start, next := startAndNext(phi, loop)
		newStart, newNext := startAndNext(image, now)
		if start != nil && newStart != nil && u.code(f, start) != u.code(u.after, newStart) {
			_, wasConst := start.(*ir.Const)
			restarted = restarted || wasConst || u.addsLoops()
		}
		if next != nil && newNext != nil {
			was := u.code(f, next)
			base, stride := u.table.Offset(was)
			newBase, newStride := u.table.Offset(u.code(u.after, newNext))
			strided = strided || base == newBase && stride != newStride
		}
	}
	return restarted, strided
}

// startAndNext returns what a header's phi takes from outside the loop and from inside it. Either is nil unless there is just one.
func startAndNext(phi *ir.Instr, loop *cfg.Loop) (start, next ir.Value) {
	var found [2]ir.Value
	var several [2]bool
	for i, from := range phi.Blocks {
		side := 0
		if loop.Contains(from) {
			side = 1
		}
		several[side] = several[side] || found[side] != nil && !ir.SameValue(found[side], phi.Args[i])
		found[side] = phi.Args[i]
	}
	for side := range found {
		if several[side] {
			found[side] = nil
		}
	}
	return found[0], found[1]
}

// interchanged reports whether a loop is now inside one that it enclosed, so that the two sides cannot be walked in step.
func (u *unit) interchanged() bool {
	if u.sameEdges {
		return false
	}
	now := func(loop *cfg.Loop) *cfg.Loop {
		if b := u.at(u.root.point(loop.Latches[0].Term())); b.images == 1 && u.root.isSite(b.in) {
			return u.after.loops().Of(u.at(b.image).in.Block)
		}
		return nil
	}
	for _, loop := range u.root.loops().Loops {
		if loop.Parent != nil {
			if inner, outer := now(loop), now(loop.Parent); inner != nil && outer != nil && inner != outer && inner.Contains(outer.Header) {
				return true
			}
		}
	}
	return false
}
