package match

import (
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// Naming says when a value after the step is taken to be the value that it came from.
type Naming uint8

// The namings.
const (
	Apart    Naming = iota // never: the two sides may be on different trips of a loop
	InStep                 // when both were made by corresponding runs of their instructions
	byOrigin               // always: for comparing code, not runs
)

const unbound symbolic.Term = -1

// Values turns operands into terms, along one path through the code before and after a step.
type Values struct {
	m      *Match
	Naming Naming
	Rules  rule.Set        // those that its terms have relied on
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

// NewValues returns an evaluator at the start of a path.
func (m *Match) NewValues(naming Naming) *Values {
	if m.Table == nil {
		m.Table = symbolic.NewTable()
	}
	n := len(m.Places)
	v := &Values{m: m, Naming: naming, epoch: 1, bound: make([]symbolic.Term, n), run: make([]int32, n), runs: make([]int32, n), memo: make([]memo, n)}
	for i := range v.bound {
		v.bound[i] = unbound
	}
	return v
}

// Term returns the term of an operand, with every instruction named by its origin.
func (m *Match) Term(f *Frame, operand ir.Value) symbolic.Term {
	if m.static == nil {
		m.static = m.NewValues(byOrigin)
	}
	return m.static.Term(f, operand)
}

// PlainValues returns an evaluator that names every instruction by itself.
func (m *Match) PlainValues() *Values {
	if m.plain == nil {
		m.plain = m.NewValues(Apart)
	}
	return m.plain
}

// Set changes a cell until rewind.
func (v *Values) Set(cell *int32, to int32) {
	v.log = append(v.log, change{cell, *cell})
	*cell = to
	v.epoch++
}

// Rewind takes back all changes since a Mark.
func (v *Values) Rewind(mark int) {
	for i := len(v.log) - 1; i >= mark; i-- {
		*v.log[i].cell = v.log[i].was
	}
	v.log = v.log[:mark]
	v.epoch++
}

// Bind gives a phi, a parameter or an expanded call a value, until Rewind.
func (v *Values) Bind(p Point, term symbolic.Term) { v.Set((*int32)(&v.bound[p]), int32(term)) }

// Execute notes that a leaf has run again.
func (v *Values) Execute(p Point) {
	if origin := v.m.At(p).Origin; origin != Nowhere && v.Naming == InStep {
		v.Set(&v.runs[origin], v.runs[origin]+1)
		v.Set(&v.run[p], v.runs[origin])
	} else {
		v.Set(&v.run[p], v.run[p]+1)
	}
}

// Term returns the value of an operand on the path.
func (v *Values) Term(f *Frame, operand ir.Value) symbolic.Term {
	switch operand := operand.(type) {
	case *ir.Instr:
		p := f.Point(operand)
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
			return v.m.Table.Const(operand.Bits, bits)
		case operand.Kind == ir.ExprConst && operand.Expr.Op == ir.OpGEP && bits > 0:
			return v.address(f, operand.Expr)
		case operand.Kind != ir.UndefConst && operand.Kind != ir.PoisonConst:
			return v.m.Table.Text(operand.Typ.String()+ir.Ref(operand), bits)
		}
	}
	v.undefs++
	return v.m.Table.Leaf(int32(Nowhere)-int32(v.Naming), v.undefs, symbolic.False, symbolic.Width(operand.Type()))
}

func (v *Values) parameter(f *Frame, param *ir.Param) symbolic.Term {
	p := f.Param(param)
	switch {
	case v.bound[p] != unbound:
		return v.bound[p]
	case f.passes(param):
		return v.Term(f.Parent, f.Call.Args[param.Index])
	case f == v.m.After && !v.m.Recurses && len(f.Params) == len(v.m.Root.Params):
		if was := v.m.Root.Params[param.Index]; was.Name == param.Name || was.Unnamed || f.Name != v.m.Root.Name {
			p = v.m.Root.Param(was)
		}
	}
	return v.m.Table.Leaf(int32(p), 0, symbolic.False, symbolic.Width(param.Typ))
}

func (v *Values) compute(f *Frame, in *ir.Instr) symbolic.Term {
	bits := symbolic.Width(in.Typ)
	if !f.Expands(in) {
		return v.leaf(f, in, bits)
	}
	x := v.Term(f, in.Args[0])
	switch {
	case in.Op == ir.OpPhi || in.Op == ir.OpFreeze:
		return x
	case in.Op == ir.OpSelect:
		return v.m.Table.Select(x, v.Term(f, in.Args[1]), v.Term(f, in.Args[2]))
	case in.Op == ir.OpICmp || in.Op == ir.OpFCmp:
		return v.m.Table.Compare(in.Op, in.Pred, x, v.Term(f, in.Args[1]))
	case in.Op.IsBinary():
		return v.m.Table.Binary(in.Op, x, v.Term(f, in.Args[1]), bits)
	case in.Op >= ir.OpTrunc && in.Op <= ir.OpSExt && bits > 0 && v.m.Table.Bits(x) > 0:
		return v.m.Table.Resize(in.Op, x, bits)
	}
	if in.Op == ir.OpGEP {
		return v.address(f, in)
	}
	return v.m.Table.Opaque(v.m.Table.Text(in.Op.String()+in.Typ.String(), 0), x, bits)
}

// address returns a getelementptr as a sum, since passes spell one address in many ways.
func (v *Values) address(f *Frame, gep *ir.Instr) symbolic.Term {
	const bits = 64
	sum, offset := v.m.Table.Offset(v.Term(f, gep.Args[0]))
	typ := gep.Elem
	for i, operand := range gep.Args[1:] {
		index := v.Term(f, operand)
		if width := v.m.Table.Bits(index); width > 0 && width < bits {
			index = v.m.Table.Resize(ir.OpSExt, index, bits)
		}
		n, isConst := v.m.Table.Value(index)
		inStruct := i > 0 && typ != nil && typ.Kind == ir.StructKind
		if inStruct && isConst && n < uint64(len(typ.Fields)) {
			offset, typ = offset+uint64(v.m.Sides.Layout().FieldOffset(typ, int(n))), typ.Fields[n]
			continue
		}
		if i > 0 && typ != nil {
			typ = typ.Elem
		}
		if typ == nil || typ.Scalable || v.m.Table.Bits(index) == 0 {
			sum = v.m.Table.Opaque(v.m.Table.Opaque(sum, v.m.Table.Text(gep.Elem.String(), 0), bits), index, bits)
		} else if size := uint64(v.m.Sides.Layout().Size(typ)); isConst {
			offset += n * size
		} else {
			sum = v.m.Table.Binary(ir.OpAdd, sum, v.m.Table.Binary(ir.OpMul, index, v.m.Table.Const(size, bits), bits), bits)
		}
	}
	return v.m.Table.Binary(ir.OpAdd, sum, v.m.Table.Const(offset, bits), bits)
}

func (v *Values) leaf(f *Frame, in *ir.Instr, bits int) symbolic.Term {
	p := f.Point(in)
	name, run, address := p, v.run[p], symbolic.False
	if a := v.m.At(p); a.Origin != Nowhere && v.isOrigin(a, run) {
		name = a.Origin
		v.Rules |= rule.SameValue
	}
	// Where copies of a load may be a trip apart, only their addresses can tell.
	sharedLoad := in.Op == ir.OpLoad && run > 0 && !v.m.IsAfter(name)
	if sharedLoad && (v.m.At(name).Images > 1 || v.m.LoopChangeAt(name).Reshaped) {
		address = v.Term(f, in.Args[0])
	}
	return v.m.Table.Leaf(int32(name), run, address, bits)
}

// isOrigin reports whether a run of a leaf after the step has the value of the like run of its origin.
//
//	%v = load i32, ptr %p    =>    %v.1 = load i32, ptr %p    ; the first run of %v
//	                               %v.2 = load i32, ptr %q    ; the second
func (v *Values) isOrigin(a *Place, run int32) bool {
	b, in := v.m.At(a.Origin), a.Instr
	if v.Naming == Apart || !in.Typ.Equal(b.Instr.Typ) {
		return false
	}
	replacement := b.Frame == v.m.Root && !a.Same && b.Images == 1
	if replacement && in.Op != ir.OpLoad && !code.IsRealCall(in) {
		return false // it may compute a part of its origin, or its negation
	}
	edited := in.Pred != b.Instr.Pred || !a.Same
	if edited && in.Op != ir.OpPhi && code.Pure(in) {
		return false
	}
	if v.Naming == byOrigin || run > 0 {
		return true
	}
	// It ran before the path began, so there must be no doubt which run that was.
	return b.Images == 1 && (in.Op != ir.OpPhi || !v.m.LoopChangeAt(a.Origin).Reshaped)
}

// Mark returns the point in time to which Rewind goes back.
func (v *Values) Mark() int { return len(v.log) }

// passes reports whether a parameter of an expanded call is simply the call's argument.
func (f *Frame) passes(param *ir.Param) bool {
	if f.Parent == nil || param.Index >= len(f.Call.CallArgs()) {
		return false
	}
	return f.Call.Args[param.Index].Type().Equal(param.Typ) && !param.Attrs.Has("byval")
}
