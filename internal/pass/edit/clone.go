package edit

import (
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
)

// Mapping says what stands for each value in a copy. What it lacks stands for itself.
type Mapping map[ir.Value]ir.Value

// Of returns what stands for v.
func (m Mapping) Of(v ir.Value) ir.Value {
	if !ir.IsConst(v) {
		if mapped, found := m[v]; found {
			return mapped
		}
	}
	return v
}

// PhisFrom maps the phis of b to the values that they take on the edge from pred.
func PhisFrom(b, pred *ir.Block) Mapping {
	values := make(Mapping, len(b.Instrs))
	for _, phi := range b.Phis() {
		values[phi] = phi.Incoming(pred)
	}
	return values
}

// Copy returns a copy of in, in no block yet, with mapped operands and a suffix to its name.
func Copy(in *ir.Instr, values Mapping, suffix string) *ir.Instr {
	copied := in.Clone()
	copied.Name = Suffixed(in.Name, in.Unnamed, suffix)
	copied.Remap(values.Of)
	return copied
}

// CopyBefore puts a copy of in before the terminator of a block and adds it to
// values. If the copy simplifies, values gets the simpler value instead.
// The copy takes over as many of in's executions as b has.
func (e *Editor) CopyBefore(b *ir.Block, in *ir.Instr, values Mapping, suffix string) {
	copied := Copy(in, values, suffix)
	copied.PrependRecords(b.Term().TakeRecords())
	arms := e.shareFlow(in, copied, b)
	if simpler := fold.Simplify(copied); simpler != nil {
		values[in] = simpler
		e.prependRecords(b.Term(), copied.TakeRecords())
		return
	}
	e.Insert(b, len(b.Instrs)-1, copied)
	e.Inherit(copied, in)
	values[in] = copied
	if arms != nil {
		e.SetArms(copied, arms...)
	}
}
