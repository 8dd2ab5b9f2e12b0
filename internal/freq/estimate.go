package freq

import (
	"math"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Counts returns how often each block runs, by Index, if the function is entered
// so often. It uses the raw weights, and the probabilities where there are none.
// Unlike [Claimed] it always has an answer.
func (p *Probabilities) Counts(entry uint64) []uint64 {
	counts := make([]uint64, len(p.edges))
	if entry == 0 {
		return counts
	}
	c, s := p.estimate(entry, nil)
	for v, x := range s.flow {
		counts[v] = x.round()
	}
	const trusted = 1 << 48 // below this, rounding errors cannot reach the units
	if slices.Max(counts) > trusted && s.endless == nil {
		precise, _ := c.counts(entry)
		for v, count := range precise.Blocks {
			counts[v] = Round(count)
		}
	}
	return counts
}

// Flow is Counts without the rounding. instead may hold, by block, weights to use in place of the block's own.
func (p *Probabilities) Flow(entry uint64, instead [][]uint64) []float64 {
	_, s := p.estimate(entry, instead)
	flow := make([]float64, len(s.flow))
	for v, x := range s.flow {
		flow[v] = math.Ldexp(float64(x.digits), min(x.exp, 0))
	}
	return flow
}

func (p *Probabilities) estimate(entry uint64, instead [][]uint64) (chain, solution[wide]) {
	weights := p.weights(0)
	measured := make([]bool, len(weights))
	for v, b := range p.f.Blocks {
		switch arms := len(b.Succs()); {
		case arms < 2:
		case instead != nil && instead[v] != nil:
			weights[v], measured[v] = usable(instead[v], arms), true
		case b.Term().Op == ir.OpInvoke:
			weights[v] = invokeWeights(b.Term())
		case p.raw[v] != nil:
			weights[v], measured[v] = usable(p.raw[v], arms), true
		}
	}
	c := newChain(p.f, weights)
	s := solve(c, entry, wideOf)
	// A cycle that the weights never leave was left by exit, longjmp or an
	// exception. Only the size of its weights tells how long it ran.
	for _, cycle := range s.endless {
		if i := slices.IndexFunc(cycle, func(v int) bool { return measured[v] }); i >= 0 {
			factor := wideOf(profile.Sum(weights[cycle[i]])).div(s.flow[cycle[i]])
			for _, v := range cycle {
				s.flow[v] = s.flow[v].mul(factor)
			}
		}
	}
	return c, s
}
