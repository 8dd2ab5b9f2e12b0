package finding

import "cmp"

// Effect is what a finding does to the code that is shipped.
type Effect string

// The effects. Without counts, only Gone is known.
const (
	ChangesCode Effect = "code" // the right weights change its function's machine code
	NoEffect    Effect = "none" // they do not
	Gone        Effect = "gone" // nothing of its site is emitted
)

var effectOrder = map[Effect]int{ChangesCode: -1, NoEffect: 1, Gone: 2}

// compareCosts puts first what changes the shipped code, and among that the hot code which is claimed cold.
func compareCosts(a, b *Finding) int {
	if order := effectOrder[a.Effect] - effectOrder[b.Effect]; order != 0 {
		return order
	}
	switch {
	case a.ClaimedCold == b.ClaimedCold:
		return cmp.Compare(b.Shipped, a.Shipped)
	case a.ClaimedCold:
		return -1
	}
	return 1
}

// Build is what the pipelines of a whole build come to.
type Build struct {
	Modules  int `json:"modules"`  // that were handed to code generation, or to a back end that the log lacks
	Counted  int `json:"counted"`  // of those, the ones that a program loaded with counters
	Fed      int `json:"fed"`      // the ones whose code generation was given true weights
	Repaired int `json:"repaired"` // the pipelines that were fed repaired weights
	Replayed int `json:"replayed"` // the pipelines that ran in opt, and not in their compiler

	// Executed is how often the branches, switches and selects of the counted modules ran.
	Executed uint64 `json:"executed"`
	Cost            // of the sites that are off
	// WorkloadDistance is the share of the executions at the pipelines' start that the profile itself misplaces.
	WorkloadDistance float64 `json:"workload_distance"`

	ByPass     []Part `json:"by_pass"`
	ByFunction []Part `json:"by_function"`
	ByLine     []Part `json:"by_line"` // empty without debug information
}

// Cost is some of the executions of branches in the shipped code.
type Cost struct {
	Misplaced float64 `json:"misplaced"`
	Share     float64 `json:"share"` // of Build.Executed
}

// Part is the cost of one pass, function or line.
type Part struct {
	Pass     string `json:"pass,omitempty"`
	File     string `json:"file,omitempty"`
	Function string `json:"function,omitempty"`
	Line     int    `json:"line,omitempty"`
	Cost
}
