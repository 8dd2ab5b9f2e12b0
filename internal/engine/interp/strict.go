package interp

import (
	"slices"

	"weighbridge/internal/ir"
)

// Under Options.Strict each scalar and each byte of the stack and the heap carries
// a shadow that says whether it is undefined: never written, undef or poison.
// Computing with such a value is legal. The trap comes when one decides a count,
// an address, a division or what libc sees. Vectors and aggregates count as defined.

// definedness is the shadow state of a run.
type definedness struct {
	undefined       map[objectID][]bool // by byte; nil unless the run is strict
	undefinedArgs   []bool              // of the call being made
	undefinedResult bool                // of the return being made
}

// markFresh marks a new object as never written. Large ones go untracked.
func (m *machine) markFresh(id objectID, size uint64) {
	const mostTracked = 1 << 20
	if size > mostTracked {
		size = 0
	}
	if m.undefined != nil {
		m.undefined[id] = slices.Repeat([]bool{true}, int(size))
	}
}

func (m *machine) shadowOf(address, size uint64) []bool {
	shadow := m.undefined[idOf(address)]
	if len(shadow) == 0 {
		return nil
	}
	from := m.objects[idOf(address)].offsetOf(address)
	if size > uint64(len(shadow)) || from+size > uint64(len(shadow)) {
		return nil
	}
	return shadow[from : from+size]
}

func (m *machine) markBytes(address, size uint64, undefined bool) {
	shadow := m.shadowOf(address, size)
	for i := range shadow {
		shadow[i] = undefined
	}
}

func (m *machine) undefinedBytes(address, size uint64) []bool {
	return slices.Clone(m.shadowOf(address, size))
}

func (m *machine) restoreUndefined(address uint64, undefined []bool) {
	copy(m.shadowOf(address, uint64(len(undefined))), undefined)
}

func (m *machine) requireDefinedBytes(address, size uint64) {
	if slices.Contains(m.shadowOf(address, size), true) {
		m.trap(trapUndefined)
	}
}

func (m *machine) requireDefinedArgs() {
	if slices.Contains(m.undefinedArgs, true) {
		m.trap(trapUndefined)
	}
	m.undefinedResult = false
}

// shadows are the registers that hold 1 for an undefined value.
type shadows struct{ params, instrs reg }

func (l *lowerer) shadowParams() {
	if !l.strict {
		return
	}
	first, n := l.temps(len(l.params)), len(l.params)
	l.shadows = shadows{params: first, instrs: l.temps(len(l.facts))}
	l.helper(func(m *machine) {
		for i := range n {
			m.set(first+reg(i), bit(i < len(m.undefinedArgs) && m.undefinedArgs[i]))
		}
		m.undefinedArgs = m.undefinedArgs[:0]
	})
}

func (l *lowerer) shadow(v ir.Value) operand {
	if widthOf(v.Type()) > 0 {
		switch v := v.(type) {
		case *ir.Const:
			return constant(bit(v.Kind == ir.UndefConst || v.Kind == ir.PoisonConst))
		case *ir.Param:
			return operand{reg: l.shadows.params + reg(v.Index)}
		case *ir.Instr:
			return operand{reg: l.shadows.instrs + reg(v.Index)}
		}
	}
	return operand{}
}

func (l *lowerer) either(x, y operand) operand {
	if x == (operand{}) {
		return y
	} else if y == (operand{}) {
		return x
	}
	return l.wordBinary(ir.OpOr, ir.I1, x, y)
}

func (l *lowerer) requireDefined(values ...ir.Value) {
	for _, v := range values {
		if shadow := l.shadow(v); shadow != (operand{}) {
			l.trapIf(shadow, trapUndefined)
		}
	}
}

func (l *lowerer) trapIf(condition operand, name string) {
	l.emit(op{code: opBranchEQ, a: l.inRegister(condition), index: l.noCounter()})
	at, no := len(l.ops)-1, l.labelHere()
	l.trap(name)
	l.ops[at].yes, l.ops[at].no = l.labelHere(), no
}

// shadowBefore checks the operands that must be defined, and passes on the shadows of the others.
func (l *lowerer) shadowBefore(in *ir.Instr) {
	if !l.strict || len(in.Args) == 0 {
		return
	}
	switch in.Op {
	case ir.OpBr, ir.OpSwitch, ir.OpIndirectBr, ir.OpSelect, ir.OpLoad, ir.OpAlloca, ir.OpAtomicRMW, ir.OpCmpXchg:
		l.requireDefined(in.Args[0])
	case ir.OpStore, ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem:
		l.requireDefined(in.Args[1])
	case ir.OpRet:
		shadow := l.shadow(in.Args[0])
		l.helper(func(m *machine) {
			if m.undefinedResult = m.get(shadow) != 0; m.undefinedResult && len(m.callers) == m.floor {
				m.trap(trapUndefined) // the exit status, or an answer to libc
			}
		})
	case ir.OpCall, ir.OpInvoke:
		l.shadowArguments(in)
	}
}

func (l *lowerer) shadowArguments(in *ir.Instr) {
	if in.CallsIntrinsic() {
		if in.CalleeName() == "llvm.assume" && len(in.CallArgs()) == 1 {
			l.trapIf(l.compare(ir.EQ, l.value(in.Args[0]), splat(ir.I1, 0)).word(), trapUnreachable)
		}
		if in.Typ.Kind == ir.VoidKind && !isMarker(in.CalleeName()) {
			l.requireDefined(in.CallArgs()...)
		}
		return
	}
	l.requireDefined(in.Callee())
	var args []operand
	for _, arg := range in.CallArgs() {
		args = append(args, l.shadow(arg))
	}
	l.helper(func(m *machine) {
		m.undefinedArgs = m.undefinedArgs[:0]
		for _, arg := range args {
			m.undefinedArgs = append(m.undefinedArgs, m.get(arg) != 0)
		}
	})
}

// shadowAfter sets the shadow of an instruction's result, or of the bytes that it wrote.
func (l *lowerer) shadowAfter(in *ir.Instr) {
	if !l.strict {
		return
	}
	switch in.Op {
	case ir.OpStore, ir.OpAtomicRMW, ir.OpCmpXchg:
		address, stored := in.Args[0], in.Args[1]
		if in.Op == ir.OpStore {
			address, stored = stored, address
		}
		at, size, shadow := l.operand(address), uint64(l.layout.StoreSize(stored.Type())), l.shadow(stored)
		l.helper(func(m *machine) { m.markBytes(m.get(at), size, m.get(shadow) != 0) })
	}
	if widthOf(in.Typ) > 0 && in.Op != ir.OpPhi {
		l.move(l.shadow(in).reg, l.resultShadow(in))
	}
}

func (l *lowerer) resultShadow(in *ir.Instr) (shadow operand) {
	switch {
	case in.Op == ir.OpLoad:
		// A load that is partly written is taken for one that covers padding.
		at, size := l.operand(in.Args[0]), uint64(l.layout.StoreSize(in.Typ))
		return l.produceBy(func(m *machine) uint64 {
			shadow := m.shadowOf(m.get(at), size)
			return bit(len(shadow) > 0 && !slices.Contains(shadow, false))
		})
	case in.Op == ir.OpSelect:
		return l.wordSelect(l.inRegister(l.operand(in.Args[0])), l.shadow(in.Args[1]), l.shadow(in.Args[2]), l.noCounter())
	case in.Op == ir.OpAnd && ir.AsInt(in.Args[1]) != nil && in.Typ.Bits > 1 && clearsBitField(in.Args[0]):
		return operand{}
	case in.Call != nil && !in.CallsIntrinsic():
		return l.produceBy(func(m *machine) uint64 { return bit(m.undefinedResult) })
	}
	for _, arg := range in.Args {
		shadow = l.either(shadow, l.shadow(arg))
	}
	return l.either(shadow, l.poisons(in))
}

// clearsBitField reports whether a masked value is a load that is about to be stored back.
func clearsBitField(v ir.Value) bool {
	load, ok := v.(*ir.Instr)
	if !ok || load.Op != ir.OpLoad {
		return false
	}
	rest := load.Block.Instrs[load.Index-load.Block.Instrs[0].Index:]
	return slices.ContainsFunc(rest[:min(len(rest), 8)], func(in *ir.Instr) bool {
		return in.Op == ir.OpStore && in.Args[1] == load.Args[0]
	})
}

func (l *lowerer) shadowPhi(moves []move, phi *ir.Instr, incoming ir.Value) []move {
	if !l.strict || widthOf(phi.Typ) == 0 {
		return moves
	}
	return append(moves, move{l.shadow(phi).reg, l.shadow(incoming)})
}
