// Package linear bounds the non-negative integer solutions of sparse linear
// equations. Intervals are propagated through the whole system; what they leave
// open is settled by an exact simplex on the equations nearest to the question.
// Every answer encloses all solutions, and a limit only ever makes it wider.
package linear

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"weighbridge/internal/derive/rule"
	"weighbridge/internal/memory"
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
	rules   rule.Set
	key     Var
	members []Var
}

// System is a set of equations, each of which says that its terms add up to 0.
type System struct {
	// Rules is what the equations that are added from now on rest on.
	Rules rule.Set

	rules []rule.Set // by row
	sums  map[string]Var

	vars   []variable
	rows   [][]Term
	uses   []use
	trail  []tightening
	gates  []gate
	queue  []int32
	queued []bool
	broken bool
	pool   []Term
	small  *reduced         // nil until the simplex needs it
	around map[Var]rule.Set // what rulesAround has found
}

// New returns a system without equations.
func New() *System {
	s := &System{sums: map[string]Var{}}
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
	s.vars = memory.Push(s.vars, v)
	return Var(len(s.vars) - 1)
}

// Sum returns a variable that equals the sum of the given ones. Equal sums get
// one variable, so that equality shows without solving anything.
func (s *System) Sum(parts ...Var) Var {
	if len(parts) == 1 {
		return parts[0]
	}
	parts = slices.DeleteFunc(slices.Clone(parts), func(v Var) bool { return v == Zero })
	switch len(parts) {
	case 0:
		return Zero
	case 1:
		return parts[0]
	}
	slices.Sort(parts)
	key := make([]byte, 0, 64)
	for _, part := range parts {
		key = binary.AppendUvarint(key, uint64(part))
	}
	total, found := s.sums[string(key)]
	if !found {
		defer s.Under(0)() // a definition rests on nothing
		total = s.Var()
		s.sums[string(key)] = total
		s.Equate(total, parts...)
	}
	return total
}

// Under sets Rules until the function that it returns is called.
func (s *System) Under(rules rule.Set) (restore func()) {
	outer := s.Rules
	s.Rules = rules
	return func() { s.Rules = outer }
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
func (s *System) Gate(key Var, members []Var) { s.gates = append(s.gates, gate{s.Rules, key, members}) }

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
	s.rows, s.rules = memory.Push(s.rows, row), memory.Push(s.rules, s.Rules)
	s.queue, s.queued = append(s.queue, index), append(s.queued, true)
	for _, t := range row {
		s.uses = memory.Push(s.uses, use{index, s.vars[t.Var].rows})
		s.vars[t.Var].rows = int32(len(s.uses) - 1)
	}
	s.small, s.around = nil, nil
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
		defer s.Under(g.rules)()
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
	s.small, s.around = nil, nil
	s.trail = memory.Push(s.trail, tightening{row, v.last, upper})
	v.last = int32(len(s.trail) - 1)
	for u := v.rows; u >= 0; u = s.uses[u].next {
		if r := s.uses[u].row; !s.queued[r] {
			s.queue, s.queued[r] = append(s.queue, r), true
		}
	}
}

// String lists the equations, each with its rules. A variable that is fixed stands as its value.
func (s *System) String() string {
	var text strings.Builder
	for i, row := range s.rows {
		var sides [2][]string
		for _, t := range row {
			term := fmt.Sprintf("v%d", t.Var)
			if s.Fixed(t.Var) {
				term = fmt.Sprint(s.vars[t.Var].lo)
			}
			if size := max(t.Coef, -t.Coef); size != 1 {
				term = fmt.Sprintf("%d*%s", size, term)
			}
			side := min(max(t.Coef, 0), 1)
			sides[side] = append(sides[side], term)
		}
		sum := func(terms []string) string { return cmp.Or(strings.Join(terms, " + "), "0") }
		fmt.Fprintf(&text, "%s = %s [%s]\n", sum(sides[0]), sum(sides[1]), s.rules[i])
	}
	return text.String()
}
