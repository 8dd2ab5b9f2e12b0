package linear

import "math/big"

// Problem answers questions on a few variables from the equations nearest to them.
type Problem struct {
	system  *System
	small   *reduced
	column  map[Var]int
	tableau *tableau // nil if the simplex gave up, so that only intervals are known
}

// Around returns the problem of the targets, or nil if the system turns out to
// have no solution. Propagate must have been called since the last change.
func (s *System) Around(targets ...Var) *Problem {
	if s.small == nil {
		s.small = reduce(s)
	}
	p := &Problem{system: s, small: s.small}
	rows, columns, column := s.small.around(targets)
	t := newTableau(s.small, rows, columns, column)
	feasible, finished := t.start()
	if feasible {
		p.column, p.tableau = column, t
	} else if finished {
		return nil
	}
	return p
}

// at returns a target's value at a point, or its change along a ray.
func (p *Problem) at(v Var, point []number, ray bool) number {
	a := p.small.find(v)
	var value number
	if a.root != Zero {
		value = point[p.column[a.root]].mul(whole(a.sign))
	}
	if ray {
		return value
	}
	return value.add(whole(a.offset))
}

func (p *Problem) charge(cost []number, v Var, factor number) {
	if a := p.small.find(v); a.root != Zero {
		j := p.column[a.root]
		cost[j] = cost[j].add(factor.mul(whole(a.sign)))
	}
}

// Range returns the least and greatest value of a target, or of the sum of several.
func (p *Problem) Range(parts ...Var) (lo, hi int64) {
	lo, hi = p.system.Interval(parts...)
	if p.tableau == nil || lo == hi {
		return lo, hi
	}
	if least, found := p.extreme(parts, 1); found {
		lo = max(lo, min(least.ceil(), huge))
	}
	if greatest, found := p.extreme(parts, -1); found {
		hi = min(hi, greatest.floor())
	}
	return lo, hi
}

func (p *Problem) extreme(parts []Var, sign int64) (sum number, found bool) {
	cost := make([]number, len(p.tableau.value))
	for _, v := range parts {
		p.charge(cost, v, whole(sign))
	}
	result, _ := p.tableau.minimize(cost)
	for _, v := range parts {
		sum = sum.add(p.at(v, p.tableau.value, false))
	}
	return sum, result == optimal
}

// Share returns the least and greatest value of part / total over the solutions
// whose total is not 0. Both must be targets, and part never more than total.
func (p *Problem) Share(part, total Var) (lo, hi *big.Rat) {
	if p.tableau == nil {
		return big.NewRat(0, 1), big.NewRat(1, 1)
	}
	return p.extremeShare(part, total, 1).rat(), p.extremeShare(part, total, -1).rat()
}

// extremeShare is Dinkelbach's method: while some solution has a share beyond
// the best so far, take the solution that is furthest beyond it.
func (p *Problem) extremeShare(part, total Var, sign int64) number {
	best, limit := whole((1+sign)/2), whole((1-sign)/2)
	for best.compare(limit)*int(sign) > 0 {
		cost := make([]number, len(p.tableau.value))
		p.charge(cost, part, whole(sign))
		p.charge(cost, total, best.mul(whole(-sign)))
		result, point := p.tableau.minimize(cost)
		if result == exhausted {
			break
		}
		if result == optimal {
			point = p.tableau.value
		}
		x, n := p.at(part, point, result == unbounded), p.at(total, point, result == unbounded)
		if x.sub(best.mul(n)).sign()*int(sign) >= 0 {
			return best
		}
		if n.sign() <= 0 {
			break
		}
		best = x.div(n)
	}
	return limit
}
