package edit

import (
	"slices"

	"weighbridge/internal/ir"
)

func (e *Editor) addEdges(b *ir.Block) {
	for _, succ := range b.Succs() {
		state := &e.blocks[succ.Index]
		state.preds = append(state.preds, b)
	}
}

// dropEdges forgets the edges into b from the blocks for which drop returns true, in b's phis too.
func (e *Editor) dropEdges(b *ir.Block, drop func(*ir.Block) bool) {
	state := &e.blocks[b.Index]
	state.preds = slices.DeleteFunc(state.preds, drop)
	e.wide.preds[b].reset()
	for _, phi := range b.Phis() {
		e.wide.incoming[phi].reset()
		e.wide.operands[phi].reset()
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

// keepEdges forgets all but the first n of the edges from pred to b.
func (e *Editor) keepEdges(pred, b *ir.Block, n int) {
	later := func(at []int) []int { return at[min(n, len(at)):] }
	state, preds := &e.blocks[b.Index], e.predPlaces(b)
	state.preds = preds.remove(state.preds, later(preds.find(state.preds, pred)))
	for _, phi := range b.Phis() {
		incoming := e.incomingPlaces(phi)
		at := later(incoming.find(phi.Blocks, pred))
		phi.Args, phi.Blocks = e.operandPlaces(phi).remove(phi.Args, at), incoming.remove(phi.Blocks, at)
	}
	e.changed = true
}

// renamePred makes the edges from old to b come from another block.
func (e *Editor) renamePred(b, old, with *ir.Block) {
	e.predPlaces(b).replace(e.Preds(b), old, with)
	for _, phi := range b.Phis() {
		e.incomingPlaces(phi).replace(phi.Blocks, old, with)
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
			e.dropEdges(succ, Removed)
		}
	}
	for _, in := range instrs {
		if e.Used(in) {
			e.ReplaceUses(in, ir.Poison(in.Typ))
		}
	}
}
