package weigh

import (
	"math"
	"slices"

	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Trips renews the estimated trip count of each loop whose weights a step changed. The others keep theirs, which
// may differ from their weights by design. It edits the functions that the step changed, which must not be shared yet.
func Trips(s *step.Step) {
	lineage := s.Lineage()
	for _, change := range s.Changes {
		if change.After == nil || change.After.Load() != nil {
			continue
		}
		for _, estimate := range profile.TripEstimates(change.After) {
			if trips := meanTrips(estimate); trips > 0 && reweighed(estimate, lineage) {
				profile.SetTrips(estimate.Latch, trips)
			}
		}
	}
}

func weightsOn(b *ir.Block) []uint64 {
	return premise.Weights(profile.Site{Func: b.Func, Instr: b.Term(), Arms: len(b.Succs())})
}

// reweighed reports whether some exit of a loop is new, or has other weights than the one that it came from.
func reweighed(estimate profile.TripEstimate, lineage *step.Lineage) bool {
	for _, exit := range estimate.Loop.Exits() {
		from, _ := lineage.Instr(exit.From.Term())
		if from == nil || !from.Op.IsTerminator() || !slices.Equal(profile.Shares(weightsOn(from.Block)), profile.Shares(weightsOn(exit.From))) {
			return true
		}
	}
	return false
}

// meanTrips returns how often a loop's header runs for each entry by the weights, or 0 if they do not say.
func meanTrips(estimate profile.TripEstimate) uint64 {
	f := estimate.Latch.Func
	weights := make([][]uint64, len(f.Blocks))
	for v, b := range f.Blocks {
		if weights[v] = weightsOn(b); !estimate.Loop.Contains(b) {
			weights[v] = slices.Repeat([]uint64{1}, len(b.Succs())) // any that reach the loop will do
		}
	}
	if weights[estimate.Latch.Index] == nil {
		return 0
	}
	flow := freq.PerEntry(f, weights)
	header, back := flow[estimate.Loop.Header.Index], flow[estimate.Latch.Index]*profile.Shares(weights[estimate.Latch.Index])[1-estimate.Exit]
	if mean := header / (header - back); mean >= 1 && mean < math.MaxUint32 {
		return profile.Whole(mean)
	}
	return 0
}
