package interp

import (
	"slices"

	"weighbridge/internal/ir"
)

// byteState is the shadow of a byte of memory in a strict run.
type byteState uint16

const (
	defined byteState = iota
	undefined
	firstPending // this and those after it index world.pending
)

// byteStates is the shadow of an object.
type byteStates struct {
	first   []byteState
	rest    byteState // of the bytes after those
	tracked bool
}

// definedness is the shadow state of a run.
type definedness struct {
	shadows         []byteStates // by object; nil unless the run is strict
	undefinedArgs   []uint64     // of the call being made
	undefinedResult uint64       // of the return being made
}

func (m *machine) resetShadow(id objectID) {
	if missing := len(m.objects) - len(m.shadows); missing > 0 {
		m.shadows = append(m.shadows, make([]byteStates, missing)...)
	}
	m.shadows[id] = byteStates{first: m.shadows[id].first[:0], tracked: m.world != nil}
}

// markFresh marks a new object as never written. A program's large ones go untracked.
func (m *machine) markFresh(id objectID, size uint64) {
	const mostTracked = 1 << 20
	if m.program.scattering != 0 {
		m.soil(id)
	}
	if m.shadows != nil && (size <= mostTracked || m.world != nil) {
		m.shadows[id].rest, m.shadows[id].tracked = undefined, true
	}
}

// forgetContent lowers the start or the end of an alloca's lifetime, after which it is as if never written.
func (l *lowerer) forgetContent(object ir.Value) {
	address := l.operand(object)
	l.helper(func(m *machine) {
		if id := idOf(m.get(address)); m.stateAt(m.get(address)) == onStack {
			m.shadows[id].first, m.shadows[id].rest = m.shadows[id].first[:0], undefined
		}
	})
}

// mayDiffer reports whether some byte of the object at an address may be in another state than the given one.
func (m *machine) mayDiffer(address uint64, state byteState) bool {
	id := int(idOf(address))
	return id < len(m.shadows) && (len(m.shadows[id].first) > 0 || m.shadows[id].rest != state)
}

// statesOf returns nil for bytes that are not tracked.
func (m *machine) statesOf(address, size uint64) []byteState {
	id := int(idOf(address))
	if id >= len(m.shadows) || !m.shadows[id].tracked {
		return nil
	}
	o, s := &m.objects[id], &m.shadows[id]
	from := o.offsetOf(address)
	if size > uint64(o.size) || from+size > uint64(o.size) {
		return nil
	}
	if had, end := len(s.first), int(from+size); had < end {
		s.first = slices.Grow(s.first, end-had)[:end]
		fillWith(s.first[had:], s.rest)
	}
	return s.first[from : from+size]
}

func (m *machine) markAs(address, size uint64, state byteState) {
	if !m.mayDiffer(address, state) {
		return
	}
	fillWith(m.statesOf(address, size), state)
}

// fillWith copies what it has filled, which is faster than a loop from a few dozen elements on.
func fillWith[T any](all []T, value T) {
	done := min(len(all), 16)
	for i := range done {
		all[i] = value
	}
	for ; done < len(all); done *= 2 {
		copy(all[done:], all[:done])
	}
}

func allAre(states []byteState, state byteState) bool {
	return !slices.ContainsFunc(states, func(s byteState) bool { return s != state })
}

// isUnwritten takes bytes that are partly written for a value that covers padding.
func (m *machine) isUnwritten(address, size uint64) bool {
	if !m.mayDiffer(address, defined) {
		return false
	}
	states := m.statesOf(address, size)
	return len(states) > 0 && allAre(states, undefined)
}

// copiedStates returns the states that bytes have once they are copied to another address; nil if all are defined.
func (m *machine) copiedStates(to, from, size uint64) []byteState {
	if !m.mayDiffer(from, defined) {
		return nil
	}
	states := slices.Clone(m.statesOf(from, size))
	if m.world != nil {
		m.world.shiftPending(states, to-from)
	}
	return states
}

func (m *machine) requireDefinedBytes(address, size uint64) {
	if m.mayDiffer(address, defined) && slices.Contains(m.statesOf(address, size), undefined) {
		m.trap(trapUndefined)
	}
}

func (m *machine) requireDefinedArgs() {
	if slices.ContainsFunc(m.undefinedArgs, func(shadow uint64) bool { return shadow != 0 }) {
		m.trap(trapUndefined)
	}
	m.undefinedResult = 0
}
