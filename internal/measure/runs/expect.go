package runs

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// lowerExpect removes the calls of llvm.expect. Left in, they would make the
// lower-expect pass overwrite the measured weights with its guesses.
func lowerExpect(m *ir.Module) *ir.Module {
	lowered := m.Fork()
	for _, f := range m.Funcs() {
		if profile.CallsExpect(f) {
			lowered.SetFunc(withoutExpect(f))
		}
	}
	return lowered
}

func withoutExpect(f *ir.Function) *ir.Function {
	f = f.Clone()
	// A blockaddress elsewhere may name a block by its number, which must then stay.
	keepNumbers := slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return b.Term().Op == ir.OpIndirectBr })
	operands := map[ir.Value]ir.Value{}
	for in := range f.Instrs() {
		switch {
		case !profile.IsExpect(in):
		case keepNumbers:
			in.Op, in.Args, in.Call, in.Flags = ir.OpBitCast, in.Args[:1], nil, ""
		default:
			operands[in] = in.Args[0]
		}
	}
	f.ReplaceUses(operands)
	for _, b := range f.Blocks {
		b.RemoveIf(profile.IsExpect)
	}
	f.Renumber()
	return f
}
