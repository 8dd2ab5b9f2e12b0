package linear

// tableau is the bounded-variable simplex method, with Bland's rule.
// Row i says: basic[i] + Σ rows[i][j] × (column j) is constant, over the other columns.
type tableau struct {
	rows   [][]number
	basic  []int // the column of each row; past the last column for an artificial variable
	value  []number
	lo, hi []int64
	pivots int // how many more it may make
}

// mostPivots limits the work on one tableau.
const mostPivots = 4000

type outcome uint8

const (
	optimal outcome = iota
	unbounded
	exhausted
)

func newTableau(r *reduced, rows []equation, columns []Var, column map[Var]int) *tableau {
	n := len(columns)
	t := &tableau{pivots: mostPivots}
	for _, v := range columns {
		t.lo, t.hi, t.value = append(t.lo, r.lo[v]), append(t.hi, r.hi[v]), append(t.value, whole(r.lo[v]))
	}
	cells := make([]number, n*len(rows))
	for i, row := range rows {
		missing := row.sum
		for _, term := range row.terms {
			missing = missing.sub(whole(term.Coef).mul(whole(r.lo[term.Var])))
		}
		sign := int64(1)
		if missing.sign() < 0 {
			sign, missing = -1, missing.neg()
		}
		dense := cells[i*n : (i+1)*n]
		for _, term := range row.terms {
			dense[column[term.Var]] = whole(sign * term.Coef)
		}
		t.rows, t.basic = append(t.rows, dense), append(t.basic, n+i)
		t.lo, t.hi, t.value = append(t.lo, 0), append(t.hi, Inf), append(t.value, missing)
	}
	return t
}

func (t *tableau) columns() int { return len(t.value) - len(t.rows) }

// start drives the artificial variables to 0, and pins them there.
func (t *tableau) start() (feasible, finished bool) {
	n := t.columns()
	for j := range n {
		if t.lo[j] > t.hi[j] {
			return false, true
		}
	}
	cost := make([]number, len(t.value))
	for j := n; j < len(cost); j++ {
		cost[j] = whole(1)
	}
	if result, _ := t.minimize(cost); result != optimal {
		return false, false
	}
	for j := n; j < len(cost); j++ {
		if !t.value[j].isZero() {
			return false, true
		}
		t.hi[j] = 0
	}
	return true, true
}

// minimize moves to a vertex of least cost. If the cost has no least value, it
// returns a direction in which it falls for ever.
func (t *tableau) minimize(cost []number) (outcome, []number) {
	gain := append([]number(nil), cost[:t.columns()]...)
	for i, row := range t.rows {
		subtract(gain, cost[t.basic[i]], row)
	}
	for ; t.pivots > 0; t.pivots-- {
		j, direction := t.entering(gain)
		if j < 0 {
			return optimal, nil
		}
		leaving, distance, limited := t.leaving(j, direction)
		if !limited {
			ray := make([]number, len(t.value))
			ray[j] = whole(1)
			for i, row := range t.rows {
				ray[t.basic[i]] = row[j].neg()
			}
			return unbounded, ray
		}
		change := distance.mul(whole(direction))
		t.value[j] = t.value[j].add(change)
		for i, row := range t.rows {
			if !row[j].isZero() {
				t.value[t.basic[i]] = t.value[t.basic[i]].sub(row[j].mul(change))
			}
		}
		if leaving >= 0 {
			t.pivot(leaving, j)
			subtract(gain, gain[j], t.rows[leaving])
		}
	}
	return exhausted, nil
}

// entering returns the first column whose change lowers the cost, and which way it must go.
func (t *tableau) entering(gain []number) (column int, direction int64) {
	for j, g := range gain {
		switch {
		case g.isZero():
		case g.sign() < 0 && (t.hi[j] == Inf || t.value[j].compare(whole(t.hi[j])) < 0):
			return j, 1
		case g.sign() > 0 && t.value[j].compare(whole(t.lo[j])) > 0:
			return j, -1
		}
	}
	return -1, 0
}

// leaving returns how far column j can go, and the row that stops it: -1 for its own bound.
func (t *tableau) leaving(j int, direction int64) (row int, distance number, limited bool) {
	row = -1
	if t.hi[j] != Inf {
		distance, limited = whole(t.hi[j]-t.lo[j]), true
	}
	for i, cells := range t.rows {
		if cells[j].isZero() {
			continue
		}
		fall, b := cells[j].mul(whole(direction)), t.basic[i]
		bound := t.lo[b]
		if fall.sign() < 0 {
			if bound = t.hi[b]; bound == Inf {
				continue
			}
		}
		room := t.value[b].sub(whole(bound)).div(fall)
		if order := room.compare(distance); !limited || order < 0 || order == 0 && row >= 0 && b < t.basic[row] {
			row, distance, limited = i, room, true
		}
	}
	return row, distance, limited
}

func (t *tableau) pivot(i, j int) {
	row := t.rows[i]
	if by := row[j]; by != whole(1) {
		for k, cell := range row {
			if !cell.isZero() {
				row[k] = cell.div(by)
			}
		}
	}
	for k, other := range t.rows {
		if k != i {
			subtract(other, other[j], row)
		}
	}
	t.basic[i] = j
}

// subtract takes factor × row from cells.
func subtract(cells []number, factor number, row []number) {
	if factor.isZero() {
		return
	}
	for k, cell := range row {
		if !cell.isZero() {
			cells[k] = cells[k].sub(factor.mul(cell))
		}
	}
}
