package interp

import (
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
)

// In a made-up call, a call is opaque if its callee has no body here: a declaration, a made-up
// pointer, inline assembly or an unknown intrinsic. What it returns, writes and throws is made up.

// describedCall is what a made-up call knows of a call site.
type describedCall struct {
	name      string // of a callee that has no address
	signature string
	effects
	args    []passedValue
	result  []want
	landing *landing // nil unless it is an invoke
}

type passedValue struct {
	value
	promise
	shadow    operand
	isPointer []bool
}

func (l *lowerer) describeCall(in *ir.Instr, name string) *describedCall {
	d := &describedCall{name: name, result: l.wantsOf(in, l.promiseOfResult(in))}
	args := in.Args
	if in.Call != nil {
		args, d.signature, d.effects = in.CallArgs(), signatureOf(in.Elem), effectsOf(l.source.Scope.Expand(in.Call.Attrs))
	}
	for i, arg := range args {
		passed := passedValue{value: l.value(arg), shadow: l.shadow(arg), isPointer: pointerWords(arg.Type())}
		if in.Call != nil {
			passed.promise = l.promiseOf(in.Call.ArgAttrs[i], arg.Type())
			passed.readOnly = passed.readOnly || in.Call.ArgAttrs[i].Has("byval")
		}
		d.args = append(d.args, passed)
	}
	return d
}

func (l *lowerer) promiseOfResult(in *ir.Instr) promise {
	return l.promiseOf(in.Flags, in.Typ).and(promiseOfLoad(in))
}

// opaqueCall lowers an instruction as a call of something that has no address.
func (l *lowerer) opaqueCall(in *ir.Instr, name string, limits effects) {
	d := l.describeCall(in, name)
	d.effects = d.and(limits)
	o := op{code: opCall, dst: l.facts[in.Index].reg, index: int32(len(l.code.calls)), flag: 1}
	l.code.calls = append(l.code.calls, callSite{described: d})
	l.transfer(o)
}

// opaqueAssembly takes assembly without side effects or a pointer to write through for a pure function of its operands.
func (l *lowerer) opaqueAssembly(in *ir.Instr, text string) {
	pure := !strings.Contains(text, "sideeffect") && !strings.Contains(text, "*")
	l.opaqueCall(in, text, effects{pure: pure, noUnwind: true})
}

// asmGoto jumps to a made-up one of the blocks of a callbr.
func (l *lowerer) asmGoto(in *ir.Instr) {
	l.call(in)
	l.shadowAfter(in)
	const name = "callbr"
	wanted, targets := &want{typ: ir.I8}, uint64(len(in.Blocks))
	arm := l.produceBy(func(m *machine) uint64 {
		return m.chooseWord(Origin{Result, name, m.world.nextTurn(name)}, 0, wanted) % targets
	})
	l.countEdge(arm)
	index, arms := l.dispatch(in, arm)
	for i := range arms {
		arms[i].counter = l.noCounter()
	}
	l.code.tables[index] = jumpTable{arms: arms, otherwise: arms[0]}
}

func (w *world) nextTurn(name string) uint64 {
	turns := w.turns.at(hashText(name))
	*turns++
	return *turns - 1
}

// intercept checks the promises of a call, and makes it if it is opaque.
func (m *machine) intercept(address uint64, d *describedCall) (made bool) {
	name, declared := m.calleeAt(address, d)
	m.undefinedArgs = m.undefinedArgs[:0]
	for i := range d.args {
		m.undefinedArgs = append(m.undefinedArgs, m.keep(&d.args[i].promise, d.args[i].value, m.get(d.args[i].shadow)))
	}
	switch {
	case declared == nil:
		m.callOpaque(name, d, &contract{})
	case declared.err != nil:
		m.fail(declared.err)
	case !declared.source.Defined && m.world.knows(name, d):
		return false
	case !declared.source.Defined:
		m.callOpaque(name, d, declared.contract)
	case declared.contract.signature != d.signature:
		m.trap(trapInvalidCall)
	default:
		return false
	}
	return true
}

// calleeAt returns the name of what a call calls, and its definition or declaration if it has one.
func (m *machine) calleeAt(address uint64, d *describedCall) (string, *function) {
	if fn := m.bound(address); fn != nil && fn.builtin == nil {
		return fn.source.Name, &fn.function
	}
	name, isSymbol := m.symbolName(idOf(address))
	switch {
	case d.name != "":
		name = d.name
	case m.world.isMadeUp(address):
		return "*" + strconv.FormatUint(address, 16), nil
	case !isSymbol || address != addressOf(idOf(address)):
		m.trap(trapInvalidCall)
	}
	if f := m.program.module.Func(name); f != nil {
		return name, m.program.function(f)
	}
	return name, nil
}

// callSteps is about how many plain operations take as long as an opaque call.
const callSteps = 16

func (m *machine) callOpaque(name string, d *describedCall, declared *contract) {
	w, limits := m.world, d.and(declared.effects)
	m.charge(callSteps)
	hash := hashText(name)
	for i := range d.args {
		arg := &d.args[i]
		if i < len(declared.params) {
			m.undefinedArgs[i] = m.keep(&declared.params[i], arg.value, m.undefinedArgs[i])
		}
		if m.undefinedArgs[i] == 0 {
			hash = m.hashValue(hash, m.gather(arg.value), arg.isPointer)
		}
	}
	// A pure call may be moved, merged or dropped, so its place among the others must not matter.
	call := Origin{Result, name, hash}
	role := allocatorRoles[name]
	if !limits.pure || limits.noReturn {
		call.Number = w.nextTurn(name)
		if role == noAllocator {
			w.digest = mix(w.digest, hash)
		}
		if !limits.sparesArguments && role == noAllocator {
			m.writeArguments(call, d, declared)
		}
		if !limits.noUnwind && m.throws(call, limits.noReturn) {
			m.unwind()
			m.pc = m.pc.next()
			return
		}
	}
	if limits.noReturn {
		m.finish(Exited)
	}
	m.returnOpaque(call, d, declared, role)
	m.undefinedResult, m.pc = 0, m.pc.next()
}

func (m *machine) returnOpaque(call Origin, d *describedCall, declared *contract, role allocatorRole) {
	for i, wanted := range d.result {
		wanted.promise = wanted.and(declared.result)
		wanted.noAlias = wanted.noAlias || role != noAllocator
		m.set(m.pc.dst+reg(i), m.chooseWord(call, i, &wanted))
	}
	if len(d.result) != 1 {
		return
	}
	for i := range d.args {
		returned := d.args[i].returned || i < len(declared.params) && declared.params[i].returned
		if returned && len(d.args[i].words) == 1 {
			m.set(m.pc.dst, m.get(d.args[i].words[0]))
		}
	}
	result := scalar(d.result[0].typ, operand{reg: m.pc.dst})
	if m.keep(&declared.result, result, 0) != 0 {
		m.trap(trapBrokenPromise)
	}
	m.initializeBlock(m.get(result.words[0]), d, role)
}

// writeArguments lets an opaque call write through some of its pointers.
func (m *machine) writeArguments(call Origin, d *describedCall, declared *contract) {
	const usualExtent, mostArguments = 256, 256
	w := m.world
	for i := range d.args[:min(len(d.args), mostArguments)] {
		p := d.args[i].promise
		if i < len(declared.params) {
			p = p.and(declared.params[i])
		}
		if d.args[i].typ.Kind != ir.PointerKind || p.readOnly || m.undefinedArgs[i] != 0 {
			continue
		}
		address := m.get(d.args[i].words[0])
		extent, chance := m.writableBytes(address), 0.2
		if extent == 0 {
			continue
		}
		if p.dereferenceable > 0 {
			extent = min(extent, p.dereferenceable)
		} else if m.objects[idOf(address)].state != onStack {
			extent = min(extent, usualExtent)
		}
		if p.written || slices.Contains(m.statesOf(address, min(extent, usualExtent)), undefined) {
			chance = 1
		}
		if m.chooseWhether(Origin{Writes, call.Name, call.Number}, i, chance) {
			m.charge(extent / bytesPerStep)
			m.markAs(address, extent, w.pend(w.idOf(Origin{Written, call.Name, call.Number*mostArguments + uint64(i)}), address))
		}
	}
}

// writableBytes returns how many bytes from an address on an external function may write.
func (m *machine) writableBytes(address uint64) uint64 {
	id := idOf(address)
	name, isSymbol := m.symbolName(id)
	if number, _ := objectNumber(address); m.world.isMadeUp(address) {
		if m.world.use(number).readOnly {
			return 0
		}
		m.locate(addressOf(id), 0)
	} else if isSymbol {
		if g := m.program.module.Global(name); g == nil || g.Keyword != "global" {
			return 0
		}
		m.locate(addressOf(id), 0)
	}
	if int(id) >= len(m.objects) {
		return 0
	}
	o := &m.objects[id]
	return uint64(o.size) - min(o.offsetOf(address), uint64(o.size))
}
