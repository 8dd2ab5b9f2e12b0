package interp

import (
	"bytes"

	"weighbridge/internal/engine"
)

// objectID is the upper half of an address; the lower half is an offset into that
// object, plus its start. So pointers are plain integers, yet each access is checked.
//
// After the fixed ids, heap blocks take the even ones, and symbols and then stack
// objects the odd ones. Thus the addresses of globals and heap blocks do not
// change when a pass adds a global or removes an alloca.
type objectID uint32

const (
	firstLibcID   objectID = 16 // those below are for mmap at a chosen address
	firstHeapID   objectID = 32
	firstSymbolID objectID = 33
)

func symbolID(slot int) objectID { return firstSymbolID + 2*objectID(slot) }

func addressOf(id objectID) uint64 { return uint64(id) << 32 }

func idOf(address uint64) objectID { return objectID(address >> 32) }

// object is a global, a heap block or a stack object.
type object struct {
	data     []byte // shorter than size while the rest is untouched zeros
	writable uint32 // len(data), or 0 for a constant
	start    uint32 // the lower half of its address; see placement.go
	size     uint32
	state    objectState
}

// offsetOf returns how far an address with the object's id lies into it.
func (o *object) offsetOf(address uint64) uint64 { return uint64(uint32(address) - o.start) }

type objectState uint8

const (
	absent objectState = iota // also a global that the run has not touched
	static
	readOnly
	allocated
	mapped
	freed
	onStack
	returned
)

const (
	eagerSize      = 64 << 10 // larger objects get their bytes as they are touched
	objectOverhead = 96       // bytes charged for each object beside its own
)

type memory struct {
	objects []object
	used    int64      // bytes
	statics []objectID // in use, apart from the heap and the stack

	stackBottom                     objectID // the first id after the symbols'
	firstStack, stackTop, stackPeak objectID
	firstHeap, heapTop              objectID
	heapEnd                         uint64     // the lower half of the address after the latest block
	quarantine                      []objectID // freed heap blocks, oldest first
	definedness
}

func (m *machine) startMemory() {
	m.stackBottom = symbolID(len(m.program.names))
	m.firstHeap, m.firstStack = firstHeapID, m.stackBottom
	if p := m.program; !p.madeUp {
		m.firstHeap, m.firstStack = heapGap+p.idShift(heapGap), max(m.stackBottom, stackGap+1)+p.idShift(stackGap)
	}
	m.stackTop, m.stackPeak, m.heapTop, m.heapEnd = m.firstStack, m.firstStack, m.firstHeap, firstHeapStart
	m.reserve(max(m.stackTop, m.heapTop))
}

func (m *machine) resetMemory() {
	if len(m.objects) > int(m.firstStack)+1<<16 {
		m.memory = memory{}
		return
	}
	for _, id := range m.statics {
		m.objects[id] = object{}
	}
	for id := m.firstStack; id < m.stackPeak; id += 2 {
		m.objects[id] = object{}
	}
	for id := m.firstHeap; id < m.heapTop; id += 2 {
		m.objects[id] = object{}
	}
	m.memory = memory{objects: m.objects, statics: m.statics[:0], definedness: definedness{shadows: m.shadows}}
}

func (m *machine) reserve(id objectID) {
	if missing := int(id) + 1 - len(m.objects); missing > 0 {
		m.objects = append(m.objects, make([]object, missing+64)...)
	}
}

func (m *machine) claim(size uint64) {
	if m.used += int64(size); size > maxObjectSize || m.used > m.engine.options.MemoryLimit {
		stop(engine.ErrMemoryLimit)
	}
}

// create makes an object that is all zeros, and returns its address.
func (m *machine) create(id objectID, size, align uint64, state objectState) uint64 {
	m.claim(min(size, maxObjectSize+1) + objectOverhead)
	m.reserve(id)
	if m.program.strict {
		m.resetShadow(id)
	}
	o := &m.objects[id]
	switch {
	case size > eagerSize:
		o.data = nil
	case size <= uint64(cap(o.data)):
		o.data = o.data[:size]
		clear(o.data)
	default:
		o.data = m.newBytes(size)
	}
	o.writable, o.start, o.size, o.state = uint32(len(o.data)), m.startOf(id, size, align), uint32(size), state
	m.fuel -= int64(len(o.data)/bytesPerStep) + 1
	return addressOf(id) + uint64(o.start)
}

func (m *machine) createStatic(id objectID, size, align uint64, state objectState) uint64 {
	m.statics = append(m.statics, id)
	return m.create(id, size, align, state)
}

func (m *machine) destroy(id objectID, state objectState) {
	o := &m.objects[id]
	m.used -= int64(o.size) + objectOverhead
	if state == returned && cap(o.data) <= 4096 {
		o.data = o.data[:0] // for the next alloca
	} else {
		o.data = nil
	}
	o.writable, o.size, o.state = 0, 0, state
}

func (m *machine) alloca(size, align uint64) uint64 {
	id := m.stackTop
	address := m.create(id, size, align, onStack)
	m.markFresh(id, size)
	m.stackTop += 2
	m.stackPeak = max(m.stackPeak, m.stackTop)
	return address
}

func (m *machine) releaseStack(top objectID) {
	for m.stackTop > max(top, m.firstStack) {
		m.stackTop -= 2
		m.destroy(m.stackTop, returned)
	}
}

func (m *machine) tryRead(address, size uint64) ([]byte, bool) {
	if id := address >> 32; id < uint64(len(m.objects)) {
		o := &m.objects[id]
		if from := o.offsetOf(address); from+size <= uint64(len(o.data)) {
			return o.data[from : from+size : from+size], true
		}
	}
	return nil, false
}

func (m *machine) tryWrite(address, size uint64) ([]byte, bool) {
	if id := address >> 32; id < uint64(len(m.objects)) {
		o := &m.objects[id]
		if from := o.offsetOf(address); from+size <= uint64(o.writable) {
			return o.data[from : from+size : from+size], true
		}
	}
	return nil, false
}

// read returns size bytes at an address, or traps.
func (m *machine) read(address, size uint64) []byte {
	data := m.reach(address, size)
	if m.world != nil {
		m.settle(address, data, nil)
	}
	return data
}

// reach is read, but leaves pending bytes as they are.
func (m *machine) reach(address, size uint64) []byte {
	if size == 0 {
		return nil
	}
	if data, ok := m.tryRead(address, min(size, maxObjectSize+1)); ok {
		return data
	}
	o, from := m.locate(address, size)
	if end := from + size; end > uint64(len(o.data)) {
		least := uint64(eagerSize)
		if m.world != nil {
			least = 2 * madeUpStart
			m.charge(end / bytesPerStep)
		}
		grown := m.newBytes(min(max(end, 2*uint64(len(o.data)), least), uint64(o.size)))
		copy(grown, o.data)
		if o.data = grown; o.state != readOnly {
			o.writable = uint32(len(grown))
		}
	}
	return o.data[from : from+size]
}

// write returns size bytes at an address for the caller to fill at once: another access may move them.
func (m *machine) write(address, size uint64) []byte {
	data := m.reach(address, size)
	if size > 0 && m.objects[idOf(address)].state == readOnly {
		m.trap(trapStoreToConstant)
	}
	m.markAs(address, size, defined)
	return data
}

// locate returns the live object that holds a range of bytes, and the range's offset.
func (m *machine) locate(address, size uint64) (*object, uint64) {
	id := idOf(address)
	if id == 0 {
		m.trap(trapNull)
	}
	if m.world != nil && m.world.isMadeUp(address) {
		m.reserve(id)
	}
	if int(id) >= len(m.objects) {
		m.trap(trapOutOfBounds)
	}
	switch m.objects[id].state {
	case absent:
		if m.world == nil || !m.bindMadeUp(id) {
			m.bindGlobal(id)
		}
	case freed:
		m.trap(trapUseAfterFree)
	case returned:
		m.trap(trapUseAfterReturn)
	}
	o := &m.objects[id]
	from := o.offsetOf(address)
	if size > uint64(o.size) || from+size > uint64(o.size) {
		m.trap(trapOutOfBounds)
	}
	return o, from
}

func (m *machine) symbolName(id objectID) (string, bool) {
	if id < firstSymbolID || id >= m.stackBottom || id%2 == 0 {
		return "", false
	}
	return m.program.names[(id-firstSymbolID)/2], true
}

// bindGlobal gives a global its initial bytes. Constants share them with other runs.
func (m *machine) bindGlobal(id objectID) {
	name, isSymbol := m.symbolName(id)
	g := m.program.module.Global(name)
	switch {
	case id >= stdinID && id <= stderrID:
		m.unsupported("an access to the inside of a FILE") // glibc's inline putc_unlocked branches on its buffer
	case !isSymbol:
		m.trap(trapOutOfBounds)
	case g == nil && m.program.module.Func(name) != nil:
		m.unsupported("an access to the code of @%s", name)
	case g == nil:
		stop(&engine.Unresolved{Symbol: name})
	case g.Init == nil:
		m.bindLibcGlobal(id, name)
		return
	}
	image := m.program.image(g)
	if m.world != nil && g.Keyword != "constant" {
		m.charge(uint64(len(image.data)) / bytesPerStep)
	}
	if image.err != nil {
		m.fail(image.err)
	}
	if g.Keyword != "constant" {
		address := m.createStatic(id, image.size, engine.AlignOf(g, m.program.layout), static)
		copy(m.read(address, uint64(len(image.data))), image.data)
		return
	}
	m.claim(image.size)
	m.createStatic(id, 0, engine.AlignOf(g, m.program.layout), readOnly)
	m.objects[id].data, m.objects[id].size = image.data, uint32(image.size)
}

func (m *machine) load(address, size uint64) uint64 { return getBytes(m.read(address, size)) }

// loadWord lets an aligned load hang over the end of its object. That cannot
// fault in compiled code, and programs scan strings a word at a time.
func (m *machine) loadWord(address, size uint64) uint64 {
	if o, from := m.locate(address, 1); from%size == 0 && !m.program.strict {
		size = min(size, uint64(o.size)-from)
	}
	return m.load(address, size)
}

func (m *machine) store(address, size, value uint64) { putBytes(m.write(address, size), value) }

// bytesPerStep is how many bytes of copying or scanning count as one step.
const bytesPerStep = 32

func (m *machine) move(to, from, size uint64) {
	source := m.reach(from, size)
	states := m.copiedStates(to, from, size)
	copy(m.write(to, size), source)
	if states != nil {
		copy(m.statesOf(to, size), states)
	}
	m.charge(size / bytesPerStep)
}

func (m *machine) fill(to uint64, value byte, size uint64) {
	fillWith(m.write(to, size), value)
	m.charge(size / bytesPerStep)
}

// scan returns the bytes from an address up to the first that equals end, and at most limit of them.
func (m *machine) scan(address uint64, end byte, limit uint64) []byte {
	if m.world != nil {
		limit = m.scanMadeUp(address, end, limit)
	}
	for seen := uint64(0); seen < limit; {
		m.read(address+seen, 1)
		o := &m.objects[idOf(address)]
		data := o.data[o.offsetOf(address):]
		data = data[:min(uint64(len(data)), limit)]
		if at := bytes.IndexByte(data[seen:], end); at >= 0 {
			limit = seen + uint64(at)
		}
		seen = uint64(len(data))
	}
	m.charge(limit / bytesPerStep)
	m.requireDefinedBytes(address, limit)
	return m.read(address, limit)
}

const noLimit = ^uint64(0)

// text returns the C string at an address, without its NUL.
func (m *machine) text(address uint64) []byte { return m.scan(address, 0, noLimit) }

// putText stores a C string.
func (m *machine) putText(address uint64, text []byte) {
	data := m.write(address, uint64(len(text))+1)
	data[copy(data, text)] = 0
}
