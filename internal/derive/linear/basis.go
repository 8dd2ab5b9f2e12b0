package linear

import (
	"math/big"
	"slices"
)

// Basis finds the linear dependencies among sparse vectors, by exact elimination. Its zero value is empty.
type Basis struct {
	rows  map[Var]basisRow // by the first coordinate that is not 0
	added Var
	// Work counts the coordinates that have been touched, for a caller that has a limit.
	Work int
}

// basisRow is a vector, and how it is made of those that were added.
type basisRow struct{ vector, parts sparse }

// sparse holds the coordinates that are not 0, in order.
type sparse []coordinate

type coordinate struct {
	at    Var
	value number
}

// Add takes the next vector; they are numbered from 0. If it is a combination of earlier ones, Add returns
// whole multiples of it and of them that add up to nothing, by number, unless one needs more than 32 bits.
func (b *Basis) Add(terms []Term) (dependency []Term) {
	row := basisRow{parts: sparse{{b.added, whole(1)}}}
	b.added++
	for _, t := range slices.SortedFunc(slices.Values(terms), func(x, y Term) int { return int(x.Var - y.Var) }) {
		row.vector = append(row.vector, coordinate{t.Var, whole(t.Coef)})
	}
	for len(row.vector) > 0 {
		pivot, found := b.rows[row.vector[0].at]
		if !found {
			if b.rows == nil {
				b.rows = map[Var]basisRow{}
			}
			b.rows[row.vector[0].at] = row
			return nil
		}
		factor := row.vector[0].value.div(pivot.vector[0].value)
		row = basisRow{row.vector.less(factor, pivot.vector), row.parts.less(factor, pivot.parts)}
		b.Work += len(row.vector) + len(row.parts)
	}
	return row.parts.inWholeNumbers()
}

// less returns s - factor·t.
func (s sparse) less(factor number, t sparse) sparse {
	result := make(sparse, 0, len(s)+len(t)/2)
	for _, c := range t {
		for ; len(s) > 0 && s[0].at < c.at; s = s[1:] {
			result = append(result, s[0])
		}
		value := c.value.mul(factor).neg()
		if len(s) > 0 && s[0].at == c.at {
			value, s = value.add(s[0].value), s[1:]
		}
		if !value.isZero() {
			result = append(result, coordinate{c.at, value})
		}
	}
	return append(result, s...)
}

// inWholeNumbers returns the least multiple that is whole, or nil if that is too large.
func (s sparse) inWholeNumbers() []Term {
	multiple := whole(1)
	for _, c := range s {
		if scaled := c.value.mul(multiple); scaled.big != nil {
			multiple = multiple.mul(fromRat(new(big.Rat).SetInt(scaled.big.Denom())))
		}
	}
	terms := make([]Term, len(s))
	for i, c := range s {
		scaled := c.value.mul(multiple)
		if scaled.big != nil || scaled.n != int64(int32(scaled.n)) {
			return nil
		}
		terms[i] = Term{scaled.n, c.at}
	}
	return terms
}
