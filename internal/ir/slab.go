package ir

// slabs hold the short lists of one function's instructions.
type slabs struct {
	values slab[Value]
	blocks slab[*Block]
	meta   slab[Attachment]
	attrs  slab[Words]
	calls  slab[Call]
}

// slab hands out short slices of a few large allocations.
type slab[T any] struct {
	free []T
	used int
}

// take returns n zero values. About as many as expected will be asked for later.
func (s *slab[T]) take(n, expected int) []T {
	if len(s.free) < n {
		s.free = make([]T, n+min(expected, 150))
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
