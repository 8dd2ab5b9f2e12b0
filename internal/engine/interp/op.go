package interp

import (
	"unsafe"

	"weighbridge/internal/ir"
)

// reg is a register of a frame. An integer lies in it zero-extended, and a float
// as its bits. Wider values, vectors and aggregates take consecutive registers.
type reg uint32

// zero always holds 0. The parameters follow it.
const zero reg = 0

// operand is the sum of a register and a constant, of which one is 0. Adding them
// costs less than telling them apart, and spares each opcode a second form.
type operand struct {
	reg reg
	imm uint64
}

func constant(value uint64) operand { return operand{imm: value} }

func (o operand) isConstant() bool { return o.reg == zero }

type opcode uint8

// The opcodes. In the comments A is register a, B is register b plus imm, C is
// register c plus aux, I is register b as an index, and P is the address A + I × scale + imm.
const (
	opMove  opcode = iota // dst = B
	opMove2               // dst = B, then register a = C
	opClear               // imm registers from dst = 0
	opAdd                 // dst = (A + B) & aux; and so on to opSExt
	opSub
	opMul
	opMulHigh // the upper half of the 128-bit product
	opUDiv
	opURem
	opSDiv
	opSRem
	opAnd
	opOr
	opXor
	opShl // by B & scale, as x86 does: a larger amount gives poison, so any value will do
	opLShr
	opAShr
	opSExt
	opDistance // dst = A - B, of two addresses
	opIndex    // dst = A + I × aux + imm

	opEQ // dst = (A == B) ^ flag; and so on to opSGT
	opULT
	opUGT
	opSLT
	opSGT
	opSelect // dst = B if A, else C; counted

	opFAdd32 // dst = A + B; and so on to opFDiv64
	opFSub32
	opFMul32
	opFDiv32
	opFAdd64
	opFSub64
	opFMul64
	opFDiv64
	opFCmp32 // dst = whether the relation of A to B is in the set aux
	opFCmp64
	opFPExt // dst = A, converted; and so on to opFPToSI
	opFPTrunc
	opSIToFP32
	opSIToFP64
	opFPToSI

	opLoad8 // dst = *P; and so on to opLoadBits
	opLoad16
	opLoad32
	opLoad64
	opLoadBits
	opStore8 // *P = C; and so on to opStoreBits
	opStore16
	opStore32
	opStore64
	opStoreBits

	// From here to opReturn, aux is the number of steps to charge.
	opJump     // to yes
	opMoveJump // dst = B, then to yes
	opBranchEQ // to yes if A == B, else to no; counted; and so on to opBranchSGT
	opBranchULT
	opBranchUGT
	opBranchSLT
	opBranchSGT
	opSwitch // on A, by the function's tables[index]
	opCall   // dst = B(...), by the function's calls[index]
	opReturn // B

	opAlloca // dst = a new stack object of B bytes, aligned to aux
	opHelper // run the function's helpers[index]
)

// op is one operation of a lowered function.
type op struct {
	code         opcode
	pad          uint8 // 64 less the width of the operands
	flag         uint8 // 1 if a comparison is the negation of the IR's, an index is an i32, or a call needs machine.call
	scale        uint8
	dst, a, b, c reg
	index        int32 // of the site's first counter, or into one of the function's tables
	yes, no      int32 // jumps, in bytes from this operation
	imm, aux     uint64
}

const opSize = int32(unsafe.Sizeof(op{}))

// function is lowered code. It is immutable, and runs share it.
type function struct {
	source    *ir.Function
	err       error // why there is no code
	ops       []op
	places    []*ir.Instr // what each operation came from
	frameSize int
	params    int // registers that the arguments fill; a variadic function has the address of its va_list in the next
	slots     int // counters; two more follow for the selects that are no sites
	tables    []jumpTable
	calls     []callSite
	helpers   []func(*machine)
	counted   []countedCall

	// For made-up calls only.
	contract  *contract
	arguments [][]want

	readsAddress bool // see engine.ReadsAddress
}

// jumpTable holds the arms of a switch or an indirectbr.
type jumpTable struct {
	keys      []uint64 // sorted; nil if arms is indexed by the value less low
	low       uint64
	arms      []arm
	otherwise arm
}

type arm struct{ jump, counter int32 }

// callSite is what a call needs beside its callee.
type callSite struct {
	args      []operand
	results   int         // registers
	varargs   *varargArea // nil unless the call is variadic
	mustTail  bool
	described *describedCall // in made-up calls only
}

// The methods below are the package's only unchecked accesses. They are safe
// because checkBounds has passed every register, counter and jump of a function,
// and a call makes room for the whole frame first.

// words is the start of a frame's registers, or of a function's counters.
type words struct{ base unsafe.Pointer }

func wordsAt(first *uint64) words { return words{unsafe.Pointer(first)} }

func (w words) at(r reg) *uint64 { return (*uint64)(unsafe.Add(w.base, uintptr(r)*8)) }

func (w words) get(r reg) uint64 { return *w.at(r) }

func (w words) set(r reg, value uint64) { *w.at(r) = value }

func (w words) count(counter int32) { *w.at(reg(counter))++ }

func (o *op) jump(bytes int32) *op { return (*op)(unsafe.Add(unsafe.Pointer(o), bytes)) }

func (o *op) next() *op { return o.jump(opSize) }

func (f *function) indexOf(o *op) int {
	return int((uintptr(unsafe.Pointer(o)) - uintptr(unsafe.Pointer(&f.ops[0]))) / uintptr(opSize))
}

// checkBounds reports whether the code stays within its frame, its counters and itself.
func (f *function) checkBounds() bool {
	size, counters := reg(f.frameSize), int32(f.slots+2)
	lands := func(from int, jump int32) bool { return uint(from+int(jump/opSize)) < uint(len(f.ops)) }
	ok := f.params+1 < f.frameSize && f.ops[len(f.ops)-1].code == opHelper
	for i := range f.ops {
		o := &f.ops[i]
		ok = ok && max(o.dst, o.a, o.b, o.c) < size && lands(i, o.yes) && lands(i, o.no)
		switch {
		case o.code == opClear:
			ok = ok && uint64(o.dst)+o.imm <= uint64(size)
		case o.code == opSelect, o.code >= opBranchEQ && o.code <= opBranchSGT:
			ok = ok && o.index+1 < counters
		case o.code == opSwitch:
			table := &f.tables[o.index]
			for _, a := range append(table.arms, table.otherwise) {
				ok = ok && lands(i, a.jump) && a.counter < counters
			}
		case o.code == opCall:
			for _, arg := range f.calls[o.index].args {
				ok = ok && arg.reg < size
			}
		}
	}
	return ok
}
