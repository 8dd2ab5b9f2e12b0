package loops

import (
	"math"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/step"
)

// DefaultHeaderSize is LLVM's limit on the size of a header that rotation copies.
const DefaultHeaderSize = 16

// Limits say which headers may be copied.
type Limits struct {
	HeaderSize int  // as edit.Size counts it
	KeepCalls  bool // leave a header that calls a definition, which a later link may inline
}

// Rotate turns each loop that tests at its top into one that tests at its
// bottom, behind a copy of the header as a guard. It first gives the
// function the forms of Simplify and CloseSSA, and keeps them.
func Rotate(m *ir.Module, e *edit.Editor, limits Limits) {
	n := findLoops(e)
	n.simplify()
	n.closeSSA()
	for _, l := range slices.Backward(n.loops) {
		foldedLatch := n.foldLatch(l)
		if r, ok := n.planRotation(l); ok && (foldedLatch || n.worthRotating(r)) && fits(m, r.header, limits) {
			n.rotate(r)
		}
	}
}

// rotation names the parts of a loop before it is rotated.
type rotation struct {
	loop                     *loop
	preheader, header, latch *ir.Block
	body, exit               *ir.Block // the header's successors
}

func (n *nest) planRotation(l *loop) (r rotation, ok bool) {
	entries, latches := n.ways(l)
	header := l.header
	if len(entries) != 1 || len(latches) != 1 || latches[0] == header || n.Addressed(header) ||
		!edit.IsJump(entries[0].Term()) || !edit.IsBranch(header.Term()) {
		return r, false
	}
	r = rotation{loop: l, preheader: entries[0], header: header, latch: latches[0], body: header.Succs()[0], exit: header.Succs()[1]}
	if n.contains(l, r.exit) {
		r.body, r.exit = r.exit, r.body
	}
	return r, !n.contains(l, r.exit) && len(n.Preds(r.body)) == 1
}

// worthRotating is false for a loop that already tests at its bottom, unless a phi is only carried round for the header's exit.
func (n *nest) worthRotating(r rotation) bool {
	if !n.exits(r.loop, r.latch) {
		return true
	}
	return slices.ContainsFunc(r.header.Phis(), func(phi *ir.Instr) bool {
		return !slices.ContainsFunc(n.Users(phi), func(user *ir.Instr) bool { return user.Block != r.exit })
	})
}

func fits(m *ir.Module, header *ir.Block, limits Limits) bool {
	size := 0
	for _, in := range header.Instrs {
		if size += edit.Size(in); size > limits.HeaderSize {
			return false
		}
		if callee := m.Func(in.CalleeName()); limits.KeepCalls && callee != nil && callee.Defined {
			return false
		}
	}
	return edit.CanDuplicate(m, header)
}

func (n *nest) rotate(r rotation) {
	n.FoldPhis(r.body)
	copies := n.copyHeader(r)
	n.divideFlow(r)
	n.JoinCopies(r.header, r.preheader, copies, func(b *ir.Block) *ir.Block {
		if n.contains(r.loop, b) {
			return r.body
		}
		return b
	})
	r.loop.header = r.body
	n.handOverLoopID([]*ir.Block{r.latch}, r.header)
	if guard := r.preheader.Term(); edit.Taken(guard, guard.Args[0]) == r.body {
		n.FoldTo(r.preheader, r.body)
	} else {
		n.place(n.SplitEdge(r.preheader, r.body, derivedName(r.body, ".lr.ph")), r.loop.parent)
		n.dedicateExit(r.exit, ".loopexit")
	}
	if !n.MergeIntoPred(r.header) {
		n.MoveBlock(r.header, r.latch)
		if n.loopOf(r.latch) == r.loop { // else the phis close an inner loop
			n.FoldPhis(r.header)
		}
	}
}

// copyHeader ends the preheader with a copy of the header, as it runs on entry to the loop.
func (n *nest) copyHeader(r rotation) edit.Mapping {
	copies := edit.PhisFrom(r.header, r.preheader)
	for in := range edit.Body(r.header) {
		n.CopyBefore(r.preheader, in, copies, ".guard")
	}
	guard := edit.Copy(r.header.Term(), copies, "")
	guard.Meta = guard.Meta.With(loopID, nil)
	n.SetTerminator(r.preheader, guard)
	n.Inherit(guard, r.header.Term())
	for _, phi := range r.exit.Phis() {
		n.AddIncoming(phi, copies.Of(phi.Incoming(r.header)), r.preheader)
	}
	return copies
}

// divideFlow estimates how the header's executions fall to the guard and to the new latch. All
// follows from how often the guard skips the loop. Most loops are seldom skipped, so that is taken to be
// as rare as it can be. Linked lists are often empty, so their lengths are taken to be Poisson distributed.
func (n *nest) divideFlow(r rotation) {
	entries, stays, leaves := n.Count(r.preheader), n.EdgeCount(r.header, r.body), n.EdgeCount(r.header, r.exit)
	guard := r.preheader.Term()
	skips := max(entries-stays, 0)
	if entries > 0 && testsForNull(r.header.Term()) {
		skips = max(skips, min(math.Round(entries*math.Exp(-stays/entries)), entries, leaves))
	}
	switch edit.Taken(guard, guard.Args[0]) {
	case r.body:
		skips = 0
	case r.exit:
		skips = entries
	}
	if guard.Blocks[0] == r.body {
		n.SetArms(guard, entries-skips, skips)
	} else {
		n.SetArms(guard, skips, entries-skips)
	}
	n.Divert(r.header, r.body, entries-skips)
	n.Divert(r.header, r.exit, skips)
}

func testsForNull(branch *ir.Instr) bool {
	test, ok := branch.Args[0].(*ir.Instr)
	return ok && test.Op == ir.OpICmp && ir.SameValue(test.Args[1], ir.Zero(test.Args[1].Type())) && test.Args[1].Type().Kind == ir.PointerKind
}

// foldLatch makes a loop test at its bottom without copying anything, if its latch only steps a
// counter and follows an exit test: the step moves before the test. It reports whether it did.
func (n *nest) foldLatch(l *loop) bool {
	_, latches := n.ways(l)
	if len(latches) != 1 {
		return false
	}
	latch := latches[0]
	if !edit.IsJump(latch.Term()) || len(n.Preds(latch)) != 1 || n.Addressed(latch) || len(latch.Phis()) > 0 {
		return false
	}
	test := n.Preds(latch)[0]
	if n.loopOf(test) != l || !edit.IsBranch(test.Term()) || !n.exits(l, test) || !n.onlyStepsCounter(l, latch) {
		return false
	}
	moved := slices.Collect(edit.Body(latch))
	n.Move(test, moved...)
	for _, in := range moved {
		n.SetOrigin(in, step.Origin{}) // it now runs more often, and so tells nothing of its block's lineage
	}
	n.SetMeta(test.Term(), loopID, nil)
	return n.Bypass(latch)
}

// onlyStepsCounter reports whether a block holds at most one cheap operation on one variable, beside conversions.
func (n *nest) onlyStepsCounter(l *loop, latch *ir.Block) bool {
	steps := 0
	for in := range edit.Body(latch) {
		switch in.Op {
		case ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		case ir.OpAdd, ir.OpSub, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpGEP:
			counter := slices.IndexFunc(in.Args, isVariable)
			if steps++; steps > 1 || counter < 0 || in.Op == ir.OpGEP && slices.ContainsFunc(in.Args[1:], isVariable) {
				return false
			}
			// Stepping early would keep the old value and the new one alive together, up to some other exit.
			if l.exiting > 1 && slices.ContainsFunc(n.Users(in.Args[counter]), func(user *ir.Instr) bool { return !n.contains(l, user.Block) }) {
				return false
			}
		default:
			return false
		}
		if !edit.CanSpeculate(in) {
			return false
		}
	}
	return true
}

func isVariable(v ir.Value) bool { return !ir.IsConst(v) }
