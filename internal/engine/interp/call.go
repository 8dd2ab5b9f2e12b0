package interp

import (
	"weighbridge/internal/engine"
	"weighbridge/internal/profile"
)

// instance is a callee in one run: lowered code with its counters, or a libc function.
type instance struct {
	function
	entry     *op
	plainArgs int // the number of arguments with which spin may make the call itself; -1 if none
	counts    []uint64
	traced    []int32 // by slot, one more than where its comparisons start in world.comparisons
	builtin   builtin
	id        objectID
	address   uint64

	callCounts []profile.CallCount // beside function.counted; nil until one has run
}

// caller is a suspended call.
type caller struct {
	fn       *instance
	call     *op // nil if libc made the call
	base     int
	stackTop objectID
}

// bound returns the function at an address, if this run has called it before.
func (m *machine) bound(address uint64) *instance {
	if id := address >> 32; id < uint64(len(m.callees)) {
		if fn := m.callees[id]; fn != nil && fn.address == address {
			return fn
		}
	}
	return nil
}

func (m *machine) bind(address uint64) *instance {
	if fn := m.bound(address); fn != nil {
		return fn
	}
	id := idOf(address)
	name, isSymbol := m.symbolName(id)
	source := m.program.module.Func(name)
	if g := m.program.module.Global(name); isSymbol && g != nil && g.Keyword == "ifunc" {
		m.unsupported("the ifunc @%s", name)
	}
	if !isSymbol || address != addressOf(id)+uint64(m.program.symbols.start(id)) || source == nil && m.program.module.Global(name) != nil {
		m.trap(trapInvalidCall)
	}
	fn := m.newInstance()
	fn.id, fn.address, fn.plainArgs = id, address, -1
	switch {
	case source == nil:
		stop(&engine.Unresolved{Symbol: name})
	case source.Defined:
		if fn.function = *m.program.function(source); fn.err != nil {
			m.fail(fn.err)
		}
		if fn.entry = &fn.ops[0]; m.world == nil {
			fn.counts = make([]uint64, fn.slots+2)
		} else {
			fn.counts, fn.traced = m.world.scratch.counts.take(fn.slots+2), m.world.scratch.traced.take(fn.slots)
			m.fuel -= int64(fn.slots / bytesPerStep)
		}
		if !source.Variadic {
			fn.plainArgs = fn.params
		}
	default:
		if fn.builtin = m.engine.libc.find(name); fn.builtin == nil {
			m.unsupported("a call to @%s", name)
		}
		if m.world != nil {
			fn.builtin = madeUpBuiltin(name, fn.builtin)
		}
	}
	m.callees[id], m.entered = fn, append(m.entered, fn)
	return fn
}

// call makes the call at m.pc.
func (m *machine) call(address uint64, site *callSite) {
	o := m.pc
	if m.fuel -= int64(o.aux); site.described != nil && m.intercept(address, site.described) {
		return
	}
	callee := m.bind(address)
	args := m.args[:0]
	for _, arg := range site.args {
		args = append(args, m.get(arg))
	}
	m.args = args
	if callee.builtin != nil {
		m.callBuiltin(callee.builtin, site)
		return
	}
	from := caller{fn: m.fn, call: o, base: m.base, stackTop: m.stackTop}
	base := m.base + m.fn.frameSize
	if site.mustTail {
		base, from = m.base, m.pop()
	}
	var area uint64
	if callee.source.Variadic {
		area = m.packVarargs(site.varargs, args)
	}
	m.enter(callee, from, base, args)
	m.set(reg(callee.params+1), area)
}

func (m *machine) callBuiltin(fn builtin, site *callSite) {
	m.requireDefinedArgs()
	for len(m.args) < builtinArgs {
		m.args = append(m.args, 0)
	}
	result := fn(m, m.args)
	o := m.pc // after a longjmp, that of the setjmp
	m.set(o.dst, result&(^uint64(0)>>o.pad))
	if site.results == 2 {
		m.set(o.dst+1, m.process.secondResult)
	}
	m.pc = o.next()
}

// enter pushes a frame. Old C calls functions with too few or too many arguments, so that is allowed.
func (m *machine) enter(callee *instance, from caller, base int, args []uint64) {
	depth, end := len(m.callers), base+callee.frameSize
	if depth == maxCallDepth || end > maxStackWords || depth == maxMadeUpDepth && m.world != nil && !m.world.replay {
		m.trap(TrapCallDepth)
	}
	if depth == cap(m.callers) {
		m.callers = append(make([]caller, 0, min(2*depth+64, maxCallDepth)), m.callers...)
	}
	if end > len(m.stack) {
		m.growStack(end)
	}
	m.callers = append(m.callers, from)
	frame := m.stack[base : base+1+callee.params]
	clear(frame)
	copy(frame[1:], args)
	m.fn, m.base, m.pc = callee, base, callee.entry
	callee.counts[0]++
}

// growStack keeps the length near what the run has used, since reset clears that much.
func (m *machine) growStack(end int) {
	if end > cap(m.stack) {
		m.stack = append(make([]uint64, 0, min(max(2*cap(m.stack), end, 512), maxStackWords)), m.stack...)
	}
	m.stack = m.stack[:min(max(len(m.stack)+len(m.stack)/4, end), cap(m.stack))]
}

// pop removes the current frame's record and its stack objects.
func (m *machine) pop() caller {
	from := m.callers[len(m.callers)-1]
	m.callers = m.callers[:len(m.callers)-1]
	m.releaseStack(from.stackTop)
	return from
}

// leave returns a result, and leaves m.pc at the call; nil if libc made it.
func (m *machine) leave(result ...uint64) {
	returning, from := m.fn, m.pop()
	m.fn, m.base, m.pc = from.fn, from.base, from.call
	if from.call == nil {
		if m.world != nil && m.undefinedResult == 0 {
			isPointer := pointerWords(m.program.vscale.fixType(returning.source.Result))
			m.world.digest = m.hashValue(m.world.digest, result[:len(isPointer)], isPointer)
		}
		m.returned = result[0]
		return
	}
	for i, word := range result[:min(len(result), max(m.fn.calls[m.pc.index].results, 1))] {
		m.set(m.pc.dst+reg(i), word)
	}
}

// callback calls a function of the program from libc, and returns its result.
func (m *machine) callback(address uint64, args ...uint64) uint64 {
	callee := m.bind(address)
	m.charge(1)
	if m.callbacks++; m.callbacks > maxCallbackDepth {
		m.trap(TrapCallDepth)
	}
	if callee.builtin != nil {
		var padded [builtinArgs]uint64
		copy(padded[:], args)
		m.returned = callee.builtin(m, padded[:])
	} else {
		pc, floor, base := m.pc, m.floor, 0
		if m.fn != nil {
			base = m.base + m.fn.frameSize
		}
		m.enter(callee, caller{fn: m.fn, base: m.base, stackTop: m.stackTop}, base, args)
		m.floor = len(m.callers)
		m.execute()
		m.pc, m.floor = pc, floor
	}
	m.callbacks--
	return m.returned
}

// jumpPoint is what setjmp remembers.
type jumpPoint struct {
	caller
	depth int
}

func setjmp(m *machine, a []uint64) uint64 {
	m.write(a[0], 8)
	if m.process.jumpPoints == nil {
		m.process.jumpPoints = make(map[uint64]jumpPoint)
	}
	// The buffer holds a key rather than being one, since programs copy it.
	key := uint64(len(m.callers))<<32 | uint64(m.fn.indexOf(m.pc)) ^ uint64(m.fn.id)*0x9E3779B97F4A7C15
	m.store(a[0], 8, key)
	m.process.jumpPoints[key] = jumpPoint{caller{m.fn, m.pc, m.base, m.stackTop}, len(m.callers)}
	return 0
}

func longjmp(m *machine, a []uint64) uint64 {
	point, found := m.process.jumpPoints[m.load(a[0], 8)]
	owner := caller{fn: m.fn, base: m.base}
	if point.depth < len(m.callers) {
		owner = m.callers[point.depth]
	}
	if !found || point.depth > len(m.callers) || owner.fn != point.fn || owner.base != point.base {
		m.trap(trapInvalidJump)
	}
	if point.depth < m.floor {
		m.unsupported("a longjmp out of a function that libc called")
	}
	m.callers = m.callers[:point.depth]
	m.releaseStack(point.stackTop)
	m.fn, m.base, m.pc = point.fn, point.base, point.call
	return max(uint64(uint32(a[1])), 1)
}
