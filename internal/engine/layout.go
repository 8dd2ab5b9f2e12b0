package engine

import (
	"strconv"

	"weighbridge/internal/ir"
)

// AlignOf returns a variable's alignment: the one that it states, or else its type's.
func AlignOf(g *ir.Global, layout *ir.Layout) uint64 {
	stated, _ := ir.Words(g.Tail).Value("align")
	if align, err := strconv.ParseUint(stated, 10, 64); err == nil {
		return align
	}
	return uint64(layout.Align(g.Elem))
}
