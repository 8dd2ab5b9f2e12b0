package match

import (
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// This file recognises what a step left in place. A function with all its decisions and calls there needs no walk.

// counterpart returns the block before the step whose terminator ends a block after it, or nil.
func (m *Match) counterpart(block *ir.Block) *ir.Block {
	if a := m.At(m.After.Point(block.Term())); a.Same {
		return m.At(a.Origin).Instr.Block
	}
	return nil
}

// keepsEdges reports whether the function has the blocks and edges that it had.
func (m *Match) keepsEdges() bool {
	if m.inlines() || len(m.After.Blocks) != len(m.Root.Blocks) || m.counterpart(m.After.Blocks[0]) != m.Root.Blocks[0] {
		return false
	}
	for _, block := range m.After.Blocks {
		was := m.counterpart(block)
		if was == nil || m.At(m.Root.Point(was.Term())).Images != 1 {
			return false
		}
		if !m.leadsAlike(was.Term(), block.Term(), false) && !m.leadsAlike(was.Term(), block.Term(), true) {
			return false
		}
	}
	return true
}

// leadsAlike reports whether two terminators lead to the same blocks, in the same order or, if crossed, the other.
func (m *Match) leadsAlike(before, after *ir.Instr, crossed bool) bool {
	if len(before.Blocks) != len(after.Blocks) || crossed && len(after.Blocks) != 2 {
		return false
	}
	for i, succ := range after.Blocks {
		if crossed {
			i = 1 - i
		}
		if m.counterpart(succ) != before.Blocks[i] {
			return false
		}
	}
	return true
}

// Unchanged returns, for each slot after the step, the slot before it that has
// the same count, or nil unless the step left all decisions and calls in place.
func (m *Match) Unchanged() []int {
	if !m.SameEdges || len(m.Frames) > 1 || m.Recurses {
		return nil
	}
	from := make([]int, m.After.NumSlots())
	for _, block := range m.After.Blocks {
		if !m.blockUnchanged(block, from) {
			return nil
		}
	}
	m.Rules |= rule.UnchangedFlow
	return from
}

// blockUnchanged reports whether a block makes the calls and decisions that it made, and fills in from for its sites.
func (m *Match) blockUnchanged(block *ir.Block, from []int) bool {
	was := m.counterpart(block)
	calls, seen := code.RealCalls(was), 0
	for _, in := range block.Instrs {
		a := m.At(m.After.Point(in))
		if code.IsRealCall(in) {
			if seen == len(calls) || a.Origin != m.Root.Point(calls[seen]) || calls[seen].CalleeName() != in.CalleeName() {
				return false
			}
			seen++
		}
		if !m.After.IsSite(in) {
			continue
		}
		pair := m.pairOf(m.After.Point(in))
		if pair == nil {
			return false
		}
		origin := m.At(a.Origin).Instr
		oneToOne := len(pair.Arms) == m.After.Site(in).Arms && len(pair.Arms) == m.Root.Site(origin).Arms
		sankPastCall := seen > 0 && calls[seen-1].Index > origin.Index
		rosePastCall := seen < len(calls) && calls[seen].Index < origin.Index
		if !oneToOne || origin.Block != was || sankPastCall || rosePastCall {
			return false
		}
		for _, arms := range pair.Arms {
			if in.Op != ir.OpSelect && m.counterpart(in.Blocks[arms.After]) != origin.Blocks[arms.Before] {
				return false
			}
			from[m.After.Slot(in)+arms.After] = m.Root.Slot(origin) + arms.Before
		}
	}
	return seen == len(calls)
}
