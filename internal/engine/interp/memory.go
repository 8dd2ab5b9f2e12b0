package interp

import (
	"bytes"

	"weighbridge/internal/engine"
)

// objectID is the upper half of an address; the lower half is an offset into that
// object. So pointers are plain integers, yet each access is checked.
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

func split(address uint64) (objectID, uint64) { return objectID(address >> 32), address & (1<<32 - 1) }

// object is a global, a heap block or a stack object.
type object struct {
	data     []byte // shorter than size while the rest is untouched zeros
	writable uint32 // len(data), or 0 for a constant
	size     uint32
}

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
	states  []objectState
	used    int64      // bytes
	statics []objectID // in use, apart from the heap and the stack

	stackBottom, stackTop, stackPeak objectID
	heapTop                          objectID
	shift                            objectID   // of the heap and the stack, in this run
	quarantine                       []objectID // freed heap blocks, oldest first
	definedness
}

func (m *machine) startMemory() {
	m.stackBottom = symbolID(len(m.program.names))
	m.stackTop, m.stackPeak, m.heapTop = m.stackBottom+m.shift, m.stackBottom+m.shift, firstHeapID+m.shift
	m.reserve(max(m.stackTop, m.heapTop))
	if m.program.strict {
		m.undefined = make(map[objectID][]bool)
	}
}

func (m *machine) resetMemory() {
	if len(m.objects) > int(m.stackBottom)+1<<16 {
		m.memory = memory{}
		return
	}
	forget := func(id objectID) { m.objects[id], m.states[id] = object{}, absent }
	for _, id := range m.statics {
		forget(id)
	}
	for id := m.stackBottom; id < m.stackPeak; id += 2 {
		forget(id)
	}
	for id := firstHeapID; id < m.heapTop; id += 2 {
		forget(id)
	}
	m.memory = memory{objects: m.objects, states: m.states, statics: m.statics[:0]}
}

func (m *machine) reserve(id objectID) {
	if missing := int(id) + 1 - len(m.objects); missing > 0 {
		m.objects = append(m.objects, make([]object, missing+64)...)
		m.states = append(m.states, make([]objectState, missing+64)...)
	}
}

func (m *machine) claim(size uint64) {
	if m.used += int64(size); size > maxObjectSize || m.used > m.engine.options.MemoryLimit {
		stop(engine.ErrMemoryLimit)
	}
}

// create makes an object that is all zeros.
func (m *machine) create(id objectID, size uint64, state objectState) *object {
	m.claim(min(size, maxObjectSize+1) + objectOverhead)
	m.reserve(id)
	o := &m.objects[id]
	switch {
	case size > eagerSize:
		o.data = nil
	case size <= uint64(cap(o.data)):
		o.data = o.data[:size]
		clear(o.data)
	default:
		o.data = make([]byte, size)
	}
	o.writable, o.size, m.states[id] = uint32(len(o.data)), uint32(size), state
	m.fuel -= int64(len(o.data)/bytesPerStep) + 1
	return o
}

func (m *machine) createStatic(id objectID, size uint64, state objectState) *object {
	m.statics = append(m.statics, id)
	return m.create(id, size, state)
}

func (m *machine) destroy(id objectID, state objectState) {
	o := &m.objects[id]
	m.used -= int64(o.size) + objectOverhead
	if state == returned && cap(o.data) <= 4096 {
		o.data = o.data[:0] // for the next alloca
	} else {
		o.data = nil
	}
	o.writable, o.size, m.states[id] = 0, 0, state
}

func (m *machine) alloca(size uint64) uint64 {
	id := m.stackTop
	m.create(id, size, onStack)
	m.markFresh(id, size)
	m.stackTop += 2
	m.stackPeak = max(m.stackPeak, m.stackTop)
	return addressOf(id)
}

func (m *machine) releaseStack(top objectID) {
	for m.stackTop > max(top, m.stackBottom) {
		m.stackTop -= 2
		m.destroy(m.stackTop, returned)
	}
}

func (m *machine) tryRead(address, size uint64) ([]byte, bool) {
	if id, from := address>>32, address&(1<<32-1); id < uint64(len(m.objects)) {
		if data := m.objects[id].data; from+size <= uint64(len(data)) {
			return data[from : from+size : from+size], true
		}
	}
	return nil, false
}

func (m *machine) tryWrite(address, size uint64) ([]byte, bool) {
	if id, from := address>>32, address&(1<<32-1); id < uint64(len(m.objects)) {
		if o := &m.objects[id]; from+size <= uint64(o.writable) {
			return o.data[from : from+size : from+size], true
		}
	}
	return nil, false
}

// read returns size bytes at an address, or traps.
func (m *machine) read(address, size uint64) []byte {
	if size == 0 {
		return nil
	}
	if data, ok := m.tryRead(address, min(size, maxObjectSize+1)); ok {
		return data
	}
	o, from := m.locate(address, size)
	if end := from + size; end > uint64(len(o.data)) {
		grown := make([]byte, min(max(end, 2*uint64(len(o.data)), eagerSize), uint64(o.size)))
		copy(grown, o.data)
		if o.data = grown; m.states[address>>32] != readOnly {
			o.writable = uint32(len(grown))
		}
	}
	return o.data[from : from+size]
}

// write returns size bytes at an address for the caller to fill at once: another access may move them.
func (m *machine) write(address, size uint64) []byte {
	data := m.read(address, size)
	if size > 0 && m.states[address>>32] == readOnly {
		m.trap(trapStoreToConstant)
	}
	m.markBytes(address, size, false)
	return data
}

// locate returns the live object that holds a range of bytes, and the range's offset.
func (m *machine) locate(address, size uint64) (*object, uint64) {
	id, from := split(address)
	if id == 0 {
		m.trap(trapNull)
	}
	if int(id) >= len(m.objects) || from > maxObjectSize {
		m.trap(trapOutOfBounds)
	}
	switch m.states[id] {
	case absent:
		m.bindGlobal(id)
	case freed:
		m.trap(trapUseAfterFree)
	case returned:
		m.trap(trapUseAfterReturn)
	}
	o := &m.objects[id]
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
	if image.err != nil {
		m.fail(image.err)
	}
	if g.Keyword != "constant" {
		m.createStatic(id, image.size, static)
		copy(m.read(addressOf(id), uint64(len(image.data))), image.data)
		return
	}
	m.claim(image.size)
	o := m.createStatic(id, 0, readOnly)
	o.data, o.size = image.data, uint32(image.size)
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
	source := m.read(from, size)
	undefined := m.undefinedBytes(from, size)
	copy(m.write(to, size), source)
	m.restoreUndefined(to, undefined)
	m.charge(size / bytesPerStep)
}

func (m *machine) fill(to uint64, value byte, size uint64) {
	data := m.write(to, size)
	if value == 0 || size == 0 {
		clear(data)
	} else {
		data[0] = value
		for done := 1; done < len(data); done *= 2 {
			copy(data[done:], data[:done])
		}
	}
	m.charge(size / bytesPerStep)
}

// scan returns the bytes from an address up to the first that equals end, and at most limit of them.
func (m *machine) scan(address uint64, end byte, limit uint64) []byte {
	for seen := uint64(0); seen < limit; {
		m.read(address+seen, 1)
		id, from := split(address)
		data := m.objects[id].data[from:]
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
