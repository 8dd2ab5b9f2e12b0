package freq

import (
	"fmt"

	"weighbridge/internal/ir"
)

// Scale is a way to turn frequencies into integers. It is a [flag.Value].
type Scale uint8

// The scales.
const (
	// Current puts the hottest block at 2^54, as LLVM 18 and later do.
	Current Scale = iota
	// Legacy puts the coldest block at 8, as earlier versions do.
	Legacy
)

func (s Scale) String() string {
	if s == Legacy {
		return "legacy"
	}
	return "current"
}

// Set reads the name of a scale.
func (s *Scale) Set(name string) error {
	for _, scale := range []Scale{Current, Legacy} {
		if scale.String() == name {
			*s = scale
			return nil
		}
	}
	return fmt.Errorf("it is %s or %s", Current, Legacy)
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
		if x := f.flow[b.Index]; scale == Current && x == hottest {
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
