package carve

import (
	"weighbridge/internal/ir"
	"weighbridge/internal/reduce/compose"
)

// The arena is the variable that pointers point into. It begins with small
// random numbers, for loads to branch on, and has zeros for loops to walk over.
const (
	arenaName               = "memory"
	arenaFilled, arenaWords = 64, 16 << 10
)

func arrayOf(n int, elem *ir.Type) *ir.Type { return &ir.Type{Kind: ir.ArrayKind, Elem: elem, Len: n} }

func arenaType() *ir.Type {
	return &ir.Type{Kind: ir.StructKind, Fields: []*ir.Type{arrayOf(arenaFilled, ir.I32), arrayOf(arenaWords-arenaFilled, ir.I32)}}
}

func (c *carver) arena() *ir.Const { return c.variable(arenaName, arenaType()) }

func (d *driver) fillArena() {
	t := arenaType()
	filled := &ir.Const{Kind: ir.AggregateConst, Typ: t.Fields[0]}
	for range arenaFilled {
		filled.Elems = append(filled.Elems, ir.NewInt(ir.I32, d.random.Int64N(3)))
	}
	compose.Variable(d.out, d.fresh(arenaName), &ir.Const{Kind: ir.AggregateConst, Typ: t, Elems: []*ir.Const{filled, ir.Zero(t.Fields[1])}})
}

// arenaPlaces are where an input points, in units of eight bytes. Some lie
// far apart, since a vectorised loop runs only if its arrays do not overlap.
var arenaPlaces = [...]int64{0, 1, 2, 2048, 4, 5, 6, 4096}

// constant returns the value of an input.
func (d *driver) constant(t *ir.Type, n int64) *ir.Const {
	if t.Kind != ir.PointerKind || d.options.Memory != Arena || n == 0 {
		return numberAs(t, n)
	}
	index := ir.NewInt(ir.I64, arenaPlaces[uint64(n)%uint64(len(arenaPlaces))])
	return &ir.Const{Kind: ir.ExprConst, Typ: t, Expr: &ir.Instr{Op: ir.OpGEP, Typ: t, Elem: ir.I64, Args: []ir.Value{d.arena(), index}}}
}

// arenaPointer appends the code that picks a pointer as driver.constant does.
func (d *driver) arenaPointer(b *ir.Block, n ir.Value, t *ir.Type) ir.Value {
	places := &ir.Const{Kind: ir.AggregateConst, Typ: &ir.Type{Kind: ir.VectorKind, Len: len(arenaPlaces), Elem: ir.I64}}
	for _, place := range arenaPlaces {
		places.Elems = append(places.Elems, ir.NewInt(ir.I64, place))
	}
	lane := emit(b, &ir.Instr{Op: ir.OpURem, Typ: ir.I64, Args: []ir.Value{n, ir.NewInt(ir.I64, int64(len(arenaPlaces)))}})
	index := emit(b, &ir.Instr{Op: ir.OpExtractElement, Typ: ir.I64, Args: []ir.Value{places, lane}})
	pointer := emit(b, &ir.Instr{Op: ir.OpGEP, Typ: t, Elem: ir.I64, Args: []ir.Value{d.arena(), index}})
	isNull := emit(b, &ir.Instr{Op: ir.OpICmp, Pred: ir.EQ, Typ: ir.I1, Args: []ir.Value{n, ir.Zero(ir.I64)}})
	return emit(b, &ir.Instr{Op: ir.OpSelect, Typ: t, Args: []ir.Value{isNull, ir.Zero(t), pointer}})
}
