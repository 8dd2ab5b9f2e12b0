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

// constant returns the value of an input. Some pointers into the arena lie
// far apart, since a vectorised loop runs only if its arrays do not overlap.
func (d *driver) constant(t *ir.Type, n int64) *ir.Const {
	if t.Kind != ir.PointerKind || d.options.Memory != Arena || n == 0 {
		return numberAs(t, n)
	}
	places := []int64{0, 1, 2, 2048, 4, 5, 6, 4096} // in units of eight bytes
	index := ir.NewInt(ir.I64, places[uint64(n)%uint64(len(places))])
	return &ir.Const{Kind: ir.ExprConst, Typ: t, Expr: &ir.Instr{Op: ir.OpGEP, Typ: t, Elem: ir.I64, Args: []ir.Value{d.arena(), index}}}
}
