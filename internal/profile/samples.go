package profile

import (
	"math"

	"weighbridge/internal/ir"
)

// Sampled reports whether a module's profile comes from samples. Those are noisy, and do not conserve flow.
func Sampled(m *ir.Module) bool {
	summary := ReadSummary(m)
	return summary != nil && summary.Format == "SampleProfile"
}

// Noise returns the error that chance alone may give weights which count samples: two standard deviations of an even split.
func Noise(weights []uint64) float64 { return 1 / math.Sqrt(float64(max(Sum(weights), 1))) }
