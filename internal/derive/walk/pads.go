package walk

import (
	"slices"

	"weighbridge/internal/derive/match"
	"weighbridge/internal/ir"
)

// widensPad reports whether inlining a frame may make an exception land where it used to fly past.
// The inliner joins the clauses of the callee's pads and the caller's, so code runs that no path before the step stands for:
//
//	caller: landingpad catch ptr @char          ; an int never came here
//	callee: landingpad cleanup ... resume   =>  landingpad cleanup catch ptr @char ... br label %caller.body
func widensPad(f *match.Frame) bool {
	if f.Parent == nil || f.Dead || !f.Parent.MayRun(f.Call.Block) || f.Parent.ProvenToReturn(f.Call) {
		return false
	}
	outer := f
	for outer.Parent != nil && outer.Call.Op != ir.OpInvoke {
		outer = outer.Parent
	}
	if outer.Parent == nil {
		return false
	}
	return slices.ContainsFunc(f.Blocks, func(block *ir.Block) bool {
		switch term := block.Term(); term.Op {
		case ir.OpResume:
			return f.MayRun(block) && !outer.Call.AlwaysLands()
		case ir.OpInvoke:
			return f.MayRun(block) && !term.AlwaysLands()
		default:
			return false
		}
	})
}
