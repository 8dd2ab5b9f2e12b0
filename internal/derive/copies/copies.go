// Package copies finds the blocks that a step copied. Which copy runs is often a guess, where their total is not:
//
//	loop:                                   loop:                        ; 250 times?
//	  store i32 %v, ptr %p    ; 1000  =>      store i32 %v, ptr %p
//	                                          store i32 %v.1, ptr %p.1
//	                                        rest:                        ; 500 times?
//	                                          store i32 %v.2, ptr %p.2   ; the three stores: 1000
//
// That is a habit of passes and no fact, so it is believed only where executions bear it out.
package copies

import (
	"cmp"
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

// Rule is what a Body's total rests on.
const Rule = rule.CopiesAddUp

// Body is a block before a step, and where its work is done after it.
type Body struct {
	Was    *ir.Block
	Copies []*ir.Block // in order; one that holds several copies is listed for each
}

// Find returns the bodies of the blocks of a function that left a trace in it, in order.
func Find(lineage *step.Lineage, before, after *ir.Function) (bodies []Body) {
	images := make([][]*ir.Block, before.NumInstrs())
	origins := lineage.Origins(after.Name)
	for in := range after.Instrs() {
		if from, _ := lineage.Instr(in); isImage(in, from) && from.Block.Func.Name == before.Name && (origins == nil || origins[in.Index].Via == nil) {
			images[from.Index] = append(images[from.Index], in.Block)
		}
	}
	for _, block := range before.Blocks {
		marker := slices.MaxFunc(block.Instrs, func(x, y *ir.Instr) int {
			nx, ny := len(images[x.Index]), len(images[y.Index])
			return cmp.Or(min(nx, 2)-min(ny, 2), fixity(x)-fixity(y), nx-ny)
		})
		if copies := images[marker.Index]; copies != nil {
			bodies = append(bodies, Body{block, copies})
		}
	}
	return bodies
}

func isImage(in, from *ir.Instr) bool {
	return from != nil && in.Op == from.Op && in.Op != ir.OpPhi && isVector(in) == isVector(from)
}

func isVector(in *ir.Instr) bool {
	return in.Typ.Kind == ir.VectorKind || in.Op == ir.OpStore && in.Args[0].Type().Kind == ir.VectorKind
}

// fixity ranks instructions by how well they stand for their block. Passes
// fold and move the pure ones in some copies, and give new branches the origins of old ones.
func fixity(in *ir.Instr) int {
	switch {
	case in.Op == ir.OpStore || code.IsRealCall(in):
		return 3
	case in.Op == ir.OpLoad:
		return 2
	case !in.Op.IsTerminator():
		return 1
	}
	return 0
}

// Widens reports whether a step made vector code. That may do a body's work without being a copy of it, on runs that nobody tried.
func Widens(lineage *step.Lineage, after *ir.Function) bool {
	for in := range after.Instrs() {
		if from, _ := lineage.Instr(in); isVector(in) && (in.Op == ir.OpLoad || in.Op == ir.OpStore || in.Op == ir.OpPhi) && (from == nil || !isVector(from)) {
			return true
		}
	}
	return false
}
