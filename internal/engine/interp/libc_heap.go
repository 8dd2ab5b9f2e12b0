package interp

import "math/bits"

const (
	// quarantineLength is how many freed blocks keep their addresses to themselves, so that a late use is seen.
	quarantineLength = 4096
	// addressSpace is a size from which malloc fails on any machine. Smaller ones meet the memory limit instead.
	addressSpace = 1 << 47
	pageSize     = 4096
)

func (m *machine) allocate(size, align uint64, state objectState) uint64 {
	if size >= addressSpace {
		m.setErrno(errNoMemory)
		return 0
	}
	id := m.heapTop
	if len(m.quarantine) > quarantineLength {
		id, m.quarantine = m.quarantine[0], m.quarantine[1:]
	} else {
		m.heapTop += 2
		m.reserve(id)
	}
	return m.create(id, size, align, state)
}

func (m *machine) malloc(size uint64) uint64 { return m.alignedMalloc(size, usualAlign) }

func (m *machine) alignedMalloc(size, align uint64) uint64 {
	address := m.allocate(size, align, allocated)
	if address != 0 {
		m.markFresh(idOf(address), size)
	}
	return address
}

// block returns the heap block that starts at an address.
func (m *machine) block(address uint64) objectID {
	if state := m.stateAt(address); state == freed {
		m.trap(trapDoubleFree)
	} else if state != allocated {
		m.trap(trapInvalidFree)
	}
	return idOf(address)
}

// stateAt returns the state of the object that starts at an address.
func (m *machine) stateAt(address uint64) objectState {
	if id := idOf(address); int(id) < len(m.objects) && m.objects[id].offsetOf(address) == 0 {
		return m.objects[id].state
	}
	return absent
}

func (m *machine) release(id objectID) {
	if m.destroy(id, freed); id >= firstHeapID {
		m.quarantine = append(m.quarantine, id)
	}
}

func (m *machine) realloc(old, size uint64) uint64 {
	if old == 0 {
		return m.malloc(size)
	}
	id := m.block(old)
	var address uint64
	if size > 0 {
		if address = m.malloc(size); address == 0 {
			return 0
		}
		m.move(address, old, min(size, uint64(m.objects[id].size)))
	}
	m.release(id)
	return address
}

// product saturates.
func product(x, y uint64) uint64 {
	if high, low := bits.Mul64(x, y); high == 0 {
		return low
	}
	return noLimit
}

func addHeap(lib library) {
	lib.add("malloc _Znwm _Znam", func(m *machine, a []uint64) uint64 { return m.malloc(a[0]) })
	lib.add("_ZnwmSt11align_val_t _ZnamSt11align_val_t", func(m *machine, a []uint64) uint64 { return m.alignedMalloc(a[0], a[1]) })
	lib.add("aligned_alloc memalign", func(m *machine, a []uint64) uint64 { return m.alignedMalloc(a[1], a[0]) })
	lib.add("calloc", func(m *machine, a []uint64) uint64 { return m.allocate(product(a[0], a[1]), usualAlign, allocated) })
	lib.add("realloc", func(m *machine, a []uint64) uint64 { return m.realloc(a[0], a[1]) })
	lib.add("reallocarray", func(m *machine, a []uint64) uint64 { return m.realloc(a[0], product(a[1], a[2])) })
	lib.add("posix_memalign", func(m *machine, a []uint64) uint64 {
		address := m.alignedMalloc(a[2], a[1])
		if address == 0 {
			return errNoMemory
		}
		m.store(a[0], 8, address)
		return 0
	})
	lib.add("free _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvSt11align_val_t _ZdlPvmSt11align_val_t", func(m *machine, a []uint64) uint64 {
		if a[0] != 0 {
			m.release(m.block(a[0]))
		}
		return 0
	})
	lib.add("mmap mmap64", mmap)
	lib.add("munmap", func(m *machine, a []uint64) uint64 {
		id := idOf(a[0])
		if m.stateAt(a[0]) != mapped || alignUp(a[1], pageSize) != uint64(m.objects[id].size) {
			m.unsupported("a munmap of part of a mapping")
		}
		m.release(id)
		return 0
	})
	lib.add("getpagesize", returning(pageSize))
}

// mmap takes a hint where an object can start, since programs give one to make their addresses repeat.
func mmap(m *machine, a []uint64) uint64 {
	const fixed, anonymous = 0x10, 0x20
	id := idOf(a[0])
	size, flags := alignUp(min(a[1], addressSpace), pageSize), a[3]
	switch {
	case flags&anonymous == 0 || m.program.apple:
		m.unsupported("an mmap of a file")
	case size == 0 || size == addressSpace:
		m.setErrno(errInvalid)
		return minusOne
	case id > 0 && id < firstLibcID && a[0] == addressOf(id) && m.objects[id].state != mapped:
		return m.createStatic(id, size, pageSize, mapped)
	case flags&fixed != 0:
		m.unsupported("an mmap at the fixed address %#x", a[0])
	}
	return m.allocate(size, pageSize, mapped)
}
