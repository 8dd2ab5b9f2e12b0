package derive

import (
	"slices"

	"weighbridge/internal/cfg"
	"weighbridge/internal/ir"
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
		if !w.ahead(origin, s.loop) {
			// Nothing tells whether the step did away with this test, so both must be allowed for.
			t.splits++
			w.fork(func() { w.meet(t, true) })
		}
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
	var since []point
	for _, p := range w.trace[t.metAt:] {
		if origin := w.at(p).origin; w.inLoop(origin, w.at(t.before).frame, s.loop) {
			since = append(since, origin)
		}
	}
	slices.Sort(since)
	ran := len(since)
	return len(slices.Compact(since)) == ran
}

// ahead reports whether the path has run a part of the loop around a site more often after the step than before it.
// What leads up to the site in a trip does not count, since a pass may repeat that to test the same ahead of the loop.
func (w *walker) ahead(site point, loop *cfg.Loop) bool {
	lead := make(map[point]int)
	vanished := make(map[ir.Op]int) // one of the loop's instructions may have been moved to stand for these too
	for _, p := range w.trace {
		switch here := w.at(p); {
		case w.isAfter(p):
			lead[here.origin]++
		case here.images == 0:
			vanished[here.in.Op]++
		default:
			lead[p]--
		}
	}
	w.work -= len(w.trace) / 8
	f := w.at(site).frame
	for p, runs := range lead {
		if w.inLoop(p, f, loop) && runs > vanished[w.at(p).in.Op] &&
			!f.dominators().Dominates(w.at(p).frame.lift(w.at(p).in, f).Block, w.at(site).in.Block) {
			return true
		}
	}
	return false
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
