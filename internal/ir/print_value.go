package ir

import (
	"math/big"
	"strconv"
	"strings"
)

// The holes in Rare.Form, and the byte that marks a node in a writer's text until it has a number.
const (
	valueHole  = 0
	blockHole  = 1
	markerByte = 2
)

// writer spells the parts of one function or global.
type writer struct {
	strings.Builder
	nodeRef func(*Node) string // spells a node; if it is nil, nodes are written as they were read
}

func (w *writer) put(parts ...string) {
	for _, part := range parts {
		w.WriteString(part)
	}
}

// words writes a space and the words, if there are any.
func (w *writer) words(words Words) {
	if words != "" {
		w.put(" ", string(words))
	}
}

func (w *writer) comma(i int) {
	if i > 0 {
		w.put(", ")
	}
}

// Ref returns an operand as it is written, without its type: %x, 7, @g.
func Ref(v Value) string {
	var w writer
	w.value(v)
	return w.String()
}

// Ref returns the block as it is written in a branch: %exit.
func (b *Block) Ref() string { return "%" + quoteLocal(b.Name, b.Unnamed) }

func (w *writer) typed(v Value) {
	w.put(v.Type().String(), " ")
	w.value(v)
}

func (w *writer) typedList(values []Value) {
	for i, v := range values {
		w.comma(i)
		w.typed(v)
	}
}

func (w *writer) value(v Value) {
	switch v := v.(type) {
	case *Instr:
		w.put("%", quoteLocal(v.Name, v.Unnamed))
	case *Param:
		w.put("%", quoteLocal(v.Name, v.Unnamed))
	case *Const:
		w.constant(v)
	case *Node:
		w.node(v)
	case *Template:
		for i, inner := range v.Values {
			w.put(v.Parts[i])
			if in, isInstr := inner.(*Instr); isInstr && in.Block == nil {
				inner = Poison(in.Typ)
			}
			w.value(inner)
		}
		w.put(v.Parts[len(v.Values)])
	}
}

func (w *writer) node(n *Node) {
	switch {
	case w.nodeRef != nil:
		w.put(w.nodeRef(n))
	case n.number >= 0:
		w.put("!", strconv.Itoa(n.number))
	default:
		w.put(n.text)
	}
}

func (w *writer) attachments(separator string, list Attachments) {
	for _, a := range list {
		w.put(separator, "!", a.Kind, " ")
		w.node(a.Node)
	}
}

var constKeywords = [...]string{NullConst: "null", ZeroConst: "zeroinitializer", UndefConst: "undef", PoisonConst: "poison"}

func (w *writer) constant(c *Const) {
	if c.Text != "" {
		w.put(c.Text)
		return
	}
	switch c.Kind {
	case IntConst:
		w.put(integerText(c))
	case FloatConst:
		w.put(floatText(c))
	case NullConst, ZeroConst, UndefConst, PoisonConst:
		w.put(constKeywords[c.Kind])
	case AggregateConst:
		w.aggregate(c)
	case BytesConst:
		w.put("c", QuoteString(c.Name))
	case SplatConst:
		w.put("splat (")
		w.typed(c.Elems[0])
		w.put(")")
	case GlobalConst:
		w.put("@", Quote(c.Name))
	case BlockConst:
		w.put("blockaddress(@", Quote(c.Name), ", %", Quote(c.Block), ")")
	case ExprConst:
		w.constExpr(c.Expr)
	}
}

func integerText(c *Const) string {
	switch {
	case c.Typ.Bits == 1:
		return strconv.FormatBool(c.Bits == 1)
	case c.Wide == nil:
		return strconv.FormatInt(c.Signed(), 10)
	case c.Wide.Bit(c.Typ.Bits-1) == 1:
		return new(big.Int).Sub(c.Wide, new(big.Int).Lsh(big.NewInt(1), uint(c.Typ.Bits))).String()
	}
	return c.Wide.String()
}

func (w *writer) aggregate(c *Const) {
	opening, closing := "[", "]"
	switch {
	case c.Typ.Kind == VectorKind:
		opening, closing = "<", ">"
	case c.Typ.Kind == StructKind && len(c.Elems) == 0:
		opening, closing = braced("", c.Typ.Packed), ""
	case c.Typ.Kind == StructKind:
		opening, closing, _ = strings.Cut(braced("|", c.Typ.Packed), "|")
	}
	w.put(opening)
	for i, elem := range c.Elems {
		w.comma(i)
		w.typed(elem)
	}
	w.put(closing)
}

func (w *writer) constExpr(expr *Instr) {
	w.put(expr.Op.String())
	w.words(expr.Flags)
	w.words(Words(expr.Pred))
	w.put(" (")
	if expr.Op == OpGEP {
		w.put(expr.Elem.String(), ", ")
	}
	w.typedList(expr.Args)
	if expr.Op.IsCast() {
		w.put(" to ", expr.Typ.String())
	}
	w.indices(expr)
	w.put(")")
}

func (w *writer) indices(in *Instr) {
	if in.Rare != nil {
		for _, index := range in.Indices {
			w.put(", ", strconv.Itoa(index))
		}
	}
}
