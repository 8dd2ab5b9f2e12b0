package derive

import (
	"slices"

	"weighbridge/internal/ir"
)

// This file finds the calls that the counts after them show to have returned.

// arrival is what the premises say reaches a block straight from the arms of sites.
type arrival struct {
	count   uint64
	inexact bool
	feeders []*ir.Block // the blocks that fall into it
}

// findReturns marks the blocks whose calls all returned: those that lead to a
// site which ran exactly as often as the arms before it were taken.
func (b *body) findReturns() {
	b.returned = make([]bool, len(b.Blocks))
	arrivals := make([]arrival, len(b.Blocks))
	entry := b.known.At(0)
	arrivals[0] = arrival{count: entry.Low, inexact: !entry.Exact()}
	for _, block := range b.graph().RPO {
		term := block.Term()
		for i, succ := range term.Blocks {
			a := &arrivals[succ.Index]
			switch {
			case !b.mayRun(block):
			case b.isSite(term):
				count := b.known.At(b.slot(term) + i)
				a.count, a.inexact = saturated(a.count, count.Low), a.inexact || !count.Exact()
			case i > 0 || b.graph().Rank(succ) <= b.graph().Rank(block) && !b.isSite(succ.Term()):
				a.inexact = true
			default:
				a.feeders = append(a.feeders, block)
			}
		}
	}
	for _, block := range b.graph().RPO {
		if b.isSite(block.Term()) {
			b.balance(block, arrivals)
		}
	}
}

// balance compares the total of a block's terminator with all that falls into the block.
func (b *body) balance(block *ir.Block, arrivals []arrival) {
	site := b.site(block.Term())
	var total, expected uint64
	for i := range site.Arms {
		count := b.known.At(site.Slot + i)
		if !count.Exact() {
			return
		}
		total = saturated(total, count.Low)
	}
	region := []*ir.Block{block}
	for next := 0; next < len(region); next++ {
		a := arrivals[region[next].Index]
		if a.inexact {
			return
		}
		expected, region = saturated(expected, a.count), append(region, a.feeders...)
	}
	if total == expected && !b.resumes(region) {
		for _, member := range region {
			b.returned[member.Index] = true
		}
	}
}

// resumes reports whether one of the blocks has a call that may return twice.
func (b *body) resumes(blocks []*ir.Block) bool {
	for _, block := range blocks {
		if slices.ContainsFunc(block.Instrs, ReturnsTwice) {
			return true
		}
	}
	return false
}

// provenToReturn reports whether the premises show that a call always returned.
func (b *body) provenToReturn(call *ir.Instr) bool {
	if b.returned == nil {
		b.findReturns()
	}
	return b.returned[call.Block.Index]
}
