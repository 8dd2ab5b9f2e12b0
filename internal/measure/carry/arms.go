package carry

import (
	"slices"

	"weighbridge/internal/ir"
)

// mapArms finds which arm of its origin each arm of a site is.
func (l *linker) mapArms(n *node, m *match) {
	own := l.from[n.Index] != none
	if n.Op == ir.OpSwitch && !m.mapCases(n) {
		return
	}
	switch {
	case n.Op == ir.OpIndirectBr:
		m.mapped = !own || l.sameTargets(n, m)
	case own && l.swapsArms(n.Instr, m.origin.Instr):
		m.mapped, m.arms = true, []int32{1, 0}
	case own && l.keepsEither(n) && l.sameCondition(n.Args[0], m.origin.Args[0], deepestLogic):
		m.mapped, m.sure = true, true
	case own && n.isBranch() && l.sameTargets(n, m):
		m.mapped = true
	default:
		m.mapped = l.isCopyOf(n.Args[0], m.origin.Args[0])
	}
}

// keepsEither reports whether a site or its condition is the very one that it was. A copy of both may be that of a later trip, as after unrolling.
func (l *linker) keepsEither(n *node) bool {
	condition, isInstr := n.Args[0].(*ir.Instr)
	return l.same[n.Index] || !isInstr || l.same[condition.Index]
}

// mapCases reports whether a switch has its origin's cases.
func (m *match) mapCases(n *node) bool {
	now, old := n.Args[1:], m.origin.Args[1:]
	if slices.EqualFunc(now, old, ir.SameValue) {
		return true
	}
	arms := make(map[string]int32, len(old))
	for i, label := range old {
		arms[ir.Ref(label)] = int32(i) + 1
	}
	m.arms = make([]int32, 1, n.arms)
	for _, label := range now {
		m.arms = append(m.arms, arms[ir.Ref(label)])
	}
	return !slices.Contains(m.arms[1:], 0)
}

// sameTargets reports whether each arm leads where its origin's did. That tells nothing if all lead to one block.
func (l *linker) sameTargets(n *node, m *match) bool {
	for arm, target := range n.Blocks {
		if !l.sameBlock(target, m.origin.Blocks[m.slotOf(int32(arm))-m.origin.slot]) {
			return false
		}
	}
	return len(n.Blocks) == 1 || slices.ContainsFunc(n.Blocks, func(b *ir.Block) bool { return b != n.Blocks[0] })
}

// swapsArms comes before any look at the condition, which may have been negated far from here.
func (l *linker) swapsArms(now, old *ir.Instr) bool {
	if now.Op == ir.OpSelect {
		return l.sameValue(now.Args[1], old.Args[2]) && !l.sameValue(now.Args[1], old.Args[1]) || l.sameValue(now.Args[2], old.Args[1]) && !l.sameValue(now.Args[2], old.Args[2])
	}
	return now.Op == ir.OpBr && now.Blocks[0] != now.Blocks[1] && l.sameBlock(now.Blocks[0], old.Blocks[1]) && l.sameBlock(now.Blocks[1], old.Blocks[0])
}

// restarts reports whether a block may head a loop that starts from other values now. A pass that has
// peeled a trip, and folded all its tests, leaves no other trace:
//
//	%i = phi [ 0, %entry ], [ %next, %latch ]    =>    %i = phi [ 1, %entry ], [ %next, %latch ]
func (l *linker) restarts(b *ir.Block) bool {
	phis := b.Phis()
	if len(phis) == 0 || !slices.ContainsFunc(phis[0].Blocks, func(pred *ir.Block) bool { return pred.Index >= b.Index }) {
		return false
	}
	return slices.ContainsFunc(phis, func(phi *ir.Instr) bool {
		was := l.old.IR.InstrAt(int(l.from[phi.Index]))
		if was == nil || was.Op != ir.OpPhi {
			return false
		}
		for i, pred := range phi.Blocks {
			if pred.Index < b.Index && !l.isAmong(phi.Args[i], pred, was, i) {
				return true
			}
		}
		return false
	})
}

// isAmong reports whether a value that comes from a block is one that a phi had. A preheader's phi may have come or gone.
func (l *linker) isAmong(v ir.Value, from *ir.Block, was *ir.Instr, likeliest int) bool {
	const mostWays = 32
	if likeliest < len(was.Args) && l.sameValue(v, was.Args[likeliest]) {
		return true
	}
	if len(was.Args) > mostWays {
		return false
	}
	now, old := spelledOut(v, from), slices.Clone(was.Args)
	for i, pred := range was.Blocks {
		old = append(old, spelledOut(was.Args[i], pred)...)
	}
	isOld := func(v ir.Value) bool {
		return slices.ContainsFunc(old, func(w ir.Value) bool { return l.sameValue(v, w) })
	}
	return len(old) <= mostWays && (isOld(v) || !slices.ContainsFunc(now, func(v ir.Value) bool { return !isOld(v) }))
}

// spelledOut returns the values of v if it is a phi of the block, and otherwise v.
func spelledOut(v ir.Value, b *ir.Block) []ir.Value {
	if phi, isInstr := v.(*ir.Instr); isInstr && phi.Op == ir.OpPhi && phi.Block == b {
		return phi.Args
	}
	return []ir.Value{v}
}

func (l *linker) sameBlock(now, old *ir.Block) bool {
	return int(l.from[now.Term().Index]) == old.Term().Index
}

// deepestLogic is how many operations on truth values are looked through.
const deepestLogic = 4

// sameCondition looks into the logic and the comparisons of a condition, since passes turn those round in place.
func (l *linker) sameCondition(now, old ir.Value, depth int) bool {
	if !l.sameValue(now, old) {
		return false
	}
	x, isInstr := pastPhis(now).(*ir.Instr)
	if !isInstr || !isLogic(x) {
		return true
	}
	y := pastPhis(old).(*ir.Instr)
	return depth > 0 && x.Op == y.Op && x.Pred == y.Pred &&
		slices.EqualFunc(x.Args, y.Args, func(a, b ir.Value) bool { return l.sameCondition(a, b, depth-1) })
}

func isLogic(in *ir.Instr) bool {
	return in.Typ.IsInt(1) && (in.Op == ir.OpICmp || in.Op == ir.OpFCmp || in.Op == ir.OpSelect || in.Op == ir.OpFreeze || in.Op.IsBinary())
}

func (l *linker) sameValue(now, old ir.Value) bool {
	old = pastPhis(old)
	switch now := pastPhis(now).(type) {
	case *ir.Instr:
		was, isInstr := old.(*ir.Instr)
		return isInstr && int(l.from[now.Index]) == was.Index && (l.same[now.Index] || l.isOnlyImage(now))
	case *ir.Param:
		was, isParam := old.(*ir.Param)
		return isParam && now.Index == was.Index && len(l.now.IR.Params) == len(l.old.IR.Params)
	default:
		return ir.SameValue(now, old)
	}
}

// isCopyOf reports whether a condition came from another, whatever its operands are now.
func (l *linker) isCopyOf(now, old ir.Value) bool {
	x, isInstr := now.(*ir.Instr)
	y, wasInstr := old.(*ir.Instr)
	if !isInstr || !wasInstr {
		_, wasParam := old.(*ir.Param)
		return wasParam && !ir.IsConst(now)
	}
	origin := l.Origins.At(x.Index)
	return origin.Func == y.Block.Func.Name && int(origin.Index) == y.Index && x.Op == y.Op && x.Pred == y.Pred
}

// pastPhis looks through the phis that have just one value, such as those of LCSSA.
func pastPhis(v ir.Value) ir.Value {
	const longestChain = 64 // in dead code it may be a ring
	for range longestChain {
		phi, isInstr := v.(*ir.Instr)
		if !isInstr || phi.Op != ir.OpPhi || len(phi.Args) == 0 || slices.ContainsFunc(phi.Args, func(arg ir.Value) bool { return arg != phi.Args[0] }) {
			break
		}
		v = phi.Args[0]
	}
	return v
}
