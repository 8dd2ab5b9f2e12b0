// Package compose builds the small functions and modules that a reduction tries.
package compose

import (
	"slices"

	"weighbridge/internal/ir"
)

// Function returns a new definition for m, with one block and no parameters.
func Function(m *ir.Module, name string, result *ir.Type, instrs ...*ir.Instr) *ir.Function {
	f := &ir.Function{Name: name, Defined: true, Result: result, Scope: m.Scope, Blocks: []*ir.Block{{Name: "entry", Instrs: instrs}}}
	f.Renumber()
	return f
}

// Return returns a new instruction that returns zero, or nothing if the type is void.
func Return(result *ir.Type) *ir.Instr {
	ret := &ir.Instr{Op: ir.OpRet, Typ: ir.Void}
	if result.Kind != ir.VoidKind {
		ret.Args = []ir.Value{ir.Zero(result)}
	}
	return ret
}

// Call returns a new call of f.
func Call(f *ir.Function, args ...ir.Value) *ir.Instr {
	return &ir.Instr{
		Op: ir.OpCall, Typ: f.Result, Elem: f.Type(), Call: &ir.Call{ArgAttrs: make([]ir.Words, len(args))},
		Args: append(slices.Clip(args), ir.GlobalRef(f.Scope.PointerTo(f.Type(), 0), f.Name)),
	}
}

// Store returns a new store of a value.
func Store(value, address ir.Value) *ir.Instr {
	return &ir.Instr{Op: ir.OpStore, Typ: ir.Void, Args: []ir.Value{value, address}}
}

// SetsCosts reports whether a function attribute changes what passes find worth doing, as unrolling and vectorising ask.
func SetsCosts(attribute string) bool {
	return slices.Contains([]string{"target-cpu", "target-features", "tune-cpu", "optsize", "minsize"}, attribute)
}
