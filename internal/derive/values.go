package derive

import (
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// naming says when a value after the step is taken to be the value that it came from.
type naming uint8

const (
	apart    naming = iota // never: the two sides may be on different trips of a loop
	inStep                 // when both were made by corresponding runs of their instructions
	byOrigin               // always: for comparing code, not runs
)

const unbound symbolic.Term = -1

// values turns operands into terms, along one path through the code before and after a step.
type values struct {
	*unit
	naming naming
	bound  []symbolic.Term // what each phi, expanded call and parameter was last given on the path
	run    []int32         // which run of its origin on the path made each leaf; 0 if none did
	runs   []int32         // before the step: how often its images ran on the path
	memo   []memo
	epoch  uint32
	log    []change
	undefs int32
}

type memo struct {
	epoch uint32
	term  symbolic.Term
}

type change struct {
	cell *int32
	was  int32
}

func (u *unit) newValues(naming naming) *values {
	if u.table == nil {
		u.table = symbolic.NewTable()
	}
	n := len(u.places)
	v := &values{unit: u, naming: naming, epoch: 1, bound: make([]symbolic.Term, n), run: make([]int32, n), runs: make([]int32, n), memo: make([]memo, n)}
	for i := range v.bound {
		v.bound[i] = unbound
	}
	return v
}

// code returns the term of an operand, with every instruction named by its origin.
func (u *unit) code(f *frame, operand ir.Value) symbolic.Term {
	if u.static == nil {
		u.static = u.newValues(byOrigin)
	}
	return u.static.term(f, operand)
}

// plainValues returns an evaluator that names every instruction by itself.
func (u *unit) plainValues() *values {
	if u.plain == nil {
		u.plain = u.newValues(apart)
	}
	return u.plain
}

// set changes a cell until rewind.
func (v *values) set(cell *int32, to int32) {
	v.log = append(v.log, change{cell, *cell})
	*cell = to
	v.epoch++
}

func (v *values) rewind(mark int) {
	for i := len(v.log) - 1; i >= mark; i-- {
		*v.log[i].cell = v.log[i].was
	}
	v.log = v.log[:mark]
	v.epoch++
}

func (v *values) bind(p point, term symbolic.Term) { v.set((*int32)(&v.bound[p]), int32(term)) }

// execute notes that a leaf has run again.
func (v *values) execute(p point) {
	if origin := v.at(p).origin; origin != nowhere && v.naming == inStep {
		v.set(&v.runs[origin], v.runs[origin]+1)
		v.set(&v.run[p], v.runs[origin])
	} else {
		v.set(&v.run[p], v.run[p]+1)
	}
}

func (v *values) term(f *frame, operand ir.Value) symbolic.Term {
	switch operand := operand.(type) {
	case *ir.Instr:
		p := f.point(operand)
		if v.bound[p] != unbound {
			return v.bound[p]
		}
		if v.memo[p].epoch != v.epoch {
			v.memo[p] = memo{v.epoch, v.compute(f, operand)}
		}
		return v.memo[p].term
	case *ir.Param:
		return v.parameter(f, operand)
	case *ir.Const:
		switch bits := symbolic.Width(operand.Typ); {
		case bits > 0 && (operand.Kind == ir.IntConst || operand.Kind == ir.NullConst):
			return v.table.Const(operand.Bits, bits)
		case operand.Kind == ir.ExprConst && operand.Expr.Op == ir.OpGEP && bits > 0:
			return v.address(f, operand.Expr)
		case operand.Kind != ir.UndefConst && operand.Kind != ir.PoisonConst:
			return v.table.Text(operand.Typ.String()+ir.Ref(operand), bits)
		}
	}
	v.undefs++
	return v.table.Leaf(int32(nowhere)-int32(v.naming), v.undefs, symbolic.False, symbolic.Width(operand.Type()))
}

func (v *values) parameter(f *frame, param *ir.Param) symbolic.Term {
	p := f.param(param)
	switch {
	case v.bound[p] != unbound:
		return v.bound[p]
	case f.parent != nil && param.Index < len(f.call.CallArgs()) && f.call.Args[param.Index].Type().Equal(param.Typ) && !param.Attrs.Has("byval"):
		return v.term(f.parent, f.call.Args[param.Index])
	case f == v.after && !v.recurses && len(f.Params) == len(v.root.Params):
		if was := v.root.Params[param.Index]; was.Name == param.Name || was.Unnamed || f.Name != v.root.Name {
			p = v.root.param(was)
		}
	}
	return v.table.Leaf(int32(p), 0, symbolic.False, symbolic.Width(param.Typ))
}

func (v *values) compute(f *frame, in *ir.Instr) symbolic.Term {
	bits := symbolic.Width(in.Typ)
	if !f.expands(in) {
		return v.leaf(f, in, bits)
	}
	x := v.term(f, in.Args[0])
	switch {
	case in.Op == ir.OpPhi || in.Op == ir.OpFreeze:
		return x
	case in.Op == ir.OpSelect:
		return v.table.Select(x, v.term(f, in.Args[1]), v.term(f, in.Args[2]))
	case in.Op == ir.OpICmp || in.Op == ir.OpFCmp:
		return v.table.Compare(in.Op, in.Pred, x, v.term(f, in.Args[1]))
	case in.Op.IsBinary():
		return v.table.Binary(in.Op, x, v.term(f, in.Args[1]), bits)
	case in.Op >= ir.OpTrunc && in.Op <= ir.OpSExt && bits > 0 && v.table.Bits(x) > 0:
		return v.table.Resize(in.Op, x, bits)
	}
	if in.Op == ir.OpGEP {
		return v.address(f, in)
	}
	return v.table.Opaque(v.table.Text(in.Op.String()+in.Typ.String(), 0), x, bits)
}

// address returns a getelementptr as a sum, since passes spell one address in many ways.
func (v *values) address(f *frame, gep *ir.Instr) symbolic.Term {
	const bits = 64
	sum, offset := v.table.Offset(v.term(f, gep.Args[0]))
	typ := gep.Elem
	for i, operand := range gep.Args[1:] {
		index := v.term(f, operand)
		if width := v.table.Bits(index); width > 0 && width < bits {
			index = v.table.Resize(ir.OpSExt, index, bits)
		}
		n, isConst := v.table.Value(index)
		if i > 0 && typ != nil && typ.Kind == ir.StructKind && isConst && n < uint64(len(typ.Fields)) {
			offset, typ = offset+uint64(v.layout().FieldOffset(typ, int(n))), typ.Fields[n]
			continue
		}
		if i > 0 && typ != nil {
			typ = typ.Elem
		}
		if typ == nil || typ.Scalable || v.table.Bits(index) == 0 {
			sum = v.table.Opaque(v.table.Opaque(sum, v.table.Text(gep.Elem.String(), 0), bits), index, bits)
		} else if size := uint64(v.layout().Size(typ)); isConst {
			offset += n * size
		} else {
			sum = v.table.Binary(ir.OpAdd, sum, v.table.Binary(ir.OpMul, index, v.table.Const(size, bits), bits), bits)
		}
	}
	return v.table.Binary(ir.OpAdd, sum, v.table.Const(offset, bits), bits)
}

func (v *values) leaf(f *frame, in *ir.Instr, bits int) symbolic.Term {
	p := f.point(in)
	name, run, address := p, v.run[p], symbolic.False
	if a := v.at(p); a.origin != nowhere && v.isOrigin(a, run) {
		name = a.origin
	}
	// Where copies of a load may be a trip apart, only their addresses can tell.
	if in.Op == ir.OpLoad && run > 0 && !v.isAfter(name) && (v.at(name).images > 1 || v.shapeAt(name).reshaped) {
		address = v.term(f, in.Args[0])
	}
	return v.table.Leaf(int32(name), run, address, bits)
}

// isOrigin reports whether a run of a leaf after the step has the value of the like run of its origin.
func (v *values) isOrigin(a *place, run int32) bool {
	b := v.at(a.origin)
	switch {
	case v.naming == apart || !a.in.Typ.Equal(b.in.Typ):
		return false
	case b.frame == v.root && !a.same && b.images == 1 && a.in.Op != ir.OpLoad && !isRealCall(a.in):
		return false // built in its origin's stead, so it may compute a part of it, or its negation
	case a.in.Op != ir.OpPhi && pure(a.in) && (a.in.Pred != b.in.Pred || !a.same):
		return false
	case v.naming == byOrigin || run > 0:
		return true
	}
	return b.images == 1 && (a.in.Op != ir.OpPhi || !v.shapeAt(a.origin).reshaped)
}
