package waiver

import (
	"math/big"
	"slices"
	"strings"

	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// keepsLatchProbability covers a loop of exactly 10 trips, unrolled twice:
//
//	loop:                               loop:
//	  br %more, %loop, %exit  9:1  =>     br %more, %loop.1, %exit   9:1   ran 5:0
//	                                    loop.1:
//	                                      br %more.1, %loop, %exit   9:1   ran 4:1
//
// Each copy is off, but by the weights the two bodies still run 10 times together. Had the
// first test been folded away, they would run 20 times, and that is not covered.
func (j *Judge) keepsLatchProbability(site profile.Site) bool {
	if j.step == nil || site.Kind != profile.Branch || !strings.HasPrefix(j.step.Pass, "loop-unroll") && j.step.Pass != step.AfterPass {
		return false
	}
	sources := j.lineage.Sources(site)
	if len(sources) != 1 || sources[0].Relation > step.Copied || sources[0].Site.Func.Name != site.Func.Name {
		return false
	}
	latch := sources[0].Site
	claim, was := profile.ClaimOf(site), profile.ClaimOf(latch)
	const rounding = 0.001
	if claim.Kind != profile.Weights || was.Kind != profile.Weights || latch.Kind != profile.Branch || profile.Error(claim, was.Weights) > rounding {
		return false
	}
	if j.bodies[site.Func] == nil {
		j.bodies[site.Func] = newBodyFrequencies(latch.Func, site.Func, j.lineage)
	}
	return j.bodies[site.Func].kept(latch.Block(), j.tolerance)
}

// bodyFrequencies says how often, by the weights, the instructions of a function run before a step, and their copies after it.
type bodyFrequencies struct {
	loops         *cfg.Forest
	before, after []*big.Rat // by block, for each entry
	copies        map[*ir.Instr][]*ir.Instr
}

func newBodyFrequencies(before, after *ir.Function, lineage *step.Lineage) *bodyFrequencies {
	graph := cfg.New(before)
	b := &bodyFrequencies{loops: graph.Loops(graph.Dominators()), before: frequencies(before), after: frequencies(after), copies: map[*ir.Instr][]*ir.Instr{}}
	for in := range after.Instrs() {
		if from, _ := lineage.Instr(in); from != nil && in.Op == from.Op && in.Op != ir.OpPhi {
			b.copies[from] = append(b.copies[from], in)
		}
	}
	return b
}

// frequencies takes a branch without weights for an even one, as LLVM mostly does.
func frequencies(f *ir.Function) []*big.Rat {
	return freq.Solve(f, 1, func(site profile.Site) []uint64 {
		if weights := profile.ClaimOf(site).Weights; weights != nil {
			return weights
		}
		return slices.Repeat([]uint64{1}, site.Arms)
	}).Blocks
}

// kept reports whether a block is a latch that was copied, and its copies together have its frequency.
// Some of its instructions may have been folded in some copies, so the most copied one stands for it.
func (b *bodyFrequencies) kept(latch *ir.Block, tolerance float64) bool {
	loop := b.loops.Of(latch)
	if loop == nil || !slices.Contains(loop.Latches, latch) {
		return false
	}
	most := slices.MaxFunc(latch.Instrs, func(x, y *ir.Instr) int { return len(b.copies[x]) - len(b.copies[y]) })
	was, total := b.before[latch.Index], new(big.Rat)
	for _, in := range b.copies[most] {
		if b.after[in.Block.Index] == nil {
			return false
		}
		total.Add(total, b.after[in.Block.Index])
	}
	if len(b.copies[most]) < 2 || was == nil || was.Sign() == 0 {
		return false
	}
	ratio, _ := total.Quo(total, was).Float64()
	return !profile.Exceeds(1-min(ratio, 1/ratio), tolerance)
}
