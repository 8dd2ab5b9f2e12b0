package code

import (
	"slices"

	"weighbridge/internal/derive/bound"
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
//
//	      br i1 %c, label %a, label %b    ; 30:70
//	a:    call void @unknown()            ; returned all 30 times, since
//	      br i1 %d, label %x, label %y    ; 10:20
func (b *Body) findReturns() {
	b.returned = make([]bool, len(b.Blocks))
	arrivals := make([]arrival, len(b.Blocks))
	entry := b.Known.At(0)
	arrivals[0] = arrival{count: entry.Low, inexact: !entry.Exact()}
	for _, block := range b.CFG().RPO {
		term := block.Term()
		for i, succ := range term.Blocks {
			a := &arrivals[succ.Index]
			switch {
			case !b.MayRun(block):
			case b.IsSite(term):
				count := b.Known.At(b.Slot(term) + i)
				a.count, a.inexact = bound.Saturated(a.count, count.Low), a.inexact || !count.Exact()
			case i > 0 || b.CFG().Rank(succ) <= b.CFG().Rank(block) && !b.IsSite(succ.Term()):
				a.inexact = true
			default:
				a.feeders = append(a.feeders, block)
			}
		}
	}
	for _, block := range b.CFG().RPO {
		if b.IsSite(block.Term()) {
			b.balance(block, arrivals)
		}
	}
}

// balance compares the total of a block's terminator with all that falls into the block.
func (b *Body) balance(block *ir.Block, arrivals []arrival) {
	site := b.Site(block.Term())
	var total, expected uint64
	for i := range site.Arms {
		count := b.Known.At(site.Slot + i)
		if !count.Exact() {
			return
		}
		total = bound.Saturated(total, count.Low)
	}
	region := []*ir.Block{block}
	for next := 0; next < len(region); next++ {
		a := arrivals[region[next].Index]
		if a.inexact {
			return
		}
		expected, region = bound.Saturated(expected, a.count), append(region, a.feeders...)
	}
	if total == expected && !b.resumes(region) {
		for _, member := range region {
			b.returned[member.Index] = true
		}
	}
}

// resumes reports whether one of the blocks has a call that may return twice.
func (b *Body) resumes(blocks []*ir.Block) bool {
	for _, block := range blocks {
		if slices.ContainsFunc(block.Instrs, b.ReturnsTwice) {
			return true
		}
	}
	return false
}

// ProvenToReturn reports whether the premises show that a call always returned.
func (b *Body) ProvenToReturn(call *ir.Instr) bool {
	if b.returned == nil {
		b.findReturns()
	}
	return b.returned[call.Block.Index]
}
