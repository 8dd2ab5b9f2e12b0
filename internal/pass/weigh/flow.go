package weigh

import (
	"math/big"
	"slices"

	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
)

// assumeFlow gives a fresh editor the flow that the claims of f imply. Where
// they leave it open, a branch without weights is taken to go each way equally often.
func assumeFlow(e *edit.Editor, f *ir.Function, counts *freq.Counts, scale *big.Rat) {
	if slices.Contains(counts.Blocks, nil) {
		counts = freq.Solve(f, freq.Round(counts.Slots[0]), guessWeights)
	}
	factor, _ := scale.Float64()
	for _, b := range e.Func.Blocks {
		if count := counts.Blocks[b.Index]; count != nil {
			n, _ := count.Float64()
			e.SetCount(b, n*factor)
			assumeArms(e, b)
		}
	}
	if !slices.Contains(counts.Blocks, nil) {
		return
	}
	// A cycle that only a call leaves has no solution, so its weights are read as counts.
	for _, b := range cfg.New(e.Func).RPO {
		if counts.Blocks[b.Index] != nil {
			continue
		}
		count := float64(profile.Sum(premise.Weights(siteOf(b.Term())))) * factor
		if count == 0 {
			for _, pred := range edit.Distinct(e.Preds(b)) {
				count += e.EdgeCount(pred, b)
			}
		}
		e.SetCount(b, count)
		assumeArms(e, b)
	}
}

func siteOf(in *ir.Instr) profile.Site {
	kind, arms := profile.SiteOf(in)
	return profile.Site{Kind: kind, Func: in.Block.Func, Instr: in, Arms: max(arms, len(in.Blocks))}
}

// guessWeights returns a site's weights, also if they are a hint, and else even ones.
func guessWeights(site profile.Site) []uint64 {
	if claim := profile.ClaimOf(site); claim.Weights != nil {
		return claim.Weights
	}
	if site.Instr.Op == ir.OpInvoke {
		return []uint64{1, 0}
	}
	return slices.Repeat([]uint64{1}, site.Arms)
}

func assumeArms(e *edit.Editor, b *ir.Block) {
	for _, in := range b.Instrs {
		site := siteOf(in)
		if in.Op == ir.OpPhi || site.Arms < 2 || in.Op == ir.OpSelect && premise.Weights(site) == nil {
			continue
		}
		e.AssumeArms(in, profile.Spread(e.Count(b), guessWeights(site)))
	}
}
