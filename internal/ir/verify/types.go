package verify

import (
	"math/bits"
	"slices"
	"strconv"

	"weighbridge/internal/ir"
)

// sameShape reports whether two types are both scalar, or vectors of one length.
func sameShape(a, b *ir.Type) bool {
	if a.Kind != ir.VectorKind || b.Kind != ir.VectorKind {
		return a.Kind != ir.VectorKind && b.Kind != ir.VectorKind
	}
	return a.Len == b.Len && a.Scalable == b.Scalable
}

// hasUnknownType reports whether v is the result of an opcode from a later LLVM.
func hasUnknownType(v ir.Value) bool {
	in, ok := v.(*ir.Instr)
	return ok && in.Op == ir.OpUnknown
}

// sized reports whether a value of the type can be held in memory.
func sized(t *ir.Type) bool {
	return t.Kind != ir.VoidKind && t.Kind != ir.FuncKind && !t.Opaque && t.Keyword != "label" && t.Keyword != "metadata"
}

// want checks the type of an operand.
func (c *checker) want(in *ir.Instr, v ir.Value, t *ir.Type) {
	if !v.Type().Equal(t) {
		c.failAt(in, "%s has type %s, but %s needs %s", ir.Ref(v), v.Type(), in.Op, t)
	}
}

// wantKind checks that t, which is the type of v or of its elements, is of one of the kinds.
func (c *checker) wantKind(in *ir.Instr, v ir.Value, t *ir.Type, needed string, kinds ...ir.TypeKind) bool {
	ok := slices.Contains(kinds, t.Kind)
	if !ok {
		c.failAt(in, "%s has type %s, but %s needs %s", ir.Ref(v), v.Type(), in.Op, needed)
	}
	return ok
}

func (c *checker) wantPointer(in *ir.Instr, v ir.Value) {
	c.wantKind(in, v, v.Type(), "a pointer", ir.PointerKind)
}

func (c *checker) yields(in *ir.Instr, t *ir.Type) {
	if !in.Typ.Equal(t) {
		c.failAt(in, "the result has type %s, but %s yields %s", in.Typ, in.Op, t)
	}
}

// types checks an instruction's operands and result.
func (c *checker) types(in *ir.Instr) {
	switch {
	case in.Op.IsCast():
		if from := in.Args[0].Type(); !castable(in.Op, from, in.Typ) {
			c.failAt(in, "%s cannot convert %s to %s", in.Op, from, in.Typ)
		}
	case in.Op.IsBinary(), in.Op == ir.OpFNeg, in.Op == ir.OpICmp, in.Op == ir.OpFCmp:
		c.arithmetic(in)
	case in.Call != nil:
		c.call(in)
	case in.Op.IsTerminator():
		c.terminator(in)
	case in.Op == ir.OpPhi, in.Op == ir.OpFreeze:
		for _, arg := range in.Args {
			c.want(in, arg, in.Typ)
		}
	case in.Op == ir.OpSelect:
		cond := in.Args[0].Type()
		if !cond.Scalar().IsInt(1) || cond.Kind == ir.VectorKind && !sameShape(cond, in.Typ) {
			c.failAt(in, "a condition of type %s cannot select values of type %s", cond, in.Typ)
		}
		c.want(in, in.Args[1], in.Typ)
		c.want(in, in.Args[2], in.Typ)
	case in.Op == ir.OpGEP:
		c.address(in)
	default:
		c.memory(in)
		c.aggregate(in)
	}
}

func (c *checker) arithmetic(in *ir.Instr) {
	first := in.Args[0]
	t := first.Type()
	switch {
	case in.Op == ir.OpICmp:
		c.wantKind(in, first, t.Scalar(), "integers or pointers", ir.IntKind, ir.PointerKind)
	case in.Op.IsBinary() && in.Op < ir.OpFAdd:
		c.wantKind(in, first, t.Scalar(), "integers", ir.IntKind)
	default:
		c.wantKind(in, first, t.Scalar(), "floats", ir.FloatKind)
	}
	if len(in.Args) == 2 {
		c.want(in, in.Args[1], t)
	}
	if in.Op != ir.OpICmp && in.Op != ir.OpFCmp {
		c.yields(in, t)
	} else if !in.Typ.Scalar().IsInt(1) || !sameShape(in.Typ, t) {
		c.failAt(in, "comparing values of type %s does not yield %s", t, in.Typ)
	}
}

func castable(op ir.Op, from, to *ir.Type) bool {
	a, b := from.Scalar(), to.Scalar()
	between := func(x, y ir.TypeKind) bool { return a.Kind == x && b.Kind == y && sameShape(from, to) }
	switch op {
	case ir.OpTrunc:
		return between(ir.IntKind, ir.IntKind) && a.Bits > b.Bits
	case ir.OpZExt, ir.OpSExt:
		return between(ir.IntKind, ir.IntKind) && a.Bits < b.Bits
	case ir.OpFPTrunc:
		return between(ir.FloatKind, ir.FloatKind) && a.Bits > b.Bits
	case ir.OpFPExt:
		return between(ir.FloatKind, ir.FloatKind) && a.Bits < b.Bits
	case ir.OpFPToUI, ir.OpFPToSI:
		return between(ir.FloatKind, ir.IntKind)
	case ir.OpUIToFP, ir.OpSIToFP:
		return between(ir.IntKind, ir.FloatKind)
	case ir.OpPtrToInt, ir.OpPtrToAddr:
		return between(ir.PointerKind, ir.IntKind)
	case ir.OpIntToPtr:
		return between(ir.IntKind, ir.PointerKind)
	case ir.OpAddrSpaceCast:
		return between(ir.PointerKind, ir.PointerKind) && a.AddrSpace != b.AddrSpace
	}
	isByte := func(t *ir.Type) bool { return t.Kind == ir.IntKind && t.Keyword[0] == 'b' }
	switch {
	case a.Kind == ir.OtherKind || b.Kind == ir.OtherKind || isByte(a) || isByte(b):
		return true
	case a.Kind == ir.PointerKind || b.Kind == ir.PointerKind:
		return a.Kind == b.Kind && a.AddrSpace == b.AddrSpace && max(from.Len, 1) == max(to.Len, 1)
	}
	return a.Bits > 0 && a.Bits*max(from.Len, 1) == b.Bits*max(to.Len, 1) && from.Scalable == to.Scalable
}

func (c *checker) terminator(in *ir.Instr) {
	switch in.Op {
	case ir.OpRet:
		returned := ir.Void
		if len(in.Args) == 1 {
			returned = in.Args[0].Type()
		}
		if !returned.Equal(c.f.Result) {
			c.failAt(in, "ret returns %s from a function that returns %s", returned, c.f.Result)
		}
	case ir.OpBr:
		if len(in.Args) == 1 {
			c.want(in, in.Args[0], ir.I1)
		}
	case ir.OpIndirectBr:
		c.wantPointer(in, in.Args[0])
	case ir.OpSwitch:
		if cond := in.Args[0]; c.wantKind(in, cond, cond.Type(), "an integer", ir.IntKind) {
			c.cases(in)
		}
	}
}

func (c *checker) cases(in *ir.Instr) {
	type value struct {
		low  uint64
		wide string
	}
	seen := make(map[value]bool, len(in.Args))
	for _, arg := range in.Args[1:] {
		c.want(in, arg, in.Args[0].Type())
		k, constant := arg.(*ir.Const)
		if !constant || k.Kind == ir.UndefConst || k.Kind == ir.PoisonConst {
			c.failAt(in, "the case %s is not an integer constant", ir.Ref(arg))
		} else if k.Kind == ir.IntConst {
			key := value{low: k.Bits}
			if k.Wide != nil {
				key.wide = k.Wide.String()
			}
			if seen[key] {
				c.failAt(in, "the switch has two cases for %s", ir.Ref(k))
			}
			seen[key] = true
		}
	}
}

func (c *checker) call(in *ir.Instr) {
	if callee, ok := in.Callee().(*ir.Const); !ok || callee.Kind != ir.AsmConst {
		c.wantPointer(in, in.Callee())
	}
	signature, args := in.Elem, in.CallArgs()
	if signature == nil || signature.Kind != ir.FuncKind {
		c.failAt(in, "%s has no function type", in.Op)
		return
	}
	c.yields(in, signature.Elem)
	if len(args) < len(signature.Fields) || len(args) > len(signature.Fields) && !signature.Variadic {
		c.failAt(in, "%d arguments do not suit the type %s", len(args), signature)
		return
	}
	for i, param := range signature.Fields {
		c.want(in, args[i], param)
	}
}

func (c *checker) memory(in *ir.Instr) {
	var held *ir.Type
	switch in.Op {
	case ir.OpAlloca:
		held = in.Elem
		for _, count := range in.Args {
			c.wantKind(in, count, count.Type(), "an integer count", ir.IntKind)
		}
	case ir.OpLoad:
		held = in.Typ
		c.wantPointer(in, in.Args[0])
	case ir.OpStore:
		held = in.Args[0].Type()
		c.wantPointer(in, in.Args[1])
	case ir.OpCmpXchg:
		c.wantPointer(in, in.Args[0])
		c.want(in, in.Args[2], in.Args[1].Type())
	case ir.OpAtomicRMW:
		c.wantPointer(in, in.Args[0])
		c.yields(in, in.Args[1].Type())
	}
	if text, written := ir.Words(in.Tail).Value("align"); written {
		if align, err := strconv.ParseUint(text, 10, 64); err == nil && bits.OnesCount64(align) != 1 {
			c.failAt(in, "the alignment %d is not a power of two", align)
		}
	}
	if held != nil && !sized(held) {
		c.failAt(in, "%s needs a type with a size, not %s", in.Op, held)
	}
}

func (c *checker) address(in *ir.Instr) {
	c.wantKind(in, in.Args[0], in.Args[0].Type().Scalar(), "a pointer", ir.PointerKind)
	t := in.Elem
	for i, index := range in.Args[1:] {
		if !c.wantKind(in, index, index.Type().Scalar(), "an integer index", ir.IntKind) {
			return
		}
		if i == 0 {
			continue
		}
		member := 0
		if t.Kind == ir.StructKind {
			k, constant := index.(*ir.Const)
			if !constant || !k.Typ.Scalar().IsInt(32) {
				c.failAt(in, "an index into %s must be an i32 constant", t)
				return
			}
			if k.Kind != ir.IntConst {
				return
			}
			member = int(k.Bits)
		}
		if t.Member(member) == nil {
			c.failAt(in, "%s has no member %s", t, ir.Ref(index))
			return
		}
		t = t.Member(member)
	}
}

func (c *checker) aggregate(in *ir.Instr) {
	switch in.Op {
	case ir.OpExtractValue:
		if t := c.member(in); t != nil {
			c.yields(in, t)
		}
	case ir.OpInsertValue:
		if t := c.member(in); t != nil {
			c.want(in, in.Args[1], t)
			c.yields(in, in.Args[0].Type())
		}
	case ir.OpExtractElement, ir.OpInsertElement, ir.OpShuffleVector:
		if v := in.Args[0]; c.wantKind(in, v, v.Type(), "a vector", ir.VectorKind) {
			c.vector(in, v.Type())
		}
	}
}

// member returns the type that the indices of an extractvalue or insertvalue lead to, or nil.
func (c *checker) member(in *ir.Instr) *ir.Type {
	t := in.Args[0].Type()
	if in.Rare == nil {
		c.failAt(in, "%s needs an index", in.Op)
		return nil
	}
	for _, i := range in.Indices {
		if t.Member(i) == nil || t.Kind == ir.VectorKind || t.Kind == ir.ArrayKind && i >= t.Len {
			c.failAt(in, "%s has no member %d", t, i)
			return nil
		}
		t = t.Member(i)
	}
	return t
}

func (c *checker) vector(in *ir.Instr, t *ir.Type) {
	last := in.Args[len(in.Args)-1]
	switch in.Op {
	case ir.OpShuffleVector:
		c.want(in, in.Args[1], t)
		if _, constant := last.(*ir.Const); !constant || last.Type().Kind != ir.VectorKind || !last.Type().Elem.IsInt(32) {
			c.failAt(in, "the mask must be a constant vector of i32")
		}
		return
	case ir.OpInsertElement:
		c.want(in, in.Args[1], t.Elem)
		c.yields(in, t)
	default:
		c.yields(in, t.Elem)
	}
	c.wantKind(in, last, last.Type(), "an integer index", ir.IntKind)
}
