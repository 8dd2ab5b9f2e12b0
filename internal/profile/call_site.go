package profile

import (
	"iter"
	"math/bits"
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// A call is a site only where the profile speaks of it, and which values it names is the profile's
// choice. So call sites have no slots in Counts: they are counted apart, by instruction and by value.

// ValueKind says what tells the runs of a call apart.
type ValueKind uint8

// The kinds of value.
const (
	NoValues     ValueKind = iota // a direct call has only its count
	EdgeValues                    // of an invoke or a callbr: the position of the successor
	TargetValues                  // of an indirect call: the GUID of the callee
	SizeValues                    // of a memory operation: the SizeRange of its length
	VTableValues                  // of a load: the GUID of the variable that its result points into
)

// Outside is the value of a target or a vtable that the module does not define.
const Outside = 0

// NamesSymbols reports whether the values are GUIDs.
func (k ValueKind) NamesSymbols() bool { return k == TargetValues || k == VTableValues }

// ValueKinds is a set of kinds of value.
type ValueKinds uint8

// Instrumented holds the kinds that LLVM's instrumentation records unless it is asked for more.
const Instrumented ValueKinds = 1<<EdgeValues | 1<<TargetValues | 1<<SizeValues

// AnyCall holds the kinds under which every call is counted.
const AnyCall = Instrumented | 1<<NoValues

// Has reports whether the set holds a kind.
func (s ValueKinds) Has(kind ValueKind) bool { return s&(1<<kind) != 0 }

// With returns the set with a kind added.
func (s ValueKinds) With(kind ValueKind) ValueKinds { return s | 1<<kind }

// OfCall reports whether sites of a kind are calls, or the vtable loads of calls.
func (k SiteKind) OfCall() bool {
	return k == Call || k == Invoke || k == CallBr || k == Targets || k == Sizes
}

// HasCounts reports whether the numbers that a site claims are counts, and not a ratio.
func (k SiteKind) HasCounts() bool { return k == Entry || k == Call || k == Targets || k == Sizes }

// CallSite returns the site that an instruction is when it is described by values of a kind.
func CallSite(in *ir.Instr, kind ValueKind) Site {
	site := Site{Kind: Targets, Func: in.Block.Func, Instr: in}
	switch {
	case kind == NoValues:
		site.Kind = Call
	case kind == SizeValues:
		site.Kind = Sizes
	case kind == EdgeValues && in.Op == ir.OpInvoke:
		site.Kind = Invoke
	case kind == EdgeValues:
		site.Kind = CallBr
	}
	return site
}

// ValuesAt is the inverse of CallSite.
func ValuesAt(site Site) ValueKind {
	switch {
	case site.Kind == Call:
		return NoValues
	case site.Kind == Sizes:
		return SizeValues
	case site.Kind != Targets:
		return EdgeValues
	case site.Instr.Call == nil:
		return VTableValues
	}
	return TargetValues
}

// Length returns the length of a memory operation, or nil for any other instruction.
func Length(in *ir.Instr) ir.Value {
	name := in.CalleeName()
	if rest, isIntrinsic := strings.CutPrefix(name, "llvm.mem"); isIntrinsic {
		operation, variant, _ := strings.Cut(rest, ".")
		plain := !strings.HasPrefix(variant, "element.") && !strings.HasPrefix(variant, "pattern")
		if !plain || operation != "cpy" && operation != "move" && operation != "set" {
			return nil
		}
	} else if name != "memcmp" && name != "bcmp" {
		return nil
	}
	if args := in.CallArgs(); len(args) > 2 && args[2].Type().Kind == ir.IntKind && args[2].Type().Bits <= 64 {
		return args[2]
	}
	return nil
}

// LastSizeRange stands for every length from itself up.
const LastSizeRange = 513

// SizeRange returns the value under which LLVM records a length. Those up
// to 8 and the powers of two up to 512 stand alone, and any other range is named by its least.
func SizeRange(length uint64) uint64 {
	switch {
	case length >= LastSizeRange:
		return LastSizeRange
	case IsExactSize(length):
		return length
	}
	return 1<<(bits.Len64(length)-1) + 1
}

// IsExactSize reports whether a length is alone in its range.
func IsExactSize(length uint64) bool {
	return length <= 8 || length < LastSizeRange && bits.OnesCount64(length) == 1
}

// CanHave reports whether values of a kind describe an instruction. A value
// profile that stays on a call which became direct, or got a constant length, is read by nothing.
func CanHave(in *ir.Instr, kind ValueKind) bool {
	switch kind {
	case NoValues:
		return (in.Op == ir.OpCall || in.Op == ir.OpInvoke) && !in.CallsIntrinsic()
	case EdgeValues:
		return in.Op == ir.OpInvoke || in.Op == ir.OpCallBr
	case TargetValues:
		return in.Call != nil && !ir.IsConst(in.Callee())
	case SizeValues:
		length := Length(in)
		return length != nil && ir.AsInt(length) == nil
	}
	return CallOf(in) != nil && in.Op == ir.OpLoad
}

// CallOf returns the call whose runs the claim on an instruction counts: itself or, for
// a load, the call that goes through that vtable. It is nil if there is none, or several.
func CallOf(in *ir.Instr) (call *ir.Instr) {
	if in.Call != nil {
		return in
	}
	if in.Op != ir.OpLoad || in.Typ.Kind != ir.PointerKind {
		return nil
	}
	for other := range in.Block.Func.Instrs() {
		if other.Call != nil && VTableLoad(other) == in {
			if call != nil {
				return nil
			}
			call = other
		}
	}
	return call
}

// VTableLoad returns the load that gives a virtual call its vtable, or nil.
//
//	%vtable = load ptr, ptr %object
//	%slot = getelementptr ptr, ptr %vtable, i64 2
//	%method = load ptr, ptr %slot
//	call void %method(ptr %object)
func VTableLoad(call *ir.Instr) *ir.Instr {
	const deepest = 4
	method, isInstr := call.Callee().(*ir.Instr)
	if !isInstr || method.Op != ir.OpLoad {
		return nil
	}
	address, _ := method.Args[0].(*ir.Instr)
	for depth := 0; depth < deepest && address != nil && (address.Op == ir.OpGEP || address.Op == ir.OpBitCast); depth++ {
		address, _ = address.Args[0].(*ir.Instr)
	}
	if address == nil || address.Op != ir.OpLoad {
		return nil
	}
	return address
}

// Subject returns the operand, or the load itself, that gives an instruction its value; nil if none does.
func Subject(in *ir.Instr, kind ValueKind) ir.Value {
	switch {
	case kind == TargetValues && in.Call != nil:
		return in.Callee()
	case kind == SizeValues:
		return Length(in)
	case kind == VTableValues:
		return in
	}
	return nil
}

// CountedAt yields what an engine counts when an instruction runs, and by which values: the vtable load of a
// call if that has a claim, and then the call if it has one or can have one of the given kinds.
func CountedAt(call *ir.Instr, kinds ValueKinds) iter.Seq2[*ir.Instr, ValueKind] {
	return func(yield func(*ir.Instr, ValueKind) bool) {
		if call.Call == nil {
			return
		}
		if load := VTableLoad(call); load != nil && CallClaimOf(load) != nil && !yield(load, VTableValues) {
			return
		}
		if kind, counted := countedAs(call, kinds); counted {
			yield(call, kind)
		}
	}
}

func countedAs(call *ir.Instr, kinds ValueKinds) (ValueKind, bool) {
	claim := CallClaimOf(call)
	if claim != nil && claim.Kind != NoValues {
		return claim.Kind, true
	}
	for _, kind := range []ValueKind{TargetValues, SizeValues, EdgeValues, NoValues} {
		if kinds.Has(kind) && CanHave(call, kind) {
			return kind, true
		}
	}
	return NoValues, claim != nil
}

// Renumbering maps the Index of each call and load of a definition to that in another
// reading of it. LLVM turns debug intrinsics into records as it reads them, which moves the rest.
func Renumbering(from, to *ir.Function) func(index int) int {
	if from.NumInstrs() == to.NumInstrs() {
		return func(index int) int { return index }
	}
	indices := func(f *ir.Function) (all []int) {
		for in := range f.Instrs() {
			if in.Op == ir.OpLoad || in.Call != nil && (!in.CallsIntrinsic() || Length(in) != nil) {
				all = append(all, in.Index)
			}
		}
		return all
	}
	old, now := indices(from), indices(to)
	return func(index int) int {
		if i, found := slices.BinarySearch(old, index); found && len(old) == len(now) {
			return now[i]
		}
		return -1
	}
}

// Renumbered returns a table by Index under other numbers. An entry whose number becomes -1 is dropped.
func Renumbered[M ~map[int]V, V any](table M, renumber func(int) int) M {
	if table == nil {
		return nil
	}
	moved := make(M, len(table))
	for index, entry := range table {
		if index = renumber(index); index >= 0 {
			moved[index] = entry
		}
	}
	return moved
}
