package ir

import (
	"slices"
	"sync"
)

const chunkSize = 64

// table is an ordered map whose forks share what they have not changed. A
// pipeline makes one fork for each step, so a fork must not copy every entry.
type table[T comparable] struct {
	index   *slotIndex
	shelves []*[chunkSize]*[chunkSize]T // of chunks of entries
}

// slotIndex gives each name its place for good. All forks of a table share one.
type slotIndex struct {
	mu    sync.RWMutex
	slots map[string]int
	names []string
}

func newTable[T comparable]() table[T] {
	return table[T]{index: &slotIndex{slots: make(map[string]int)}}
}

func (x *slotIndex) find(name string) (int, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	slot, found := x.slots[name]
	return slot, found
}

func (x *slotIndex) add(name string) int {
	x.mu.Lock()
	defer x.mu.Unlock()
	slot, found := x.slots[name]
	if !found {
		slot = len(x.names)
		x.slots[name], x.names = slot, append(x.names, name)
	}
	return slot
}

func (x *slotIndex) snapshot() []string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.names
}

func (t *table[T]) fork() table[T] { return table[T]{t.index, slices.Clone(t.shelves)} }

func (t *table[T]) shelf(i int) *[chunkSize]*[chunkSize]T {
	if i < len(t.shelves) {
		return t.shelves[i]
	}
	return nil
}

func (t *table[T]) chunk(i int) *[chunkSize]T {
	if shelf := t.shelf(i / chunkSize); shelf != nil {
		return shelf[i%chunkSize]
	}
	return nil
}

func (t *table[T]) at(slot int) (value T) {
	if chunk := t.chunk(slot / chunkSize); chunk != nil {
		value = chunk[slot%chunkSize]
	}
	return value
}

func (t *table[T]) get(name string) (value T) {
	if slot, found := t.index.find(name); found {
		value = t.at(slot)
	}
	return value
}

// set stores value, or removes the entry if value is zero. It copies the chunk and its shelf, which forks may share.
func (t *table[T]) set(name string, value T) {
	slot := t.index.add(name)
	at := slot / chunkSize
	for at/chunkSize >= len(t.shelves) {
		t.shelves = append(t.shelves, nil)
	}
	shelf, chunk := copyOf(t.shelves[at/chunkSize]), copyOf(t.chunk(at))
	t.shelves[at/chunkSize], shelf[at%chunkSize], chunk[slot%chunkSize] = shelf, chunk, value
}

func copyOf[T any](old *[chunkSize]T) *[chunkSize]T {
	fresh := new([chunkSize]T)
	if old != nil {
		*fresh = *old
	}
	return fresh
}

func (t *table[T]) all() []T {
	var zero T
	slots := len(t.index.snapshot())
	values := make([]T, 0, slots)
	for i := 0; i*chunkSize < slots; i++ {
		chunk := t.chunk(i)
		if chunk == nil {
			continue
		}
		for _, value := range chunk {
			if value != zero {
				values = append(values, value)
			}
		}
	}
	return values
}

// diff returns the names whose entries differ.
func (t *table[T]) diff(u *table[T]) []string {
	var changed []string
	names := t.index.snapshot()
	if t.index != u.index {
		var zero T
		for slot, name := range names {
			if value := t.at(slot); value != zero && value != u.get(name) {
				changed = append(changed, name)
			}
		}
		for slot, name := range u.index.snapshot() {
			if u.at(slot) != zero && t.get(name) == zero {
				changed = append(changed, name)
			}
		}
		return changed
	}
	for slot := 0; slot < len(names); {
		switch chunk := slot / chunkSize; {
		case t.shelf(chunk/chunkSize) == u.shelf(chunk/chunkSize):
			slot += chunkSize * chunkSize
		case t.chunk(chunk) == u.chunk(chunk):
			slot += chunkSize
		default:
			if t.at(slot) != u.at(slot) {
				changed = append(changed, names[slot])
			}
			slot++
		}
	}
	return changed
}
