package walk

import (
	"slices"

	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/symbolic"
)

// Selects lead nowhere and passes reorder them freely, so a walk does not stop
// at them. It notes their conditions, and sorts them out when a path ends.

// choice is one run of a select.
type choice struct {
	point     match.Point
	condition symbolic.Term
	join      Edge
}

// Group holds the selects on a path that test one undecided condition. Each is given with the arm that it takes when that holds.
type Group []Tally

func (w *walker) unpaired(c choice) bool {
	return w.m.At(c.point).Pair == nil && !w.m.At(c.point).Paired
}

// finish ends a path at a node.
func (w *walker) finish(t cursor, to Node) {
	if len(w.selects) == 0 {
		w.arrive(to, nil)
		return
	}
	const mostForks = 4
	w.settle(t, to, w.unified(t), mostForks)
}

// unified returns the selects of the path, those of each pair with one condition.
func (w *walker) unified(t cursor) []choice {
	choices := slices.Clone(w.selects)
	if w.apart() {
		return choices
	}
	runs := make(map[match.Point]*[2][]int) // by origin: the runs before and after the step
	for i, c := range choices {
		origin, side := c.point, w.m.Side(c.point)
		if side == 1 {
			origin = w.m.At(c.point).Origin
		}
		if !w.unpaired(c) {
			if runs[origin] == nil {
				runs[origin] = new([2][]int)
			}
			runs[origin][side] = append(runs[origin][side], i)
		}
	}
	for origin, sides := range runs {
		if len(sides[0]) != len(sides[1]) || !w.onSameTrip(t, origin) {
			continue
		}
		for k := range sides[0] {
			before, after := &choices[sides[0][k]], &choices[sides[1][k]]
			var flip symbolic.Term
			if w.m.At(after.point).Pair.Crossed {
				flip = 1
			}
			if w.facts.Decide(after.condition) > symbolic.True {
				after.condition = before.condition ^ flip
			} else if w.facts.Decide(before.condition) > symbolic.True {
				before.condition = after.condition ^ flip
			}
		}
	}
	return choices
}

// settle tallies the selects that the path decides and groups the others. It
// forks the path where that relates a select to a different one.
//
//	%a = select i1 %c, i32 1, i32 2    =>    %both = and i1 %c, %d
//	%b = select i1 %d, i32 %a, i32 2         %b = select i1 %both, i32 1, i32 2    ; fork on %c, then on %d
func (w *walker) settle(t cursor, to Node, choices []choice, forks int) {
	var conditions []symbolic.Term
	var groups []Group
	var decided []Tally
	index := make(map[symbolic.Term]int)
	w.work -= len(choices)
	for _, c := range choices {
		plain, _ := c.condition.Plain()
		if outcome := w.facts.Decide(c.condition); outcome <= symbolic.True {
			arm := outcome.Not()
			w.settled(w.m.At(c.point).Instr)
			if !w.m.Ran(c.point, int(arm)) {
				return
			}
			decided = append(decided, Tally{Point: c.point, Arm: int32(arm), Known: w.unguessed(t), Alone: w.unpaired(c), Join: c.join})
			continue
		}
		if i, found := index[plain]; !found {
			index[plain], conditions, groups = len(groups), append(conditions, plain), append(groups, nil)
		} else if !w.arePair(groups[i][0].Point, c.point) {
			w.rules |= rule.ImpliedCondition
		}
		groups[index[plain]] = append(groups[index[plain]], Tally{Point: c.point, Arm: int32(c.condition & 1)})
	}
	if test, found := w.linking(to, conditions, groups); found && forks > 0 {
		t.splits++
		w.either(test, func() { w.settle(t, to, choices, forks-1) })
		return
	}
	w.tallies = append(w.tallies, decided...)
	w.arrive(to, groups)
}

// linking returns a test that bears on a select after the step that nothing is
// known about and on another select, or on a site further on.
func (w *walker) linking(to Node, conditions []symbolic.Term, groups []Group) (symbolic.Term, bool) {
	lone := make([]bool, len(groups))
	for i, g := range groups {
		lone[i] = !slices.ContainsFunc(g, func(s Tally) bool { return !w.m.IsAfter(s.Point) })
		if lone[i] || !slices.ContainsFunc(g, func(s Tally) bool { return w.m.IsAfter(s.Point) }) {
			w.guessedAt[g[0].Point] = true
		}
	}
	if slices.Contains(lone, true) {
		first := make(map[symbolic.Term]int) // the first group that tests each value
		for i, condition := range conditions {
			for _, test := range w.facts.Open(condition) {
				if other, found := first[w.m.Subject(test)]; !found {
					first[w.m.Subject(test)] = i
				} else if other != i && (lone[i] || lone[other]) {
					return test, true
				}
			}
		}
	}
	if remembers := to.Kind != End && to.Kind != Unaligned && !w.apart(); remembers && len(conditions) > 0 {
		for _, watch := range w.watches {
			if w.live(watch, to) {
				if plain, _ := w.values.Term(watch.frame, watch.value).Plain(); slices.Contains(conditions, plain) {
					return plain, true
				}
			}
		}
	}
	return 0, false
}

// onSameTrip reports whether the runs of a select and of its images on the path are those of the same trips.
func (w *walker) onSameTrip(t cursor, origin match.Point) bool {
	change, f := w.m.LoopChangeAt(origin), w.m.At(origin).Frame
	if !change.Reshaped {
		return true
	}
	w.rules |= rule.ReshapedLoop
	return w.m.InLoop(t.met, f, change.Loop) || w.m.InLoop(w.graph.Nodes[w.from].Before, f, change.Loop)
}

func (w *walker) arePair(p, q match.Point) bool {
	after, before := w.m.At(min(p, q)), max(p, q)
	return after.Pair != nil && after.Origin == before
}
