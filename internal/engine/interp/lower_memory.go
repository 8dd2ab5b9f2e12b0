package interp

import (
	"cmp"
	"math"
	"math/bits"

	"weighbridge/internal/ir"
)

// pointer is an address in the form that loads and stores take: base + index × scale + offset.
type pointer struct {
	base, index reg
	narrow      uint8 // 1 if the index is an i32
	scale       uint64
	offset      uint64
}

func pointerTo(o operand) pointer { return pointer{base: o.reg, offset: o.imm} }

func (l *lowerer) pointer(v ir.Value) pointer {
	if in, ok := v.(*ir.Instr); ok && in.Op == ir.OpGEP && l.facts[in.Index].folded {
		return l.elementPointer(in)
	}
	return pointerTo(l.operand(v))
}

func (l *lowerer) elementPointer(gep *ir.Instr) pointer {
	p := l.pointer(gep.Args[0])
	offset := l.walkIndices(gep, func(index ir.Value, stride uint64) {
		if in, ok := index.(*ir.Instr); ok && in.Op == ir.OpSExt && l.facts[in.Index].folded {
			index = in.Args[0]
		}
		if narrow := l.pointerBits(gep.Typ); narrow < widthOf(index.Type()) {
			p = l.indexed(p, l.resize(l.resize(l.value(index), narrow, true), 64, true).word(), 64, stride)
		} else if width := widthOf(index.Type()); width == 64 || width == 32 {
			p = l.indexed(p, l.operand(index), width, stride)
		} else {
			p = l.indexed(p, l.resize(l.value(index), 64, true).word(), 64, stride)
		}
	})
	p.offset += offset
	return p
}

func (l *lowerer) indexed(p pointer, index operand, width int, stride uint64) pointer {
	if index.isConstant() {
		p.offset += uint64(signExtend(index.imm, width)) * stride
		return p
	}
	if p.index != zero {
		p = pointerTo(l.materialize(p))
	}
	p.index, p.narrow, p.scale = index.reg, uint8(bit(width == 32)), stride
	return p
}

func (l *lowerer) materialize(p pointer) operand {
	return l.produce(op{code: opIndex, a: p.base, b: p.index, flag: p.narrow, aux: p.scale, imm: p.offset})
}

func (l *lowerer) gep(in *ir.Instr) {
	if isWord(in.Typ) {
		l.assign(l.facts[in.Index].reg, l.materialize(l.elementPointer(in)))
		return
	}
	l.define(in, byLane(in.Typ, func(i int) value {
		p := pointerTo(l.value(in.Args[0]).lane(i).word())
		offset := l.walkIndices(in, func(index ir.Value, stride uint64) {
			p = l.indexed(p, l.resize(l.value(index).lane(i), 64, true).word(), 64, stride)
		})
		p.offset += offset
		return scalar(ir.Ptr, l.materialize(p))
	}))
}

// access returns the load or store of a piece; first is opLoad8 or opStore8.
func (l *lowerer) access(first opcode, p pointer, part piece) op {
	if p.scale > math.MaxUint8 {
		p = pointerTo(l.materialize(p))
	}
	o := op{
		code: first + opLoadBits - opLoad8, pad: uint8(64 - part.width),
		a: p.base, b: p.index, flag: p.narrow, scale: uint8(p.scale), imm: p.offset + part.offset,
	}
	if width := uint(part.width); width >= 8 && width&(width-1) == 0 {
		o.code = first + opcode(bits.TrailingZeros(width/8))
	}
	return o
}

func (l *lowerer) loadPiece(p pointer, part piece) operand {
	if l.madeUp {
		return l.loadMadeUp(p, part)
	}
	o := l.access(opLoad8, p, part)
	o.aux = mask(part.width)
	return l.produce(o)
}

func (l *lowerer) storePiece(p pointer, part piece, x operand) {
	if l.madeUp {
		l.storeMadeUp(p, part, x)
		return
	}
	o := l.access(opStore8, p, part)
	o.c, o.aux = x.reg, x.imm
	l.emit(o)
}

func packedType(t *ir.Type) *ir.Type { return ir.Int(t.Len * widthOf(t.Elem)) }

func (l *lowerer) loadValue(t *ir.Type, p pointer) value {
	v := value{t, make([]operand, wordsOf(t))}
	if isPacked(t) {
		return l.bitcast(l.loadValue(packedType(t), p), t)
	}
	for i, part := range l.pieces(nil, t, 0) {
		v.words[i] = l.loadPiece(p, part)
	}
	return v
}

func (l *lowerer) storeValue(v value, p pointer) {
	if isPacked(v.typ) {
		v = l.bitcast(v, packedType(v.typ))
	}
	for i, part := range l.pieces(nil, v.typ, 0) {
		l.storePiece(p, part, v.words[i])
	}
}

// variable returns the register of the alloca at an address, or zero if the address is in memory.
func (l *lowerer) variable(address ir.Value) reg {
	if in, ok := address.(*ir.Instr); ok && l.facts[in.Index].variable {
		return l.facts[in.Index].reg
	}
	return zero
}

func (l *lowerer) load(in *ir.Instr) {
	f := &l.facts[in.Index]
	switch variable := l.variable(in.Args[0]); {
	case variable != zero && f.leaves:
		l.move(f.reg, operand{reg: variable})
	case variable != zero:
		// The users read the variable itself, unless a store comes between.
		if l.loads == nil {
			l.loads = make(map[reg][]*ir.Instr)
		}
		f.alias, l.loads[variable] = variable, append(l.loads[variable], in)
	case isWord(in.Typ):
		l.assign(f.reg, l.loadPiece(l.pointer(in.Args[0]), l.pieceOf(in.Typ, 0, 0)))
	default:
		l.define(in, l.loadValue(in.Typ, l.pointer(in.Args[0])))
	}
}

func (l *lowerer) store(in *ir.Instr) {
	stored, address := in.Args[0], in.Args[1]
	switch variable := l.variable(address); {
	case variable != zero:
		l.storeVariable(variable, in)
	case isWord(stored.Type()):
		l.storePiece(l.pointer(address), l.pieceOf(stored.Type(), 0, 0), l.operand(stored))
	default:
		l.storeValue(l.value(stored), l.pointer(address))
	}
}

func (l *lowerer) storeVariable(variable reg, in *ir.Instr) {
	x := l.operand(in.Args[0])
	for _, load := range l.loads[variable] {
		if f := &l.facts[load.Index]; int(f.lastUse) > in.Index {
			l.move(f.reg, operand{reg: variable})
			f.alias = zero
		}
	}
	delete(l.loads, variable)
	if def, ok := in.Args[0].(*ir.Instr); ok && def.Index+1 == in.Index {
		if f := &l.facts[def.Index]; f.uses == 1 && f.reg == x.reg && l.redirect(f.reg, variable) {
			return
		}
	}
	l.move(variable, x)
}

func (l *lowerer) alloca(in *ir.Instr) {
	if in.Elem.Scalable {
		unsupported("a scalable vector")
	}
	size := constant(l.sizeOf(in.Elem))
	if len(in.Args) > 0 {
		size = l.wordBinary(ir.OpMul, ir.I64, l.operand(in.Args[0]), size)
	}
	align := cmp.Or(in.Align(), l.layout.Align(in.Elem))
	l.emit(op{code: opAlloca, dst: l.facts[in.Index].reg, b: size.reg, imm: size.imm, aux: uint64(align)})
}

// atomicUpdate needs no lock: there is one thread.
func (l *lowerer) atomicUpdate(in *ir.Instr) value {
	p, x := l.pointer(in.Args[0]), l.value(in.Args[1])
	old := l.loadValue(x.typ, p)
	operations := map[string]ir.Op{
		"add": ir.OpAdd, "sub": ir.OpSub, "and": ir.OpAnd, "or": ir.OpOr, "xor": ir.OpXor, "fadd": ir.OpFAdd, "fsub": ir.OpFSub,
	}
	keeps := map[string]ir.Pred{"max": ir.SGT, "min": ir.SLT, "umax": ir.UGT, "umin": ir.ULT}
	for name := range in.Flags.All() {
		switch {
		case name == "volatile", name == "xchg":
		case name == "nand":
			x = l.binary(ir.OpXor, l.binary(ir.OpAnd, old, x), splat(x.typ, -1))
		case operations[name] != ir.OpUnknown:
			x = l.binary(operations[name], old, x)
		case keeps[name] != "":
			x = l.extreme(keeps[name], old, x)
		case name == "fmax", name == "fmin", name == "fmaximum", name == "fminimum":
			x, _ = l.floatIntrinsic(floatExtremes[name], arguments{old, x}, x.typ)
		default:
			unsupported("atomicrmw %s", name)
		}
	}
	l.storeValue(x, p)
	return old
}

func (l *lowerer) compareExchange(in *ir.Instr) value {
	p, expected := l.pointer(in.Args[0]), l.value(in.Args[1])
	old := l.loadValue(expected.typ, p)
	same := l.compare(ir.EQ, old, expected)
	l.storeValue(l.choose(same, l.value(in.Args[2]), old), p)
	return pair(old, same)
}
