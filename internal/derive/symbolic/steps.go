package symbolic

import "math"

// Steps returns how often a counter, which begins at start, must be replaced by
// next before a condition on it holds. It fails if anything else bears on that.
func (t *Table) Steps(counter Term, start uint64, next, until Term) (steps int64, known bool) {
	bits := t.Bits(counter)
	base, stride := t.Offset(next)
	if subject, holds := t.Test(until); subject == counter && base == counter && stride != 0 {
		if count, lands := strides(holds.shift(-start, bits), signed(stride, bits), bits); lands {
			return count, true
		}
	}
	const mostTried = 300
	facts := NewFacts(t)
	for value := start; steps < mostTried; steps++ {
		facts.Undo(0)
		facts.Assume(t.In(counter, Only(value)))
		if outcome := facts.Decide(until); outcome != False {
			return steps, outcome == True
		}
		if value, known = facts.Possible(next).Single(); !known {
			break
		}
	}
	return 0, false
}

// strides returns how many strides from 0 first land in a set, unless they jump over its nearest part.
func strides(set Set, stride int64, bits int) (int64, bool) {
	if len(set) == 0 || set.Has(0) {
		return 0, len(set) > 0
	}
	near, far, size := set[0].Low, set[0].High, uint64(stride)
	if last := set[len(set)-1]; stride < 0 {
		near, far, size = -last.High&mask(bits), -last.Low&mask(bits), -size
	}
	steps := (near-1)/size + 1
	return int64(steps), steps <= math.MaxUint32 && steps <= far/size
}
