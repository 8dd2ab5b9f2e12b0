package symbolic

import (
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
)

// Facts is what is assumed about the terms of a table. Assumptions are taken back in reverse order.
type Facts struct {
	table  *Table
	values map[Term]Set
	undo   []assumption
}

type assumption struct {
	term     Term
	previous Set
}

// depth is how far Facts looks into a term.
const depth = 10

// NewFacts returns facts that assume nothing.
func NewFacts(table *Table) *Facts { return &Facts{table: table, values: map[Term]Set{}} }

// Mark returns the point to which Undo goes back.
func (f *Facts) Mark() int { return len(f.undo) }

// Undo takes back what was assumed since Mark.
func (f *Facts) Undo(mark int) {
	for len(f.undo) > mark {
		last := f.undo[len(f.undo)-1]
		if f.undo = f.undo[:len(f.undo)-1]; last.previous == nil {
			delete(f.values, last.term)
		} else {
			f.values[last.term] = last.previous
		}
	}
}

// Assume adds that a condition holds. It must not be known to be false.
func (f *Facts) Assume(condition Term) { f.assume(condition, depth) }

func (f *Facts) assume(condition Term, depth int) {
	if condition <= True {
		return
	}
	subject, holds := f.table.Test(condition)
	previous := f.values[subject]
	if previous != nil {
		holds = holds.Intersect(previous)
	}
	if len(holds) == 0 {
		return
	}
	f.values[subject], f.undo = holds, append(f.undo, assumption{subject, previous})
	n := *f.table.node(condition)
	if _, negated := condition.Plain(); n.kind != both || depth == 0 {
		return
	} else if !negated {
		f.assume(n.x, depth-1)
		f.assume(n.y, depth-1)
	} else if f.Decide(n.x) == True {
		f.assume(n.y.Not(), depth-1)
	} else if f.Decide(n.y) == True {
		f.assume(n.x.Not(), depth-1)
	}
}

// Decide returns True or False if the facts settle a condition, and otherwise the condition.
func (f *Facts) Decide(condition Term) Term { return f.decide(condition, depth) }

func (f *Facts) decide(condition Term, depth int) Term {
	if condition <= True {
		return condition
	}
	plain, _ := condition.Plain()
	if value, known := f.possible(plain, depth).Single(); known {
		return Term(value) ^ condition&1
	}
	return condition
}

// Possible returns the values that a term of some width can have.
func (f *Facts) Possible(term Term) Set { return f.possible(term, depth) }

func (f *Facts) possible(term Term, depth int) Set {
	if value, isConst := f.table.Value(term); isConst {
		return Only(value)
	}
	if plain, negated := term.Plain(); negated {
		return f.possible(plain, depth).shift(1, 1)
	}
	assumed := f.values[term]
	if _, known := assumed.Single(); known {
		return assumed
	}
	var computed Set
	if depth > 0 {
		computed = f.compute(*f.table.node(term), depth-1)
	}
	switch {
	case assumed == nil && computed == nil:
		return Set{{0, mask(f.table.Bits(term))}}
	case assumed == nil:
		return computed
	}
	if narrowed := assumed.Intersect(computed); narrowed != nil {
		return narrowed
	}
	return assumed
}

// compute returns the values that follow from those of a node's operands, or nil if any may.
func (f *Facts) compute(n node, depth int) Set {
	switch n.kind {
	case member:
		values, holds := f.possible(n.x, depth), f.table.sets[n.value]
		if common := values.Intersect(holds); common == nil {
			return Only(0)
		} else if values.Intersect(common.Complement(f.table.Bits(n.x))) == nil {
			return Only(1)
		}
	case both:
		if x, y := f.decide(n.x, depth), f.decide(n.y, depth); x == False || y == False {
			return Only(0)
		} else if x == True && y == True {
			return Only(1)
		}
	case order:
		if bits := f.table.Bits(n.x); n.op == ir.OpICmp && bits > 0 {
			x, xKnown := f.possible(n.x, depth).Single()
			y, yKnown := f.possible(n.y, depth).Single()
			if xKnown && yKnown {
				return Only(intOrder(x, y, bits))
			}
		}
	case operation:
		return f.operate(n, depth)
	}
	return nil
}

func (f *Facts) operate(n node, depth int) Set {
	bits := int(n.bits)
	switch {
	case n.op == ir.OpSelect:
		switch f.decide(n.x, depth) {
		case True:
			return f.possible(n.y, depth)
		case False:
			return f.possible(n.z, depth)
		}
	case n.op == ir.OpZExt:
		return f.possible(n.x, depth)
	case n.op.IsCast():
		if x, known := f.possible(n.x, depth).Single(); known {
			return Only(resize(n.op, x, f.table.Bits(n.x)) & mask(bits))
		}
	case n.op.IsBinary():
		y, known := f.possible(n.y, depth).Single()
		if !known {
			return nil
		}
		xs := f.possible(n.x, depth)
		if x, known := xs.Single(); known {
			if value, defined := fold.Binary(n.op, x, y, bits); defined {
				return Only(value)
			}
		}
		switch {
		case n.op == ir.OpAdd:
			return xs.shift(y, bits)
		case n.op == ir.OpAnd:
			return Set{{0, y}}
		case n.op == ir.OpURem && y > 0:
			return Set{{0, y - 1}}
		}
	}
	return nil
}

// Open returns the undecided tests that a condition is a conjunction or disjunction of.
func (f *Facts) Open(condition Term) []Term { return f.open(nil, condition, depth) }

func (f *Facts) open(tests []Term, condition Term, depth int) []Term {
	if f.Decide(condition) <= True {
		return tests
	}
	if n := *f.table.node(condition); n.kind == both && depth > 0 {
		if more := f.open(f.open(tests, n.x, depth-1), n.y, depth-1); len(more) > len(tests) {
			return more
		}
	}
	plain, _ := condition.Plain()
	return append(tests, plain)
}
