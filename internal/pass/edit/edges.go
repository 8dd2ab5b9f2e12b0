package edit

import (
	"slices"

	"weighbridge/internal/fold"
	"weighbridge/internal/ir"
)

func (e *Editor) addEdges(b *ir.Block) {
	for _, succ := range b.Succs() {
		state := &e.blocks[succ.Index]
		state.preds = append(state.preds, b)
	}
}

// dropEdges forgets the edges into b from the blocks for which drop returns
// true, in b's phis too. drop sees the edges anew for each list, after reset.
func (e *Editor) dropEdges(b *ir.Block, reset func(), drop func(*ir.Block) bool) {
	state := &e.blocks[b.Index]
	reset()
	state.preds = slices.DeleteFunc(state.preds, drop)
	for _, phi := range b.Phis() {
		reset()
		kept := 0
		for i, from := range phi.Blocks {
			if !drop(from) {
				phi.Args[kept], phi.Blocks[kept] = phi.Args[i], from
				kept++
			}
		}
		phi.Args, phi.Blocks = phi.Args[:kept], phi.Blocks[:kept]
	}
	e.changed = true
}

// keepEdges forgets all but n of the edges from pred to b.
func (e *Editor) keepEdges(pred, b *ir.Block, n int) {
	var seen int
	e.dropEdges(b, func() { seen = 0 }, func(from *ir.Block) bool {
		if from != pred {
			return false
		}
		seen++
		return seen > n
	})
}

// renamePred makes the edges from old to b come from another block.
func (e *Editor) renamePred(b, old, with *ir.Block) {
	replaceBlock(e.blocks[b.Index].preds, old, with)
	for _, phi := range b.Phis() {
		replaceBlock(phi.Blocks, old, with)
	}
}

func replaceBlock(blocks []*ir.Block, old, with *ir.Block) {
	for i, b := range blocks {
		if b == old {
			blocks[i] = with
		}
	}
}

// SetTerminator replaces a block's terminator by a new instruction, which takes
// over its debug records. Phis lose the edges that go away; the caller extends
// them for edges that are new. The old terminator's result must be unused.
func (e *Editor) SetTerminator(b *ir.Block, term *ir.Instr) {
	old := b.Term()
	edges := make(map[*ir.Block]int, len(old.Blocks))
	for _, succ := range old.Blocks {
		edges[succ]++
	}
	kept := make(map[*ir.Block]int, len(term.Blocks))
	for _, succ := range term.Blocks {
		if kept[succ]++; kept[succ] > edges[succ] {
			e.blocks[succ.Index].preds = append(e.blocks[succ.Index].preds, b)
		}
	}
	for _, succ := range Distinct(old.Blocks) {
		if kept[succ] < edges[succ] {
			e.keepEdges(b, succ, kept[succ])
		}
	}
	e.adopt(term)
	b.Instrs[len(b.Instrs)-1], term.Block, old.Block = term, b, nil
	e.noteOperands(term)
	e.prependRecords(term, old.TakeRecords())
}

// FoldTo replaces a block's branch, switch or indirectbr by a jump to one of its
// successors, and removes the condition if nothing else needs it.
func (e *Editor) FoldTo(b, succ *ir.Block) {
	old := b.Term()
	jump := JumpInstead(old, succ)
	e.SetTerminator(b, jump)
	e.Inherit(jump, old)
	if condition, ok := old.Args[0].(*ir.Instr); ok {
		e.RemoveDead(condition)
	}
}

func (e *Editor) retarget(pred, old, to *ir.Block) {
	for i, succ := range pred.Succs() {
		if succ == old {
			pred.Succs()[i] = to
			e.blocks[to.Index].preds = append(e.blocks[to.Index].preds, pred)
		}
	}
}

// CanRedirect reports whether a block's edges may be sent elsewhere: those of
// an indirectbr or callbr are tied to addresses, and an unknown instruction's to who knows what.
func CanRedirect(pred *ir.Block) bool {
	switch pred.Term().Op {
	case ir.OpBr, ir.OpSwitch, ir.OpInvoke, ir.OpCatchRet:
		return true
	}
	return false
}

// Pad returns the instruction that makes b an exception handler, or nil.
func Pad(b *ir.Block) *ir.Instr {
	if first := b.FirstNonPhi(); first.Op.IsPad() {
		return first
	}
	return nil
}

// CanSplitPreds reports whether SplitPreds can put a block on the edges from preds to b.
func CanSplitPreds(b *ir.Block, preds []*ir.Block) bool {
	return Pad(b) == nil && !slices.ContainsFunc(preds, func(pred *ir.Block) bool { return !CanRedirect(pred) })
}

// SplitPreds sends all edges from preds to b through a new block, and returns it. The new block
// gets a phi where the edges bring different values, or one that needsPhi, which may be nil, accepts.
func (e *Editor) SplitPreds(b *ir.Block, preds []*ir.Block, name string, needsPhi func(ir.Value) bool) *ir.Block {
	through := e.NewBlock(name, e.blocks[b.Index].prev)
	moved := make(map[*ir.Block]bool, len(preds))
	for _, pred := range preds {
		if !moved[pred] {
			moved[pred] = true
			e.SetCount(through, e.Count(through)+e.EdgeCount(pred, b))
			e.retarget(pred, b, through)
		}
	}
	phis := b.Phis()
	values := make([]ir.Value, len(phis))
	for i, phi := range phis {
		part := &ir.Instr{Op: ir.OpPhi, Typ: phi.Typ, Flags: phi.Flags, Name: Suffixed(phi.Name, phi.Unnamed, ".ph")}
		for j, from := range phi.Blocks {
			if moved[from] {
				part.Args, part.Blocks = append(part.Args, phi.Args[j]), append(part.Blocks, from)
			}
		}
		if values[i] = fold.Simplify(part); values[i] == nil || needsPhi != nil && needsPhi(values[i]) {
			e.Append(through, part)
			values[i] = part
		}
	}
	e.dropEdges(b, func() {}, func(from *ir.Block) bool { return moved[from] })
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

// IsJump reports whether in is an unconditional branch.
func IsJump(in *ir.Instr) bool { return in.Op == ir.OpBr && len(in.Blocks) == 1 }

// IsBranch reports whether in is a conditional branch.
func IsBranch(in *ir.Instr) bool { return in.Op == ir.OpBr && len(in.Blocks) == 2 }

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

// removeBlocks deletes blocks that no other block branches to. What still uses their values gets poison.
func (e *Editor) removeBlocks(dead ...*ir.Block) {
	var succs []*ir.Block
	var instrs []*ir.Instr
	for _, b := range dead {
		succs, instrs = append(succs, b.Succs()...), append(instrs, b.Instrs...)
		for _, in := range b.Instrs {
			in.Block = nil
		}
		e.discard(b)
	}
	for _, succ := range Distinct(succs) {
		if !Removed(succ) {
			e.dropEdges(succ, func() {}, Removed)
		}
	}
	for _, in := range instrs {
		if e.Used(in) {
			e.ReplaceUses(in, ir.Poison(in.Typ))
		}
	}
}
