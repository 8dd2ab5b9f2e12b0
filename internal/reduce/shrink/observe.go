package shrink

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/reduce/compose"
)

// endMark follows the values. It is missing if the program left through exit, or wrote too much.
const endMark = 0x6e6564756c617621

// maxObserved values fit in half of the output that an engine keeps.
const maxObserved = engine.KeptOutput / 2 / 8

// lastValue returns the value that an instruction last had, or zero if that is not known.
func (s *subject) lastValue(in *ir.Instr) *ir.Const {
	if s.values == nil && !s.Fragment {
		s.values = observe(s.Module, s.output)
	}
	if value, known := s.values[in]; known {
		return ir.NewInt(in.Typ, value)
	}
	return ir.Zero(in.Typ)
}

// observe runs a copy of m that stores each integer result, and prints them when main returns.
func observe(m *ir.Module, output func(*ir.Module) []byte) map[*ir.Instr]int64 {
	watched := m.Fork()
	var observed []*ir.Instr
	var report []*ir.Instr
	emit := emitter(watched)
	for _, f := range m.Funcs() {
		if !f.Defined {
			continue
		}
		clone, originals := f.Clone(), slices.Collect(f.Instrs())
		for _, b := range clone.Blocks {
			var stores []*ir.Instr
			for _, in := range b.Instrs[:len(b.Instrs)-1] {
				if in.Typ.Kind != ir.IntKind || in.Typ.Bits > 64 || len(observed) == maxObserved {
					continue
				}
				load := loadOfNamed(watched, "weighbridge.seen."+strconv.Itoa(len(observed)), ir.Zero(in.Typ))
				observed, stores = append(observed, originals[in.Index]), append(stores, compose.Store(in, load.Args[0]))
				if report = append(report, load); in.Typ.Bits < 64 {
					report = append(report, &ir.Instr{Op: ir.OpZExt, Typ: ir.I64, Args: []ir.Value{load}})
				}
				report = append(report, compose.Call(emit, report[len(report)-1]))
			}
			b.Insert(len(b.Instrs)-1, stores...)
		}
		clone.Renumber()
		watched.SetFunc(clone)
	}
	runBeforeReturn(watched, append(report, compose.Call(emit, ir.NewInt(ir.I64, endMark))))

	values := make(map[*ir.Instr]int64, len(observed))
	text, found := bytes.CutSuffix(output(watched), binary.LittleEndian.AppendUint64(nil, endMark))
	if found && len(text) >= 8*len(observed) {
		for i, in := range observed {
			values[in] = int64(binary.LittleEndian.Uint64(text[len(text)-8*(len(observed)-i):]))
		}
	}
	return values
}

// runBeforeReturn edits m's main, which must be m's own copy.
func runBeforeReturn(m *ir.Module, instrs []*ir.Instr) {
	report, main := compose.Function(m, "weighbridge.report", ir.Void, append(instrs, compose.Return(ir.Void))...), m.Func("main")
	m.SetFunc(report)
	for _, b := range main.Blocks {
		if b.Term().Op == ir.OpRet {
			b.Insert(len(b.Instrs)-1, compose.Call(report))
		}
	}
	main.Renumber()
}

// emitter adds a function that writes the eight bytes of its argument.
func emitter(m *ir.Module) *ir.Function {
	putchar := &ir.Function{Name: "putchar", Result: ir.I32, Params: []*ir.Param{{Typ: ir.I32}}, Scope: m.Scope}
	if m.Func(putchar.Name) == nil {
		m.SetFunc(putchar)
	}
	word := &ir.Param{Name: "word", Typ: ir.I64}
	var instrs []*ir.Instr
	for i := range int64(8) {
		shifted := &ir.Instr{Op: ir.OpLShr, Typ: ir.I64, Args: []ir.Value{word, ir.NewInt(ir.I64, 8*i)}}
		char := &ir.Instr{Op: ir.OpTrunc, Typ: ir.I32, Args: []ir.Value{shifted}}
		instrs = append(instrs, shifted, char, compose.Call(putchar, char))
	}
	emit := compose.Function(m, "weighbridge.emit", ir.Void, append(instrs, compose.Return(ir.Void))...)
	emit.Params = []*ir.Param{word}
	m.SetFunc(emit)
	return emit
}
