package inject

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
)

// intrinsic works out a call of one of the intrinsics whose results passes reason about.
func (r *run) intrinsic(f *routine, in *ir.Instr, callee string, args []*ir.Const) (result *ir.Const, end ending, known bool) {
	name, isIntrinsic := strings.CutPrefix(callee, "llvm.")
	name, rest, _ := strings.Cut(name, ".")
	if !isIntrinsic || len(args) == 0 {
		return nil, returned, false
	}
	switch {
	case name == "assume" && (isPoison(args[0]) || args[0].Bits == 0):
		return nil, undefined, true
	case name == "assume", name == "lifetime", name == "dbg", name == "invariant" && in.Typ.Kind == ir.VoidKind:
		return nil, returned, true
	case name == "expect", name == "threadlocal", name == "launder", name == "strip", name == "ssa":
		return args[0], returned, true
	case name == "is" && strings.HasPrefix(rest, "constant"):
		return ir.NewBool(ir.AsInt(in.Args[0]) != nil), returned, true
	case (name == "memcpy" || name == "memmove") && len(args) > 2:
		return nil, r.copyMemory(f, args[0], args[1], args[2].Bits), true
	case name == "memset" && len(args) > 2:
		return nil, r.fillMemory(args[0], byte(args[1].Bits), args[2].Bits), true
	case name == "fabs":
		if x, ok := floatOf(args[0]); ok && !isPoison(args[0]) {
			result = newFloat(in.Typ, math.Abs(x))
		}
	case slices.ContainsFunc(args, func(c *ir.Const) bool { return c.Kind != ir.IntConst || c.Wide != nil }):
	case strings.HasPrefix(rest, "with.overflow") && len(args) == 2 && len(in.Typ.Fields) == 2:
		result = withOverflow(name, in.Typ, args[0], args[1])
	case in.Typ.Kind == ir.IntKind:
		result = integerIntrinsic(name, args[0], args[len(args)-1])
	}
	return result, returned, result != nil
}

func withOverflow(name string, t *ir.Type, a, b *ir.Const) *ir.Const {
	signed := strings.HasPrefix(name, "s")
	whole := exact(map[string]ir.Op{"add": ir.OpAdd, "sub": ir.OpSub, "mul": ir.OpMul}[name[min(1, len(name)):]], a, b, signed)
	if whole == nil {
		return nil
	}
	wrapped := ir.NewBig(a.Typ, whole)
	return &ir.Const{Kind: ir.AggregateConst, Typ: t, Elems: []*ir.Const{wrapped, ir.NewBool(whole.Cmp(number(wrapped, signed)) != 0)}}
}

func integerIntrinsic(name string, a, b *ir.Const) *ir.Const {
	switch name {
	case "smin", "smax", "umin", "umax":
		if less, _ := fold.Compare(ir.Pred(name[:1]+"lt"), a, b); less == (name[1:] == "min") {
			return a
		}
		return b
	case "abs":
		return ir.NewInt(a.Typ, max(a.Signed(), -a.Signed()))
	case "ctpop":
		return ir.NewInt(a.Typ, int64(bits.OnesCount64(a.Bits)))
	case "ctlz":
		return ir.NewInt(a.Typ, int64(a.Typ.Bits-bits.Len64(a.Bits)))
	case "cttz":
		return ir.NewInt(a.Typ, int64(min(bits.TrailingZeros64(a.Bits), a.Typ.Bits)))
	}
	return nil
}

// callUnknown makes up what a function without a body does. callee is nil for a pointer or assembly.
func (r *run) callUnknown(f *routine, in *ir.Instr, callee *ir.Function, args []*ir.Const) *ir.Const {
	attrs, name, promises := f.Scope.Expand(in.Call.Attrs), "", in.Flags
	if callee != nil {
		attrs, name, promises = attrs.With(callee.Attrs()), callee.Name, promises.With(callee.Prefix)
	}
	memory, limited := attrs.Value("memory")
	// An intrinsic that is declared without attributes has LLVM's own.
	pure := attrs.Has("readnone") || memory == "none" || strings.HasPrefix(name, "llvm.") && !limited && len(args) > 0
	switch {
	case pure:
		return r.remembered(f, in, name, args)
	case ir.OnlyReads(attrs):
		return r.remembered(f, in, name+" "+strconv.Itoa(r.epoch), args)
	}
	if !attrs.Has("argmemonly") && !attrs.Has("inaccessiblememonly") && !limited {
		r.epoch++
	}
	for i, arg := range args {
		own := in.Call.ArgAttrs[i]
		if callee != nil && i < len(callee.Params) {
			own = own.With(callee.Params[i].Attrs)
		}
		if in.Args[i].Type().Kind == ir.PointerKind && !own.Has("readonly") && !own.Has("readnone") && !own.Has("byval") {
			r.forget(arg)
		}
	}
	return r.draw(f, in, in.Typ, promises)
}
