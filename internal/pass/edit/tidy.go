package edit

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
)

// Tidy simplifies until nothing more can be done: it folds constants and constant
// branches, removes unreachable blocks and dead instructions, and merges blocks.
func (e *Editor) Tidy() {
	for again := true; again; {
		again = e.RemoveUnreachable()
		again = e.Propagate(slices.Collect(e.instrsInOrder)...) || again
	}
	e.RemoveDead(slices.Collect(e.instrsInOrder)...)
	e.mergeBlocks()
}

func (e *Editor) instrsInOrder(yield func(*ir.Instr) bool) {
	for _, b := range e.Blocks() {
		for _, in := range b.Instrs {
			if !yield(in) {
				return
			}
		}
	}
}

// Propagate simplifies instructions, then the users of those that it could, and so on.
// It reports whether it folded a branch, after which blocks may be unreachable.
func (e *Editor) Propagate(work ...*ir.Instr) (folded bool) {
	var replaced []*ir.Instr
	work = slices.Clip(work)
	for i := 0; i < len(work); i++ {
		in := work[i]
		switch {
		case in.Block == nil:
		case in.Op.IsTerminator():
			if succs := in.Blocks; e.FoldBranch(in.Block) {
				folded = true
				work = e.afterLosingEdges(succs, work)
			}
		case e.Used(in):
			if simpler := fold.Simplify(in); simpler != nil && simpler != ir.Value(in) {
				work = append(work, e.Users(in)...)
				e.ReplaceUses(in, simpler)
				replaced = append(replaced, in)
			}
		}
	}
	e.RemoveDead(replaced...)
	return folded
}

// afterLosingEdges removes the blocks that have no way in left, and adds to work the phis that lost an input.
func (e *Editor) afterLosingEdges(blocks []*ir.Block, work []*ir.Instr) []*ir.Instr {
	for _, b := range e.RemoveOrphans(blocks...) {
		work = append(work, b.Phis()...)
	}
	return work
}

// RemoveOrphans removes those of the blocks that have no predecessor, then the same among their
// successors. It returns the blocks that it looked at and left. Unreachable cycles stay.
func (e *Editor) RemoveOrphans(blocks ...*ir.Block) (left []*ir.Block) {
	for len(blocks) > 0 {
		var orphans, next []*ir.Block
		for _, b := range Distinct(blocks) {
			switch {
			case Removed(b):
			case len(e.Preds(b)) == 0 && b != e.Entry() && !e.Addressed(b):
				orphans, next = append(orphans, b), append(next, b.Succs()...)
			default:
				left = append(left, b)
			}
		}
		e.removeBlocks(orphans...)
		blocks = next
	}
	return slices.DeleteFunc(Distinct(left), Removed)
}

// Taken returns the successor that a branch or switch takes when its condition is v, or nil if v does not settle it.
func Taken(term *ir.Instr, v ir.Value) *ir.Block {
	c := ir.AsInt(v)
	switch {
	case c == nil:
	case IsBranch(term):
		return term.Blocks[1-c.Bits]
	case term.Op == ir.OpSwitch:
		for i := 1; i < len(term.Args); i++ {
			if ir.SameValue(term.Args[i], c) {
				return term.Blocks[i]
			}
		}
		return term.Blocks[0]
	}
	return nil
}

// FoldBranch turns a branch or switch that can only go one way into a jump, and reports whether it did.
func (e *Editor) FoldBranch(b *ir.Block) bool {
	term := b.Term()
	if !IsBranch(term) && term.Op != ir.OpSwitch {
		return false
	}
	taken := Taken(term, term.Args[0])
	if !slices.ContainsFunc(term.Blocks, func(succ *ir.Block) bool { return succ != term.Blocks[0] }) {
		taken = term.Blocks[0]
	}
	if taken == nil {
		return false
	}
	e.FoldTo(b, taken)
	return true
}

// RemoveUnreachable deletes the blocks that cannot be reached from the entry, and reports whether
// there were any. One whose address is taken stays, holding only `unreachable`.
func (e *Editor) RemoveUnreachable() bool {
	reached := make([]bool, len(e.blocks))
	reached[e.Entry().Index] = true
	for work := []*ir.Block{e.Entry()}; len(work) > 0; {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		for _, succ := range b.Succs() {
			if !reached[succ.Index] {
				reached[succ.Index] = true
				work = append(work, succ)
			}
		}
	}
	var dead, labels []*ir.Block
	for _, b := range e.Blocks() {
		switch {
		case reached[b.Index]:
		case !e.Addressed(b):
			dead = append(dead, b)
		case b.Instrs[0].Op != ir.OpUnreachable:
			label := e.NewBlock(b.Name, b)
			label.Unnamed, e.blocks[label.Index].addressed = b.Unnamed, true
			reached = append(reached, true)
			dead, labels = append(dead, b), append(labels, label)
		}
	}
	e.removeBlocks(dead...)
	for _, label := range labels {
		e.Append(label, &ir.Instr{Op: ir.OpUnreachable, Typ: ir.Void})
	}
	return len(dead) > 0
}

// RemoveDead deletes those of the instructions that are unused and have no effect, then the same among their operands.
func (e *Editor) RemoveDead(work ...*ir.Instr) {
	var dead []*ir.Instr
	var homes []*ir.Block
	for work = slices.Clone(work); len(work) > 0; {
		in := work[len(work)-1]
		work = work[:len(work)-1]
		if in.Block == nil || HasEffect(in) || e.Used(in) {
			continue
		}
		dead, homes = append(dead, in), append(homes, in.Block)
		in.Block = nil // so that its operands no longer count it as a user
		for _, arg := range in.Args {
			if operand, ok := arg.(*ir.Instr); ok {
				work = append(work, operand)
			}
		}
	}
	for i, in := range dead {
		in.Block = homes[i]
	}
	e.Remove(dead...)
}

// mergeBlocks joins each block to a predecessor that only jumps to it and is its only one.
func (e *Editor) mergeBlocks() {
	for _, b := range e.Blocks() {
		if Removed(b) {
			continue
		}
		// Starting at the head of a chain moves each instruction once.
		if preds := e.Preds(b); len(preds) == 1 && IsJump(preds[0].Term()) && !e.Addressed(b) {
			continue
		}
		for merged := true; merged; {
			merged = IsJump(b.Term()) && e.MergeIntoPred(b.Succs()[0])
		}
	}
}
