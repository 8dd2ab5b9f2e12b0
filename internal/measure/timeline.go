package measure

import (
	"iter"
	"maps"
	"slices"
)

// Timeline holds a value for each definition after each of the latest steps. Its zero value is empty.
type Timeline[T any] struct {
	Now     int // how many steps have been entered
	history map[string][]timed[T]
	grown   []string // the functions with more than one entry
}

type timed[T any] struct {
	since int
	value *T // nil once the function is gone
}

// At returns a function's value after the given number of steps, or nil if it had none then.
func (t *Timeline[T]) At(name string, time int) *T {
	entries := t.history[name]
	i, found := slices.BinarySearchFunc(entries, time, func(e timed[T], time int) int { return e.since - time })
	if !found {
		i--
	}
	if i < 0 {
		return nil
	}
	return entries[i].value
}

// Current returns a function's value now.
func (t *Timeline[T]) Current(name string) *T { return t.At(name, t.Now) }

// Set gives a function a value from now on.
func (t *Timeline[T]) Set(name string, value *T) {
	if t.history == nil {
		t.history = map[string][]timed[T]{}
	}
	entries := t.history[name]
	if n := len(entries); n > 0 && entries[n-1].since == t.Now {
		entries = entries[:n-1]
	} else if n == 1 {
		t.grown = append(t.grown, name)
	}
	t.history[name] = append(entries, timed[T]{t.Now, value})
}

// Names yields each function that has had a value, in no order.
func (t *Timeline[T]) Names() iter.Seq[string] { return maps.Keys(t.history) }

// ForgetPast drops every value but the current ones.
func (t *Timeline[T]) ForgetPast() {
	for _, name := range t.grown {
		entries := t.history[name]
		t.history[name] = []timed[T]{entries[len(entries)-1]}
	}
	t.grown = nil
}
