package measure

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// SomeOf lists the first few functions, for a note.
func SomeOf(functions map[string]bool) string {
	const shown = 3
	names := slices.Sorted(maps.Keys(functions))
	for i, name := range names {
		names[i] = "@" + ir.Quote(name)
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
