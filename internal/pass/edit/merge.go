package edit

import (
	"slices"

	"weighbridge/internal/ir"
)

// FoldPhis replaces the phis of a block that has one predecessor by their values.
func (e *Editor) FoldPhis(b *ir.Block) {
	phis := slices.Clone(b.Phis())
	for _, phi := range phis {
		if phi.Args[0] == ir.Value(phi) {
			e.SetArg(phi, 0, ir.Poison(phi.Typ))
		}
		e.ReplaceUses(phi, phi.Args[0])
	}
	e.Remove(phis...)
}

// MergeIntoPred appends b to its only predecessor, if that only jumps to it, and reports whether it did.
func (e *Editor) MergeIntoPred(b *ir.Block) bool {
	preds := e.Preds(b)
	if len(preds) != 1 || preds[0] == b || !IsJump(preds[0].Term()) || e.Addressed(b) {
		return false
	}
	pred := preds[0]
	e.FoldPhis(b)
	jump := pred.Term()
	e.prependRecords(b.Instrs[0], jump.TakeRecords())
	jump.Block, pred.Instrs = nil, pred.Instrs[:len(pred.Instrs)-1]
	pred.Append(b.Instrs...)
	for _, succ := range Distinct(pred.Succs()) {
		e.renamePred(succ, b, pred)
	}
	e.discard(b)
	return true
}

// Bypass removes a block that only jumps, and sends its predecessors to its
// successor. It does so, and reports true, unless the successor's phis could then not tell the edges apart.
func (e *Editor) Bypass(b *ir.Block) bool {
	if b == e.Entry() || e.Addressed(b) || len(b.Instrs) != len(b.Phis())+1 || !IsJump(b.Term()) {
		return false
	}
	succ, preds := b.Succs()[0], slices.Clone(e.Preds(b))
	if succ == b || len(preds) == 0 || !CanSplitPreds(b, preds) || !e.phisAllowBypass(b, succ, preds) {
		return false
	}
	for _, phi := range succ.Phis() {
		v := phi.Incoming(b)
		if inner, ok := v.(*ir.Instr); ok && inner.Block == b {
			for i, from := range inner.Blocks {
				e.AddIncoming(phi, inner.Args[i], from)
			}
			continue
		}
		for _, pred := range preds {
			e.AddIncoming(phi, v, pred)
		}
	}
	loop := b.Term().Meta.Get("llvm.loop")
	for _, pred := range Distinct(preds) {
		e.retarget(pred, b, succ)
		if loop != nil {
			e.SetMeta(pred.Term(), "llvm.loop", loop)
		}
	}
	e.removeBlocks(b)
	return true
}

func (e *Editor) phisAllowBypass(b, succ *ir.Block, preds []*ir.Block) bool {
	for _, phi := range b.Phis() {
		for _, user := range e.Users(phi) {
			if user.Op != ir.OpPhi || user.Block != succ {
				return false
			}
		}
		if e.UsedOutside(phi, func(at *ir.Block) bool { return at == b }) {
			return false
		}
	}
	hasLoopID := b.Term().Meta.Get("llvm.loop") != nil
	for _, pred := range Distinct(preds) {
		if len(succ.Phis()) > 0 && slices.Contains(pred.Succs(), succ) || hasLoopID && pred.Term().Meta.Get("llvm.loop") != nil {
			return false
		}
	}
	return true
}
