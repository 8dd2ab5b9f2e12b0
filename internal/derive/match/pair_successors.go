package match

import (
	"weighbridge/internal/derive/code"
	"weighbridge/internal/ir"
)

// bySuccessors compares two branches by where their arms lead, and also reports whether any arm leads where the other did.
//
//	br i1 %c, label %a, label %b    =>    br i1 %new, label %b.split, label %a    ; crossed, if %b.split
//	b:  call void @g()                    b.split:  call void @g()                ; begins as %b did
func (m *Match) bySuccessors(b, a *Place) (p polarity, crosses bool) {
	if b.Frame == m.Root && b.Instr.Blocks[0] != b.Instr.Blocks[1] {
		if m.leadsAlike(b.Instr, a.Instr, false) {
			return straight, false
		}
		if m.leadsAlike(b.Instr, a.Instr, true) {
			return crossed, true
		}
	}
	was := [2]Point{m.firstShared(b.Frame, b.Instr.Blocks[0]), m.firstShared(b.Frame, b.Instr.Blocks[1])}
	is := [2]Point{m.firstShared(m.After, a.Instr.Blocks[0]), m.firstShared(m.After, a.Instr.Blocks[1])}
	bothKnown := was[0] != Nowhere && was[1] != Nowhere
	switch {
	case was[0] == was[1]:
		return unrelated, false
	case bothKnown && was == is:
		return straight, false
	case bothKnown && was == [2]Point{is[1], is[0]}:
		return crossed, true
	}
	swapped := func(arm int) bool { return was[arm] != Nowhere && was[arm] == is[1-arm] }
	return unrelated, swapped(0) || swapped(1)
}

// armsRejoin reports whether both arms of a branch before the step do the same next. Like a select, it then only picks values, which may be equal.
func (m *Match) armsRejoin(b *Place) bool {
	next := m.firstShared(b.Frame, b.Instr.Blocks[0])
	return next != Nowhere && next == m.firstShared(b.Frame, b.Instr.Blocks[1])
}

// firstShared returns the first store, call, decision or return from the start of
// a block that both sides have, as its point before the step.
func (m *Match) firstShared(f *Frame, block *ir.Block) Point {
	const mostBlocks = 8
	for range mostBlocks {
		for _, in := range block.Instrs {
			if telling := in.Op == ir.OpStore || code.IsRealCall(in) || in.Op.IsTerminator(); !telling || isJump(in) {
				continue
			}
			switch p := m.At(f.Point(in)); {
			case in.Op == ir.OpRet && f.Parent == nil:
				return Returned
			case p.Origin != Nowhere:
				return p.Origin
			case p.Images > 0:
				return f.Point(in)
			case in.Op.IsTerminator():
				return Nowhere
			}
		}
		block = block.Succs()[0]
	}
	return Nowhere
}
