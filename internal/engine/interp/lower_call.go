package interp

import (
	"strings"

	"weighbridge/internal/ir"
)

func (l *lowerer) call(in *ir.Instr) {
	l.countCall(in)
	if name, ok := strings.CutPrefix(in.CalleeName(), "llvm."); ok {
		l.intrinsic(in, name)
		return
	}
	if c, ok := in.Callee().(*ir.Const); ok && c.Kind == ir.AsmConst {
		if l.madeUp {
			l.opaqueAssembly(in, c.Text)
			return
		}
		if _, text, _ := strings.Cut(c.Text, `"`); !strings.HasPrefix(text, `"`) || in.Typ.Kind != ir.VoidKind {
			unsupported("inline assembly")
		}
		return // an empty one is only a barrier to the optimiser
	}
	site := callSite{results: wordsOf(in.Typ), args: make([]operand, 0, len(in.CallArgs()))}
	if l.madeUp {
		site.described = l.describeCall(in, "")
	}
	if in.Elem != nil && in.Elem.Variadic && (!l.madeUp || l.arch == x86) {
		site.varargs = l.varargArea(in)
	}
	var stackTop operand
	for i, arg := range in.CallArgs() {
		if copied := l.byValue(in, i); copied != nil {
			if stackTop == (operand{}) {
				stackTop = l.saveStack()
			}
			site.args = append(site.args, l.copyToStack(l.operand(arg), l.sizeOf(copied)))
		} else if isWord(arg.Type()) {
			site.args = append(site.args, l.operand(arg))
		} else {
			site.args = append(site.args, l.value(arg).words...)
		}
	}
	site.mustTail = in.Call.Marker == "musttail" && stackTop == operand{} && !l.madeUp
	if site.mustTail && site.varargs != nil {
		unsupported("a variadic musttail call")
	}
	callee := l.operand(in.Callee())
	o := op{code: opCall, dst: l.facts[in.Index].reg, b: callee.reg, imm: callee.imm, index: int32(len(l.code.calls))}
	if o.flag = uint8(bit(site.mustTail || l.madeUp)); o.dst == zero {
		o.dst = l.temp()
	} else if isWord(in.Typ) {
		o.pad = padOf(in.Typ)
	}
	l.code.calls = append(l.code.calls, site)
	l.transfer(o)
	if stackTop != (operand{}) {
		l.restoreStack(stackTop)
	}
}

// byValue returns the type that a byval argument points to, or nil.
func (l *lowerer) byValue(call *ir.Instr, arg int) *ir.Type {
	text, found := call.Call.ArgAttrs[arg].Value("byval")
	if !found {
		return nil
	}
	t, err := l.source.Scope.ParseType(text)
	require(err == nil)
	return t
}

func (l *lowerer) copyToStack(from operand, size uint64) operand {
	return l.produceBy(func(m *machine) uint64 {
		to := m.alloca(size, pageSize)
		m.move(to, m.get(from), size)
		return to
	})
}

func (l *lowerer) saveStack() operand {
	return l.produceBy(func(m *machine) uint64 { return addressOf(m.stackTop) })
}

func (l *lowerer) restoreStack(top operand) {
	l.helper(func(m *machine) {
		m.releaseStack(max(idOf(m.get(top)), m.callers[len(m.callers)-1].stackTop))
	})
}
