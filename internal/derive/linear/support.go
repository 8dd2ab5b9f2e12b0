package linear

import (
	"cmp"
	"math"
	"slices"

	"weighbridge/internal/derive/rule"
)

// Support returns the variables on whose given bounds the intervals of the targets
// rest, and the rules of the equations that carried those bounds to the targets.
func (s *System) Support(targets ...Var) (given []Var, rules rule.Set) {
	type bound struct {
		v     Var
		upper bool
		when  int32
	}
	var stack []bound
	for _, v := range targets {
		stack = append(stack, bound{v, false, math.MaxInt32}, bound{v, true, math.MaxInt32})
	}
	seen := make(map[int32]bool)
	for len(stack) > 0 {
		b := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		at := s.vars[b.v].last
		for at >= 0 && (at >= b.when || s.trail[at].upper != b.upper) {
			at = s.trail[at].previous
		}
		if at < 0 {
			given = append(given, b.v)
			continue
		}
		if seen[at] {
			continue
		}
		seen[at] = true
		row := s.rows[s.trail[at].row]
		rules |= s.rules[s.trail[at].row]
		own, _ := slices.BinarySearchFunc(row, b.v, func(t Term, v Var) int { return cmp.Compare(t.Var, v) })
		for i, t := range row {
			if i != own {
				sameSign := t.Coef > 0 == (row[own].Coef > 0)
				stack = append(stack, bound{t.Var, b.upper != sameSign, at})
			}
		}
	}
	slices.Sort(given)
	return slices.Compact(given), rules
}

// RulesOf returns the rules of every equation that an answer about the targets can use. For
// a fixed variable those are the ones that fixed it. For any other, the simplex may also
// use each equation that open variables connect it to, and the intervals of all their variables.
func (s *System) RulesOf(targets ...Var) rule.Set {
	_, rules := s.Support(targets...)
	for _, v := range targets {
		if !s.Fixed(v) {
			rules |= s.rulesAround(v)
		}
	}
	return rules
}

// rulesAround returns the rules of the equations that open variables connect an open one to, and of their intervals.
func (s *System) rulesAround(start Var) rule.Set {
	rules, found := s.around[start]
	if found {
		return rules
	}
	reached := []Var{start}
	seenVars, seenRows := map[Var]bool{start: true}, make(map[int32]bool)
	for next := 0; next < len(reached); next++ {
		if s.Fixed(reached[next]) {
			continue
		}
		for u := s.vars[reached[next]].rows; u >= 0; u = s.uses[u].next {
			row := s.uses[u].row
			if seenRows[row] {
				continue
			}
			seenRows[row] = true
			rules |= s.rules[row]
			for _, t := range s.rows[row] {
				if !seenVars[t.Var] {
					seenVars[t.Var], reached = true, append(reached, t.Var)
				}
			}
		}
	}
	_, behindIntervals := s.Support(reached...)
	rules |= behindIntervals
	if s.around == nil {
		s.around = make(map[Var]rule.Set)
	}
	for _, v := range reached {
		s.around[v] = rules
	}
	return rules
}

// AllRules returns the rules of all the equations.
func (s *System) AllRules() (all rule.Set) {
	for _, rules := range s.rules {
		all |= rules
	}
	return all
}
