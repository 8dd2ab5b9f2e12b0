package memory

import "slices"

// Push is append for a list that may get very long. append grows such a list by a
// quarter at a time, and so copies it, into fresh pages, four times over.
func Push[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list))
	}
	return append(list, item)
}
