package check

import (
	"math"

	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// blockView sets the frequencies that a function's weights give its blocks beside how often they run.
// Frequencies are for the true number of entries, so a wrong entry count puts no block off.
type blockView struct {
	*measure.Blocks
	loops    *cfg.Forest
	entries  derive.Interval
	runs     []derive.Interval // by block
	perEntry []float64         // by block; NaN where the weights do not say
}

// newBlockView lacks the frequencies. It is nil unless the function surely runs, and its counts conserve flow.
func newBlockView(s *state) *blockView {
	if !s.known() || s.idle() || s.Unstable != nil {
		return nil
	}
	v := &blockView{Blocks: s.Blocks(), entries: s.Counts.Bounds(0).Total}
	if counts, measured := s.Counts.Observed(); measured {
		v.runs = v.Counted(counts)
	} else {
		v.runs = v.Runs(func(a measure.Arm) derive.Interval { return s.Counts.Bounds(a.Site).Counts[a.Arm] })
	}
	if v.runs == nil || v.entries.Low == 0 {
		return nil
	}
	v.loops = v.Graph.Loops(v.Graph.Dominators())
	return v
}

// blockWeights returns the measured weights of each block's terminator. Those on a constant condition will be folded away.
func (s *state) blockWeights() [][]uint64 {
	weights := make([][]uint64, len(s.IR.Blocks))
	for i, site := range s.Sites {
		if i > 0 && site.Instr.Op.IsTerminator() && s.claims[i].Kind == profile.Weights && !ir.IsConst(site.Instr.Args[0]) {
			weights[site.Block().Index] = s.claims[i].Weights
		}
	}
	return weights
}

// inexact reports whether a site is a terminator whose claim may differ from its counts by more than LLVM's rounding.
func (s *state) inexact(i int) bool {
	const rounding = 1e-8
	if i == 0 || !s.Sites[i].Instr.Op.IsTerminator() || s.Counts.Total(i).High == 0 {
		return false
	}
	if s.claims[i].Weights == nil {
		return true
	}
	_, most := s.Counts.Error(i, s.claims[i].Weights)
	return most > rounding
}

// miss is by how much a frequency is off at least, in executions.
type miss struct{ claimed, nearest float64 }

func (v *blockView) miss(perEntry float64, runs derive.Interval) miss {
	low, high := perEntry*float64(v.entries.Low), perEntry*float64(v.entries.High)
	switch {
	case math.Round(high) < float64(runs.Low):
		return miss{high, float64(runs.Low)}
	case math.Round(low) > float64(runs.High):
		return miss{low, float64(runs.High)}
	}
	return miss{low, low}
}

func (m miss) size() float64 { return math.Abs(m.claimed - m.nearest) }

// over returns the miss as a part of the larger count, or of a floor if that is larger still. It is NaN if there is no frequency.
func (m miss) over(floor float64) float64 { return m.size() / max(m.claimed, m.nearest, floor, 1) }

// around returns how often the loop round a block runs, or else the function. A branch that is within the
// tolerance may misplace that part of those runs, so a rarer block's error is taken as a part of them.
func (v *blockView) around(block *ir.Block) float64 {
	loop := v.loops.Of(block)
	if loop != nil && loop.Header == block {
		loop = loop.Parent
	}
	if loop == nil {
		return float64(v.entries.Low)
	}
	runs := float64(v.runs[loop.Header.Index].Low)
	if claimed := v.perEntry[loop.Header.Index] * float64(v.entries.Low); claimed > runs {
		return claimed
	}
	return runs
}

func (v *blockView) missAt(block *ir.Block) miss {
	return v.miss(v.perEntry[block.Index], v.runs[block.Index])
}

// err returns the least error of a block's frequency, which is NaN if it has none.
func (v *blockView) err(block *ir.Block) float64 { return v.missAt(block).over(v.around(block)) }

// addFlowsOff counts the blocks and estimates of a function of m that are off. Where weights are missing, LLVM's guesses count.
func (t *tally) addFlowsOff(s *state, m *ir.Module, tolerance float64) {
	for _, r := range s.trips {
		if r.off {
			t.add(profile.Trips, finding.Tally{Off: 1})
		}
	}
	exact := true
	for i := range s.records {
		exact = exact && !s.inexact(i)
	}
	if exact {
		return
	}
	if v := newBlockView(s); v != nil {
		v.perEntry = freq.Branches(m, s.IR).Flow(1, nil)
		for _, block := range v.Graph.RPO {
			if profile.Exceeds(v.err(block), tolerance) {
				t.add(profile.Block, finding.Tally{Off: 1})
			}
		}
	}
}
