package native

import (
	"fmt"
	"slices"

	"weighbridge/internal/ir"
)

const coroutineID = "llvm.coro.id"

// keepSplit readies the llvm.coro.id of a coroutine that has been split. Its last argument lists the parts, and
// LLVM insists on seeing that list, though each of our files only declares the module's variables. At -O0 the list
// says no more than "do not split again", so any will do:
//
//	@llvm.coro.id(i32 16, ptr %promise, ptr @f, ptr @f.resumers)  ->  @llvm.coro.id(..., ptr @wb.split)
func (x *instrumenter) keepSplit(in *ir.Instr) {
	const partsArgument = 3
	if len(in.CallArgs()) <= partsArgument {
		return
	}
	if parts, isConst := in.Args[partsArgument].(*ir.Const); !isConst || parts.Kind == ir.NullConst {
		return
	}
	pointer := x.target.pointerTo("i8")
	list := "[1 x " + pointer + "]"
	x.needs.add(need{splitName, fmt.Sprintf("%s = private constant %s [%[3]s inttoptr (i64 1 to %[3]s)]\n", splitName, list, pointer)})
	x.refs[splitName] = fmt.Sprintf("bitcast (%s %s to %s)", x.target.pointerTo(list), splitName, pointer)
	in.Args = slices.Clone(in.Args)
	in.Args[partsArgument] = ir.GlobalRef(in.Args[partsArgument].Type(), splitName[1:])
}

const splitName = "@wb.split"
