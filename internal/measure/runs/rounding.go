package runs

import (
	"fmt"
	"slices"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

// acceptRounding takes a change of output for the program's new behaviour if the step
// touched arithmetic that LLVM may round either way, and reports whether it did so.
func (c *counter) acceptRounding(s *analysedStep, result engine.Result) bool {
	if result.Err != nil || result.Behavior.Status != c.behavior.Status {
		return false
	}
	for _, e := range s.edits {
		for _, touched := range append([]callee{{name: e.name}}, e.callees...) {
			if name := touched.name; c.latest.Counts[name] != nil && roundsFreely(s.Before.Func(name)) {
				c.behavior = result.Behavior
				c.note(fmt.Sprintf("Step %d (%s) changed the program's output. That is taken for rounding, since @%s has llvm.fmuladd or fast-math flags.",
					s.Index, s.Pass, ir.Quote(name)))
				return true
			}
		}
	}
	return false
}

// roundsFreely reports whether the language reference leaves a function's floating-point results to the optimiser.
func roundsFreely(f *ir.Function) bool {
	if f == nil || f.Load() != nil {
		return false
	}
	for in := range f.Instrs() {
		if ir.IntrinsicFamily(in.CalleeName()) == "fmuladd" ||
			in.Flags != "" && slices.ContainsFunc([]string{"fast", "contract", "reassoc", "arcp", "afn", "nsz"}, in.Flags.Has) {
			return true
		}
	}
	return false
}
