package derive

import "weighbridge/internal/ir"

// This file recognises what a step left in place. A function with all its decisions and calls there needs no walk.

// counterpart returns the block before the step whose terminator ends a block after it, or nil.
func (u *unit) counterpart(block *ir.Block) *ir.Block {
	if a := u.at(u.after.point(block.Term())); a.same {
		return u.at(a.origin).in.Block
	}
	return nil
}

// keepsEdges reports whether the function has the blocks and edges that it had.
func (u *unit) keepsEdges() bool {
	if len(u.frames) > 1 && u.frames[1].traced || len(u.after.Blocks) != len(u.root.Blocks) || u.counterpart(u.after.Blocks[0]) != u.root.Blocks[0] {
		return false
	}
	for _, block := range u.after.Blocks {
		was := u.counterpart(block)
		if was == nil || u.at(u.root.point(was.Term())).images != 1 || !u.leadsAlike(was.Term(), block.Term(), false) && !u.leadsAlike(was.Term(), block.Term(), true) {
			return false
		}
	}
	return true
}

// leadsAlike reports whether two terminators lead to the same blocks, in the same order or, if crossed, the other.
func (u *unit) leadsAlike(before, after *ir.Instr, crossed bool) bool {
	if len(before.Blocks) != len(after.Blocks) || crossed && len(after.Blocks) != 2 {
		return false
	}
	for i, succ := range after.Blocks {
		if crossed {
			i = 1 - i
		}
		if u.counterpart(succ) != before.Blocks[i] {
			return false
		}
	}
	return true
}

// untouched returns, for each slot after the step, the slot before it that has
// the same count, or nil unless the step left all decisions and calls in place.
func (u *unit) untouched() []int {
	if !u.sameEdges || len(u.frames) > 1 || u.recurses {
		return nil
	}
	from := make([]int, u.after.slots())
	for _, block := range u.after.Blocks {
		was := u.counterpart(block)
		calls, seen := realCalls(was), 0
		for _, in := range block.Instrs {
			a := u.at(u.after.point(in))
			if isRealCall(in) {
				if seen == len(calls) || a.origin != u.root.point(calls[seen]) || calls[seen].CalleeName() != in.CalleeName() {
					return nil
				}
				seen++
			}
			if !u.after.isSite(in) {
				continue
			}
			p := u.trust(u.after.point(in))
			if p == nil || len(p.arms) != u.after.site(in).Arms || len(p.arms) != u.root.site(u.at(a.origin).in).Arms {
				return nil
			}
			b := u.at(a.origin).in
			if b.Block != was || in.Op == ir.OpSelect && (seen > 0 && calls[seen-1].Index > b.Index || seen < len(calls) && calls[seen].Index < b.Index) {
				return nil
			}
			for _, arms := range p.arms {
				if in.Op != ir.OpSelect && u.counterpart(in.Blocks[arms.after]) != b.Blocks[arms.before] {
					return nil
				}
				from[u.after.slot(in)+arms.after] = u.root.slot(b) + arms.before
			}
		}
		if seen != len(calls) {
			return nil
		}
	}
	return from
}

func realCalls(block *ir.Block) (calls []*ir.Instr) {
	for _, in := range block.Instrs {
		if isRealCall(in) {
			calls = append(calls, in)
		}
	}
	return calls
}
