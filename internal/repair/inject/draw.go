package inject

import (
	"math"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
)

// tested holds the constants that the values of one function are compared with.
// Values near them are the ones that reach every arm.
type tested struct {
	against map[ir.Value][]*ir.Const
	all     []*ir.Const
}

func (f *routine) constants() *tested {
	if f.tested != nil {
		return f.tested
	}
	f.tested = &tested{against: map[ir.Value][]*ir.Const{}}
	for in := range f.Instrs() {
		if in.Op != ir.OpICmp && in.Op != ir.OpFCmp && in.Op != ir.OpSwitch {
			continue
		}
		var constants []*ir.Const
		for _, arg := range in.Args {
			if c, isConst := arg.(*ir.Const); isConst && (c.Kind == ir.IntConst || c.Kind == ir.FloatConst) {
				constants = append(constants, c)
			}
		}
		f.tested.all = append(f.tested.all, constants...)
		const reach = 4
		f.tested.spread(in.Args[0], constants, reach)
		if in.Op != ir.OpSwitch {
			f.tested.spread(in.Args[1], constants, reach)
		}
	}
	return f.tested
}

// spread notes constants for a value and for those that it is worked out from.
func (t *tested) spread(v ir.Value, constants []*ir.Const, reach int) {
	if _, isConst := v.(*ir.Const); isConst || len(constants) == 0 {
		return
	}
	t.against[v] = append(t.against[v], constants...)
	in, isInstr := v.(*ir.Instr)
	if !isInstr || reach == 0 || in.Op == ir.OpLoad || in.Call != nil {
		return
	}
	if in.Op == ir.OpAdd && ir.AsInt(in.Args[1]) != nil {
		shifted := make([]*ir.Const, len(constants))
		for i, c := range constants {
			shifted[i] = ir.NewInt(in.Typ, c.Signed()-ir.AsInt(in.Args[1]).Signed())
		}
		constants = shifted
	}
	const mostOperands = 3
	for _, arg := range in.Args[:min(len(in.Args), mostOperands)] {
		t.spread(arg, constants, reach-1)
	}
}

// draw makes up a value of type t for a parameter, a load or a call, within what its attributes promise.
func (r *run) draw(f *routine, v ir.Value, t *ir.Type, promises ir.Words) *ir.Const {
	var meta ir.Attachments
	if in, isInstr := v.(*ir.Instr); isInstr {
		meta = in.Meta
	}
	switch {
	case isAggregate(t):
		return r.aggregate(t, func(i int) *ir.Const { return r.draw(f, v, t.Member(i), promises) })
	case t.Kind == ir.PointerKind:
		nonNull := promises.Has("nonnull") || promises.Has("dereferenceable") || meta.Get("nonnull") != nil || meta.Get("dereferenceable") != nil
		return r.drawPointer(!nonNull, promises.Has("noalias") || promises.Has("byval") || promises.Has("sret"))
	case t.Kind == ir.FloatKind:
		return r.drawFloat(f, v, t)
	case t.IsInt(1):
		return ir.NewBool(r.random.Float64() < leaning(v))
	case t.Kind != ir.IntKind:
		return ir.Poison(t)
	}
	c := ir.NewInt(t, r.drawInt(f, v))
	if low, high, found := rangeOf(promises, meta); found {
		if width := ir.NewInt(t, high-low).Bits; width > 0 && ir.NewInt(t, c.Signed()-low).Bits >= width {
			return ir.NewInt(t, low+int64(c.Bits%width))
		}
	}
	return c
}

// leaning returns how likely a condition is to be true. It differs from one to the next, and is never even.
func leaning(v ir.Value) float64 {
	place := 0
	switch v := v.(type) {
	case *ir.Param:
		place = v.Index
	case *ir.Instr:
		place = v.Index + len(v.Block.Func.Params)
	}
	leanings := [...]float64{0.7, 0.37, 0.8, 0.25, 0.62, 0.31, 0.75}
	return leanings[place%len(leanings)]
}

// near returns a constant that v, or else some value of its function, is compared with; often nil.
func (r *run) near(f *routine, v ir.Value) *ir.Const {
	constants := f.constants().against[v]
	if len(constants) == 0 && r.random.IntN(2) == 0 {
		constants = f.constants().all
	}
	if len(constants) == 0 || r.random.IntN(5) < 2 {
		return nil
	}
	return constants[r.random.IntN(len(constants))]
}

// drawInt keeps most numbers small, since any may be a trip count.
func (r *run) drawInt(f *routine, v ir.Value) int64 {
	if c := r.near(f, v); c != nil && c.Kind == ir.IntConst {
		return c.Signed() + [...]int64{0, 0, -1, 1}[r.random.IntN(4)]
	}
	switch choice := r.random.IntN(20); {
	case choice < 2:
		return -1 - r.random.Int64N(20)
	case choice < 7:
		return r.random.Int64N(4)
	case choice < 19:
		return r.random.Int64N(40)
	}
	return r.random.Int64N(300)
}

func (r *run) drawFloat(f *routine, v ir.Value, t *ir.Type) *ir.Const {
	x := math.Round(r.random.NormFloat64()*16+4) / 4
	if c := r.near(f, v); c != nil && c.Typ.Equal(t) {
		if near, ok := floatOf(c); ok {
			x = near + float64(r.random.IntN(3)-1)
		}
	}
	if c := newFloat(t, x); c != nil {
		return c
	}
	return r.fromBits(t, r.random.Uint64N(1<<14))
}

// drawPointer gives null, a new object, or a place a little past an earlier pointer, as the end of a range is.
func (r *run) drawPointer(mayBeNull, apart bool) *ir.Const {
	const stride = 24 // a multiple of the usual sizes of elements
	switch choice := r.random.IntN(20); {
	case mayBeNull && choice < 3:
		return r.address(0)
	case apart:
		return r.address(r.allocate(&object{private: true}))
	case choice < 10 && len(r.pointers) > 0:
		return r.address(r.pointers[r.random.IntN(len(r.pointers))] + stride*r.random.Uint64N(6))
	}
	r.pointers = append(r.pointers, r.allocate(&object{}))
	return r.address(r.pointers[len(r.pointers)-1])
}

// rangeOf reads range(i32 0, 10), or the first pair of !range.
func rangeOf(promises ir.Words, meta ir.Attachments) (low, high int64, found bool) {
	text, _ := promises.Value("range")
	if operands := meta.Get("range").Operands(); len(operands) >= 2 {
		text = operands[0].Text + "," + operands[1].Text
	}
	var ends []int64
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		if n, err := strconv.ParseInt(word, 10, 64); err == nil {
			ends = append(ends, n)
		}
	}
	if len(ends) != 2 {
		return 0, 0, false
	}
	return ends[0], ends[1], true
}
