// Package linear bounds the non-negative integer solutions of sparse linear
// equations. Intervals are propagated through the whole system; what they leave
// open is settled by an exact simplex on the equations nearest to the question.
// Every answer encloses all solutions, and a limit only ever makes it wider.
package linear

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// Inf is the upper bound of a variable that has none.
const Inf = math.MaxInt64

// huge is the greatest finite bound, which leaves room to add two of them.
const huge = 1 << 61

// Var is an unknown.
type Var int32

// Zero is a variable that every system has, and that is 0.
const Zero Var = 0

// Term is a multiple of a variable.
type Term struct {
	Coef int64
	Var  Var
}

type variable struct {
	lo, hi int64
	last   int32 // its latest entry in the trail, or -1
	rows   int32 // its first entry in uses, or -1
}

type use struct{ row, next int32 }

// tightening records that a row moved one bound of a variable.
type tightening struct {
	row, previous int32
	upper         bool
}

// gate says that its members are 0 if its key is.
type gate struct {
	key     Var
	members []Var
}

// System is a set of equations, each of which says that its terms add up to 0.
type System struct {
	vars   []variable
	rows   [][]Term
	uses   []use
	trail  []tightening
	gates  []gate
	queue  []int32
	queued []bool
	broken bool
	pool   []Term
	small  *reduced // nil until the simplex needs it
}

// New returns a system without equations.
func New() *System {
	s := &System{}
	s.Bounded(0, 0)
	return s
}

// Var adds a variable without an upper bound.
func (s *System) Var() Var { return s.Bounded(0, Inf) }

// Bounded adds a variable that lies from lo to hi.
func (s *System) Bounded(lo, hi uint64) Var {
	v := variable{lo: int64(min(lo, huge)), hi: Inf, last: -1, rows: -1}
	if hi <= huge {
		v.hi = int64(hi)
	}
	s.vars = append(s.vars, v)
	return Var(len(s.vars) - 1)
}

// Sum returns a variable that equals the sum of the given ones.
func (s *System) Sum(parts ...Var) Var {
	only, n := Zero, 0
	for _, part := range parts {
		if part != Zero {
			only = part
			n++
		}
	}
	if n <= 1 {
		return only
	}
	total := s.Var()
	s.Equate(total, parts...)
	return total
}

// Equate says that total is the sum of the parts.
func (s *System) Equate(total Var, parts ...Var) {
	row := append(s.reserve(len(parts)+1), Term{-1, total})
	for _, part := range parts {
		row = append(row, Term{1, part})
	}
	s.add(row)
}

// Add says that the terms add up to 0.
func (s *System) Add(terms ...Term) { s.add(append(s.reserve(len(terms)), terms...)) }

// Gate says that the members are 0 if key is. Flow alone cannot say that a loop
// which is never entered never runs.
func (s *System) Gate(key Var, members []Var) { s.gates = append(s.gates, gate{key, members}) }

func (s *System) reserve(n int) []Term {
	if len(s.pool) < n {
		s.pool = make([]Term, max(n, min(4*len(s.rows)+32, 4096)))
	}
	row := s.pool[:0:n]
	s.pool = s.pool[n:]
	return row
}

func (s *System) add(row []Term) {
	if row = combine(row); len(row) == 0 {
		return
	}
	index := int32(len(s.rows))
	s.rows = append(s.rows, row)
	s.queue, s.queued = append(s.queue, index), append(s.queued, true)
	for _, t := range row {
		s.uses = append(s.uses, use{index, s.vars[t.Var].rows})
		s.vars[t.Var].rows = int32(len(s.uses) - 1)
	}
	s.small = nil
}

// combine sorts terms by variable, adds up those of one variable, and drops those that are 0.
func combine(terms []Term) []Term {
	slices.SortFunc(terms, func(a, b Term) int { return cmp.Compare(a.Var, b.Var) })
	kept := terms[:0]
	for _, t := range terms {
		if n := len(kept); n > 0 && kept[n-1].Var == t.Var {
			kept[n-1].Coef += t.Coef
		} else {
			kept = append(kept, t)
		}
	}
	return slices.DeleteFunc(kept, func(t Term) bool { return t.Coef == 0 || t.Var == Zero })
}

// Interval returns the bounds that Propagate found for a variable, or for the sum of several.
func (s *System) Interval(parts ...Var) (lo, hi int64) {
	for _, v := range parts {
		lo = min(lo+s.vars[v].lo, huge)
		if hi == Inf || s.vars[v].hi > huge-hi {
			hi = Inf
		} else {
			hi += s.vars[v].hi
		}
	}
	return lo, hi
}

// Fixed reports whether Propagate left v a single value.
func (s *System) Fixed(v Var) bool { return s.vars[v].lo == s.vars[v].hi }

// Propagate tightens the intervals, and returns false if there is no solution.
// Equations may be added after it, and it may then be called again.
func (s *System) Propagate() bool {
	// Around a cycle of equations a bound can creep one unit at a time.
	work := 24*len(s.uses) + 1024
	for again := true; again && !s.broken; {
		for len(s.queue) > 0 && work > 0 && !s.broken {
			row := s.queue[0]
			s.queue = s.queue[1:]
			s.tighten(row)
			s.queued[row] = false
			work -= len(s.rows[row])
		}
		again = s.closeGates()
	}
	return !s.broken
}

func (s *System) closeGates() (closed bool) {
	s.gates = slices.DeleteFunc(s.gates, func(g gate) bool {
		if s.vars[g.key].hi != 0 {
			return false
		}
		for _, member := range g.members {
			s.Equate(g.key, member)
			s.tightenLast()
		}
		closed = true
		return true
	})
	return closed
}

// tightenLast applies the newest row at once, in case Propagate has run out of work.
func (s *System) tightenLast() {
	if len(s.rows) > 0 {
		s.tighten(int32(len(s.rows) - 1))
	}
}

// extreme is the least or greatest value of a sum, less its infinite terms.
type extreme struct {
	sum      int64
	infinite int
}

// span returns the least and greatest value of a term, as -Inf or Inf where it has none.
func (s *System) span(t Term) (least, greatest int64) {
	v := &s.vars[t.Var]
	size := max(t.Coef, -t.Coef)
	least, greatest = v.lo, v.hi
	if size != 1 {
		least, greatest = min(scale(v.lo, size), huge), scale(v.hi, size)
	}
	if t.Coef < 0 {
		return -greatest, -least
	}
	return least, greatest
}

// scale multiplies two non-negative numbers, and returns Inf above huge.
func scale(a, b int64) int64 {
	if high, low := bits.Mul64(uint64(a), uint64(b)); high == 0 && low <= huge {
		return int64(low)
	}
	return Inf
}

func (e *extreme) add(value int64) (fits bool) {
	if value == Inf || value == -Inf {
		e.infinite++
		return true
	}
	e.sum += value
	return e.sum <= 2*huge && e.sum >= -2*huge
}

// without returns the extreme of the other terms, given that of one.
func (e extreme) without(value int64) (rest int64, finite bool) {
	if value == Inf || value == -Inf {
		return e.sum, e.infinite == 1
	}
	return e.sum - value, e.infinite == 0
}

func (s *System) tighten(row int32) {
	var least, greatest extreme
	for _, t := range s.rows[row] {
		lo, hi := s.span(t)
		if !least.add(lo) || !greatest.add(hi) {
			return
		}
	}
	if least.infinite == 0 && least.sum > 0 || greatest.infinite == 0 && greatest.sum < 0 {
		s.broken = true
		return
	}
	for _, t := range s.rows[row] {
		if s.Fixed(t.Var) {
			continue
		}
		lo, hi := s.span(t)
		restLo, hasLo := least.without(lo)
		restHi, hasHi := greatest.without(hi)
		if t.Coef > 0 {
			restLo, hasLo, restHi, hasHi = -restHi, hasHi, -restLo, hasLo
		}
		size := max(t.Coef, -t.Coef)
		if hasHi && restHi/size <= huge {
			s.move(t.Var, true, restHi/size, row)
		}
		if hasLo && restLo > 0 {
			s.move(t.Var, false, min((restLo-1)/size+1, huge), row)
		}
	}
}

func (s *System) move(id Var, upper bool, to int64, row int32) {
	v := &s.vars[id]
	switch {
	case upper && to < v.hi:
		v.hi = to
	case !upper && to > v.lo:
		v.lo = to
	default:
		return
	}
	s.broken = s.broken || v.lo > v.hi
	s.small = nil
	s.trail = append(s.trail, tightening{row, v.last, upper})
	v.last = int32(len(s.trail) - 1)
	for u := v.rows; u >= 0; u = s.uses[u].next {
		if r := s.uses[u].row; !s.queued[r] {
			s.queue, s.queued[r] = append(s.queue, r), true
		}
	}
}

// Support returns the variables on whose given bounds the intervals of the targets rest.
func (s *System) Support(targets ...Var) []Var {
	type bound struct {
		v     Var
		upper bool
		when  int32
	}
	var given []Var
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
		own, _ := slices.BinarySearchFunc(row, b.v, func(t Term, v Var) int { return cmp.Compare(t.Var, v) })
		for i, t := range row {
			if i != own {
				stack = append(stack, bound{t.Var, b.upper != (t.Coef > 0 == (row[own].Coef > 0)), at})
			}
		}
	}
	slices.Sort(given)
	return slices.Compact(given)
}
