package native

import (
	"fmt"
	"slices"

	"weighbridge/internal/ir"
)

const (
	coroutineID   = "llvm.coro.id"
	partsArgument = 3 // of that
)

// isSplitID reports whether a value is the llvm.coro.id of a coroutine that has been split.
func isSplitID(v ir.Value) bool {
	in, isInstr := v.(*ir.Instr)
	if !isInstr || in.CalleeName() != coroutineID || len(in.CallArgs()) <= partsArgument {
		return false
	}
	parts, isConst := in.Args[partsArgument].(*ir.Const)
	return isConst && parts.Kind != ir.NullConst
}

// beginsSplit reports whether an instruction starts a coroutine that has been split. It then only hands on its frame's
// memory. It cannot stay, since inlining brings several into one function, and LLVM 22 refuses to compile that anew.
func beginsSplit(in *ir.Instr) bool {
	return in.CalleeName() == "llvm.coro.begin" && isSplitID(in.Args[0])
}

// keepSplit readies the llvm.coro.id of a coroutine that has been split. Its last argument lists the parts, and
// LLVM insists on seeing that list, though each of our files only declares the module's variables. At -O0 the list
// says no more than "do not split again", so any will do:
//
//	@llvm.coro.id(i32 16, ptr %promise, ptr @f, ptr @f.resumers)  ->  @llvm.coro.id(..., ptr @wb.split)
func (x *instrumenter) keepSplit(in *ir.Instr) {
	pointer := x.target.pointerTo("i8")
	list := "[1 x " + pointer + "]"
	x.needs.add(need{splitName, fmt.Sprintf("%s = private constant %s [%[3]s inttoptr (i64 1 to %[3]s)]\n", splitName, list, pointer)})
	x.refs[splitName] = fmt.Sprintf("bitcast (%s %s to %s)", x.target.pointerTo(list), splitName, pointer)
	in.Args = slices.Clone(in.Args)
	in.Args[partsArgument] = ir.GlobalRef(in.Args[partsArgument].Type(), splitName[1:])
}

const splitName = "@wb.split"
