package inline

import "weighbridge/internal/ir"

// marks is what an analysis notes about a callee's instructions and blocks. A callee has one set for all
// its calls, so that an analysis which gives up early costs no more than what it looked at.
type marks struct {
	constants  []ir.Value  // by instruction
	taken      []*ir.Block // by block: its one successor, where that is known
	dead       []bool
	queued     []bool
	blockCosts []int

	markedInstrs, markedBlocks []int
}

// freshMarks returns the callee's marks, with those of the analysis before wiped.
func (b *body) freshMarks() *marks {
	if n := len(b.f.Blocks); b.marks == nil {
		b.marks = &marks{
			constants: make([]ir.Value, b.f.NumInstrs()),
			taken:     make([]*ir.Block, n), dead: make([]bool, n), queued: make([]bool, n), blockCosts: make([]int, n),
		}
	}
	m := b.marks
	for _, i := range m.markedInstrs {
		m.constants[i] = nil
	}
	for _, v := range m.markedBlocks {
		m.taken[v], m.dead[v], m.queued[v], m.blockCosts[v] = nil, false, false, 0
	}
	m.markedInstrs, m.markedBlocks = m.markedInstrs[:0], m.markedBlocks[:0]
	return m
}
