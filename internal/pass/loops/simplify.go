package loops

import (
	"cmp"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
)

// loopID is the attachment that holds a loop's hints. It belongs on the latch's terminator.
const loopID = "llvm.loop"

// Simplify gives each loop a preheader, a single latch, and exit blocks that
// only it branches to, except where an edge cannot be split.
func Simplify(e *edit.Editor) { findLoops(e).simplify() }

func (n *nest) simplify() {
	if len(n.loops) == 0 {
		return
	}
	for _, l := range n.loops {
		entries, latches := n.ways(l)
		if (len(entries) > 1 || !edit.IsJump(entries[0].Term())) && edit.CanSplitPreds(l.header, entries) {
			n.place(n.SplitPreds(l.header, entries, derivedName(l.header, ".preheader"), nil), l.parent)
		}
		if len(latches) > 1 && edit.CanSplitPreds(l.header, latches) {
			latch := n.SplitPreds(l.header, latches, derivedName(l.header, ".backedge"), nil)
			n.MoveBlock(latch, slices.MaxFunc(latches, func(a, b *ir.Block) int { return cmp.Compare(a.Index, b.Index) }))
			n.place(latch, l)
			n.handOverLoopID(latches, latch)
		}
	}
	for _, b := range n.Blocks() {
		n.dedicateExit(b, ".loopexit")
	}
}

// handOverLoopID moves a loop's hints from its former latches to the new one.
// A latch that also closes an inner loop holds that loop's hints, and keeps them.
func (n *nest) handOverLoopID(former []*ir.Block, latch *ir.Block) {
	for _, b := range former {
		id := b.Term().Meta.Get(loopID)
		if own := n.loopOf(b); id == nil || own != n.loopOf(latch) && slices.Contains(b.Succs(), own.header) {
			continue
		}
		n.SetMeta(b.Term(), loopID, nil)
		n.SetMeta(latch.Term(), loopID, id)
	}
}

// dedicateExit gives each loop that exits to b a block of its own on the way, unless b is one.
func (n *nest) dedicateExit(b *ir.Block, suffix string) {
	if len(n.Preds(b)) < 2 {
		return
	}
	var left []*loop
	var exiting map[*loop][]*ir.Block
	for _, pred := range n.Preds(b) {
		if l := n.loopOf(pred); l != nil && !n.contains(l, b) {
			if exiting == nil {
				exiting = make(map[*loop][]*ir.Block)
			}
			if exiting[l] == nil {
				left = append(left, l)
			}
			exiting[l] = append(exiting[l], pred)
		}
	}
	slices.SortStableFunc(left, func(a, b *loop) int { return cmp.Compare(b.depth, a.depth) })
	for _, l := range left {
		if len(exiting[l]) < len(n.Preds(b)) {
			b = n.splitExit(b, l, exiting[l], suffix)
		}
	}
}

// splitExit puts a block on the edges from l to exit, and returns where the other edges to exit now lead.
func (n *nest) splitExit(exit *ir.Block, l *loop, exiting []*ir.Block, suffix string) *ir.Block {
	around := l.parent
	for around != nil && !n.contains(around, exit) {
		around = around.parent
	}
	leavesLoop := func(v ir.Value) bool {
		def, ok := v.(*ir.Instr)
		return ok && n.loopOf(def.Block) != nil && !n.loopOf(def.Block).holds(around)
	}
	exitLoop := n.loopOf(exit)
	isHeader := exitLoop != nil && exitLoop.header == exit
	switch pad := edit.Pad(exit); {
	case edit.CanSplitPreds(exit, exiting):
		own := n.SplitPreds(exit, exiting, derivedName(exit, suffix), leavesLoop)
		n.place(own, around)
		if isHeader && around == exitLoop {
			n.handOverLoopID(exiting, own)
		}
	case pad != nil && pad.Op == ir.OpLandingPad && pad.Typ.Kind != ir.OtherKind && !isHeader:
		own, rest := n.SplitLandingPad(exit, exiting, derivedName(exit, suffix), leavesLoop)
		n.place(own, around)
		n.place(rest, exitLoop)
		return rest
	}
	return exit
}
