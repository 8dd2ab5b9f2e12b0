package premise

import (
	"math"
	"math/big"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
)

// body is a definition with its claims.
type body struct {
	*ir.Function
	module   *ir.Module
	exits    *derive.Exits // by the code alone; may be nil
	indexed  *code.Body    // made when first needed
	sites    []profile.Site
	place    map[*ir.Instr]int // of each site among them
	weights  [][]uint64        // by site; nil where there are none
	entry    uint64
	counted  bool // it has an entry count
	weighted bool // it has weights that do not look like a hint
}

func newBody(m *ir.Module, f *ir.Function) *body {
	b := &body{Function: f, module: m, sites: profile.Sites(f), place: map[*ir.Instr]int{}}
	b.entry, b.counted = freq.EntryCount(f)
	b.weights = make([][]uint64, len(b.sites))
	for i, site := range b.sites[1:] {
		b.place[site.Instr] = i + 1
		if weights := Weights(site); profile.Sum(weights) > 0 {
			b.weights[i+1] = weights
			b.weighted = b.weighted || b.entry > 0 || !profile.MayBeHint(weights)
		}
	}
	return b
}

func (b *body) weightsLessOne() [][]uint64 {
	less := slices.Clone(b.weights)
	for i, weights := range less {
		if weights != nil && !profile.LooksExpected(weights) {
			less[i] = profile.LessOne(profile.Claim{Weights: weights}).Weights
		}
	}
	return less
}

// withoutHints drops the weights that a compiler made up.
func withoutHints(weights [][]uint64) [][]uint64 {
	left := slices.Clone(weights)
	for i := range left {
		if profile.LooksExpected(left[i]) {
			left[i] = nil
		}
	}
	return left
}

func (b *body) lookup(weights [][]uint64) func(profile.Site) []uint64 {
	return func(site profile.Site) []uint64 {
		if arms := weights[b.place[site.Instr]]; profile.Sum(arms) > 0 {
			return arms
		}
		return nil
	}
}

// solve reads the weights as ratios.
func (b *body) solve(weights [][]uint64, entry uint64) *freq.Counts {
	return freq.Solve(b.Function, entry, b.lookup(weights))
}

// open returns the successors of each block that the weights allow, and the blocks that those reach.
func (b *body) open(weights [][]uint64) (succs [][]int, graph *cfg.Graph) {
	succs = make([][]int, len(b.Blocks))
	for _, block := range b.Blocks {
		arms := weights[b.place[block.Term()]]
		for i, succ := range block.Succs() {
			if arms == nil || arms[i] > 0 {
				succs[block.Index] = append(succs[block.Index], succ.Index)
			}
		}
	}
	return succs, cfg.FromEdges(b.Function, succs)
}

// endless returns the cycles that the weights enter and never leave.
func (b *body) endless(weights [][]uint64) (cycles [][]*ir.Block) {
	succs, graph := b.open(weights)
	componentOf := make([]int, len(succs))
	for i, component := range cfg.SCCs(succs) {
		var cycle []*ir.Block
		for _, v := range component {
			componentOf[v], cycle = i+1, append(cycle, b.Blocks[v])
		}
		leaves := func(v int) bool {
			return slices.ContainsFunc(succs[v], func(succ int) bool { return componentOf[succ] != i+1 })
		}
		if cfg.Cyclic(succs, component) && graph.Reachable(cycle[0]) && !slices.ContainsFunc(component, leaves) {
			cycles = append(cycles, cycle)
		}
	}
	return cycles
}

// ratiosAlone returns premises that hold each site's ratio and no count.
func (b *body) ratiosAlone(weights [][]uint64) *derive.Known {
	known := &derive.Known{
		Counts: slices.Repeat([]derive.Interval{{High: derive.Unbounded}}, profile.Slots(b.sites)), Ratios: map[int][]uint64{},
	}
	for i, arms := range weights {
		if profile.Sum(arms) == 0 || slices.Max(arms) > math.MaxUint32 {
			continue
		}
		known.Ratios[b.sites[i].Slot] = arms
		for arm, weight := range arms {
			if weight == 0 {
				known.Counts[b.sites[i].Slot+arm].High = 0
			}
		}
	}
	return known
}

// ownScale returns the factor for counts that are only ratios. Where one
// factor turns them into the weights, those are counts, and are not rounded.
func (b *body) ownScale(weights [][]uint64, counts *freq.Counts) (scale *big.Rat, rounded bool) {
	// Counts must be large enough for their being whole numbers to prove nothing.
	const resolution, leastCount = 1000, 20
	least := uint64(math.MaxUint64)
	for i, site := range b.sites {
		total := counts.Blocks[site.Block().Index]
		if profile.Sum(weights[i]) == 0 || total == nil || total.Sign() == 0 {
			continue
		}
		factor := new(big.Rat).SetUint64(profile.Sum(weights[i]))
		if factor.Quo(factor, total); scale != nil && scale.Cmp(factor) != 0 {
			rounded = true
			break
		}
		scale = factor
		for _, weight := range weights[i] {
			if weight > 0 {
				least = min(least, weight)
			}
		}
	}
	if rounded || scale == nil || !new(big.Rat).Mul(scale, counts.Slots[0]).IsInt() {
		relative := *counts
		relative.Relative = true
		return ScaleFor(&relative, resolution), true
	}
	for ; least < leastCount; least *= 10 {
		scale.Mul(scale, big.NewRat(10, 1))
	}
	return scale, false
}
