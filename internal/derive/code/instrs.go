package code

import (
	"slices"

	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

// SameCode reports whether two functions differ only in names and metadata.
func SameCode(f, g *Body) bool {
	return len(f.Params) == len(g.Params) && slices.EqualFunc(f.Code, g.Code, func(x, y *ir.Instr) bool {
		sameOperation := x.Op == y.Op && x.Pred == y.Pred && x.Typ.Equal(y.Typ)
		if !sameOperation || !slices.EqualFunc(x.Blocks, y.Blocks, func(a, b *ir.Block) bool { return a.Index == b.Index }) {
			return false
		}
		// The callees may have been merged in the same step.
		callDefinitions := x.Call != nil && Defines(f.Module, x.CalleeName()) && Defines(g.Module, y.CalleeName())
		return slices.EqualFunc(x.Args, y.Args, func(a, b ir.Value) bool { return sameOperand(a, b) || callDefinitions && a == x.Callee() })
	})
}

// sameOperand compares operands of two functions by their positions.
func sameOperand(a, b ir.Value) bool {
	switch a := a.(type) {
	case *ir.Instr:
		other, isInstr := b.(*ir.Instr)
		return isInstr && other.Index == a.Index
	case *ir.Param:
		other, isParam := b.(*ir.Param)
		return isParam && other.Index == a.Index
	case *ir.Const:
		return ir.SameValue(a, b)
	}
	return true
}

// Following returns the instructions after one in its block.
func Following(in *ir.Instr) []*ir.Instr {
	return in.Block.Instrs[in.Position()+1:]
}

// Tested reports whether a terminator decides on a value that terms can follow.
func Tested(in *ir.Instr) bool {
	return in.Op == ir.OpBr || in.Op == ir.OpSwitch && symbolic.Width(in.Args[0].Type()) > 0
}

// StartAndNext returns what a header's phi takes from outside the loop and from inside it. Either is nil unless there is just one.
func StartAndNext(phi *ir.Instr, loop *cfg.Loop) (start, next ir.Value) {
	var found [2]ir.Value
	var several [2]bool
	for i, from := range phi.Blocks {
		side := 0
		if loop.Contains(from) {
			side = 1
		}
		several[side] = several[side] || found[side] != nil && !ir.SameValue(found[side], phi.Args[i])
		found[side] = phi.Args[i]
	}
	for side := range found {
		if several[side] {
			found[side] = nil
		}
	}
	return found[0], found[1]
}

// CaseValue returns the bits of a switch's case.
func CaseValue(v ir.Value) uint64 {
	if c := ir.AsInt(v); c != nil {
		return c.Bits
	}
	return 0
}

// RealCalls returns the calls of a block, less those of intrinsics.
func RealCalls(block *ir.Block) (calls []*ir.Instr) {
	for _, in := range block.Instrs {
		if IsRealCall(in) {
			calls = append(calls, in)
		}
	}
	return calls
}

// IsVolatile reports whether an instruction is a volatile access.
func IsVolatile(in *ir.Instr) bool { return in.Flags != "" && in.Flags.Has("volatile") }

// MayTrapIn reports whether a block has a volatile store, past which LLVM does not take a run to go on.
func MayTrapIn(block *ir.Block) bool {
	return slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool { return in.Op == ir.OpStore && IsVolatile(in) })
}
