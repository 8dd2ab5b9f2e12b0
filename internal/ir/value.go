package ir

import (
	"math"
	"math/big"
)

// Value is an operand: an *Instr, a *Param, a *Const or a *Template.
type Value interface {
	Type() *Type
}

// Param is a parameter of a function.
type Param struct {
	Name    string
	Unnamed bool // Name is the number that LLVM gives it
	Typ     *Type
	Attrs   Words
	Index   int
}

// Type returns the parameter's type.
func (p *Param) Type() *Type { return p.Typ }

// ConstKind tells the forms of constants apart.
type ConstKind uint8

// The forms of constants, and the fields of Const that each uses.
const (
	IntConst       ConstKind = iota // 7, true: Bits, and Wide above 64 bits
	FloatConst                      // 1.0, 0xK4000C8...: Bits, High
	NullConst                       // null
	ZeroConst                       // zeroinitializer
	UndefConst                      // undef
	PoisonConst                     // poison
	AggregateConst                  // { ... }, [ ... ], < ... >: Elems
	BytesConst                      // c"text\00": Name holds the bytes
	SplatConst                      // splat (i32 1): Elems[0]
	GlobalConst                     // @g, dso_local_equivalent @f, no_cfi @f: Name
	ExprConst                       // getelementptr (...): Expr, whose Args are all *Const
	BlockConst                      // blockaddress(@f, %b): Name, Block
	AsmConst                        // asm "...", "...": Text
	OtherConst                      // none, ptrauth (...) and the unknown: Text
)

// Const is a constant. Constants are immutable and may be shared.
type Const struct {
	Kind  ConstKind
	Typ   *Type
	Bits  uint64   // the low 64 bits: of an integer, zero-extended; of a float, in its type's own format
	High  uint64   // the bits of a float above the 64th
	Wide  *big.Int // the unsigned value of an integer wider than 64 bits
	Name  string
	Block string
	Elems []*Const
	Expr  *Instr
	Text  string // the spelling, where it cannot be rebuilt from the other fields
}

// Type returns the constant's type.
func (c *Const) Type() *Type { return c.Typ }

// Signed returns the value of an integer of at most 64 bits, sign-extended.
func (c *Const) Signed() int64 {
	if c.Typ.Bits >= 64 {
		return int64(c.Bits)
	}
	shift := 64 - c.Typ.Bits
	return int64(c.Bits<<shift) >> shift
}

// Big returns the unsigned value of an integer of any width. The caller owns the result.
func (c *Const) Big() *big.Int {
	if c.Wide != nil {
		return new(big.Int).Set(c.Wide)
	}
	return new(big.Int).SetUint64(c.Bits)
}

// NewInt returns an integer constant. The value wraps to the type's width.
func NewInt(t *Type, value int64) *Const {
	if t.Bits > 64 {
		return NewBig(t, big.NewInt(value))
	}
	return &Const{Kind: IntConst, Typ: t, Bits: uint64(value) & (math.MaxUint64 >> (64 - t.Bits))}
}

// NewBig returns an integer constant. The value wraps to the type's width.
func NewBig(t *Type, value *big.Int) *Const {
	wrapped := new(big.Int).Lsh(big.NewInt(1), uint(t.Bits))
	wrapped.Mod(value, wrapped)
	c := &Const{Kind: IntConst, Typ: t}
	c.Bits = new(big.Int).And(wrapped, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	if t.Bits > 64 {
		c.Wide = wrapped
	}
	return c
}

// NewBool returns true or false.
func NewBool(value bool) *Const {
	if value {
		return NewInt(I1, 1)
	}
	return NewInt(I1, 0)
}

// Zero returns the constant of type t whose bits are all zero.
func Zero(t *Type) *Const {
	switch t.Kind {
	case IntKind:
		return NewInt(t, 0)
	case PointerKind:
		return &Const{Kind: NullConst, Typ: t}
	default:
		return &Const{Kind: ZeroConst, Typ: t}
	}
}

// Poison returns the poison value of type t.
func Poison(t *Type) *Const { return &Const{Kind: PoisonConst, Typ: t} }

// GlobalRef returns the address of the named global or function, as a value of pointer type t.
func GlobalRef(t *Type, name string) *Const { return &Const{Kind: GlobalConst, Typ: t, Name: name} }

// IsConst reports whether v is a constant.
func IsConst(v Value) bool {
	_, constant := v.(*Const)
	return constant
}

// AsInt returns v if it is a scalar integer constant, and nil otherwise.
func AsInt(v Value) *Const {
	if c, ok := v.(*Const); ok && c.Kind == IntConst {
		return c
	}
	return nil
}

// Walk calls visit for c and for every constant inside it.
func (c *Const) Walk(visit func(*Const)) {
	visit(c)
	for _, elem := range c.Elems {
		elem.Walk(visit)
	}
	if c.Expr != nil {
		for _, arg := range c.Expr.Args {
			if inner, ok := arg.(*Const); ok {
				inner.Walk(visit)
			}
		}
	}
}

// SameValue reports whether a and b are one SSA value or equal constants.
func SameValue(a, b Value) bool {
	if a == b {
		return true
	}
	x, ok := a.(*Const)
	y, ok2 := b.(*Const)
	if !ok || !ok2 || x.Kind != y.Kind || !x.Typ.Equal(y.Typ) {
		return false
	}
	switch {
	case x.Kind == GlobalConst:
		return x.Name == y.Name
	case x.Kind == FloatConst || x.Kind == IntConst && x.Wide == nil:
		return x.Bits == y.Bits && x.High == y.High
	default:
		return Ref(x) == Ref(y)
	}
}

// Template is text with values and numbered nodes (*Node) in it: a metadata
// operand, or a debug record such as #dbg_value(i32 %x, !7, !DIExpression(), !9).
// Its values are not uses: one that has been removed from its block prints as poison.
type Template struct {
	Parts  []string // the text around the values; one more than Values
	Values []Value
}

// Type returns the metadata type.
func (t *Template) Type() *Type { return Metadata }
