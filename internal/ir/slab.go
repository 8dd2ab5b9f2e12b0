package ir

import "sync"

// slabs hold the instructions and blocks of one function, and their short lists.
type slabs struct {
	instrs    slab[Instr]
	ownBlocks slab[Block]
	lists     slab[*Instr]
	values    slab[Value]
	blocks    slab[*Block]
	meta      slab[Attachment]
	attrs     slab[Words]
	calls     slab[Call]
}

// spareChunks holds the memory of the functions that were released: a pool for each slab.
var spareChunks [8]sync.Pool

func (s *slabs) each() [len(spareChunks)]recycler {
	return [...]recycler{&s.instrs, &s.ownBlocks, &s.lists, &s.values, &s.blocks, &s.meta, &s.attrs, &s.calls}
}

type recycler interface {
	borrowFrom(*sync.Pool)
	giveBack()
}

// newBorrowingSlabs returns slabs whose memory serves another function after release. It is then still in the processor's cache.
func newBorrowingSlabs() *slabs {
	s := new(slabs)
	for i, r := range s.each() {
		r.borrowFrom(&spareChunks[i])
	}
	return s
}

func (s *slabs) release() {
	for _, r := range s.each() {
		r.giveBack()
	}
}

const chunkLength = 128

// slab hands out short slices of a few large allocations.
type slab[T any] struct {
	free []T
	used int

	spare    *sync.Pool // nil unless it borrows
	borrowed []*[chunkLength]T
}

func (s *slab[T]) borrowFrom(spare *sync.Pool) { s.spare = spare }

func (s *slab[T]) giveBack() {
	for _, chunk := range s.borrowed {
		clear(chunk[:])
		s.spare.Put(chunk)
	}
	s.borrowed = nil
}

// take returns n zero values. About as many as expected will be asked for later.
func (s *slab[T]) take(n, expected int) []T {
	switch {
	case len(s.free) >= n:
	case s.spare == nil || n > chunkLength || n+expected < chunkLength:
		s.free = make([]T, max(n, min(n+expected, chunkLength)))
	default:
		chunk, _ := s.spare.Get().(*[chunkLength]T)
		if chunk == nil {
			chunk = new([chunkLength]T)
		}
		s.free, s.borrowed = chunk[:], append(s.borrowed, chunk)
	}
	taken := s.free[:n:n]
	s.free, s.used = s.free[n:], s.used+n
	return taken
}

func (s *slab[T]) keep(values []T) []T {
	if len(values) == 0 {
		return nil
	}
	kept := s.take(len(values), s.used)
	copy(kept, values)
	return kept
}
