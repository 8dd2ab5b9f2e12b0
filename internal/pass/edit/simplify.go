package edit

import (
	"weighbridge/internal/fold"
	"weighbridge/internal/ir"
)

// Simplify is [fold.Simplify].
func Simplify(in *ir.Instr) ir.Value { return fold.Simplify(in) }

// SimplifyWith is [fold.SimplifyWith].
func SimplifyWith(in *ir.Instr, args []ir.Value) ir.Value { return fold.SimplifyWith(in, args) }

// Compare is [fold.Compare].
func Compare(pred ir.Pred, a, b ir.Value) (result, known bool) { return fold.Compare(pred, a, b) }
