// Package thread is jump threading: where the way into a block settles its
// branch, that way gets a copy of the block which goes straight on.
package thread

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/pass/edit"
)

// DefaultThreshold is LLVM's limit on the cost of a block that is copied.
const DefaultThreshold = 6

// Limits that keep the work linear in the size of the function.
const (
	maxRounds = 16
	maxWaysIn = 512 // of a block that is threaded, or that an empty block is bypassed into
	maxPhis   = 76
)

// HasWork reports whether a function has any control flow to improve.
func HasWork(f *ir.Function) bool { return len(f.Blocks) > 1 }

type threader struct {
	*edit.Editor
	module    *ir.Module
	threshold int
	budget    int // instructions that may still be copied
	// headers are the targets of back edges. Threading through or into one could give a loop a second entry.
	headers map[*ir.Block]bool
	funnels []*ir.Block
	// frozen holds the funnels and their targets, which are left as they are. It is nil until something changes.
	frozen map[*ir.Block]bool
}

// Run threads jumps in one function of m, copying blocks that cost at most threshold.
func Run(m *ir.Module, e *edit.Editor, threshold int) {
	t := &threader{Editor: e, module: m, threshold: threshold, budget: 2*e.Func.NumInstrs() + 256}
	if e.Func.Attrs().Has("minsize") {
		t.threshold /= 2
	}
	defer t.removeFunnels()
	for range maxRounds {
		if !t.round() {
			return
		}
	}
	e.RemoveUnreachable()
}

func (t *threader) round() (changed bool) {
	t.RemoveUnreachable()
	t.Settle()
	graph := cfg.New(t.Func)
	t.headers = make(map[*ir.Block]bool)
	for _, b := range graph.RPO {
		for _, succ := range b.Succs() {
			if graph.Rank(succ) <= graph.Rank(b) {
				t.headers[succ] = true
			}
		}
	}
	for _, b := range graph.RPO {
		for !edit.Removed(b) && !t.frozen[b] && t.improve(b) {
			if changed = true; t.frozen == nil {
				t.insertFunnels()
			}
		}
	}
	for _, b := range graph.RPO {
		if edit.Removed(b) || !edit.IsJump(b.Term()) || t.headers[b] || t.frozen[b] {
			continue
		}
		if succ := b.Succs()[0]; !t.headers[succ] && !t.frozen[succ] && len(t.Preds(succ)) <= maxWaysIn && t.Bypass(b) {
			changed = true
		}
	}
	return changed
}

// improve makes one change to a block, if it can, and reports whether it did.
func (t *threader) improve(b *ir.Block) bool {
	term := b.Term()
	if edit.IsJump(term) && t.MergeIntoPred(term.Blocks[0]) {
		return true
	}
	ways := t.Preds(b)
	if len(ways) == 0 && b != t.Entry() || len(ways) > maxWaysIn {
		return false
	}
	ways = edit.Distinct(ways)
	if edit.IsBranch(term) || term.Op == ir.OpSwitch {
		if t.FoldBranch(b) {
			t.RemoveOrphans(term.Blocks...)
			return true
		}
		if t.threadSettledWays(b, ways) || t.unfoldIncomingSelect(b) {
			return true
		}
	}
	return t.unfoldOwnSelect(b, ways)
}

// threadSettledWays threads the ways into b that lead to one successor, or folds b's branch if all do.
func (t *threader) threadSettledWays(b *ir.Block, ways []*ir.Block) bool {
	term := b.Term()
	if len(ways) == 0 {
		return t.foldTo(b, t.arrive(nil, b).successor(term))
	}
	var targets []*ir.Block
	leadTo := make(map[*ir.Block][]*ir.Block)
	for _, pred := range ways {
		if target := t.arrive(pred, b).successor(term); target != nil {
			if leadTo[target] == nil {
				targets = append(targets, target)
			}
			leadTo[target] = append(leadTo[target], pred)
		}
	}
	if len(targets) == 1 && len(leadTo[targets[0]]) == len(ways) {
		return t.foldTo(b, targets[0])
	}
	if len(targets) == 0 || !t.mayCopy(b, len(b.Instrs)-1) {
		return false
	}
	threaded := false
	for _, target := range targets {
		preds := slices.DeleteFunc(leadTo[target], func(pred *ir.Block) bool { return !mayLeave(pred, b) })
		// The last way keeps the block itself, whose branch then folds.
		if len(preds) > 0 && !t.headers[target] && len(preds) < len(edit.Distinct(t.Preds(b))) {
			t.thread(b, preds, target)
			threaded = true
		}
	}
	if threaded {
		t.Propagate(slices.Clone(b.Phis())...)
	}
	return threaded
}

func (t *threader) foldTo(b, target *ir.Block) bool {
	if target == nil {
		return false
	}
	term := b.Term()
	t.FoldTo(b, target)
	t.RemoveOrphans(term.Blocks...)
	return true
}

// mayLeave reports whether the edges from pred can be sent to a copy of b.
func mayLeave(pred, b *ir.Block) bool {
	return edit.CanRedirect(pred) && pred != b && !slices.ContainsFunc(b.Phis(), func(phi *ir.Instr) bool {
		def, ok := phi.Incoming(pred).(*ir.Instr)
		return ok && def.Block == b
	})
}

// mayCopy reports whether b, up to the instruction at end, is safe and cheap to copy.
func (t *threader) mayCopy(b *ir.Block, end int) bool {
	phis := len(b.Phis())
	if t.headers[b] || phis > maxPhis || end > t.budget {
		return false
	}
	cost := 0
	if b.Instrs[end].Op == ir.OpSwitch {
		cost = -DefaultThreshold // a switch is dear, so avoiding one is worth more
	}
	for _, in := range b.Instrs[phis:end] {
		switch {
		case in.Op != ir.OpCall || edit.IsAnnotation(in):
			cost += edit.Size(in)
		case in.CallsIntrinsic():
			cost += 2
		default:
			cost += 4
		}
		if cost > t.threshold {
			return false
		}
	}
	return edit.CanDuplicate(t.module, b)
}

// thread gives preds a copy of b that jumps to target.
func (t *threader) thread(b *ir.Block, preds []*ir.Block, target *ir.Block) {
	t.budget -= len(b.Instrs)
	copied := t.SplitPreds(b, preds, edit.Suffixed(b.Name, b.Unnamed, ".thread"), nil)
	copies := edit.PhisFrom(b, copied)
	for in := range edit.Body(b) {
		t.CopyBefore(copied, in, copies, ".thread")
	}
	jump := edit.Copy(b.Term(), copies, "")
	jump.Op, jump.Args, jump.Blocks, jump.Meta = ir.OpBr, nil, []*ir.Block{target}, edit.LocationOf(jump)
	t.SetTerminator(copied, jump)
	t.Inherit(jump, b.Term())
	for _, phi := range target.Phis() {
		t.AddIncoming(phi, copies.Of(phi.Incoming(b)), copied)
	}
	t.Divert(b, target, t.Count(copied))
	t.JoinCopies(b, copied, copies, nil)
	t.RemoveDead(copied.Instrs...)
}
