package check

import (
	"weighbridge/internal/finding"
	"weighbridge/internal/freq"
	"weighbridge/internal/profile"
)

// heatMap has the counts that LLVM gives the blocks of a function after a step, from which it tells hot from cold.
type heatMap struct {
	*blockView
	state         *state
	summary       *profile.Summary
	probabilities *freq.Probabilities
	scale         float64 // from the state's counts to the profile's
	tolerance     float64
}

// countScale returns the factor from a function's counts to those of the profile, if it has an entry count that is right.
func (s *state) countScale(v *blockView) (scale float64, known bool) {
	if s.claims[0].Kind != profile.Weights || s.records[0].standing != right || !v.entries.Exact() {
		return 0, false
	}
	return float64(s.claims[0].Weights[0]) / float64(v.entries.Low), true
}

// newHeatMap returns nil where LLVM's counts, or the true ones, are not known.
func (b *blamedStep) newHeatMap(s *state) *heatMap {
	h := &heatMap{state: s, summary: b.summary, tolerance: b.Tolerance}
	if h.summary == nil {
		return nil
	}
	if h.blockView = newBlockView(s); h.blockView == nil {
		return nil
	}
	var known bool
	if h.scale, known = s.countScale(h.blockView); !known {
		return nil
	}
	h.probabilities = freq.Branches(b.step.After, s.IR)
	h.perEntry = h.probabilities.Flow(1, nil)
	return h
}

// crossing returns the block that is furthest off among those which some sites' weights carry across a threshold, or nil. h may be nil.
func (h *heatMap) crossing(sites []int) (worst *finding.Crossing) {
	if h == nil {
		return nil
	}
	better := make([][]uint64, len(h.IR.Blocks))
	for _, i := range sites {
		better[h.Sites[i].Block().Index] = h.state.Counts.Bounds(i).Ratio()
	}
	corrected, furthest := h.probabilities.Flow(1, better), 0.0
	count := func(runs float64) uint64 { return profile.Whole(runs * h.scale) }
	for _, block := range h.Graph.RPO {
		m, runs := h.missAt(block), h.runs[block.Index]
		if m.size() <= furthest || !profile.Exceeds(m.over(0), h.tolerance) {
			continue
		}
		c := &finding.Crossing{Block: block.Name, Claimed: count(m.claimed), Count: count(m.nearest)}
		c.Seems, c.Is = h.summary.HeatOf(c.Claimed), h.summary.HeatOf(c.Count)
		sure := h.summary.HeatOf(count(float64(runs.Low))) == h.summary.HeatOf(count(float64(runs.High)))
		if sure && c.Seems != c.Is && h.summary.HeatOf(count(corrected[block.Index]*float64(h.entries.Low))) != c.Seems {
			worst, furthest = c, m.size()
		}
	}
	return worst
}

// noteCrossings tells which of the step's findings on single sites change what LLVM takes for hot or cold.
func (b *blamedStep) noteCrossings() {
	const mostTried = 16 // each costs a solution of its function
	maps, tried := map[*state]*heatMap{}, 0
	for _, s := range b.suspects {
		found := s.finding
		if found == nil || found.Verdict == finding.Inherited || found.Verdict == "" || s.site < 0 {
			continue
		}
		if s.site == 0 {
			found.Crosses = b.entryCrossing(s.state)
			continue
		}
		if !s.state.Sites[s.site].Instr.Op.IsTerminator() || tried == mostTried {
			continue
		}
		h, made := maps[s.state]
		if !made {
			h = b.newHeatMap(s.state)
			maps[s.state] = h
		}
		found.Crosses = h.crossing([]int{s.site})
		tried++
	}
}

func (b *blamedStep) entryCrossing(s *state) *finding.Crossing {
	summary, entries := b.summary, s.Counts.Total(0)
	if summary == nil || s.claims[0].Kind != profile.Weights || !entries.Exact() {
		return nil
	}
	c := &finding.Crossing{Block: s.IR.Blocks[0].Name, Claimed: s.claims[0].Weights[0], Count: entries.Low * max(b.input.Scale, 1)}
	if c.Seems, c.Is = summary.HeatOf(c.Claimed), summary.HeatOf(c.Count); c.Seems == c.Is {
		return nil
	}
	return c
}
