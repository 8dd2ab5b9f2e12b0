package edit

import (
	"weighbridge/internal/ir"
)

// IsPure reports whether an instruction's result depends on its operands alone and it does nothing else.
// A division is pure, though it may not be run where it did not: see [CanSpeculate].
func IsPure(in *ir.Instr) bool {
	switch in.Op {
	case ir.OpFNeg, ir.OpFreeze, ir.OpICmp, ir.OpFCmp, ir.OpSelect, ir.OpGEP, ir.OpExtractElement,
		ir.OpInsertElement, ir.OpShuffleVector, ir.OpExtractValue, ir.OpInsertValue:
		return true
	}
	return in.Op.IsBinary() || in.Op.IsCast()
}

// CanSpeculate reports whether an instruction may be run where it did not before.
func CanSpeculate(in *ir.Instr) bool {
	for _, arg := range in.Args {
		if c, ok := arg.(*ir.Const); ok && c.Kind == ir.ExprConst && !CanSpeculate(c.Expr) {
			return false // up to LLVM 14 a constant expression can divide by zero
		}
	}
	switch in.Op {
	case ir.OpUDiv, ir.OpURem, ir.OpSDiv, ir.OpSRem:
		return false
	}
	return IsPure(in)
}

// IsPlainAccess reports whether in is a load or store that is neither volatile nor atomic.
func IsPlainAccess(in *ir.Instr) bool {
	return (in.Op == ir.OpLoad || in.Op == ir.OpStore) && in.Flags == ""
}

// Base returns the pointer that an address was computed from by casts and offsets.
func Base(address ir.Value) ir.Value {
	const farthest = 16 // unreachable code can hold a cycle
	for range farthest {
		in, _ := address.(*ir.Instr)
		if c, ok := address.(*ir.Const); ok {
			in = c.Expr
		}
		if in == nil || in.Op != ir.OpGEP && in.Op != ir.OpBitCast {
			break
		}
		address = in.Args[0]
	}
	return address
}

// HasEffect reports whether an instruction must stay even if its result is
// unused. Every call must: removing one would change its callee's counts.
func HasEffect(in *ir.Instr) bool {
	switch in.Op {
	case ir.OpPhi:
		return false
	case ir.OpAlloca, ir.OpLoad:
		return in.Flags != ""
	}
	return !IsPure(in)
}

// IsAnnotation reports whether in is a call of an intrinsic that makes no code.
func IsAnnotation(in *ir.Instr) bool {
	family := ir.IntrinsicFamily(in.CalleeName())
	return family == "dbg" || family == "lifetime" || family == "assume" || family == "pseudoprobe"
}

// CanDuplicate reports whether a block's instructions may be copied for some of the ways into it.
func CanDuplicate(m *ir.Module, b *ir.Block) bool {
	for _, in := range b.Instrs {
		switch {
		case in.Op == ir.OpUnknown, in.Op.IsPad(), in.Typ.Equal(ir.Token):
			return false // no phi can join two tokens
		case in.Call == nil:
		case m.CallHas(in, "noduplicate"), m.CallHas(in, "convergent"), m.CallHas(in, "returns_twice"):
			return false
		case in.CalleeName() == "llvm.experimental.noalias.scope.decl":
			return false // each copy would need scopes of its own
		}
	}
	return true
}

// Size estimates how many machine instructions an instruction becomes.
func Size(in *ir.Instr) int {
	switch in.Op {
	case ir.OpPhi, ir.OpBitCast, ir.OpTrunc, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpFreeze, ir.OpExtractValue:
		return 0
	case ir.OpZExt, ir.OpSExt:
		if operand, ok := in.Args[0].(*ir.Instr); ok && operand.Op == ir.OpLoad {
			return 0
		}
	case ir.OpGEP: // an addressing mode has room for one variable index
		variable := 0
		for _, index := range in.Args[1:] {
			if ir.AsInt(index) == nil {
				variable++
			}
		}
		return max(variable-1, 0)
	case ir.OpCall:
		if IsAnnotation(in) {
			return 0
		}
		if !in.CallsIntrinsic() {
			return 1 + len(in.CallArgs())
		}
	}
	return 1
}

// IsJump reports whether in is an unconditional branch.
func IsJump(in *ir.Instr) bool { return in.Op == ir.OpBr && len(in.Blocks) == 1 }

// IsBranch reports whether in is a conditional branch.
func IsBranch(in *ir.Instr) bool { return in.Op == ir.OpBr && len(in.Blocks) == 2 }

// Pad returns the instruction that makes b an exception handler, or nil.
func Pad(b *ir.Block) *ir.Instr {
	if first := b.FirstNonPhi(); first.Op.IsPad() {
		return first
	}
	return nil
}
