package ir

import "slices"

// Op is an opcode. Each comment shows the printed form, with the fields of
// [Instr] in it: a0, a1 are Args, and b0, b1 are Blocks.
type Op uint8

// The opcodes.
const (
	OpUnknown Op = iota // an opcode from a later LLVM: Form holds its text

	OpRet         // ret [a0]
	OpBr          // br b0  |  br a0, b0, b1
	OpSwitch      // switch a0, b0 [ a1, b1  a2, b2 ... ]
	OpIndirectBr  // indirectbr a0, [ b0, b1 ... ]
	OpInvoke      // invoke a(last)(a0, a1 ...) to b0 unwind b1; see Call
	OpCallBr      // callbr a(last)(a0, a1 ...) to b0 [ b1 ... ]; see Call
	OpResume      // resume a0
	OpUnreachable // unreachable
	OpCatchSwitch // Form holds the text; b0 is where it unwinds to, if that is a block
	OpCatchRet    // Form holds the text
	OpCleanupRet  // Form holds the text

	OpAdd // add Flags a0, a1; and so on to OpFRem
	OpSub
	OpMul
	OpUDiv
	OpSDiv
	OpURem
	OpSRem
	OpShl
	OpLShr
	OpAShr
	OpAnd
	OpOr
	OpXor
	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFRem

	OpTrunc // trunc Flags a0 to Typ; and so on to OpAddrSpaceCast
	OpZExt
	OpSExt
	OpFPTrunc
	OpFPExt
	OpFPToUI
	OpFPToSI
	OpUIToFP
	OpSIToFP
	OpPtrToInt
	OpPtrToAddr
	OpIntToPtr
	OpBitCast
	OpAddrSpaceCast

	OpFNeg           // fneg Flags a0
	OpFreeze         // freeze a0
	OpICmp           // icmp Flags Pred a0, a1
	OpFCmp           // fcmp Flags Pred a0, a1
	OpSelect         // select Flags a0, a1, a2
	OpPhi            // phi Flags Typ [ a0, b0 ], [ a1, b1 ] ...
	OpCall           // call Flags a(last)(a0, a1 ...); see Call
	OpAlloca         // alloca Flags Elem [, a0] Tail
	OpLoad           // load Flags Typ, a0 Tail
	OpStore          // store Flags a0, a1 Tail
	OpGEP            // getelementptr Flags Elem, a0, a1 ...
	OpFence          // fence Tail
	OpCmpXchg        // cmpxchg Flags a0, a1, a2 Tail
	OpAtomicRMW      // atomicrmw Flags a0, a1 Tail; the operation is among the Flags
	OpExtractElement // extractelement a0, a1
	OpInsertElement  // insertelement a0, a1, a2
	OpShuffleVector  // shufflevector a0, a1, a2
	OpExtractValue   // extractvalue a0, Indices
	OpInsertValue    // insertvalue a0, a1, Indices
	OpVAArg          // va_arg a0, Typ
	OpLandingPad     // landingpad Typ Flags catch a0 filter a1 ...; a filter has an array type
	OpCatchPad       // Form holds the text
	OpCleanupPad     // Form holds the text

	opCount
)

var opNames = [opCount]string{
	"unknown", "ret", "br", "switch", "indirectbr", "invoke", "callbr", "resume", "unreachable",
	"catchswitch", "catchret", "cleanupret",
	"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
	"fadd", "fsub", "fmul", "fdiv", "frem",
	"trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp",
	"ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast",
	"fneg", "freeze", "icmp", "fcmp", "select", "phi", "call", "alloca", "load", "store", "getelementptr",
	"fence", "cmpxchg", "atomicrmw", "extractelement", "insertelement", "shufflevector",
	"extractvalue", "insertvalue", "va_arg", "landingpad", "catchpad", "cleanuppad",
}

var opByName = func() map[string]Op {
	ops := make(map[string]Op, opCount)
	for op := OpRet; op < opCount; op++ {
		ops[opNames[op]] = op
	}
	return ops
}()

func (op Op) String() string { return opNames[op] }

// IsTerminator reports whether the opcode ends a block.
func (op Op) IsTerminator() bool { return op >= OpRet && op <= OpCleanupRet }

// IsBinary reports whether the opcode is arithmetic or logic on two operands.
func (op Op) IsBinary() bool { return op >= OpAdd && op <= OpFRem }

// IsCast reports whether the opcode converts one operand to another type.
func (op Op) IsCast() bool { return op >= OpTrunc && op <= OpAddrSpaceCast }

// IsPad reports whether the opcode begins an exception handler's block.
func (op Op) IsPad() bool { return op >= OpLandingPad || op == OpCatchSwitch }

// Pred is the predicate of a comparison, as it is spelled: "eq", "slt", "oge".
type Pred string

// The predicates of icmp.
const (
	EQ  Pred = "eq"
	NE  Pred = "ne"
	UGT Pred = "ugt"
	UGE Pred = "uge"
	ULT Pred = "ult"
	ULE Pred = "ule"
	SGT Pred = "sgt"
	SGE Pred = "sge"
	SLT Pred = "slt"
	SLE Pred = "sle"
)

// Inverse returns the predicate of icmp that holds when p does not.
func (p Pred) Inverse() Pred {
	pairs := [...]Pred{EQ, NE, ULT, UGE, ULE, UGT, SLT, SGE, SLE, SGT}
	return pairs[max(slices.Index(pairs[:], p), 0)^1]
}

// Swapped returns the predicate of icmp or fcmp that says the same of the operands in the other order.
func (p Pred) Swapped() Pred {
	pairs := [...]Pred{ULT, UGT, ULE, UGE, SLT, SGT, SLE, SGE, "olt", "ogt", "ole", "oge"}
	if i := slices.Index(pairs[:], p); i >= 0 {
		return pairs[i^1]
	}
	return p
}
