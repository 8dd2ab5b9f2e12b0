package profile

import (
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
