package shrink

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/pass/edit"
)

// The moves in this file find shorter ways to give code a value that no pass can fold.

// maxCounted is the size in instructions up to which byCounter is worth its many changes.
const maxCounted = 80

// counter is an induction variable.
type counter struct {
	start, stride int64
	opaque        bool // it starts from a variable, so that the trip count is not known
}

// byCounter replaces a value that differs from trip to trip of a loop by a count of the trips.
func byCounter(s *subject) (changes []change) {
	for _, f := range s.Module.Funcs() {
		if !f.Defined || s.size.instrs > maxCounted {
			continue
		}
		graph := cfg.New(f)
		loops := graph.Loops(graph.Dominators())
		for in := range f.Instrs() {
			loop := loops.Of(in.Block)
			if loop == nil || in.Typ.Kind != ir.IntKind || in.Typ.Bits == 1 || in.Op != ir.OpCall && in.Op != ir.OpLoad && !in.Op.IsCast() {
				continue
			}
			for _, c := range []counter{{2, -1, false}, {0, 1, false}, {1, -1, true}, {1, 1, true}, {3, -1, true}} {
				changes = append(changes, func(d *draft) { c.replace(d, in, loop) })
			}
		}
	}
	return changes
}

func (c counter) replace(d *draft, original *ir.Instr, loop *cfg.Loop) {
	e := d.editor(original.Block.Func)
	in, header := e.instrs[original.Index], e.blocks[loop.Header.Index]
	if in.Block == nil || edit.Removed(header) {
		return
	}
	var start ir.Value = ir.NewInt(in.Typ, c.start)
	if c.opaque {
		load := loadOfNew(d.module, ir.NewInt(in.Typ, c.start))
		load.Name, start = "start", load
		e.Insert(e.Entry(), 0, load)
	}
	phi := &ir.Instr{Op: ir.OpPhi, Name: "count", Typ: in.Typ}
	next := &ir.Instr{Op: ir.OpAdd, Name: "count.next", Typ: in.Typ, Args: []ir.Value{phi, ir.NewInt(in.Typ, c.stride)}}
	e.Insert(header, len(header.Phis()), phi, next)
	for _, pred := range e.Preds(header) {
		if at := slices.Index(e.blocks, pred); at >= 0 && loop.Contains(original.Block.Func.Blocks[at]) {
			e.AddIncoming(phi, next, pred)
		} else {
			e.AddIncoming(phi, start, pred)
		}
	}
	operands := operandInstrs(in)
	replace(e.Editor, in, phi)
	for _, operand := range operands {
		if operand.Op == ir.OpCall && operand.Block != nil && !e.Used(operand) {
			e.Remove(operand)
		}
	}
}

// byArgumentCount replaces a load in main by its parameter, which is 1.
func byArgumentCount(s *subject) (changes []change) {
	for in := range s.Module.Func("main").Instrs() {
		if in.Op != ir.OpLoad || !in.Typ.IsInt(32) || in.Unnamed {
			continue
		}
		changes = append(changes, onFunc("main", func(_ *ir.Module, main *ir.Function) {
			if len(main.Params) == 0 {
				main.Params = []*ir.Param{{Name: "argc", Typ: ir.I32}}
			}
			for load := range main.Instrs() {
				if load.Name == in.Name {
					main.ReplaceUses(map[ir.Value]ir.Value{load: main.Params[0]})
					load.Block.RemoveIf(func(other *ir.Instr) bool { return other == load })
					return
				}
			}
		}))
	}
	return changes
}
