package edit

import (
	"math"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// An editor can carry an estimate of how often each block and arm runs. Its own
// edits conserve that flow; a pass that divides a block's executions says how.
// All counts are 0 until they are set, and NaN where there is nothing to go on.

// Count returns how often a block is estimated to run.
func (e *Editor) Count(b *ir.Block) float64 { return e.blocks[b.Index].count }

// SetCount sets how often a block is estimated to run.
func (e *Editor) SetCount(b *ir.Block, count float64) { e.blocks[b.Index].count = max(count, 0) }

// Arms returns how often each arm of a site, or each edge of another terminator, is estimated to run.
func (e *Editor) Arms(in *ir.Instr) []float64 {
	if arms := e.instrs[in.Index].arms; arms != nil {
		return arms
	}
	count := e.Count(in.Block)
	if in.Op != ir.OpSelect && len(in.Blocks) == 1 {
		return []float64{count}
	}
	if count != 0 {
		count = math.NaN()
	}
	return slices.Repeat([]float64{count}, max(len(in.Blocks), 2))
}

// AssumeArms sets how often the arms of an instruction ran before any edit.
func (e *Editor) AssumeArms(in *ir.Instr, arms []float64) { e.instrs[in.Index].arms = arms }

// SetArms says that an edit made a site, or changed how often its arms run, so that it needs new weights.
func (e *Editor) SetArms(site *ir.Instr, arms ...float64) {
	for i := range arms {
		arms[i] = max(arms[i], 0)
	}
	e.instrs[site.Index].arms, e.instrs[site.Index].reweigh = arms, true
}

// EdgeCount returns how often the edges from pred to b are estimated to run.
func (e *Editor) EdgeCount(pred, b *ir.Block) (count float64) {
	if len(pred.Succs()) == 1 {
		return e.Count(pred)
	}
	for i, arm := range e.Arms(pred.Term())[:len(pred.Succs())] {
		if pred.Succs()[i] == b {
			count += arm
		}
	}
	return count
}

// Divert takes count executions, all of which went to target, away from a block that ends in a site.
func (e *Editor) Divert(b, target *ir.Block, count float64) {
	arms, toTarget := slices.Clone(e.Arms(b.Term())), e.EdgeCount(b, target)
	for i, succ := range b.Succs() {
		if succ == target && toTarget != 0 {
			arms[i] -= count * arms[i] / toTarget
		}
	}
	e.SetArms(b.Term(), arms...)
	e.SetCount(b, e.Count(b)-count)
}

// shareFlow gives the copy of an instruction, which is to run in block b, its part of the original's executions.
func (e *Editor) shareFlow(original, copied *ir.Instr, b *ir.Block) (arms []float64) {
	if e.Count(original.Block) == 0 {
		return nil
	}
	part := min(e.Count(b)/e.Count(original.Block), 1)
	if share := profile.ScaledCall(original, part); share != nil && !math.IsNaN(part) {
		e.SetMeta(copied, "prof", share)
		e.SetMeta(original, "prof", profile.ScaledCall(original, 1-part))
	}
	if _, n := profile.SiteOf(original); n == 0 {
		return nil
	}
	whole := e.Arms(original)
	arms = []float64{whole[0] * part, whole[1] * part}
	if c := ir.AsInt(copied.Args[0]); c != nil {
		arms[c.Bits], arms[1-c.Bits] = 0, e.Count(b)
	}
	e.SetArms(original, whole[0]-arms[0], whole[1]-arms[1])
	return arms
}

// Estimates returns the sites that need new weights, with how often their arms are estimated to run.
func (e *Editor) Estimates() map[*ir.Instr][]float64 {
	estimates := make(map[*ir.Instr][]float64)
	for in := range e.instrsInOrder {
		if state := e.instrs[in.Index]; state.reweigh {
			estimates[in] = state.arms
		}
	}
	return estimates
}
