package linear

// affine is sign × root + offset. Its root is Zero if it is a constant.
type affine struct {
	root   Var
	sign   int64
	offset int64
}

// equation says that its terms add up to sum.
type equation struct {
	terms []Term
	sum   number
}

// reduced is a system without its fixed variables, and with one variable for
// all those that differ by a constant or add up to one.
type reduced struct {
	of     []affine // for each variable of the system
	lo, hi []int64  // of each root
	rows   []equation
	uses   map[Var][]int32
}

// mergeRounds limits how often merging may expose more equations of two variables.
const mergeRounds = 3

func reduce(s *System) *reduced {
	r := &reduced{of: make([]affine, len(s.vars)), lo: make([]int64, len(s.vars)), hi: make([]int64, len(s.vars)), uses: map[Var][]int32{}}
	for i, v := range s.vars {
		r.of[i], r.lo[i], r.hi[i] = affine{Var(i), 1, 0}, v.lo, v.hi
		if v.lo == v.hi {
			r.of[i] = affine{Zero, 1, v.lo}
		}
	}
	r.rows = make([]equation, len(s.rows))
	for i, row := range s.rows {
		r.rows[i].terms = row
	}
	for round := 0; round <= mergeRounds; round++ {
		kept := r.rows[:0]
		for _, row := range r.rows {
			row = r.substitute(row)
			if len(row.terms) > 0 && (round == mergeRounds || !r.merge(row)) || len(row.terms) == 0 && !row.sum.isZero() {
				kept = append(kept, row)
			}
		}
		r.rows = kept
	}
	for i, row := range r.rows {
		for _, t := range row.terms {
			r.uses[t.Var] = append(r.uses[t.Var], int32(i))
		}
	}
	return r
}

func (r *reduced) find(v Var) affine {
	a := r.of[v]
	for a.root != Zero && r.of[a.root].root != a.root {
		up := r.of[a.root]
		a = affine{up.root, a.sign * up.sign, a.offset + a.sign*up.offset}
	}
	r.of[v] = a
	return a
}

func (r *reduced) substitute(row equation) equation {
	var terms []Term
	for _, t := range row.terms {
		a := r.find(t.Var)
		row.sum = row.sum.sub(whole(t.Coef).mul(whole(a.offset)))
		if a.root != Zero {
			terms = append(terms, Term{t.Coef * a.sign, a.root})
		}
	}
	return equation{combine(terms), row.sum}
}

// merge eliminates the later variable of an equation of the form ±x ± y = c.
func (r *reduced) merge(row equation) bool {
	const mostOffset = 1 << 44 // so that chains of offsets cannot overflow
	if len(row.terms) != 2 || row.sum.big != nil || max(row.sum.n, -row.sum.n) > mostOffset {
		return false
	}
	x, y := row.terms[0], row.terms[1]
	if max(x.Coef, -x.Coef) != 1 || max(y.Coef, -y.Coef) != 1 {
		return false
	}
	a := affine{x.Var, -x.Coef * y.Coef, row.sum.n * y.Coef}
	r.of[y.Var] = a
	lo, hi := r.lo[y.Var], r.hi[y.Var]
	if a.sign > 0 {
		r.lo[x.Var] = max(r.lo[x.Var], min(lo-a.offset, huge))
		if hi != Inf && hi-a.offset <= huge {
			r.hi[x.Var] = min(r.hi[x.Var], hi-a.offset)
		}
	} else {
		r.hi[x.Var] = min(r.hi[x.Var], a.offset-lo)
		if hi != Inf {
			r.lo[x.Var] = max(r.lo[x.Var], a.offset-hi)
		}
	}
	return true
}

// The most equations and variables that one simplex takes.
const (
	mostRows    = 48
	mostColumns = 96
)

// around returns the equations nearest to the targets, and numbers their variables.
func (r *reduced) around(targets []Var) (rows []equation, columns []Var, column map[Var]int) {
	column = make(map[Var]int)
	include := func(v Var) {
		if _, found := column[v]; !found && v != Zero {
			column[v], columns = len(columns), append(columns, v)
		}
	}
	for _, v := range targets {
		include(r.find(v).root)
	}
	seen := make(map[int32]bool)
	for next := 0; next < len(columns); next++ {
		for _, i := range r.uses[columns[next]] {
			if len(rows) == mostRows || len(seen) > 8*mostRows {
				return rows, columns, column
			}
			if seen[i] {
				continue
			}
			seen[i] = true
			row := r.rows[i]
			if len(row.terms) > mostColumns {
				continue
			}
			added := 0
			for _, t := range row.terms {
				if _, found := column[t.Var]; !found {
					added++
				}
			}
			if len(columns)+added <= mostColumns {
				rows = append(rows, row)
				for _, t := range row.terms {
					include(t.Var)
				}
			}
		}
	}
	return rows, columns, column
}
