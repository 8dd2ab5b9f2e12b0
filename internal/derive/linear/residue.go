package linear

import "math/bits"

// residue is a number modulo the prime.
type residue uint64

const (
	prime = 1<<61 - 1
	// mostInFraction bounds both halves of a fraction. No two such fractions have the same residue.
	mostInFraction = 1<<30 - 1
)

func residueOf(n int64) residue { return residue((n%prime + prime) % prime) }

func (a residue) plus(b residue) residue {
	if a += b; a >= prime {
		a -= prime
	}
	return a
}

// times uses that 2^61 is 1.
func (a residue) times(b residue) residue {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return residue(high<<3 | low>>61).plus(residue(low & prime))
}

// euclid returns the first remainder of Euclid's algorithm that is at most the limit, and the multiple of a that gives it.
func (a residue) euclid(limit int64) (remainder, multiple int64) {
	earlier, earlierMultiple := int64(prime), int64(0)
	for remainder, multiple = int64(a), 1; remainder > limit; {
		quotient := earlier / remainder
		earlier, remainder = remainder, earlier-quotient*remainder
		earlierMultiple, multiple = multiple, earlierMultiple-quotient*multiple
	}
	return remainder, multiple
}

// inverse is not for 0.
func (a residue) inverse() residue {
	_, multiple := a.euclid(1)
	return residueOf(multiple)
}

// fraction returns the small fraction that has this residue. The denominator is 0 if there is none.
func (a residue) fraction() (numerator, denominator int64) {
	numerator, denominator = a.euclid(mostInFraction)
	if denominator < 0 {
		numerator, denominator = -numerator, -denominator
	}
	if denominator > mostInFraction {
		return 0, 0
	}
	return numerator, denominator
}
