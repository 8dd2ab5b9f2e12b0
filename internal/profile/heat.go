package profile

// Heat is what a summary makes of a count.
type Heat string

// The heats.
const (
	Hot  Heat = "hot"
	Warm Heat = "warm"
	Cold Heat = "cold"
)

// HeatOf classifies a count. LLVM's thresholds can meet, and a count that is both is taken for hot.
func (s *Summary) HeatOf(count uint64) Heat {
	switch {
	case count >= s.HotCount():
		return Hot
	case count <= s.ColdCount():
		return Cold
	}
	return Warm
}
