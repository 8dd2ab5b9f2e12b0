// Package freq computes branch probabilities, block frequencies and counts.
//
// Probabilities and frequencies are rounded as LLVM 22 rounds them, so that
// they can be compared with its own. Counts come from the raw weights and are exact.
package freq

import (
	"fmt"
	"math"
	"math/bits"
)

// Probability is a fraction of [Always].
type Probability uint32

// Always is the probability 1.
const Always Probability = 1 << probabilityBits

const probabilityBits = 31

// Ratio returns the probability nearest to n/d. It needs n ≤ d and d > 0.
func Ratio(n, d uint64) Probability {
	high, low := bits.Mul64(n, uint64(Always))
	low, carry := bits.Add64(low, d/2, 0)
	quotient, _ := bits.Div64(high+carry, low, d)
	return Probability(quotient)
}

// Of returns that share of n, rounded down.
func (p Probability) Of(n uint64) uint64 {
	high, low := bits.Mul64(n, uint64(p))
	return high<<(64-probabilityBits) | low>>probabilityBits
}

// hot reports whether p is above 80%, where LLVM calls an edge hot.
func (p Probability) hot() bool { return p > Ratio(4, 5) }

func (p Probability) String() string {
	percent := math.RoundToEven(float64(p)/float64(Always)*100*100) / 100
	return fmt.Sprintf("0x%08x / 0x%08x = %.2f%%", uint32(p), uint32(Always), percent)
}

// plus adds, and stops at Always.
func (p Probability) plus(q Probability) Probability {
	return Probability(min(uint64(p)+uint64(q), uint64(Always)))
}
