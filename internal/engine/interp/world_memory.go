package interp

import (
	"math"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

// A made-up call has no heap: its made-up objects take the heap's ids. Their bytes are
// pending until something reads them, and only then made up, to suit the reader's type.

const (
	madeUpSize = 1 << 20
	// madeUpStart is where pointers point in a new object, since code may step back from one.
	madeUpStart = 128
	maxObjects  = 1 << 14
)

// objectUse is what is known of one made-up object.
type objectUse struct {
	reserved bool // a choice points to it
	seen     bool // the call has made that choice
	private  bool // no other made-up pointer may point to it
	readOnly bool // external calls leave it alone
}

// pendingBytes says where bytes come from that nothing has read yet.
type pendingBytes struct {
	origin originID
	base   uint64 // the address that the origin's offset 0 has
}

func objectNumber(address uint64) (number int, isObject bool) {
	id := idOf(address)
	return int(id-firstHeapID) / 2, id >= firstHeapID && id%2 == 0 && id < firstHeapID+2*maxObjects
}

func (w *world) use(number int) *objectUse {
	for len(w.objects) <= number {
		w.objects = append(w.objects, objectUse{})
	}
	return &w.objects[number]
}

// newObject returns a pointer to an object that no choice points to.
func (w *world) newObject(align uint64) uint64 {
	number := 0
	for w.use(number).reserved {
		number++
	}
	if number >= maxObjects {
		stop(engine.ErrMemoryLimit)
	}
	return addressOf(firstHeapID+2*objectID(number)) + max(madeUpStart, align)
}

func (w *world) notePointer(address uint64, wanted *want) {
	number, isObject := objectNumber(address)
	if !isObject {
		return
	}
	use := w.use(number)
	*use = objectUse{reserved: true, seen: true, private: wanted.noAlias, readOnly: use.readOnly || wanted.readOnly}
	if !use.private {
		w.shared = append(w.shared, address)
	}
}

func (w *world) isMadeUp(address uint64) bool {
	number, isObject := objectNumber(address)
	return isObject && number < len(w.objects) && w.objects[number].reserved
}

func (w *world) pend(origin originID, base uint64) byteState {
	if len(w.pending) > math.MaxUint16-int(firstPending) {
		stop(engine.ErrMemoryLimit)
	}
	w.pending = append(w.pending, pendingBytes{origin, base})
	return firstPending + byteState(len(w.pending)-1)
}

// createPending makes an object whose bytes come from an origin. It costs only as much of it as is touched.
func (m *machine) createPending(id objectID, size uint64, origin Origin, start uint64) {
	m.createStatic(id, 0, 0, static)
	m.objects[id].size = uint32(min(size, maxObjectSize))
	m.shadows[id].rest = m.world.pend(m.world.idOf(origin), addressOf(id)+start)
}

// bindMadeUp creates a made-up object or a made-up variable, and reports whether the id is that of one.
func (m *machine) bindMadeUp(id objectID) bool {
	if m.world.isMadeUp(addressOf(id)) {
		number, _ := objectNumber(addressOf(id))
		m.createPending(id, madeUpSize, Origin{Source: Object, Number: uint64(number)}, madeUpStart)
		return true
	}
	name, isSymbol := m.symbolName(id)
	g := m.program.module.Global(name)
	if !isSymbol || g == nil || !g.IsVariable() || g.Init != nil && !m.isAltered(g) {
		return false
	}
	size := m.program.sizeOf(g.Elem)
	if g.Init == nil { // a declaration may understate its size
		size = max(size, madeUpSize)
	}
	m.createPending(id, size, Origin{Source: Variable, Name: name}, 0)
	if g.Keyword == "constant" {
		m.objects[id].state = readOnly
	}
	return true
}

// isAltered decides whether a variable holds something other than its initialiser.
func (m *machine) isAltered(g *ir.Global) bool {
	w, origin := m.world, Origin{Source: Altered, Name: g.Name}
	open := w.input.Globals == AllGlobals || w.input.Globals == ExternalGlobals && !ir.IsLocal(g.Linkage())
	open = open && g.Keyword != "constant"
	if !w.has(origin) && (!open || w.replay) {
		return false
	}
	altered := m.chooseWhether(origin, 0, w.habits.alters)
	if altered && !open {
		m.trap(trapBrokenPromise) // this version knows what the variable holds
	}
	return altered
}

// settle makes up the pending bytes of a range, whose content is data. wanted is what the whole range is read as.
func (m *machine) settle(address uint64, data []byte, wanted *want) {
	if !m.mayDiffer(address, defined) {
		return
	}
	states := m.statesOf(address, uint64(len(data)))
	for i := 0; i < len(states); i++ {
		if states[i] < firstPending {
			continue
		}
		from, n, as := m.world.pending[states[i]-firstPending], 1, wantCharacter
		if i == 0 && wanted != nil && allAre(states, states[0]) {
			n, as = len(states), wanted
		}
		m.choose(place{from.origin, int32(address + uint64(i) - from.base)}, data[i:i+n], as)
		clear(states[i : i+n])
	}
}

// shiftPending readies the states of bytes that are copied over a distance, so that they stay pending.
func (w *world) shiftPending(states []byteState, distance uint64) {
	var last, shifted byteState
	for i, state := range states {
		if state < firstPending {
			continue
		}
		if state != last {
			from := w.pending[state-firstPending]
			last, shifted = state, w.pend(from.origin, from.base+distance)
		}
		states[i] = shifted
	}
}

// loadMadeUp lowers the load of a piece in a made-up call.
func (l *lowerer) loadMadeUp(p pointer, part piece) operand {
	at, wanted, size := l.addressOperand(p), l.wantOf(l.current, part.typ, part.word), part.size()
	if l.current.Op == ir.OpLoad {
		wanted.promise = promiseOfLoad(l.current)
	}
	return l.produceBy(func(m *machine) uint64 {
		address := m.get(at) + part.offset
		data := m.reach(address, size)
		m.settle(address, data, &wanted)
		bits := m.program.get(data) & mask(part.width)
		if part.isPointer() {
			return widenAddress(bits, part.width)
		}
		return bits
	})
}

func (l *lowerer) storeMadeUp(p pointer, part piece, x operand) {
	at := l.addressOperand(p)
	l.helper(func(m *machine) {
		bits := m.get(x)
		if part.isPointer() {
			bits = narrowAddress(bits, part.width)
		}
		m.program.put(m.write(m.get(at)+part.offset, part.size()), bits)
	})
}

func (l *lowerer) addressOperand(p pointer) operand {
	if p.index == zero {
		return operand{p.base, p.offset}
	}
	return l.materialize(p)
}

// scanMadeUp returns how many bytes precede the first that equals end. It makes up none beyond.
func (m *machine) scanMadeUp(address uint64, end byte, limit uint64) (n uint64) {
	for n < limit && m.read(address+n, 1)[0] != end {
		m.charge(1)
		n++
	}
	return n
}
