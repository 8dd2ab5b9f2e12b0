package derive

import (
	"slices"

	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// trail is the part of a path's state that is copied where the path forks.
type trail struct {
	before, after point // where each side has stopped
	met           point // before the step: where the sides were last known to be together
	metAt         int   // the length of the trace then
	moves, splits int
	failures      int
	narrowed      bool    // an arm that never ran was left out, and the other side may be one that never runs
	joins         [2]edge // before and after the step; see tally
}

// walker builds a product.
type walker struct {
	*values
	product
	facts    *symbolic.Facts
	index    map[node]int
	variants map[node]int
	switches map[*ir.Instr]*cases
	scratch  []symbolic.Term

	from, budget   int // the node being left, and how many more paths may leave it in step
	tallies        []tally
	selects        []choice
	trace          []point // the origins of what has run after the step
	visits, forked []int32

	work     int
	stuck    bool // the sides could not agree although nothing was guessed
	watches  []watch
	puzzling map[point]bool // the sites at which a direction was guessed
}

// The limits of one walk. Past the first three it goes adrift; past the last it gives up.
const (
	mostPaths    = 96  // from one node
	mostMoves    = 400 // on one path
	mostVisits   = 40  // to one site on one path
	workPerInstr = 100 // instructions walked, for each that the two sides have
	leastWork    = 200_000
)

func (u *unit) walk(watches []watch) *walker {
	w := &walker{
		values: u.newValues(inStep), index: map[node]int{}, variants: map[node]int{}, switches: map[*ir.Instr]*cases{},
		visits: make([]int32, len(u.places)), forked: make([]int32, len(u.places)),
		work: leastWork + workPerInstr*len(u.places), watches: watches, puzzling: map[point]bool{},
	}
	w.facts = symbolic.NewFacts(u.table)
	w.nodes = []node{{kind: start}}
	for ; w.from < len(w.nodes) && w.work > 0; w.from++ {
		w.budget = mostPaths
		w.fork(func() { w.leave(w.nodes[w.from]) })
	}
	return w
}

// fork runs one alternative, and takes back what it did to the path.
func (w *walker) fork(alternative func()) {
	log, facts, tallies, selects, trace := len(w.log), w.facts.Mark(), len(w.tallies), len(w.selects), len(w.trace)
	alternative()
	w.rewind(log)
	w.facts.Undo(facts)
	w.tallies, w.selects, w.trace = w.tallies[:tallies], w.selects[:selects], w.trace[:trace]
}

func (w *walker) leave(n node) {
	t := trail{before: n.before, after: n.after, met: n.before}
	if w.naming = inStep; n.kind == adrift {
		w.naming, t.met = apart, nowhere
	}
	w.recall(n.facts)
	switch n.kind {
	case start:
		t.met = nowhere
		t.before = w.proceed(&t, w.root, w.root.Blocks[0].Instrs)
		t.after = w.proceed(&t, w.after, w.after.Blocks[0].Instrs)
	case decided:
		arms := w.at(n.after).pair.arms[n.arms]
		w.facts.Assume(w.guard(n.before, arms.before))
		w.facts.Assume(w.guard(n.after, arms.after))
		t.before = w.take(&t, n.before, arms.before)
		t.after = w.take(&t, n.after, arms.after)
	case meeting:
		w.meet(t, true)
		return
	case anchored:
		w.passBoth(t)
		return
	}
	w.explore(t)
}

// free reports whether a side has stopped where it need not wait for the other.
func (w *walker) free(p point) bool {
	if p < 0 || w.at(p).anchor && w.at(p).in.Op != ir.OpCallBr {
		return false
	}
	here, origin := w.at(p), p
	if here.pair != nil {
		origin = here.origin
	}
	return here.pair == nil && !here.paired || w.naming == apart && w.shapeAt(origin).reshaped
}

// unguessed reports whether all that is known on a path follows from the code since its start.
func (w *walker) unguessed(t trail) bool { return t.splits == 0 && w.nodes[w.from].facts == "" }

// side is 0 for a point before the step and 1 for one after it.
func (u *unit) side(p point) int {
	if u.isAfter(p) {
		return 1
	}
	return 0
}

func (w *walker) decides(p point) bool { return p >= 0 && !w.at(p).anchor }

// explore decides which side moves next. A side that has stopped at a trusted
// site or an anchor waits for the other to reach its partner.
func (w *walker) explore(t trail) {
	switch {
	case t.before == never || t.after == never || w.work <= 0:
	case w.free(t.after):
		w.moveAlone(t, t.after)
	case w.free(t.before):
		w.moveAlone(t, t.before)
	case w.decides(t.after):
		w.await(t)
	case w.decides(t.before):
		w.moveAlone(t, t.before)
	case t.before < 0 && t.before == t.after:
		w.finish(t, node{kind: end})
	case t.after >= 0 && w.at(t.after).origin == t.before:
		const often, rarely = 8, 64
		if w.naming == apart || t.splits > 0 || w.visits[t.after] > 0 || t.moves > rarely || t.failures > often || ReturnsTwice(w.at(t.before).in) {
			w.finish(t, node{kind: anchored, before: t.before, after: t.after})
		} else {
			w.passBoth(t)
		}
	default:
		w.disagree(t)
	}
}

// disagree drops a path on which the sides do different things.
func (w *walker) disagree(t trail) {
	if from := w.nodes[w.from]; from.kind == decided && w.at(from.after).in.Op == ir.OpSwitch {
		if arms := w.at(from.after).pair.arms[from.arms]; (arms.before == 0) != (arms.after == 0) {
			return // that a case fell to the default was a guess
		}
	}
	w.stuck = w.stuck || w.naming == inStep && w.unguessed(t) && t.failures == 0 && !t.narrowed && (t.before < 0 || w.at(t.before).images > 0)
}

// meet lets the two sites of a pair decide together.
func (w *walker) meet(t trail, now bool) {
	before, after, list := w.options(t.before), w.options(t.after), w.at(t.after).pair.arms
	known := len(before) == 1 || len(after) == 1
	if !now && !known && (len(list) > 2 || t.splits == 0 && !slices.ContainsFunc(w.selects, w.unpaired)) {
		w.finish(t, node{kind: meeting, before: t.before, after: t.after})
		return
	}
	w.work -= len(list)
	for i, arms := range list {
		_, wasOpen := slices.BinarySearch(before, arms.before)
		_, isOpen := slices.BinarySearch(after, arms.after)
		if !wasOpen || !isOpen || !w.ran(t.before, arms.before) {
			continue
		}
		w.fork(func() {
			w.facts.Assume(w.guard(t.before, arms.before))
			w.facts.Assume(w.guard(t.after, arms.after))
			w.tallies = append(w.tallies, tally{point: t.before, arm: int32(arms.before)}, tally{point: t.after, arm: int32(arms.after), known: known && w.unguessed(t), join: t.joins[1]})
			t := t
			if !known {
				t.splits++
			}
			w.finish(t, node{kind: decided, before: t.before, after: t.after, arms: int32(i)})
		})
	}
}

// passBoth runs an anchor and its image.
func (w *walker) passBoth(t trail) {
	t.moves++
	t.met, t.metAt = t.before, len(w.trace)
	w.set(&w.visits[t.after], 1)
	if b := w.at(t.before); b.fails {
		if _, invoke, possible := handler(b.frame, b.in); possible {
			t.failures++
			w.fork(func() { w.finish(t, node{kind: end}) })
			if invoke != nil || w.at(t.after).in.Op == ir.OpInvoke {
				w.fork(func() {
					thrown := t
					thrown.before = w.unwind(&thrown, t.before)
					thrown.after = w.unwind(&thrown, t.after)
					w.explore(thrown)
				})
			}
		}
	}
	t.before = w.pass(&t, t.before)
	t.after = w.pass(&t, t.after)
	w.explore(t)
}

// moveAlone moves the side that has stopped at p along each way that is open to it.
func (w *walker) moveAlone(t trail, p point) {
	onward := func(t trail, move func(*trail) point) {
		w.fork(func() {
			if stop := move(&t); w.isAfter(p) {
				t.after = stop
			} else {
				t.before = stop
			}
			w.explore(t)
		})
	}
	in := w.at(p).in
	if in.Call != nil && in.Op != ir.OpCallBr {
		w.callAlone(t, p, onward)
		return
	}
	options := w.options(p)
	open := len(options)
	known := open == 1 && w.unguessed(t)
	options = slices.DeleteFunc(options, func(arm int) bool { return !w.ran(p, arm) })
	t.narrowed = t.narrowed || len(options) < open
	if w.mustDrift(t, p, len(options) > 1) {
		w.finish(t, node{kind: adrift, before: t.before, after: t.after})
		return
	}
	if len(options) > 1 {
		t.splits++
		w.puzzling[p] = true
		if w.splitCondition(t, p) {
			return
		}
		w.set(&w.forked[p], 1)
	}
	t.moves++
	w.set(&w.visits[p], w.visits[p]+1)
	if len(options) > 2 {
		w.budget += len(options)
	}
	if len(in.Blocks) == 0 {
		onward(t, func(*trail) point { return gone })
	}
	for _, arm := range options {
		onward(t, func(t *trail) point {
			w.facts.Assume(w.guard(p, arm))
			if w.at(p).frame.isSite(in) {
				w.tallies = append(w.tallies, tally{point: p, arm: int32(arm), alone: true, known: known, join: t.joins[w.side(p)]})
			}
			return w.take(t, p, arm)
		})
	}
}

// mustDrift reports whether a path has to end before it passes p alone.
func (w *walker) mustDrift(t trail, p point, splits bool) bool {
	switch {
	case t.moves == 0 && w.naming == apart:
		return false
	case w.naming == apart:
		return splits || w.visits[p] > 0 || t.moves > mostMoves
	}
	return t.moves > mostMoves || w.visits[p] > mostVisits || splits && (w.forked[p] > 0 || w.budget <= 0)
}

// splitCondition forks on the first test of a branch's condition if it is made
// of several, since the other side may make them one at a time.
func (w *walker) splitCondition(t trail, p point) bool {
	const mostTests = 16
	if w.at(p).in.Op != ir.OpBr || w.naming == apart {
		return false
	}
	tests := w.facts.Open(w.guard(p, 0))
	if len(tests) < 2 || len(tests) > mostTests {
		return false
	}
	w.either(tests[0], func() { w.explore(t) })
	return true
}

func (w *walker) either(test symbolic.Term, next func()) {
	for _, outcome := range []symbolic.Term{test, test.Not()} {
		w.fork(func() {
			w.work--
			w.facts.Assume(outcome)
			next()
		})
	}
}

// callAlone passes a call that may not return and is no anchor.
func (w *walker) callAlone(t trail, p point, onward func(trail, func(*trail) point)) {
	if w.visits[p] > 0 || t.moves > 0 && w.mustDrift(t, p, w.naming == apart || w.budget <= 0) {
		w.finish(t, node{kind: adrift, before: t.before, after: t.after})
		return
	}
	t.moves++
	t.failures++
	w.set(&w.visits[p], 1)
	onward(t, func(t *trail) point { return w.pass(t, p) })
	if _, invoke, possible := handler(w.at(p).frame, w.at(p).in); possible {
		onward(t, func(*trail) point { return gone })
		if invoke != nil {
			onward(t, func(t *trail) point { return w.unwind(t, p) })
		}
	}
}
