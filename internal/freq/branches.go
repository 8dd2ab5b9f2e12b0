package freq

import (
	"math"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
)

// Probabilities holds the probability of every edge of one function.
type Probabilities struct {
	f     *ir.Function
	graph *cfg.Graph
	loops *cfg.Forest
	edges [][]Probability // by block, then by successor
	raw   [][]uint64      // by block: its weights, if it has one for each edge
	blind []bool          // by block: no rule applied, so its edges are even
}

// Branches returns the probabilities of a loaded definition of m, as LLVM 22
// computes them: from the weights where there are some, and otherwise by guessing.
func Branches(m *ir.Module, f *ir.Function) *Probabilities {
	g := cfg.New(f)
	dom := g.Dominators()
	p := &Probabilities{f: f, graph: g, loops: g.Loops(dom), edges: make([][]Probability, len(f.Blocks))}
	p.raw, p.blind = make([][]uint64, len(f.Blocks)), make([]bool, len(f.Blocks))
	heat := newHeat(m, g, dom, p.loops)
	certain := []Probability{Always}
	for _, b := range f.Blocks {
		switch n := len(b.Succs()); {
		case n == 1:
			p.edges[b.Index] = certain
		case n > 1:
			if g.Reachable(b) {
				p.raw[b.Index] = branchWeights(b.Term())
				p.edges[b.Index] = branch(m, heat, b, p.raw[b.Index])
			}
			if p.edges[b.Index] == nil {
				p.edges[b.Index], p.blind[b.Index] = proportions(even(n)), true
			}
		}
	}
	return p
}

// Of returns the probability of each edge out of b, in the order of its successors.
func (p *Probabilities) Of(b *ir.Block) []Probability { return p.edges[b.Index] }

// Irreducible reports whether the function has a cycle that can be entered at two blocks.
func (p *Probabilities) Irreducible() bool { return p.loops.Irreducible }

// branch returns what the first rule that applies says about b, or nil.
func branch(m *ir.Module, heat *heat, b *ir.Block, raw []uint64) []Probability {
	if raw != nil {
		return fromWeights(heat, b, raw)
	}
	if weights := heat.weights(b); weights != nil {
		return proportions(weights)
	}
	if weights := guessComparison(m, b.Term()); weights != nil {
		return proportions(weights)
	}
	return nil
}

// branchWeights returns the weights on a terminator, measured or expected, or nil.
func branchWeights(term *ir.Instr) []uint64 {
	if term.Op == ir.OpCatchSwitch {
		return nil
	}
	return profile.ClaimOf(profile.Site{Kind: profile.Branch, Func: term.Block.Func, Instr: term, Arms: len(term.Blocks)}).Weights
}

func proportions(weights []uint64) []Probability {
	sum := profile.Sum(weights)
	shares := make([]Probability, len(weights))
	for i, w := range weights {
		shares[i] = Ratio(w, sum)
	}
	return shares
}

// narrow divides weights so that their sum fits in 32 bits. None falls below least.
func narrow(weights []uint64, least uint64) []uint64 {
	sum := profile.Sum(weights)
	if sum <= math.MaxUint32 {
		return weights
	}
	narrowed := make([]uint64, len(weights))
	for i, w := range weights {
		narrowed[i] = max(least, w/(sum/math.MaxUint32+1))
	}
	return narrowed
}

// fromWeights believes the weights, except that an edge which can only end in
// `unreachable` gets the least probability, and the others share what it loses.
func fromWeights(heat *heat, b *ir.Block, weights []uint64) []Probability {
	doomed := make([]bool, len(weights))
	live := 0
	for i, succ := range b.Succs() {
		if doomed[i] = heat.ofEdge(b, succ) == heatNever; !doomed[i] {
			live++
		}
	}
	if weights = narrow(weights, 0); live == 0 || profile.Sum(weights) == 0 {
		weights = even(len(weights))
	}
	shares := proportions(weights)
	if live == 0 || live == len(weights) {
		return shares
	}
	had, have := Probability(0), Always
	for i := range shares {
		if doomed[i] {
			shares[i] = min(shares[i], 1)
			have -= shares[i]
		} else {
			had = had.plus(shares[i])
		}
	}
	for i, share := range shares {
		switch {
		case doomed[i]:
		case had == 0:
			shares[i] = have / Probability(live)
		default:
			shares[i] = Probability((uint64(have)*uint64(share) + uint64(had)/2) / uint64(had))
		}
	}
	return shares
}
