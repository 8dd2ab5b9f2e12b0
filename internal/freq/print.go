package freq

import (
	"fmt"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
)

// String returns what LLVM's print<branch-prob> prints.
func (p *Probabilities) String() string {
	var s strings.Builder
	fmt.Fprintf(&s, "Printing analysis 'Branch Probability Analysis' for function '%s':\n", ir.Printable(p.f.Name))
	s.WriteString("---- Branch Probabilities ----\n")
	// Each of several edges to one block shows their sum.
	toBlock, edges := make([]Probability, len(p.edges)), make([]uint64, len(p.edges))
	for _, b := range p.f.Blocks {
		for i, succ := range b.Succs() {
			toBlock[succ.Index] = toBlock[succ.Index].plus(p.edges[b.Index][i])
			edges[succ.Index]++
		}
		for _, succ := range b.Succs() {
			sum := toBlock[succ.Index]
			if p.blind[b.Index] {
				sum = Ratio(edges[succ.Index], uint64(len(b.Succs())))
			}
			s.WriteString("  edge " + b.Ref() + " -> " + succ.Ref() + " probability is " + sum.String())
			if sum.hot() {
				s.WriteString(" [HOT edge]")
			}
			s.WriteByte('\n')
		}
		for _, succ := range b.Succs() {
			toBlock[succ.Index], edges[succ.Index] = 0, 0
		}
	}
	return s.String()
}

// String returns what LLVM's print<block-freq> prints.
func (f *Frequencies) String() string {
	var s strings.Builder
	fmt.Fprintf(&s, "Printing analysis results of BFI for function '%s':\nblock-frequency-info: %[1]s\n", ir.Printable(f.f.Name))
	var counts []uint64
	if entry, known := EntryCount(f.f); known {
		counts = f.Counts(entry)
	}
	for v, b := range f.f.Blocks {
		s.WriteString(" - ")
		if !b.Unnamed {
			s.WriteString(ir.Printable(b.Name))
		}
		s.WriteString(": float = " + f.flow[v].String() + ", int = " + strconv.FormatUint(f.scaled[v], 10))
		if counts != nil {
			s.WriteString(", count = " + strconv.FormatUint(counts[v], 10))
		}
		if node := b.Term().Meta.Get("irr_loop"); node != nil {
			if operands := node.Operands(); len(operands) == 2 && operands[0].Text == `!"loop_header_weight"` {
				s.WriteString(", irr_loop_header_weight = " + strings.TrimPrefix(operands[1].Text, "i64 "))
			}
		}
		s.WriteByte('\n')
	}
	s.WriteByte('\n')
	return s.String()
}
