package edit

import (
	"slices"

	"weighbridge/internal/fold"
	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

// Mapping says what stands for each value in a copy. What it lacks stands for itself.
type Mapping map[ir.Value]ir.Value

// Of returns what stands for v.
func (m Mapping) Of(v ir.Value) ir.Value {
	if _, constant := v.(*ir.Const); !constant {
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
	e.prependRecordsOfTerminator(b, copied)
	arms := e.shareFlow(in, copied, b)
	if simpler := fold.Simplify(copied); simpler != nil {
		values[in] = simpler
		e.prependRecords(b.Term(), takeRecords(copied))
		return
	}
	e.Insert(b, len(b.Instrs)-1, copied)
	e.Inherit(copied, in)
	values[in] = copied
	if arms != nil {
		e.SetArms(copied, arms...)
	}
}

// prependRecordsOfTerminator keeps debug records in order when in is about to go before b's terminator.
func (e *Editor) prependRecordsOfTerminator(b *ir.Block, in *ir.Instr) {
	if records := takeRecords(b.Term()); len(records) > 0 {
		if in.Rare == nil {
			in.Rare = &ir.Rare{}
		}
		in.Records = slices.Concat(records, in.Records)
	}
}

// Cloning says how CloneBlocks copies.
type Cloning struct {
	After  *ir.Block // the copies follow this block
	Suffix string    // for their names
	// Values must map what the blocks use of another function, such as its parameters. It gains the copies.
	Values Mapping
	// Origin gives the origin of the copy of an instruction. It may be nil for blocks of the edited function.
	Origin func(*ir.Instr) step.Origin
}

// CloneBlocks copies blocks, of this function or another, and returns the copy of
// each. Edges and phis that name other blocks still name them: the caller mends those phis.
func (e *Editor) CloneBlocks(blocks []*ir.Block, how Cloning) map[*ir.Block]*ir.Block {
	copies := make(map[*ir.Block]*ir.Block, len(blocks))
	after := how.After
	for _, b := range blocks {
		after = e.NewBlock(Suffixed(b.Name, b.Unnamed, how.Suffix), after)
		copies[b] = after
		for _, in := range b.Instrs {
			copied := in.Clone()
			copied.Name = Suffixed(in.Name, in.Unnamed, how.Suffix)
			e.adopt(copied)
			after.Append(copied)
			how.Values[in] = copied
			if how.Origin == nil {
				e.Inherit(copied, in)
			} else {
				e.SetOrigin(copied, how.Origin(in))
			}
		}
	}
	for _, b := range blocks {
		for _, in := range copies[b].Instrs {
			in.Remap(how.Values.Of)
			for i, target := range in.Blocks {
				if copied := copies[target]; copied != nil {
					in.Blocks[i] = copied
				}
			}
			e.noteOperands(in)
		}
		e.addEdges(copies[b])
	}
	return copies
}
