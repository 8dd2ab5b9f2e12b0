package linear

import (
	"encoding/binary"
	"iter"
	"slices"
)

// Form is a sum of terms, divided by a whole number.
type Form struct {
	Terms []Term
	Over  int64
}

// Price says how much a multiple of a given variable burdens a form.
type Price func(v Var, negative, scaled bool) int

// Vocabulary is the variables of a system that forms may use.
type Vocabulary struct {
	system *System
	given  func(Var) bool
	leads  map[Var][]int32 // for a variable that is not given, a few of its equations that have one that is
}

// Given returns a vocabulary. Propagate must have been called.
func (s *System) Given(given func(Var) bool) *Vocabulary {
	const mostLeads = 4
	v := &Vocabulary{s, given, map[Var][]int32{}}
	for row, terms := range s.rows {
		if !slices.ContainsFunc(terms, func(t Term) bool { return given(t.Var) }) {
			continue
		}
		for _, t := range terms {
			if !given(t.Var) && len(v.leads[t.Var]) < mostLeads {
				v.leads[t.Var] = append(v.leads[t.Var], int32(row))
			}
		}
	}
	return v
}

// Express returns for each target a cheap form that equals it in every solution, or nil if the nearest equations give none.
func (v *Vocabulary) Express(targets []Var, price Price) []Form {
	const firstRows, mostRows, mostWork = 256, 4096, 500_000
	e := &elimination{system: v.system, given: v.given, pivots: map[Var]sparse{}}
	done, batch := 0, firstRows
	for row := range v.nearest(targets) {
		if done == batch {
			if forms := e.forms(targets, price); forms != nil || done == mostRows {
				return forms
			}
			batch *= 2
		}
		e.add(row)
		if done++; e.work >= mostWork {
			break
		}
	}
	return e.forms(targets, price)
}

// nearest yields the equations that open variables connect the targets to, the nearest first. A variable that very
// many have, such as the count of a block with a thousand selects, gives them in turns, and its leads in the first.
func (v *Vocabulary) nearest(targets []Var) iter.Seq[[]Term] {
	const rowsInATurn = 64
	type turn struct {
		of   Var
		from int32 // an entry of uses
	}
	return func(yield func([]Term) bool) {
		var turns []turn
		s, seenVars, seenRows := v.system, map[Var]bool{}, map[int32]bool{}
		reach := func(x Var) {
			if !seenVars[x] && !s.Fixed(x) {
				seenVars[x], turns = true, append(turns, turn{x, s.vars[x].rows})
			}
		}
		for _, x := range targets {
			reach(x)
		}
		var rows []int32
		for next := 0; next < len(turns); next++ {
			t := turns[next]
			for rows = rows[:0]; t.from >= 0 && len(rows) < rowsInATurn; t.from = s.uses[t.from].next {
				rows = append(rows, s.uses[t.from].row)
			}
			if t.from >= 0 {
				rows, turns = append(rows, v.leads[t.of]...), append(turns, t)
			}
			for _, row := range rows {
				if seenRows[row] {
					continue
				}
				if seenRows[row] = true; !yield(s.rows[row]) {
					return
				}
				for _, term := range s.rows[row] {
					reach(term.Var)
				}
			}
		}
	}
}

// elimination rids equations of the variables that are not given. Those stand at their
// negated numbers, so they come first, and a sum comes before the parts that define it.
type elimination struct {
	system    *System
	given     func(Var) bool
	pivots    map[Var]sparse // by their first coordinate
	relations []sparse       // among the given variables alone
	work      int
}

// reduce returns what the pivots leave of a sum. A variable that is fixed, but not at 0, stays in it as an unknown.
func (e *elimination) reduce(terms []Term) (rest sparse) {
	for _, t := range terms {
		if _, most := e.system.Interval(t.Var); most == 0 {
			continue
		}
		if !e.given(t.Var) {
			t.Var = -t.Var
		}
		rest = append(rest, coordinate{t.Var, whole(t.Coef)})
	}
	slices.SortFunc(rest, func(a, b coordinate) int { return int(a.at - b.at) })
	for len(rest) > 0 && e.pivots[rest[0].at] != nil {
		pivot := e.pivots[rest[0].at]
		rest = rest.less(rest[0].value.div(pivot[0].value), pivot)
		e.work += len(rest)
	}
	return rest
}

func (s sparse) hasUnknown() bool { return len(s) > 0 && s[0].at < 0 }

func (e *elimination) add(row []Term) {
	if rest := e.reduce(row); rest.hasUnknown() {
		e.pivots[rest[0].at] = rest
	} else if len(rest) > 0 {
		e.relations = append(e.relations, rest)
	}
}

func (e *elimination) forms(targets []Var, price Price) (forms []Form) {
	sums := make([]sparse, len(targets))
	for i, v := range targets {
		if sums[i] = e.reduce([]Term{{1, v}}); sums[i].hasUnknown() {
			return nil
		}
	}
	e.combineRelations()
	for _, sum := range sums {
		// The multiple of 1 that makes the sum whole is its denominator.
		terms := append(sparse{{Zero, whole(1)}}, e.cheapest(sum, price)...).inWholeNumbers()
		if terms == nil {
			return nil
		}
		forms = append(forms, Form{Terms: terms[1:], Over: terms[0].Coef})
	}
	return forms
}

// combineRelations applies each relation of two variables to the others, since cheapest takes one at a time.
//
//	true = 49 false,  runs = true + false    =>    runs = 50 false
func (e *elimination) combineRelations() {
	const mostAdded = 256
	var added []sparse
	for _, pair := range e.relations {
		if len(pair) != 2 || len(added) > mostAdded {
			continue
		}
		for _, other := range e.relations {
			added = append(added, other.cancelledBy(pair)...)
		}
	}
	e.relations = append(e.relations, added...)
}

// cheapest searches, best first, among the sums that the relations make equal to one.
func (e *elimination) cheapest(start sparse, price Price) sparse {
	const mostExpanded, mostTried = 64, 1500
	type candidate struct {
		sum  sparse
		cost int
	}
	priced := func(sum sparse) candidate {
		c := candidate{sum: sum}
		for _, x := range sum {
			cost := price(x.at, x.value.sign() < 0, x.value != whole(1) && x.value != whole(-1))
			if c.cost += cost; x.value.big != nil {
				c.cost += cost // a fraction is as bad as a second term
			}
		}
		return c
	}
	best := priced(start)
	open, seen := []candidate{best}, map[string]bool{start.key(): true}
	for expanded := 0; len(open) > 0 && expanded < mostExpanded && len(seen) < mostTried; expanded++ {
		from := open[0]
		if open = open[1:]; from.cost < best.cost {
			best = from
		}
		for _, relation := range e.relations {
			if len(seen) >= mostTried {
				break
			}
			for _, next := range from.sum.cancelledBy(relation) {
				if key := next.key(); !seen[key] {
					seen[key], open = true, append(open, priced(next))
				}
			}
		}
		slices.SortStableFunc(open, func(a, b candidate) int { return a.cost - b.cost })
	}
	if len(open) > 0 && open[0].cost < best.cost {
		best = open[0]
	}
	return best.sum
}

// cancelledBy returns the sums that a relation makes of one by cancelling a term.
func (s sparse) cancelledBy(relation sparse) (all []sparse) {
	for _, x := range relation {
		if i, shared := slices.BinarySearchFunc(s, x.at, func(c coordinate, at Var) int { return int(c.at - at) }); shared {
			all = append(all, s.less(s[i].value.div(x.value), relation))
		}
	}
	return all
}

func (s sparse) key() string {
	var key []byte
	for _, c := range s {
		key = binary.AppendVarint(binary.AppendVarint(key, int64(c.at)), c.value.n)
		if c.value.big != nil {
			key = append(append(key, c.value.big.Num().Bytes()...), '/', byte(c.value.big.Sign()))
			key = append(key, c.value.big.Denom().Bytes()...)
		}
	}
	return string(key)
}
