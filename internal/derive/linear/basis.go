package linear

import (
	"math"
	"slices"
)

// Basis finds the linear dependencies among sparse vectors. Its zero value is empty.
//
// Exact fractions would grow to hundreds of digits, though only small dependencies are of use. So it eliminates
// modulo a prime. Small multiples that add up to 0 modulo the prime, and cannot reach it, add up to 0.
type Basis struct {
	rows    map[Var]basisRow // by the first coordinate that is not 0, which is 1
	largest []float64        // the size of the largest coordinate of each vector
	spare   [2]basisRow
	// Work counts the coordinates that have been touched, for a caller that has a limit.
	Work int
}

// basisRow is a vector, and how it is made of those that were added.
type basisRow struct{ vector, parts residues }

// residues holds the coordinates that are not 0, in order.
type residues []entry

type entry struct {
	at    Var
	value residue
}

// Add takes the next vector; they are numbered from 0. If it is a combination of earlier ones, Add returns
// whole multiples of it and of them that add up to nothing, by number, unless one needs more than 30 bits.
func (b *Basis) Add(terms []Term) (dependency []Term) {
	row, next := &b.spare[0], &b.spare[1]
	row.vector, row.parts = row.vector[:0], append(row.parts[:0], entry{Var(len(b.largest)), 1})
	var largest float64
	for _, t := range terms {
		row.vector, largest = append(row.vector, entry{t.Var, residueOf(t.Coef)}), max(largest, math.Abs(float64(t.Coef)))
	}
	b.largest = append(b.largest, largest)
	slices.SortFunc(row.vector, func(x, y entry) int { return int(x.at - y.at) })
	for len(row.vector) > 0 {
		first := row.vector[0]
		pivot, found := b.rows[first.at]
		if !found {
			if b.rows == nil {
				b.rows = map[Var]basisRow{}
			}
			scale := first.value.inverse()
			b.rows[first.at] = basisRow{row.vector.times(scale), row.parts.times(scale)}
			return nil
		}
		factor := prime - first.value
		next.vector, next.parts = row.vector.plus(factor, pivot.vector, next.vector[:0]), row.parts.plus(factor, pivot.parts, next.parts[:0])
		row, next = next, row
		b.Work += len(row.vector) + len(row.parts)
	}
	return b.inWholeNumbers(row.parts)
}

func (s residues) times(factor residue) residues {
	result := slices.Clone(s)
	for i := range result {
		result[i].value = result[i].value.times(factor)
	}
	return result
}

// plus appends s + factor·t to result.
func (s residues) plus(factor residue, t, result residues) residues {
	for _, c := range t {
		for ; len(s) > 0 && s[0].at < c.at; s = s[1:] {
			result = append(result, s[0])
		}
		value := c.value.times(factor)
		if len(s) > 0 && s[0].at == c.at {
			value, s = value.plus(s[0].value), s[1:]
		}
		if value != 0 {
			result = append(result, entry{c.at, value})
		}
	}
	return append(result, s...)
}

// inWholeNumbers returns the least multiple of some parts that is whole, or nil if that is too large.
func (b *Basis) inWholeNumbers(parts residues) []Term {
	multiple := int64(1)
	for _, c := range parts {
		_, over := c.value.times(residue(multiple)).fraction()
		if over == 0 || multiple*over > mostInFraction {
			return nil
		}
		multiple *= over
	}
	terms := make([]Term, len(parts))
	var reach float64
	for i, c := range parts {
		coef, over := c.value.times(residue(multiple)).fraction()
		if reach += math.Abs(float64(coef)) * b.largest[c.at]; over != 1 || reach > prime/2 {
			return nil
		}
		terms[i] = Term{coef, c.at}
	}
	return terms
}
