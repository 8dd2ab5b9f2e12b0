// Package symbolic gives equal computations one name, and tracks what the
// decisions on a path say about them. Flags such as nsw are ignored: integers
// wrap, as they do when a program is run.
package symbolic

import (
	"encoding/binary"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
)

// Term names a value. The negation of a condition is the term with its lowest bit flipped.
type Term int32

// The constant conditions.
const (
	False Term = 0
	True  Term = 1
)

// Not returns the negation of a condition.
func (t Term) Not() Term { return t ^ 1 }

// Plain returns a condition without its negation, and whether it had one.
func (t Term) Plain() (plain Term, negated bool) { return t &^ 1, t&1 == 1 }

type kind uint8

const (
	constant  kind = iota // value
	leaf                  // value and x name it
	operation             // op of x, y and z
	member                // x is in the set numbered value
	both                  // x and y
	order                 // how x compares with y, under op
)

type node struct {
	kind    kind
	op      ir.Op
	bits    uint8 // 0 unless it is an integer of at most 64 bits, or a pointer
	x, y, z Term
	value   uint64
}

// Table holds terms.
type Table struct {
	nodes []node
	index map[node]Term
	sets  []Set
	names map[string]uint64 // of sets and of texts
}

// NewTable returns a table that holds only the constant conditions.
func NewTable() *Table {
	return &Table{nodes: []node{{kind: constant, bits: 1}}, index: map[node]Term{}, names: map[string]uint64{}}
}

// Width returns the number of bits by which values of a type are followed, or 0 if they are opaque.
func Width(t *ir.Type) int {
	switch {
	case t.Kind == ir.PointerKind:
		return 64
	case t.Kind == ir.IntKind && t.Bits <= 64:
		return t.Bits
	}
	return 0
}

func (t *Table) node(term Term) *node { return &t.nodes[term>>1] }

// Bits returns the width of a term.
func (t *Table) Bits(term Term) int { return int(t.node(term).bits) }

func (t *Table) intern(n node) Term {
	term, found := t.index[n]
	if !found {
		term = Term(len(t.nodes) << 1)
		t.nodes, t.index[n] = append(t.nodes, n), term
	}
	return term
}

// Const returns an integer.
func (t *Table) Const(value uint64, bits int) Term {
	if bits == 1 {
		return Term(value & 1)
	}
	return t.intern(node{kind: constant, bits: uint8(bits), value: value & mask(bits)})
}

// Value returns the value of a term that is a constant.
func (t *Table) Value(term Term) (uint64, bool) {
	n := t.node(term)
	return n.value | uint64(term&1), n.kind == constant
}

// Leaf returns a value of which only its identity is known: a name, which run of it, and what it was read from.
func (t *Table) Leaf(name, run int32, from Term, bits int) Term {
	return t.intern(node{kind: leaf, bits: uint8(bits), x: from, value: uint64(uint32(name))<<32 | uint64(uint32(run))})
}

// Text returns the value that a text names.
func (t *Table) Text(text string, bits int) Term {
	number, found := t.names["t"+text]
	if !found {
		number = uint64(len(t.names))
		t.names["t"+text] = number
	}
	return t.intern(node{kind: leaf, bits: uint8(bits), y: True, value: number})
}

// Opaque returns an operation that is never folded.
func (t *Table) Opaque(x, y Term, bits int) Term {
	return t.intern(node{kind: operation, bits: uint8(bits), x: x, y: y})
}

// And returns the conjunction of two conditions.
func (t *Table) And(x, y Term) Term {
	x, y = min(x, y), max(x, y)
	switch {
	case x == False || x == y.Not():
		return False
	case x == True || x == y:
		return y
	}
	return t.intern(node{kind: both, bits: 1, x: x, y: y})
}

func (t *Table) or(x, y Term) Term { return t.And(x.Not(), y.Not()).Not() }

// Select returns x if the condition holds, and otherwise y.
func (t *Table) Select(condition, x, y Term) Term {
	if plain, negated := condition.Plain(); negated {
		condition, x, y = plain, y, x
	}
	switch {
	case condition == False || x == y:
		return y
	case t.Bits(x) != 1:
		return t.intern(node{kind: operation, op: ir.OpSelect, bits: t.node(x).bits, x: condition, y: x, z: y})
	case x == True:
		return t.or(condition, y)
	case y == True:
		return t.or(condition.Not(), x)
	}
	return t.or(t.And(condition, x), t.And(condition.Not(), y))
}

// Binary returns an arithmetic or logical operation.
func (t *Table) Binary(op ir.Op, x, y Term, bits int) Term {
	a, xConst := t.Value(x)
	b, yConst := t.Value(y)
	switch {
	case bits == 0:
	case xConst && yConst:
		if value, defined := fold.Binary(op, a, b, bits); defined {
			return t.Const(value, bits)
		}
	case bits == 1 && op == ir.OpAnd:
		return t.And(x, y)
	case bits == 1 && op == ir.OpOr:
		return t.or(x, y)
	case fold.Commutes(op) && (xConst || !yConst && x > y):
		return t.Binary(op, y, x, bits)
	case bits == 1 && op == ir.OpXor:
		return t.Select(y, x.Not(), x)
	case yConst && op == ir.OpSub:
		return t.Binary(ir.OpAdd, x, t.Const(-b, bits), bits)
	case yConst && b == 0 && (op == ir.OpAnd || op == ir.OpMul):
		return y
	case yConst && (b == 0 && (op == ir.OpAdd || op == ir.OpOr || op == ir.OpXor) || b == 1 && op == ir.OpMul):
		return x
	case yConst && op == ir.OpAdd && bits > 1:
		if base, offset := t.Offset(x); base != x {
			return t.Binary(ir.OpAdd, base, t.Const(offset+b, bits), bits)
		}
	}
	return t.intern(node{kind: operation, op: op, bits: uint8(bits), x: x, y: y})
}

// Offset splits a term into another and a constant that is added to it.
func (t *Table) Offset(term Term) (base Term, offset uint64) {
	if n := t.node(term); n.kind == operation && n.op == ir.OpAdd && n.bits > 1 {
		if offset, isConst := t.Value(n.y); isConst {
			return n.x, offset
		}
	}
	return term, 0
}

// Resize returns a trunc, zext or sext between widths that are followed.
func (t *Table) Resize(op ir.Op, x Term, bits int) Term {
	if value, isConst := t.Value(x); isConst {
		return t.Const(resize(op, value, t.Bits(x)), bits)
	}
	if n := t.node(x); op == ir.OpTrunc && n.kind == operation && (n.op == ir.OpZExt || n.op == ir.OpSExt) && t.Bits(n.x) == bits {
		return n.x
	}
	return t.intern(node{kind: operation, op: op, bits: uint8(bits), x: x})
}

func resize(op ir.Op, value uint64, from int) uint64 {
	if op == ir.OpSExt {
		return uint64(signed(value, from))
	}
	return value
}

// Compare returns an icmp or fcmp of scalars.
func (t *Table) Compare(op ir.Op, pred ir.Pred, x, y Term) Term {
	_, xConst := t.Value(x)
	c, yConst := t.Value(y)
	switch {
	case yConst:
		return t.In(x, satisfying(pred, c, t.Bits(x)))
	case xConst || x > y:
		return t.Compare(op, pred.Swapped(), y, x)
	case op == ir.OpFCmp:
		return t.In(t.intern(node{kind: order, op: op, bits: floatOrderBits, x: x, y: y}), floatOrders(pred))
	case x == y:
		return t.In(t.Const(0, intOrderBits), intOrders(pred))
	}
	return t.In(t.intern(node{kind: order, op: op, bits: intOrderBits, x: x, y: y}), intOrders(pred))
}

// In returns the condition that x is in the set.
func (t *Table) In(x Term, set Set) Term {
	n, bits := *t.node(x), t.Bits(x)
	if set.Has(0) {
		return t.In(x, set.Complement(bits)).Not()
	}
	if value, isConst := t.Value(x); len(set) == 0 || isConst && !set.Has(value) {
		return False
	} else if isConst {
		return True
	}
	if bits == 1 {
		return x
	}
	if base, offset := t.Offset(x); base != x {
		return t.In(base, set.shift(-offset, bits))
	}
	if n.kind == operation {
		switch n.op {
		case ir.OpZExt:
			return t.In(n.x, set.Intersect(Set{{0, mask(t.Bits(n.x))}}))
		case ir.OpSExt:
			return t.In(n.x, set.unextend(t.Bits(n.x), bits))
		case ir.OpSelect:
			if t.node(n.y).kind == constant || t.node(n.z).kind == constant {
				return t.Select(n.x, t.In(n.y, set), t.In(n.z, set))
			}
		}
	}
	return t.intern(node{kind: member, bits: 1, x: x, value: t.number(set)})
}

func (t *Table) number(set Set) uint64 {
	key := make([]byte, 1, 64)
	for _, span := range set {
		key = binary.AppendUvarint(binary.AppendUvarint(key, span.Low), span.High)
	}
	number, found := t.names[string(key)]
	if !found {
		number = uint64(len(t.sets))
		t.sets, t.names[string(key)] = append(t.sets, set), number
	}
	return number
}

// Test returns the value that a condition tests, and the values for which it holds.
func (t *Table) Test(condition Term) (subject Term, holds Set) {
	plain, negated := condition.Plain()
	subject, holds = plain, Only(1)
	if n := t.node(plain); n.kind == member {
		subject, holds = n.x, t.sets[n.value]
	}
	if negated {
		holds = holds.Complement(t.Bits(subject))
	}
	return subject, holds
}
