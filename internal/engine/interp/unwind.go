package interp

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// Only an opaque call throws. Its exception has a made-up object, and a type
// that is one of those that an active invoke catches, or none of them.

type exception struct{ object, typeInfo uint64 }

// landing is where an invoke unwinds to.
type landing struct {
	op      int // the operation before the first that runs
	catches []*ir.Const
	always  bool // it has a cleanup or a filter, or catches everything
	funclet bool
}

// throwChance is how often a call throws under an invoke.
const throwChance = 0.06

// invoke lowers both edges of an invoke.
func (l *lowerer) invoke(in *ir.Instr) {
	calls := len(l.code.calls)
	l.call(in)
	l.shadowAfter(in)
	l.countEdge(constant(0))
	if !l.madeUp || len(l.code.calls) == calls { // nothing that runs here can throw
		l.goTo(in.Blocks[0], true)
		return
	}
	l.goTo(in.Blocks[0], false)
	pad := in.Blocks[1].FirstNonPhi()
	to := &landing{op: len(l.ops), always: in.AlwaysLands(), funclet: pad.Op != ir.OpLandingPad}
	for _, clause := range pad.Args {
		if c, ok := clause.(*ir.Const); ok && c.Kind == ir.GlobalConst {
			to.catches = append(to.catches, c)
		}
	}
	l.code.calls[calls].described.landing = to
	l.move(l.temp(), operand{})
	l.countEdge(constant(1))
	l.goTo(in.Blocks[1], false)
}

// selectorOf is llvm.eh.typeid.for.
func (m *machine) selectorOf(typeInfo uint64) uint64 {
	name, _ := m.symbolName(idOf(typeInfo))
	return hashText(name)>>34 | 1
}

func (l *lowerer) landingPad(in *ir.Instr) value {
	var caught []operand
	otherwise := uint64(0)
	for _, clause := range in.Args {
		if clause.Type().Kind == ir.ArrayKind {
			otherwise = mask(32) // a filter's selector is negative
			break
		}
		caught = append(caught, l.operand(clause))
	}
	object := l.produceBy(func(m *machine) uint64 { return m.world.thrown.object })
	selector := l.produceBy(func(m *machine) uint64 {
		for _, clause := range caught {
			if typeInfo := m.get(clause); typeInfo == 0 || typeInfo == m.world.thrown.typeInfo {
				return m.selectorOf(typeInfo)
			}
		}
		return otherwise
	})
	if fields := in.Typ.Fields; len(fields) == 2 && fields[0].Kind == ir.PointerKind && fields[1].IsInt(32) {
		return value{in.Typ, []operand{object, selector}}
	}
	return constantValue(in.Typ, make([]uint64, wordsOf(in.Typ)))
}

// landingAt returns where an operation unwinds to within its function, or nil.
func (f *function) landingAt(o *op) *landing {
	if o == nil || o.code != opCall {
		return nil
	}
	return f.calls[o.index].described.landing
}

// throws decides whether the opaque call at m.pc throws, and makes up the exception.
func (m *machine) throws(call Origin, noReturn bool) bool {
	call.Source = Throws
	innermost := m.fn.landingAt(m.pc)
	for i := len(m.callers) - 1; i > 0 && innermost == nil; i-- {
		innermost = m.callers[i].fn.landingAt(m.callers[i].call)
	}
	// A replay must throw too where a pass has turned the invoke into a call.
	if !m.world.has(call) && (m.world.replay || innermost == nil || innermost.funclet) {
		return false
	}
	chance := throwChance
	if noReturn {
		chance = 0.5
	}
	certain := noReturn && strings.Contains(call.Name, "throw")
	if !m.chooseWhether(call, 0, chance) && !certain {
		return false
	}
	typeInfo := want{typ: ir.Ptr, fixed: true, near: []*ir.Const{ir.Zero(ir.Ptr)}}
	if innermost != nil && len(innermost.catches) > 0 && m.world.happens(0.7) {
		typeInfo.near[0] = pick(m.world.random, innermost.catches...)
	}
	object := want{typ: ir.Ptr, promise: promise{nonNull: true, noAlias: true}}
	m.world.thrown = exception{m.chooseWord(call, 1, &object), m.chooseWord(call, 2, &typeInfo)}
	return true
}

// unwind leaves functions up to an invoke that takes the exception, and puts m.pc just before its handler.
func (m *machine) unwind() {
	caught := func(c *ir.Const) bool { return m.addressOfSymbol(c.Name) == m.world.thrown.typeInfo }
	for {
		to := m.fn.landingAt(m.pc)
		switch {
		case to != nil && to.funclet:
			m.unsupported("an exception that reaches a funclet")
		case to != nil && (to.always || slices.ContainsFunc(to.catches, caught)):
			m.pc = &m.fn.ops[to.op]
			return
		case m.fn.contract.noUnwind:
			m.trap(trapBrokenPromise)
		case len(m.callers) == 1:
			m.finish(Threw)
		}
		from := m.pop()
		m.fn, m.base, m.pc = from.fn, from.base, from.call
		if m.fn.calls[m.pc.index].described.noUnwind {
			m.trap(trapBrokenPromise)
		}
	}
}
