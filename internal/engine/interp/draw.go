package interp

import (
	"math"
	"math/big"
	"math/rand/v2"

	"weighbridge/internal/ir"
)

// want describes a register that is to be made up.
type want struct {
	typ  *ir.Type // a scalar
	word int      // which of its registers
	promise
	near   []*ir.Const // what the value is compared with
	others []*ir.Const // what any value of its function is compared with
	chance float64     // that an i1 is true
	fixed  bool        // the value is near[0]
}

// wantCharacter is for bytes that are read without a type.
var wantCharacter = &want{typ: ir.I8}

func wantFlag(chance float64) *want { return &want{typ: ir.I1, chance: chance} }

func (w *want) width() uint8 { return uint8(min(widthOf(w.typ)-64*w.word, 64)) }

func (w *want) kind() Kind {
	switch w.typ.Kind {
	case ir.PointerKind:
		return Pointer
	case ir.FloatKind:
		return Float
	}
	return Integer
}

// habits are the chances that hold for one call. They differ between calls, since
// deep code needs a long run of good pointers, and error paths need a bad one.
type habits struct{ null, overlap, zero, alters float64 }

func drawHabits(r *rand.Rand) habits {
	return habits{
		null: pick(r, 0, 0.03, 0.1, 0.25), overlap: pick(r, 0, 0.05, 0.2, 0.5),
		zero: pick(r, 0.03, 0.1, 0.1, 0.5), alters: pick(r, 0.2, 0.9, 0.9),
	}
}

func pick[T any](r *rand.Rand, among ...T) T { return among[r.IntN(len(among))] }

func (w *world) happens(chance float64) bool { return w.random.Float64() < chance }

// draw makes up a value within what the IR promises of it.
func (m *machine) draw(wanted *want) (bits uint64, symbol string) {
	w := m.world
	switch {
	case wanted.fixed:
		return wanted.near[0].Bits, wanted.near[0].Name
	case wanted.kind() == Pointer:
		return m.drawPointer(wanted)
	case wanted.kind() == Float:
		return w.drawFloat(wanted), ""
	case wanted.word > 0:
		return 0, ""
	case wanted.width() == 1:
		bits = bit(w.happens(wanted.chance))
	case wanted == wantCharacter && !w.happens(0.2):
		bits = ' ' + w.random.Uint64N('~'-' ')
	case wanted != wantCharacter:
		bits = uint64(w.drawInteger(wanted)) & mask(int(wanted.width()))
	}
	if !wanted.inRange(bits) {
		r := pick(w.random, wanted.ranges...)
		bits = (r.low + bits%max(r.size, 1)) & r.mask
	}
	return bits, ""
}

// drawNear returns a constant that the value, or else some value of its function, is compared with; often nil.
func (w *world) drawNear(wanted *want) *ir.Const {
	constants := wanted.near
	if len(constants) == 0 && w.happens(0.3) {
		constants = wanted.others
	}
	if len(constants) == 0 || w.happens(0.4) {
		return nil
	}
	return pick(w.random, constants...)
}

// drawInteger keeps most numbers small, since any may be a trip count. Some are enough for a loop that is vectorised and unrolled.
func (w *world) drawInteger(wanted *want) int64 {
	r := w.random
	if c := w.drawNear(wanted); c != nil && c.Kind == ir.IntConst {
		return c.Signed() + pick[int64](r, 0, 0, 0, -1, 1)
	}
	switch share := r.IntN(100); {
	case w.happens(w.habits.zero):
		return 0
	case share < 9:
		return -1 - r.Int64N(pick[int64](r, 1, 20))
	case share < 35:
		return 1 + r.Int64N(4)
	case share < 84:
		return r.Int64N(40)
	case share < 89:
		return 1 << r.IntN(9)
	case share < 97:
		return r.Int64N(300)
	}
	return int64(r.Uint64() >> r.IntN(56))
}

func (w *world) drawFloat(wanted *want) uint64 {
	t, x := wanted.typ, math.Round(w.random.NormFloat64()*16+4)/4
	if c := w.drawNear(wanted); c != nil && c.Typ.Equal(t) && isWord(t) {
		return (c.Bits + pick[uint64](w.random, 0, 0, 1, 1<<(t.Bits-8))) & mask(t.Bits)
	}
	switch {
	case w.happens(0.03):
		x = pick(w.random, math.NaN(), math.Inf(1), math.Inf(-1), 1e30, -1e30, 1e-30)
	case w.happens(w.habits.zero):
		x = 0
	}
	switch t.Bits {
	case 32:
		return from32(float32(x))
	case 64:
		return from64(x)
	}
	// Powers of two differ in their top register alone, so the registers can be drawn one by one.
	power := big.NewFloat(pick(w.random, -4, -1, 0.5, 1, 2, 16))
	return appendBig(nil, formatOf(t).encode(power), wordsOf(t))[wanted.word]
}

// drawPointer gives null, a new object, a symbol that it is compared with, or
// a place at or a little past an earlier pointer, as the end of a range is.
func (m *machine) drawPointer(wanted *want) (address uint64, symbol string) {
	w := m.world
	// Null grows likelier, so that lists and trees end.
	null := w.habits.null + float64(max(len(w.shared)-32, 0))/256
	switch c := w.drawNear(wanted); {
	case !wanted.nonNull && w.happens(null):
		return 0, ""
	case wanted.noAlias:
	case c != nil && c.Kind == ir.GlobalConst && m.mayPointTo(c.Name):
		return 0, c.Name
	case c != nil && c.Kind == ir.BlockConst:
		f := folder{program: m.program}
		return f.word(c) - f.symbol(c.Name), c.Name
	case len(w.shared) > 0 && w.happens(w.habits.overlap):
		earlier := pick(w.random, w.shared[len(w.shared)-1], pick(w.random, w.shared...))
		distance := pick[uint64](w.random, 0, 8, 24, 24) * w.random.Uint64N(pick[uint64](w.random, 6, 6, 40))
		return alignUp(earlier+distance, max(wanted.align, 1)), ""
	}
	return w.newObject(wanted.align), ""
}

// mayPointTo leaves out internal variables, since a pass may know that no unknown pointer leads to one.
func (m *machine) mayPointTo(symbol string) bool {
	g := m.program.module.Global(symbol)
	return g == nil || g.IsVariable() && !ir.IsLocal(g.Linkage())
}

// wantOf describes one register of a scalar that is made up for a parameter or an instruction.
func (l *lowerer) wantOf(v ir.Value, t *ir.Type, word int) want {
	position := 0
	switch v := v.(type) {
	case *ir.Param:
		position = v.Index
	case *ir.Instr:
		position = v.Index + len(l.params)
	}
	// Conditions lean differently from one to the next and are never even, so that a mixed-up weight shows.
	chances := [...]float64{0.7, 0.37, 0.8, 0.25, 0.62, 0.31, 0.75}
	return want{typ: t, word: word, near: l.compared.with[v], others: l.compared.all, chance: chances[position%len(chances)]}
}

// wantsOf describes all registers of a parameter or a result.
func (l *lowerer) wantsOf(v ir.Value, p promise) (wants []want) {
	eachScalar(v.Type(), func(t *ir.Type) {
		for word := range wordsOf(t) {
			wants = append(wants, l.wantOf(v, t, word))
			wants[len(wants)-1].promise = p
		}
	})
	return wants
}

// eachScalar visits the scalars of a type in the order of their registers.
func eachScalar(t *ir.Type, visit func(*ir.Type)) {
	if widthOf(t) > 0 {
		visit(t)
	} else if wordsOf(t) > 0 {
		for i := range membersOf(t) {
			eachScalar(t.Member(i), visit)
		}
	}
}

// pointerWords tells for each register of a value whether it holds a pointer.
func pointerWords(t *ir.Type) (isPointer []bool) {
	eachScalar(t, func(t *ir.Type) {
		for range wordsOf(t) {
			isPointer = append(isPointer, t.Kind == ir.PointerKind)
		}
	})
	return isPointer
}
