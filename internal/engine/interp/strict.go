package interp

import (
	"slices"

	"weighbridge/internal/ir"
)

// Under Options.Strict each scalar and each byte of the stack and the heap carries
// a shadow that says whether it is undefined: never written, undef or poison.
// Computing with such a value is legal. The trap comes when one decides a count,
// an address, a division or what libc sees. In a whole program, vectors and aggregates count as defined.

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
			m.set(first+reg(i), 0)
		}
		copy(m.stack[m.base+int(first):][:n], m.undefinedArgs)
		m.undefinedArgs = m.undefinedArgs[:0]
	})
	if l.madeUp {
		for i, p := range l.source.Params {
			if shadow := l.shadow(p); shadow != (operand{}) {
				l.move(shadow.reg, l.kept(l.code.contract.params[i], p, shadow))
			}
		}
	}
}

func (l *lowerer) shadow(v ir.Value) operand {
	if l.shadowBits(v.Type()) > 0 {
		switch v := v.(type) {
		case *ir.Const:
			return constant(l.constantShadow(v))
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
	if l.madeUp {
		l.traceSite(in)
		if in.Op == ir.OpLoad || in.Op == ir.OpStore {
			l.requireAligned(in.Args[len(in.Args)-1], uint64(in.Align()))
		}
	}
	switch in.Op {
	case ir.OpBr, ir.OpSwitch, ir.OpIndirectBr, ir.OpSelect, ir.OpLoad, ir.OpAlloca, ir.OpAtomicRMW, ir.OpCmpXchg:
		if in.Args[0].Type().Kind != ir.VectorKind {
			l.requireDefined(in.Args[0])
		}
	case ir.OpStore, ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem:
		l.requireDefined(in.Args[1])
	case ir.OpRet:
		shadow := l.shadow(in.Args[0])
		if l.madeUp {
			shadow = l.kept(l.code.contract.result, in.Args[0], shadow)
		}
		l.helper(func(m *machine) {
			if m.undefinedResult = m.get(shadow); m.undefinedResult != 0 && len(m.callers) == m.floor && m.world == nil {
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
			if l.madeUp {
				l.requireDefined(in.Args[0])
				l.assumeBundles(in)
			}
		}
		if in.Typ.Kind == ir.VoidKind && !isMarker(in.CalleeName()) {
			l.requireDefined(slices.DeleteFunc(slices.Clone(in.CallArgs()), func(v ir.Value) bool { return widthOf(v.Type()) == 0 })...)
		}
		return
	}
	if l.requireDefined(in.Callee()); l.madeUp {
		return // see machine.intercept
	}
	var args []operand
	for _, arg := range in.CallArgs() {
		args = append(args, l.shadow(arg))
	}
	l.helper(func(m *machine) {
		m.undefinedArgs = m.undefinedArgs[:0]
		for _, arg := range args {
			m.undefinedArgs = append(m.undefinedArgs, m.get(arg))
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
		l.shadowStore(l.operand(address), stored)
	}
	if l.shadowBits(in.Typ) > 0 && in.Op != ir.OpPhi {
		shadow := l.resultShadow(in)
		if l.madeUp && (in.Op == ir.OpLoad || in.Call != nil) {
			shadow = l.kept(l.promiseOfResult(in), in, shadow)
		}
		l.move(l.shadow(in).reg, shadow)
	}
}

func (l *lowerer) shadowStore(at operand, stored ir.Value) {
	size, shadow, parts := uint64(l.layout.StoreSize(stored.Type())), l.shadow(stored), l.shadowParts(stored.Type())
	l.helper(func(m *machine) {
		if m.world == nil { // or the store has done it
			m.markAs(m.get(at), size, defined)
		}
		for i, part := range parts {
			if m.get(shadow)>>i&1 != 0 {
				m.markAs(m.get(at)+part[0], part[1], undefined)
			}
		}
	})
}

func (l *lowerer) resultShadow(in *ir.Instr) (shadow operand) {
	if l.madeUp {
		if mixesLanes(in) || in.CallsIntrinsic() && l.wasCalled(in) {
			return operand{}
		}
		if moved, moves := l.movedShadow(in); moves {
			return moved
		}
	}
	switch {
	case in.Op == ir.OpLoad:
		at, parts := l.operand(in.Args[0]), l.shadowParts(in.Typ)
		return l.produceBy(func(m *machine) (shadow uint64) {
			for i, part := range parts {
				shadow |= bit(m.isUnwritten(m.get(at)+part[0], part[1])) << i
			}
			return shadow
		})
	case in.Op == ir.OpSelect:
		return l.wordSelect(l.inRegister(l.operand(in.Args[0])), l.shadow(in.Args[1]), l.shadow(in.Args[2]), l.noCounter())
	case in.Op == ir.OpAnd && ir.AsInt(in.Args[1]) != nil && in.Typ.Bits > 1 && clearsBitField(in.Args[0]):
		return operand{}
	case in.Call != nil && !in.CallsIntrinsic():
		return l.produceBy(func(m *machine) uint64 { return m.undefinedResult })
	}
	for _, arg := range in.Args {
		own := l.shadow(arg)
		if l.shadowBits(arg.Type()) != l.shadowBits(in.Typ) || arg.Type().Kind == ir.VectorKind && in.Typ.Kind != ir.VectorKind {
			own = l.spread(own, in.Typ)
		}
		shadow = l.either(shadow, own)
	}
	return l.either(shadow, l.poisons(in))
}

// wasCalled reports whether the instruction that has just been lowered became a call.
func (l *lowerer) wasCalled(in *ir.Instr) bool {
	last := len(l.ops) - 1
	return last >= 0 && l.places[last] == in && l.ops[last].code == opCall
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
	if !l.strict || l.shadowBits(phi.Typ) == 0 {
		return moves
	}
	return append(moves, move{l.shadow(phi).reg, l.shadow(incoming)})
}
