package interp

// arena hands out zeroed slices, and takes all of them back at once. A search makes
// millions of short calls, and would otherwise spend most of its time in the collector.
type arena[T any] struct {
	chunk []T
	used  int
}

func (a *arena[T]) take(n int) []T {
	const leastChunk, greatestChunk = 16, 1 << 20
	if a.used+n > len(a.chunk) {
		a.chunk, a.used = make([]T, max(n, min(2*len(a.chunk), greatestChunk), leastChunk)), 0
	}
	taken := a.chunk[a.used : a.used+n : a.used+n]
	a.used += n
	clear(taken)
	return taken
}

// scratch is the memory of one made-up call.
type scratch struct {
	bytes     arena[byte]
	counts    arena[uint64]
	traced    arena[int32]
	instances arena[instance]
}

func (s *scratch) takeBack() {
	s.bytes.used, s.counts.used, s.traced.used, s.instances.used = 0, 0, 0, 0
}

// newBytes returns the zeroed content of an object.
func (m *machine) newBytes(size uint64) []byte {
	if m.world == nil {
		return make([]byte, size)
	}
	return m.world.scratch.bytes.take(int(size))
}

func (m *machine) newInstance() *instance {
	if m.world == nil {
		return new(instance)
	}
	return &m.world.scratch.instances.take(1)[0]
}
