package walk

import (
	"slices"

	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
)

// This file tells whether the two sites of a pair, in a loop that the step
// reshaped, have been reached on the same trip of it.

// await moves on from a paired site after the step.
//
//	header:  br i1 %more, label %body, label %exit    =>    body:  ...
//	body:    ...; br label %header                                 br i1 %more, label %body, label %exit
//
// The guard was folded away, so the first run of the old test goes with no run of the new one.
func (w *walker) await(t cursor) {
	origin := w.m.At(t.after).Origin
	s := w.m.LoopChangeAt(origin)
	if s.Reshaped {
		w.rules |= rule.ReshapedLoop
	}
	switch {
	case t.before == origin && w.aligned(t, s):
		w.meet(t, false)
	case t.before == origin:
		// The step may have done away with this run of the test, or not. Anchors and counts often rule one out.
		t.splits++
		w.fork(func() { w.meet(t, true) })
		t.met = match.Nowhere
		w.moveAlone(t, t.before)
	case s.Reshaped && w.visits[origin] > 0 && !w.decidesIn(t.before, origin, s):
		// The side before the step has made this test already, and has no more to make in the loop.
		w.moveAlone(t, t.after)
	case w.atDecision(t.before):
		if w.mayBeBorrowed(t) {
			w.rules |= rule.RepeatedTest
			t.splits++
			w.fork(func() { w.moveAlone(t, t.after) })
		}
		w.moveAlone(t, t.before)
	default:
		w.disagree(t)
	}
}

// mayBeBorrowed reports whether the site after the step may be a new test with the condition and the origin of
// an old one. The sign is that, to reach that origin, the other side would have to pass a test that is still needed.
func (w *walker) mayBeBorrowed(t cursor) bool {
	a := w.m.At(t.after)
	ownCopy := !a.Same && w.m.At(a.Origin).Frame == w.m.Root
	return ownCopy && w.m.At(t.before).Paired && len(w.options(t.before)) > 1
}

// aligned reports whether the two sites of a pair are on the same trip of their loop: they test the same
// values, or the sides were together earlier in the loop, and nothing of it has run twice since.
func (w *walker) aligned(t cursor, s match.LoopChange) bool {
	if !s.Reshaped || w.sameTest(t) && !w.sameOnEveryTrip(t.before, s) {
		return true
	}
	if !w.m.InLoop(t.met, w.m.At(t.before).Frame, s.Loop) || s.Strided && t.met == t.before {
		return false
	}
	since := slices.Clone(w.trace[t.metAt:])
	since = slices.DeleteFunc(since, func(p match.Point) bool { return !w.m.InLoop(p, w.m.At(t.before).Frame, s.Loop) })
	slices.Sort(since)
	ran := len(since)
	return len(slices.Compact(since)) == ran
}

// sameOnEveryTrip reports whether a test cannot tell the first trip of a loop from the one at which a vector loop hands over.
func (w *walker) sameOnEveryTrip(p match.Point, s match.LoopChange) bool {
	b := w.m.At(p)
	return s.Shared && b.Frame.Invariant(b.Instr.Args[0], s.Loop)
}

// sameTest reports whether the two sites of a pair test the same values. Equal constant outcomes do not show that.
func (w *walker) sameTest(t cursor) bool {
	b, a := w.m.At(t.before), w.m.At(t.after)
	was, _ := w.values.Term(b.Frame, b.Instr.Args[0]).Plain()
	is, _ := w.values.Term(a.Frame, a.Instr.Args[0]).Plain()
	if _, isConst := w.m.Table.Value(was); !isConst {
		return was == is
	}
	before, after := w.m.SameComparison(b, a)
	sameOperand := func(i int) bool {
		return w.values.Term(b.Frame, before.Args[i]) == w.values.Term(a.Frame, after.Args[i])
	}
	return after != nil && sameOperand(0) && sameOperand(1)
}

// decidesIn reports whether p is a decision in the loop around origin.
func (w *walker) decidesIn(p, origin match.Point, s match.LoopChange) bool {
	return w.atDecision(p) && w.m.InLoop(p, w.m.At(origin).Frame, s.Loop)
}
