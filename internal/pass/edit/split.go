package edit

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
)

// CanSplitPreds reports whether SplitPreds can put a block on the edges from preds to b.
func CanSplitPreds(b *ir.Block, preds []*ir.Block) bool {
	return Pad(b) == nil && !slices.ContainsFunc(preds, func(pred *ir.Block) bool { return !CanRedirect(pred) })
}

// SplitPreds sends all edges from preds to b through a new block, and returns it. The new block
// gets a phi where the edges bring different values, or one that needsPhi, which may be nil, accepts.
func (e *Editor) SplitPreds(b *ir.Block, preds []*ir.Block, name string, needsPhi func(ir.Value) bool) *ir.Block {
	through := e.NewBlock(name, e.blocks[b.Index].prev)
	moved := func(from *ir.Block) bool { return e.blocks[from.Index].lastSplit == through }
	for _, pred := range preds {
		if !moved(pred) {
			e.blocks[pred.Index].lastSplit = through
			e.SetCount(through, e.Count(through)+e.EdgeCount(pred, b))
			e.retarget(pred, b, through)
		}
	}
	phis := b.Phis()
	values := make([]ir.Value, len(phis))
	for i, phi := range phis {
		part := &ir.Instr{Op: ir.OpPhi, Typ: phi.Typ, Flags: phi.Flags, Name: Suffixed(phi.Name, phi.Unnamed, ".ph")}
		for j, from := range phi.Blocks {
			if moved(from) {
				part.Args, part.Blocks = append(part.Args, phi.Args[j]), append(part.Blocks, from)
			}
		}
		if values[i] = fold.Simplify(part); values[i] == nil || needsPhi != nil && needsPhi(values[i]) {
			e.Append(through, part)
			values[i] = part
		}
	}
	e.dropEdges(b, moved)
	jump := Jump(b)
	jump.Meta = LocationOf(b.Instrs[len(phis)])
	e.Append(through, jump)
	for i, phi := range phis {
		e.AddIncoming(phi, values[i], through)
	}
	return through
}

// SplitEdge puts a new block on the edges from pred to succ. See CanSplitPreds.
func (e *Editor) SplitEdge(pred, succ *ir.Block, name string) *ir.Block {
	return e.SplitPreds(succ, []*ir.Block{pred}, name, nil)
}

// SplitLandingPad gives the edges from preds to the landing pad b a pad of their own, and the
// other edges another; b becomes an ordinary block that both jump to. rest is nil if there are no others.
func (e *Editor) SplitLandingPad(b *ir.Block, preds []*ir.Block, name string, needsPhi func(ir.Value) bool) (own, rest *ir.Block) {
	pad := Pad(b)
	merged := &ir.Instr{Op: ir.OpPhi, Typ: pad.Typ, Name: pad.Name, Unnamed: pad.Unnamed}
	split := func(preds []*ir.Block, name string) *ir.Block {
		through := e.SplitPreds(b, preds, name, needsPhi)
		copied := pad.Clone()
		copied.Name = Suffixed(pad.Name, pad.Unnamed, ".split")
		e.Insert(through, len(through.Instrs)-1, copied)
		e.Inherit(copied, pad)
		merged.Args, merged.Blocks = append(merged.Args, copied), append(merged.Blocks, through)
		return through
	}
	own = split(preds, name)
	if others := slices.DeleteFunc(slices.Clone(e.Preds(b)), func(p *ir.Block) bool { return p == own }); len(others) > 0 {
		rest = split(others, Suffixed(name, false, ".split-lp"))
	}
	e.Insert(b, len(b.Phis()), merged)
	e.ReplaceUses(pad, merged)
	e.Remove(pad)
	return own, rest
}

// SplitBlock moves the instructions from position at onwards into a new block, which b then jumps to.
func (e *Editor) SplitBlock(b *ir.Block, at int, name string) *ir.Block {
	tail := e.NewBlock(name, b)
	e.SetCount(tail, e.Count(b))
	tail.Append(b.Instrs[at:]...)
	b.Instrs = b.Instrs[:at]
	for _, succ := range Distinct(tail.Succs()) {
		e.renamePred(succ, b, tail)
	}
	jump := Jump(tail)
	jump.Meta = LocationOf(tail.Instrs[0])
	e.Append(b, jump)
	return tail
}
