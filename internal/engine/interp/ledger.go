package interp

// ledger is a hash table that is emptied in no time, which a map is not. Each made-up call fills a few.
type ledger[V any] struct {
	lines []ledgerLine[V] // a power of two of them, at most half in use
	used  int
	page  uint64 // the lines of earlier pages are free
}

type ledgerLine[V any] struct {
	key, page uint64
	value     V
}

// empty must come before the first use.
func (l *ledger[V]) empty() {
	if l.lines == nil {
		l.lines = make([]ledgerLine[V], 256)
	}
	l.used = 0
	l.page++
}

// line returns the key's line, or the free one that it would take.
func (l *ledger[V]) line(key uint64) *ledgerLine[V] {
	for i := key * 0x9E3779B97F4A7C15 >> 36; ; i++ {
		if line := &l.lines[i&uint64(len(l.lines)-1)]; line.page != l.page || line.key == key {
			return line
		}
	}
}

// get returns zero for a key that is absent.
func (l *ledger[V]) get(key uint64) (value V) {
	if line := l.line(key); line.page == l.page {
		value = line.value
	}
	return value
}

// at adds a key that is absent. The pointer lasts until the next call.
func (l *ledger[V]) at(key uint64) *V {
	line := l.line(key)
	if line.page == l.page {
		return &line.value
	}
	if l.used++; 2*l.used > len(l.lines) {
		old := l.lines
		l.lines = make([]ledgerLine[V], 2*len(old))
		for _, kept := range old {
			if kept.page == l.page {
				*l.line(kept.key) = kept
			}
		}
		line = l.line(key)
	}
	*line = ledgerLine[V]{key: key, page: l.page}
	return &line.value
}
