package derive

import (
	"slices"

	"weighbridge/internal/ir/cfg"
)

// This file tells whether the two sites of a pair, in a loop that the step
// reshaped, have been reached on the same trip of it.

// await moves on from a trusted site after the step.
func (w *walker) await(t trail) {
	origin := w.at(t.after).origin
	s := w.shapeAt(origin)
	switch {
	case t.before == origin && w.aligned(t, s):
		w.meet(t, false)
	case t.before == origin:
		// The step may have done away with this run of the test, or not. Anchors and counts often rule one out.
		t.splits++
		w.fork(func() { w.meet(t, true) })
		t.met = nowhere
		w.moveAlone(t, t.before)
	case s.reshaped && w.visits[origin] > 0 && (!w.decides(t.before) || !w.inLoop(t.before, w.at(origin).frame, s.loop)):
		w.moveAlone(t, t.after)
	case w.decides(t.before):
		if w.mayBeBorrowed(t) {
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
func (w *walker) mayBeBorrowed(t trail) bool {
	a := w.at(t.after)
	return !a.same && w.at(a.origin).frame == w.root && w.at(t.before).paired && len(w.options(t.before)) > 1
}

func (u *unit) inLoop(p point, f *frame, loop *cfg.Loop) bool {
	if p < 0 {
		return false
	}
	in := u.at(p).frame.lift(u.at(p).in, f)
	return in != nil && loop.Contains(in.Block)
}

// aligned reports whether the two sites of a pair, in a loop of the given shape, are on the same trip of it.
func (w *walker) aligned(t trail, s shape) bool {
	if !s.reshaped || w.sameTest(t) {
		return true
	}
	if !w.inLoop(t.met, w.at(t.before).frame, s.loop) || s.strided && t.met == t.before {
		return false
	}
	since := slices.Clone(w.trace[t.metAt:])
	since = slices.DeleteFunc(since, func(p point) bool { return !w.inLoop(p, w.at(t.before).frame, s.loop) })
	slices.Sort(since)
	ran := len(since)
	return len(slices.Compact(since)) == ran
}

// sameTest reports whether the two sites of a pair test the same values. Equal constant outcomes do not show that.
func (w *walker) sameTest(t trail) bool {
	b, a := w.at(t.before), w.at(t.after)
	was, _ := w.term(b.frame, b.in.Args[0]).Plain()
	is, _ := w.term(a.frame, a.in.Args[0]).Plain()
	if _, isConst := w.table.Value(was); !isConst {
		return was == is
	}
	before, after := w.sameComparison(b, a)
	return after != nil && w.term(b.frame, before.Args[0]) == w.term(a.frame, after.Args[0]) && w.term(b.frame, before.Args[1]) == w.term(a.frame, after.Args[1])
}
