package match

import (
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

type loopKey struct {
	frame *Frame
	loop  *cfg.Loop
}

// LoopChange says what a step did to the trips of a loop.
type LoopChange struct {
	Loop *cfg.Loop // nil outside any loop
	// Reshaped says that the loop was copied, rotated or given another start, so
	// that the first visit to a site after the step need not be the first before it.
	Reshaped bool
	// Strided says that one trip after the step may make several of those before it.
	Strided bool
	// Shared says that the first trips are now made by another loop, perhaps several at a time.
	Shared bool
}

// LoopChangeAt returns what became of the innermost loop around a point before the step.
func (m *Match) LoopChangeAt(p Point) LoopChange {
	b := m.At(p)
	if m.SameEdges {
		return LoopChange{}
	}
	return m.loopChangeOf(b.Frame, b.Frame.Loops().Of(b.Instr.Block))
}

func (m *Match) loopChangeOf(f *Frame, loop *cfg.Loop) LoopChange {
	if loop == nil {
		return LoopChange{}
	}
	s, found := m.loopChanges[loopKey{f, loop}]
	if found {
		return s
	}
	s = LoopChange{Loop: loop}
	for _, phi := range loop.Header.Phis() {
		restarted, strided := m.inductionChanged(f, loop, phi)
		s.Reshaped, s.Strided = s.Reshaped || restarted || strided, s.Strided || strided
		s.Shared = s.Shared || restarted && m.addsLoops()
	}
	s.Reshaped = s.Reshaped || m.copied(f, loop) || m.rotated(f, loop)
	if m.loopChanges == nil {
		m.loopChanges = make(map[loopKey]LoopChange)
	}
	m.loopChanges[loopKey{f, loop}] = s
	return s
}

// changesTrips reports whether any loop of the function was copied, or counts differently.
func (m *Match) changesTrips() bool {
	for _, loop := range m.Root.Loops().Loops {
		if m.copied(m.Root, loop) || slices.ContainsFunc(loop.Header.Phis(), func(phi *ir.Instr) bool {
			restarted, strided := m.inductionChanged(m.Root, loop, phi)
			return restarted || strided
		}) {
			return true
		}
	}
	return false
}

// addsLoops reports whether the step made a loop other than by inlining.
func (m *Match) addsLoops() bool {
	return !m.inlines() && len(m.After.Loops().Loops) > len(m.Root.Loops().Loops)
}

// copied reports whether an instruction of the loop's own blocks now stands in several places.
func (m *Match) copied(f *Frame, loop *cfg.Loop) bool {
	for _, block := range loop.Blocks {
		if f.Loops().Of(block) != loop {
			continue
		}
		for _, in := range block.Instrs {
			b := m.At(f.Point(in))
			if b.Images < 2 || in.Op == ir.OpPhi {
				continue
			}
			// One computation may become several in its own block.
			if first := m.At(b.Image); !code.Pure(in) || first.Instr.Block != m.At(first.Image).Instr.Block {
				return true
			}
		}
	}
	return false
}

// rotated reports whether the test with which every trip began now ends a trip, or comes later in it.
//
//	header:  br i1 %more, label %body, label %exit    =>    body:  ...
//	body:    ...; br label %header                                 br i1 %more, label %body, label %exit
func (m *Match) rotated(f *Frame, loop *cfg.Loop) bool {
	test := m.At(f.Point(loop.Header.Term()))
	if !f.IsSite(test.Instr) || test.Images == 0 || slices.Contains(loop.Latches, loop.Header) {
		return false
	}
	image := m.At(test.Image)
	if image.Same && !m.Guessed && m.shallower(test, image) {
		return false // the loop is no more
	}
	block := image.Instr.Block
	now := m.After.Loops().Of(block)
	return now != nil && (now.Header != block || slices.Contains(now.Latches, block))
}

// inductionChanged compares a phi of a loop's header with what became of it.
//
//	%i = phi i32 [ 0, %entry ], [ %next, %loop ]    =>    %i = phi i32 [ 1, %peeled ], ...    restarted
//	%next = add i32 %i, 1                           =>    %next = add i32 %i, 4               strided
func (m *Match) inductionChanged(f *Frame, loop *cfg.Loop, phi *ir.Instr) (restarted, strided bool) {
	for p := m.At(f.Point(phi)).Image; p != Nowhere; p = m.At(p).Image {
		image := m.At(p).Instr
		now := m.After.Loops().Of(image.Block)
		if now == nil || now.Header != image.Block {
			continue
		}
		start, next := code.StartAndNext(phi, loop)
		newStart, newNext := code.StartAndNext(image, now)
		if start != nil && newStart != nil && m.Term(f, start) != m.Term(m.After, newStart) {
			_, wasConst := start.(*ir.Const)
			restarted = restarted || wasConst || m.addsLoops()
		}
		if next != nil && newNext != nil {
			was := m.Term(f, next)
			base, stride := m.Table.Offset(was)
			newBase, newStride := m.Table.Offset(m.Term(m.After, newNext))
			strided = strided || base == newBase && stride != newStride
		}
	}
	return restarted, strided
}

// interchanged reports whether a loop is now inside one that it enclosed, so that the two sides cannot be walked in step.
func (m *Match) interchanged() bool {
	if m.SameEdges {
		return false
	}
	now := func(loop *cfg.Loop) *cfg.Loop {
		if b := m.At(m.Root.Point(loop.Latches[0].Term())); b.Images == 1 && m.Root.IsSite(b.Instr) {
			return m.After.Loops().Of(m.At(b.Image).Instr.Block)
		}
		return nil
	}
	for _, loop := range m.Root.Loops().Loops {
		if loop.Parent != nil {
			inner, outer := now(loop), now(loop.Parent)
			if distinct := inner != nil && outer != nil && inner != outer; distinct && inner.Contains(outer.Header) {
				return true
			}
		}
	}
	return false
}

// InLoop reports whether a point runs during a loop of a frame.
func (m *Match) InLoop(p Point, f *Frame, loop *cfg.Loop) bool {
	if p < 0 {
		return false
	}
	in := m.At(p).Frame.Lift(m.At(p).Instr, f)
	return in != nil && loop.Contains(in.Block)
}
