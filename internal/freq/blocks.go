package freq

import (
	"fmt"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Scale is a way to turn frequencies into integers. It is a [flag.Value].
type Scale uint8

// The scales.
const (
	// Precise puts the hottest block at 2^54, as LLVM 18 and later do.
	Precise Scale = iota
	// Legacy puts the coldest block at 8, as earlier versions do.
	Legacy
)

func (s Scale) String() string {
	if s == Legacy {
		return "legacy"
	}
	return "precise"
}

// Set reads the name of a scale.
func (s *Scale) Set(name string) error {
	for _, *s = range []Scale{Legacy, Precise} {
		if s.String() == name {
			return nil
		}
	}
	return fmt.Errorf("the scale is %s or %s, not %q", Precise, Legacy, name)
}

// Frequencies holds how often each block of one function runs, relative to the others.
type Frequencies struct {
	*Probabilities
	flow   []wide // for one entry
	scaled []uint64
}

// Blocks solves the flow equations for these probabilities. An edge of
// probability 0 counts as the least there is, and a loop without exits runs 4096 times.
func (p *Probabilities) Blocks(scale Scale) *Frequencies {
	f := &Frequencies{Probabilities: p, scaled: make([]uint64, len(p.edges))}
	if p.loops.Irreducible {
		f.flow = solve(newChain(p.f, p.weights(1)), 1, wideOf).flow
	} else {
		f.flow = p.reducibleFlow()
	}
	coldest, hottest := f.flow[0], f.flow[0]
	for _, b := range p.graph.RPO {
		if x := f.flow[b.Index]; x.less(coldest) {
			coldest = x
		} else if hottest.less(x) {
			hottest = x
		}
	}
	const top = 54
	factor := newWide(1, top).div(hottest)
	if scale == Legacy {
		if factor = wideOf(8).div(coldest); hottest.div(coldest).log2() > 61 {
			factor = newWide(1, 64).div(hottest) // the range is too wide, so the cold end gives way
		}
	}
	for _, b := range p.graph.RPO {
		if x := f.flow[b.Index]; scale == Precise && x == hottest {
			f.scaled[b.Index] = 1 << top
		} else {
			f.scaled[b.Index] = max(1, x.mul(factor).floor())
		}
	}
	return f
}

// weights returns the probabilities as weights, none below least.
func (p *Probabilities) weights(least uint64) [][]uint64 {
	weights := make([][]uint64, len(p.edges))
	for v, edges := range p.edges {
		weights[v] = make([]uint64, len(edges))
		for i, probability := range edges {
			weights[v][i] = max(least, uint64(probability))
		}
	}
	return weights
}

// Frequency returns the scaled frequency of b. It is 0 only if no path leads to b.
func (f *Frequencies) Frequency(b *ir.Block) uint64 { return f.scaled[b.Index] }

// Counts returns how often each block runs, by Index, if the function is entered
// so often. It uses the raw weights, and the probabilities where there are none.
// Unlike [Claimed] it always has an answer.
func (p *Probabilities) Counts(entry uint64) []uint64 {
	counts := make([]uint64, len(p.edges))
	if entry == 0 {
		return counts
	}
	weights := p.weights(0)
	measured := make([]bool, len(weights))
	for v, b := range p.f.Blocks {
		if b.Term().Op == ir.OpInvoke {
			weights[v] = invokeWeights(b.Term())
		} else if raw := usable(branchWeights(b.Term()), len(b.Succs())); len(raw) > 1 {
			weights[v], measured[v] = raw, true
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
