// Package walk is the second stage of derive. It runs the code before and after a step
// side by side, on symbolic values, and hands on the graph of the paths that a run can take.
package walk

import (
	"slices"

	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// Limit says why the bounds in a function are wider than its premises allow.
type Limit string

// The limits.
const (
	TooLarge      Limit = "too large"
	Contradictory Limit = "contradictory"
)

// cursor is the part of a path's state that is copied where the path forks.
type cursor struct {
	before, after match.Point // where each side has stopped
	met           match.Point // before the step: where the sides were last known to be together
	metAt         int         // the length of the trace then
	moves, splits int
	failures      int
	narrowed      bool    // an arm that never ran was left out, and the other side may be one that never runs
	joins         [2]Edge // before and after the step; see Tally
}

// walker builds a Graph.
type walker struct {
	m        *match.Match
	values   *match.Values
	graph    *Graph
	rules    rule.Set // those used since the walk left the node
	facts    *symbolic.Facts
	index    map[Node]int
	variants map[Node]int
	switches map[*ir.Instr]*cases
	scratch  []symbolic.Term

	from, budget   int // the node being left, and how many more paths may leave it in step
	tallies        []Tally
	selects        []choice
	trace          []match.Point // the origins of what has run after the step
	visits, forked []int32

	work      int
	stuck     bool // the sides could not agree although nothing was guessed
	watches   []watch
	guessedAt map[match.Point]bool // the sites at which a direction was guessed
}

// The limits of one walk. Past the first three the sides are no longer aligned; past the last it gives up.
const (
	mostPaths    = 96  // from one node
	mostMoves    = 400 // on one path
	mostVisits   = 40  // to one site on one path
	workPerInstr = 100 // instructions walked, for each that the two sides have
	leastWork    = 200_000
)

// fork runs one alternative, and takes back what it did to the path.
func (w *walker) fork(alternative func()) {
	log, facts, tallies, selects, trace := w.values.Mark(), w.facts.Mark(), len(w.tallies), len(w.selects), len(w.trace)
	alternative()
	w.values.Rewind(log)
	w.facts.Undo(facts)
	w.tallies, w.selects, w.trace = w.tallies[:tallies], w.selects[:selects], w.trace[:trace]
}

func (w *walker) leave(n Node) {
	t := cursor{before: n.Before, after: n.After, met: n.Before}
	if w.values.Naming = match.InStep; n.Kind == Unaligned {
		w.values.Naming, t.met = match.Apart, match.Nowhere
	}
	w.recall(n.facts)
	switch n.Kind {
	case Start:
		t.met = match.Nowhere
		t.before = w.proceed(&t, w.m.Root, w.m.Root.Blocks[0].Instrs)
		t.after = w.proceed(&t, w.m.After, w.m.After.Blocks[0].Instrs)
	case Decided:
		arms := w.m.At(n.After).Pair.Arms[n.Arms]
		w.facts.Assume(w.guard(n.Before, arms.Before))
		w.facts.Assume(w.guard(n.After, arms.After))
		t.before = w.take(&t, n.Before, arms.Before)
		t.after = w.take(&t, n.After, arms.After)
	case Meeting:
		w.meet(t, true)
		return
	case Anchored:
		w.passBoth(t)
		return
	}
	w.explore(t)
}

// free reports whether a side has stopped where it need not wait for the other.
func (w *walker) free(p match.Point) bool {
	if p < 0 {
		return false
	}
	here, origin := w.m.At(p), p
	switch {
	case here.Anchor && here.Instr.Op != ir.OpCallBr:
		return false
	case here.Pair != nil:
		origin = here.Origin
	case !here.Paired:
		return true
	}
	return w.apart() && w.m.LoopChangeAt(origin).Reshaped
}

// apart reports whether the path began where the sides may be on different trips of a loop.
func (w *walker) apart() bool { return w.values.Naming == match.Apart }

// endsAtAnchor reports whether a path ends at the anchor that both sides have reached, so that those that meet there are walked on once.
func (w *walker) endsAtAnchor(t cursor) bool {
	const mostMovesPast, mostFailures = 64, 8
	forked, looped := t.splits > 0, w.visits[t.after] > 0
	long := t.moves > mostMovesPast || t.failures > mostFailures
	return w.apart() || forked || looped || long || w.m.At(t.before).ReturnsTwice()
}

// unguessed reports whether all that is known on a path follows from the code since its start.
func (w *walker) unguessed(t cursor) bool { return t.splits == 0 && w.graph.Nodes[w.from].facts == "" }

func (w *walker) atDecision(p match.Point) bool { return p >= 0 && !w.m.At(p).Anchor }

// explore decides which side moves next. A side that has stopped at a paired
// site or an anchor waits for the other to reach its partner.
//
//	br i1 %c, label %a, label %b    =>    switch i32 %k, label %b [ i32 0, label %a ]
//	a:  call void @g()                    a:  call void @g()
//
// Neither site has a pair, so each moves alone. Of the four paths, the two on
// which only one side calls @g are dropped, and that ties the arms together.
func (w *walker) explore(t cursor) {
	switch {
	case t.before == match.Never || t.after == match.Never || w.work <= 0:
	case w.free(t.after):
		w.moveAlone(t, t.after)
	case w.free(t.before):
		w.moveAlone(t, t.before)
	case w.atDecision(t.after):
		w.await(t)
	case w.atDecision(t.before):
		w.moveAlone(t, t.before)
	case t.before < 0 && t.before == t.after:
		w.finish(t, Node{Kind: End})
	case t.after >= 0 && w.m.At(t.after).Origin == t.before:
		if w.endsAtAnchor(t) {
			w.finish(t, Node{Kind: Anchored, Before: t.before, After: t.after})
		} else {
			w.passBoth(t)
		}
	default:
		w.disagree(t)
	}
}

// disagree drops a path on which the sides do different things.
func (w *walker) disagree(t cursor) {
	if from := w.graph.Nodes[w.from]; from.Kind == Decided && w.m.At(from.After).Instr.Op == ir.OpSwitch {
		if arms := w.m.At(from.After).Pair.Arms[from.Arms]; (arms.Before == 0) != (arms.After == 0) {
			return // that a case fell to the default was a guess
		}
	}
	certain := !w.apart() && w.unguessed(t) && t.failures == 0 && !t.narrowed
	foundUnreachable := t.before >= 0 && w.m.At(t.before).Images == 0
	w.stuck = w.stuck || certain && !foundUnreachable
}

// meet lets the two sites of a pair decide together. Unless it is to do so now, the path may end just before them.
func (w *walker) meet(t cursor, now bool) {
	before, after, list := w.options(t.before), w.options(t.after), w.m.At(t.after).Pair.Arms
	known := len(before) == 1 || len(after) == 1
	teachesNothing := t.splits == 0 && !slices.ContainsFunc(w.selects, w.unpaired)
	if !now && !known && (len(list) > 2 || teachesNothing) {
		w.finish(t, Node{Kind: Meeting, Before: t.before, After: t.after})
		return
	}
	w.work -= len(list)
	for i, arms := range list {
		_, wasOpen := slices.BinarySearch(before, arms.Before)
		_, isOpen := slices.BinarySearch(after, arms.After)
		if !wasOpen || !isOpen || !w.m.Ran(t.before, arms.Before) {
			continue
		}
		w.fork(func() {
			w.facts.Assume(w.guard(t.before, arms.Before))
			w.facts.Assume(w.guard(t.after, arms.After))
			w.tallies = append(w.tallies, Tally{Point: t.before, Arm: int32(arms.Before)}, Tally{Point: t.after, Arm: int32(arms.After), Known: known && w.unguessed(t), Join: t.joins[1]})
			t := t
			if !known {
				t.splits++
			}
			w.finish(t, Node{Kind: Decided, Before: t.before, After: t.after, Arms: int32(i)})
		})
	}
}

// passBoth runs an anchor and its image.
func (w *walker) passBoth(t cursor) {
	t.moves++
	t.met, t.metAt = t.before, len(w.trace)
	w.values.Set(&w.visits[t.after], 1)
	if b := w.m.At(t.before); b.Fails {
		if _, invoke, possible := w.handler(b.Frame, b.Instr); possible {
			t.failures++
			w.fork(func() { w.finish(t, Node{Kind: End}) })
			if invoke != nil || w.m.At(t.after).Instr.Op == ir.OpInvoke {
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
func (w *walker) moveAlone(t cursor, p match.Point) {
	onward := func(t cursor, move func(*cursor) match.Point) {
		w.fork(func() {
			if stop := move(&t); w.m.IsAfter(p) {
				t.after = stop
			} else {
				t.before = stop
			}
			w.explore(t)
		})
	}
	in := w.m.At(p).Instr
	if in.Call != nil && in.Op != ir.OpCallBr {
		w.callAlone(t, p, onward)
		return
	}
	options := w.options(p)
	open := len(options)
	known := open == 1 && w.unguessed(t)
	options = slices.DeleteFunc(options, func(arm int) bool { return !w.m.Ran(p, arm) })
	t.narrowed = t.narrowed || len(options) < open
	if w.mustEndUnaligned(t, p, len(options) > 1) {
		w.finish(t, Node{Kind: Unaligned, Before: t.before, After: t.after})
		return
	}
	if len(options) > 1 {
		t.splits++
		w.guessedAt[p] = true
		if w.splitCondition(t, p) {
			return
		}
		w.values.Set(&w.forked[p], 1)
	}
	t.moves++
	w.values.Set(&w.visits[p], w.visits[p]+1)
	if len(options) > 2 {
		w.budget += len(options)
	}
	if len(in.Blocks) == 0 {
		onward(t, func(*cursor) match.Point { return match.Gone })
	}
	for _, arm := range options {
		onward(t, func(t *cursor) match.Point {
			w.facts.Assume(w.guard(p, arm))
			if w.m.At(p).Frame.IsSite(in) {
				w.tallies = append(w.tallies, Tally{Point: p, Arm: int32(arm), Alone: true, Known: known, Join: t.joins[w.m.Side(p)]})
			}
			return w.take(t, p, arm)
		})
	}
}

// mustEndUnaligned reports whether a path has to end before it passes p alone.
func (w *walker) mustEndUnaligned(t cursor, p match.Point, splits bool) bool {
	switch {
	case t.moves == 0 && w.apart():
		return false
	case w.apart():
		return splits || w.visits[p] > 0 || t.moves > mostMoves
	}
	tooLong := t.moves > mostMoves || w.visits[p] > mostVisits
	mayNotFork := w.forked[p] > 0 || w.budget <= 0
	return tooLong || splits && mayNotFork
}

// splitCondition forks on the first test of a branch's condition if it is made
// of several, since the other side may make them one at a time.
//
//	      br i1 %c, label %next, label %no    =>    %both = and i1 %c, %d
//	next: br i1 %d, label %yes, label %no           br i1 %both, label %yes, label %no    ; fork on %c first
func (w *walker) splitCondition(t cursor, p match.Point) bool {
	const mostTests = 16
	if w.m.At(p).Instr.Op != ir.OpBr || w.apart() {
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
func (w *walker) callAlone(t cursor, p match.Point, onward func(cursor, func(*cursor) match.Point)) {
	mayNotFork := w.apart() || w.budget <= 0
	if w.visits[p] > 0 || t.moves > 0 && w.mustEndUnaligned(t, p, mayNotFork) {
		w.finish(t, Node{Kind: Unaligned, Before: t.before, After: t.after})
		return
	}
	t.moves++
	t.failures++
	w.values.Set(&w.visits[p], 1)
	onward(t, func(t *cursor) match.Point { return w.pass(t, p) })
	if _, invoke, possible := w.handler(w.m.At(p).Frame, w.m.At(p).Instr); possible {
		onward(t, func(*cursor) match.Point { return match.Gone })
		if invoke != nil {
			onward(t, func(t *cursor) match.Point { return w.unwind(t, p) })
		}
	}
}

// Together walks the sides of a match, whose sites are paired. If it cannot, it returns no graph, and the limit that it met if any.
func Together(m *match.Match) (*Graph, Limit) {
	if slices.ContainsFunc(m.Frames, widensPad) {
		return nil, ""
	}
	for _, ordering := range []match.Ordering{match.AllEffects, match.VisibleEffects} {
		m.FindAnchors(ordering)
		if slices.ContainsFunc(m.Places, losesLongjmp) {
			return nil, ""
		}
		w := walkOnce(m, nil)
		if w.work <= 0 {
			return nil, TooLarge
		}
		if w.stuck {
			continue
		}
		if watches := w.watchesFor(); watches != nil {
			if again := walkOnce(m, watches); again.work > 0 {
				w = again
			}
		}
		return w.graph, ""
	}
	return nil, Contradictory
}

// losesLongjmp reports whether a run may come back to a place at which the walk has no node.
func losesLongjmp(p match.Place) bool {
	return p.Instr != nil && !p.Anchor && p.ReturnsTwice()
}

func walkOnce(m *match.Match, watches []watch) *walker {
	w := &walker{
		m: m, values: m.NewValues(match.InStep), graph: &Graph{Match: m, Nodes: []Node{{Kind: Start}}},
		index: map[Node]int{}, variants: map[Node]int{}, switches: map[*ir.Instr]*cases{},
		visits: make([]int32, len(m.Places)), forked: make([]int32, len(m.Places)),
		work: leastWork + workPerInstr*len(m.Places), watches: watches, guessedAt: map[match.Point]bool{},
	}
	w.facts = symbolic.NewFacts(m.Table)
	for ; w.from < len(w.graph.Nodes) && w.work > 0; w.from++ {
		w.budget, w.rules, w.values.Rules = mostPaths, 0, 0
		w.fork(func() { w.leave(w.graph.Nodes[w.from]) })
		w.graph.Rules = append(w.graph.Rules, w.rules|w.values.Rules)
	}
	return w
}
