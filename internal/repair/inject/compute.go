package inject

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
)

// Values are constants: integers, which stand for addresses too, floats, block
// addresses, aggregates with every member spelled out, and poison.

// mostMembers is the size above which an aggregate is taken for poison.
const mostMembers = 256

func members(t *ir.Type) int {
	if t.Kind == ir.StructKind {
		return len(t.Fields)
	}
	return t.Len
}

func isAggregate(t *ir.Type) bool {
	return t.Kind == ir.StructKind || t.Kind == ir.ArrayKind || t.Kind == ir.VectorKind
}

// aggregate builds a value of type t member by member. It is nil if one of them is.
func (r *run) aggregate(t *ir.Type, member func(i int) *ir.Const) *ir.Const {
	if members(t) > mostMembers || r.fuel <= 0 {
		return ir.Poison(t)
	}
	r.fuel -= members(t)
	c := &ir.Const{Kind: ir.AggregateConst, Typ: t, Elems: make([]*ir.Const, members(t))}
	for i := range c.Elems {
		if c.Elems[i] = member(i); c.Elems[i] == nil {
			return nil
		}
	}
	return c
}

func memberOf(c *ir.Const, i uint64) *ir.Const {
	if i < uint64(len(c.Elems)) {
		return c.Elems[i]
	}
	return ir.Poison(c.Typ)
}

func (r *run) value(f *frame, v ir.Value) *ir.Const {
	var c *ir.Const
	switch v := v.(type) {
	case *ir.Param:
		c = f.args[v.Index]
	case *ir.Instr:
		c = f.values[v.Index]
	case *ir.Const:
		c = r.constant(f.routine, v)
	}
	if c == nil {
		return ir.Poison(ir.I1)
	}
	return c
}

func (r *run) constant(f *routine, c *ir.Const) *ir.Const {
	switch t := c.Typ; {
	case c.Kind == ir.IntConst, c.Kind == ir.FloatConst, c.Kind == ir.BlockConst:
		return c
	case c.Kind == ir.GlobalConst:
		return r.address(r.global(c.Name))
	case c.Kind == ir.ExprConst:
		args := make([]*ir.Const, len(c.Expr.Args))
		for i, arg := range c.Expr.Args {
			args[i] = r.value(&frame{routine: f}, arg)
		}
		if result := r.compute(f, c.Expr, args); result != nil {
			return result
		}
	case isAggregate(t):
		return r.aggregate(t, func(i int) *ir.Const { return r.constant(f, constantMember(c, i)) })
	case c.Kind == ir.NullConst, c.Kind == ir.ZeroConst:
		return r.fromBits(t, 0)
	}
	return ir.Poison(c.Typ)
}

// constantMember returns a member of a constant of an aggregate type, however that is spelled.
func constantMember(c *ir.Const, i int) *ir.Const {
	switch t := c.Typ.Member(i); c.Kind {
	case ir.AggregateConst:
		return memberOf(c, uint64(i))
	case ir.SplatConst:
		return c.Elems[0]
	case ir.BytesConst:
		return ir.NewInt(t, int64(c.Name[i]))
	case ir.ZeroConst:
		return ir.Zero(t)
	default:
		return ir.Poison(t)
	}
}

// fromBits returns the scalar of type t that has the given bits.
func (r *run) fromBits(t *ir.Type, bits uint64) *ir.Const {
	switch t.Kind {
	case ir.IntKind:
		return ir.NewBig(t, new(big.Int).SetUint64(bits))
	case ir.FloatKind:
		return &ir.Const{Kind: ir.FloatConst, Typ: t, Bits: bits}
	}
	return r.address(bits)
}

// compute returns the result of an instruction that has no effect, or nil if its behaviour is undefined.
func (r *run) compute(f *routine, in *ir.Instr, args []*ir.Const) *ir.Const {
	switch in.Op {
	case ir.OpExtractValue:
		c := args[0]
		for _, i := range in.Indices {
			c = memberOf(c, uint64(i))
		}
		return c
	case ir.OpInsertValue:
		return replaced(args[0], in.Indices, args[1])
	case ir.OpExtractElement:
		return memberOf(args[0], args[1].Bits)
	case ir.OpInsertElement:
		return replaced(args[0], []int{int(min(args[2].Bits, mostMembers))}, args[1])
	case ir.OpShuffleVector:
		lanes := &ir.Const{Typ: in.Typ, Elems: slices.Concat(args[0].Elems, args[1].Elems)}
		return r.aggregate(in.Typ, func(i int) *ir.Const { return memberOf(lanes, memberOf(args[2], uint64(i)).Bits) })
	case ir.OpSelect:
		if args[0].Kind == ir.IntConst {
			return args[2-args[0].Bits]
		}
	case ir.OpBitCast:
		if isAggregate(in.Typ) || isAggregate(args[0].Typ) {
			scratch := &object{}
			r.write(scratch, 0, args[0], in.Args[0].Type())
			return r.read(f, in, scratch, 0, in.Typ)
		}
	}
	if in.Typ.Kind != ir.VectorKind {
		return r.computeScalar(f, in, args)
	}
	lane := *in
	lane.Typ = in.Typ.Elem
	return r.aggregate(in.Typ, func(i int) *ir.Const {
		scalars := slices.Clone(args)
		for j, arg := range args {
			if arg.Kind == ir.AggregateConst {
				scalars[j] = memberOf(arg, uint64(i))
			}
		}
		return r.compute(f, &lane, scalars)
	})
}

func replaced(whole *ir.Const, path []int, part *ir.Const) *ir.Const {
	if len(path) == 0 {
		return part
	}
	if path[0] >= len(whole.Elems) {
		return ir.Poison(whole.Typ)
	}
	c := *whole
	c.Elems = slices.Clone(c.Elems)
	c.Elems[path[0]] = replaced(c.Elems[path[0]], path[1:], part)
	return &c
}

func isPoison(c *ir.Const) bool { return c.Kind == ir.PoisonConst }

func (r *run) computeScalar(f *routine, in *ir.Instr, args []*ir.Const) *ir.Const {
	divides := in.Op >= ir.OpUDiv && in.Op <= ir.OpSRem
	switch {
	case in.Op == ir.OpFreeze && isPoison(args[0]):
		return r.draw(f, in, in.Typ, "")
	case divides && (isPoison(args[1]) || args[1].Big().Sign() == 0):
		return nil
	case slices.ContainsFunc(args, isPoison):
		return ir.Poison(in.Typ)
	case in.Op == ir.OpFreeze, in.Op == ir.OpAddrSpaceCast, in.Op == ir.OpBitCast && in.Typ.Kind == ir.PointerKind:
		return args[0]
	case in.Op == ir.OpGEP:
		return r.offset(in, args)
	case in.Op == ir.OpBitCast, in.Op == ir.OpIntToPtr, in.Op == ir.OpPtrToInt, in.Op == ir.OpPtrToAddr:
		return r.fromBits(in.Typ, args[0].Bits)
	}
	operands := make([]ir.Value, len(args))
	for i, arg := range args {
		operands[i] = arg
	}
	result, _ := fold.SimplifyWith(in, operands).(*ir.Const)
	switch {
	case result != nil && !breaksPromise(in, args, result):
		return result
	case result != nil, in.Op.IsBinary() && in.Typ.Kind == ir.IntKind && in.Typ.Bits <= 64:
		return ir.Poison(in.Typ)
	}
	if result := computeFloat(in, args); result != nil {
		return result
	}
	return r.remembered(f, in, in.Op.String()+string(in.Pred), args)
}

func (r *run) offset(gep *ir.Instr, args []*ir.Const) *ir.Const {
	address, t := args[0].Bits, gep.Elem
	for i, index := range args[1:] {
		switch {
		case index.Kind != ir.IntConst || t == nil:
			return ir.Poison(gep.Typ)
		case i > 0 && t.Kind == ir.StructKind:
			address += uint64(r.layout.FieldOffset(t, int(index.Bits)))
			t = t.Member(int(index.Bits))
			continue
		case i > 0:
			t = t.Elem
		}
		address += uint64(index.Signed()) * uint64(r.layout.Size(t))
	}
	return r.address(address)
}

// exact returns the result of adding, subtracting, multiplying or shifting left without wrapping, or nil.
func exact(op ir.Op, a, b *ir.Const, signed bool) *big.Int {
	x, y := number(a, signed), number(b, signed)
	switch op {
	case ir.OpAdd:
		return x.Add(x, y)
	case ir.OpSub:
		return x.Sub(x, y)
	case ir.OpMul:
		return x.Mul(x, y)
	case ir.OpShl:
		return x.Lsh(x, uint(b.Bits))
	}
	return nil
}

func number(c *ir.Const, signed bool) *big.Int {
	if signed {
		return big.NewInt(c.Signed())
	}
	return c.Big()
}

// breaksPromise reports whether a flag such as nsw makes the result poison.
func breaksPromise(in *ir.Instr, args []*ir.Const, result *ir.Const) bool {
	for flag := range in.Flags.All() {
		signed, broken := flag == "nsw", false
		switch {
		case (signed || flag == "nuw") && in.Op == ir.OpTrunc:
			broken = number(args[0], signed).Cmp(number(result, signed)) != 0
		case signed || flag == "nuw":
			whole := exact(in.Op, args[0], args[1], signed)
			broken = whole != nil && whole.Cmp(number(result, signed)) != 0
		case flag == "exact" && (in.Op == ir.OpLShr || in.Op == ir.OpAShr):
			broken = args[0].Bits&(1<<args[1].Bits-1) != 0
		case flag == "exact":
			broken = ir.NewInt(in.Typ, int64(result.Bits*args[1].Bits)).Bits != args[0].Bits
		case flag == "disjoint":
			broken = args[0].Bits&args[1].Bits != 0
		case flag == "nneg":
			broken = args[0].Signed() < 0
		case flag == "samesign":
			broken = args[0].Signed() < 0 != (args[1].Signed() < 0)
		}
		if broken {
			return true
		}
	}
	return false
}

func floatOf(c *ir.Const) (x float64, ok bool) {
	if c.Typ.Keyword == "float" {
		return float64(math.Float32frombits(uint32(c.Bits))), true
	}
	return math.Float64frombits(c.Bits), c.Typ.Keyword == "double"
}

// newFloat returns nil for a type other than float and double.
func newFloat(t *ir.Type, x float64) *ir.Const {
	switch t.Keyword {
	case "float":
		return &ir.Const{Kind: ir.FloatConst, Typ: t, Bits: uint64(math.Float32bits(float32(x)))}
	case "double":
		return &ir.Const{Kind: ir.FloatConst, Typ: t, Bits: math.Float64bits(x)}
	}
	return nil
}

func computeFloat(in *ir.Instr, args []*ir.Const) *ir.Const {
	if len(args) == 0 {
		return nil
	}
	if in.Op == ir.OpSIToFP || in.Op == ir.OpUIToFP {
		x, _ := number(args[0], in.Op == ir.OpSIToFP).Float64()
		return newFloat(in.Typ, x)
	}
	x, ok := floatOf(args[0])
	y, _ := floatOf(args[len(args)-1])
	if !ok {
		return nil
	}
	switch in.Op {
	case ir.OpFAdd:
		x += y
	case ir.OpFSub:
		x -= y
	case ir.OpFMul:
		x *= y
	case ir.OpFDiv:
		x /= y
	case ir.OpFRem:
		x = math.Mod(x, y)
	case ir.OpFNeg:
		x = -x
	case ir.OpFPToSI, ir.OpFPToUI:
		if !(math.Abs(x) < math.MaxInt64) {
			return ir.Poison(in.Typ)
		}
		return ir.NewInt(in.Typ, int64(x))
	case ir.OpFPExt, ir.OpFPTrunc:
	default:
		return nil
	}
	return newFloat(in.Typ, x)
}

// remembered makes up the result of an operation, the same for the same operands.
func (r *run) remembered(f *routine, in *ir.Instr, operation string, args []*ir.Const) *ir.Const {
	var key strings.Builder
	key.WriteString(operation + " " + in.Typ.String())
	for _, arg := range args {
		key.WriteString(" " + ir.Ref(arg))
	}
	if r.memo[key.String()] == nil {
		r.memo[key.String()] = r.draw(f, in, in.Typ, in.Flags)
	}
	r.fuel -= len(args)
	return r.memo[key.String()]
}
