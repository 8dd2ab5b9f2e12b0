package profile

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// Ratio writes weights or counts as "50:550".
func Ratio(arms []uint64) string {
	texts := make([]string, len(arms))
	for i, n := range arms {
		texts[i] = strconv.FormatUint(n, 10)
	}
	return strings.Join(texts, ":")
}

// LowestTerms divides weights, in place, by their greatest common divisor.
func LowestTerms(weights []uint64) {
	var divisor uint64
	for _, weight := range weights {
		for weight != 0 {
			divisor, weight = weight, divisor%weight
		}
	}
	for i := range weights {
		weights[i] /= max(divisor, 1)
	}
}

// LessOne returns a claim without the 1 that clang's -fprofile-instr-use adds to every weight.
func LessOne(claim Claim) Claim {
	weights := make([]uint64, len(claim.Weights))
	for i, weight := range claim.Weights {
		weights[i] = max(weight, 1) - 1
	}
	return Claim{Kind: claim.Kind, Weights: weights}
}

// MulDiv returns a·b/c, rounded down, or the greatest uint64 if that is less. It needs c > 0.
func MulDiv(a, b, c uint64) uint64 {
	high, low := bits.Mul64(a, b)
	if high >= c {
		return math.MaxUint64
	}
	quotient, _ := bits.Div64(high, low, c)
	return quotient
}

// Sum adds up counts or weights. It saturates.
func Sum(arms []uint64) uint64 {
	var sum uint64
	for _, n := range arms {
		if sum += n; sum < n {
			return math.MaxUint64
		}
	}
	return sum
}

// Shares turns weights or counts into fractions of their sum. All zeros read as even.
func Shares(arms []uint64) []float64 {
	shares, total := make([]float64, len(arms)), 0.0
	for _, n := range arms {
		total += float64(n)
	}
	for i, n := range arms {
		if shares[i] = 1 / float64(len(arms)); total > 0 {
			shares[i] = float64(n) / total
		}
	}
	return shares
}

// Spread divides a count among arms in the ratio of their weights.
func Spread(count float64, weights []uint64) []float64 {
	arms := Shares(weights)
	for i := range arms {
		arms[i] *= count
	}
	return arms
}

// Whole returns the integer nearest to an estimated count, held to a range in which a few can be added.
func Whole(count float64) uint64 { return uint64(math.Round(min(max(count, 0), 1<<62))) }
