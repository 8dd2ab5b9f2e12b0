package derive

import (
	"slices"

	"weighbridge/internal/derive/symbolic"
)

// Selects lead nowhere and passes reorder them freely, so a walk does not stop
// at them. It notes their conditions, and sorts them out when a path ends.

// choice is one run of a select.
type choice struct {
	point     point
	condition symbolic.Term
	join      edge
}

// group holds the selects on a path that test one undecided condition. Each is given with the arm that it takes when that holds.
type group []tally

func (w *walker) unpaired(c choice) bool { return w.at(c.point).pair == nil && !w.at(c.point).paired }

// finish ends a path at a node.
func (w *walker) finish(t trail, to node) {
	if len(w.selects) == 0 {
		w.arrive(to, nil)
		return
	}
	const mostForks = 4
	w.settle(t, to, w.unified(t), mostForks)
}

// unified returns the selects of the path, those of each trusted pair with one condition.
func (w *walker) unified(t trail) []choice {
	choices := slices.Clone(w.selects)
	if w.naming == apart {
		return choices
	}
	runs := make(map[point]*[2][]int) // by origin: the runs before and after the step
	for i, c := range choices {
		origin, side := c.point, w.side(c.point)
		if side == 1 {
			origin = w.at(c.point).origin
		}
		if !w.unpaired(c) {
			if runs[origin] == nil {
				runs[origin] = new([2][]int)
			}
			runs[origin][side] = append(runs[origin][side], i)
		}
	}
	for origin, sides := range runs {
		if s := w.shapeAt(origin); len(sides[0]) != len(sides[1]) || s.reshaped && !w.inLoop(t.met, w.at(origin).frame, s.loop) && !w.inLoop(w.nodes[w.from].before, w.at(origin).frame, s.loop) {
			continue
		}
		for k := range sides[0] {
			before, after := &choices[sides[0][k]], &choices[sides[1][k]]
			var flip symbolic.Term
			if w.at(after.point).pair.crossed {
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
func (w *walker) settle(t trail, to node, choices []choice, forks int) {
	var conditions []symbolic.Term
	var groups []group
	var decided []tally
	index := make(map[symbolic.Term]int)
	w.work -= len(choices)
	for _, c := range choices {
		plain, _ := c.condition.Plain()
		if outcome := w.facts.Decide(c.condition); outcome <= symbolic.True {
			arm := outcome.Not()
			if !w.ran(c.point, int(arm)) {
				return
			}
			decided = append(decided, tally{point: c.point, arm: int32(arm), known: w.unguessed(t), alone: w.unpaired(c), join: c.join})
			continue
		}
		if _, found := index[plain]; !found {
			index[plain], conditions, groups = len(groups), append(conditions, plain), append(groups, nil)
		}
		groups[index[plain]] = append(groups[index[plain]], tally{point: c.point, arm: int32(c.condition & 1)})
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
func (w *walker) linking(to node, conditions []symbolic.Term, groups []group) (symbolic.Term, bool) {
	lone := make([]bool, len(groups))
	for i, g := range groups {
		lone[i] = !slices.ContainsFunc(g, func(s tally) bool { return !w.isAfter(s.point) })
		if lone[i] || !slices.ContainsFunc(g, func(s tally) bool { return w.isAfter(s.point) }) {
			w.puzzling[g[0].point] = true
		}
	}
	if slices.Contains(lone, true) {
		first := make(map[symbolic.Term]int) // the first group that tests each value
		for i, condition := range conditions {
			for _, test := range w.facts.Open(condition) {
				if other, found := first[w.subject(test)]; !found {
					first[w.subject(test)] = i
				} else if other != i && (lone[i] || lone[other]) {
					return test, true
				}
			}
		}
	}
	if to.kind != end && to.kind != adrift && w.naming == inStep && len(conditions) > 0 {
		for _, watch := range w.watches {
			if w.live(watch, to) {
				if plain, _ := w.term(watch.frame, watch.value).Plain(); slices.Contains(conditions, plain) {
					return plain, true
				}
			}
		}
	}
	return 0, false
}
