package runs

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// disturbFrames changes what any pass may change about the stack frames of the functions that ran:
// where the allocas lie, and what they hold before they are written. The sites stay as they are.
// dirt is one byte, or empty to move the allocas and no more.
//
//	%a = alloca i32         %gap = alloca [48 x i8]
//	%b = alloca i16    ->   %b = alloca i16
//	                        store [2 x i8] c"\A5\A5", ptr %b
//	                        ... and then %a
func disturbFrames(m *ir.Module, ran profile.ModuleCounts, dirt string) *ir.Module {
	disturbed, layout := m.Fork(), ir.NewLayout(m.DataLayout)
	for name := range ran {
		if f := m.Func(name); f != nil && f.Defined && slices.ContainsFunc(f.Blocks[0].Instrs, isPlainAlloca) {
			f = f.Clone()
			entry := f.Blocks[0]
			var frame []*ir.Instr
			for _, in := range slices.Backward(entry.Instrs) {
				if isPlainAlloca(in) {
					frame = append(frame, soiled(in, layout, dirt)...)
				}
			}
			entry.Instrs = append(frame, slices.DeleteFunc(entry.Instrs, isPlainAlloca)...)
			f.Renumber()
			disturbed.SetFunc(f)
		}
	}
	return disturbed
}

func isPlainAlloca(in *ir.Instr) bool {
	return in.Op == ir.OpAlloca && len(in.Args) == 0 && in.Flags == "" && in.Typ.AddrSpace == 0 && !in.Elem.Scalable
}

// soiled returns an alloca behind a gap, and the store that fills its first bytes.
func soiled(slot *ir.Instr, layout *ir.Layout, dirt string) []*ir.Instr {
	const gapBytes, mostSoiled = 48, 256
	bytes := func(n int) *ir.Type { return &ir.Type{Kind: ir.ArrayKind, Len: n, Elem: ir.I8} }
	pointerTo := func(t *ir.Type) *ir.Type {
		if slot.Typ.Elem == nil {
			return slot.Typ
		}
		return &ir.Type{Kind: ir.PointerKind, Elem: t}
	}
	size := min(layout.Size(slot.Elem), mostSoiled)
	gap := &ir.Instr{Op: ir.OpAlloca, Name: "gap", Typ: pointerTo(bytes(gapBytes)), Elem: bytes(gapBytes)}
	if dirt == "" {
		return []*ir.Instr{gap, slot}
	}
	address := &ir.Instr{Op: ir.OpBitCast, Name: "soiled", Typ: pointerTo(bytes(size)), Args: []ir.Value{slot}}
	filling := &ir.Const{Kind: ir.BytesConst, Typ: bytes(size), Name: strings.Repeat(dirt, size)}
	return []*ir.Instr{gap, slot, address, {Op: ir.OpStore, Typ: ir.Void, Args: []ir.Value{filling, address}}}
}
