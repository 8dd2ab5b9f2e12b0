package claims

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
)

func (c *carrier) noteLimit(name string, limit derive.Limit) {
	if limit == "" {
		return
	}
	if c.limited[limit] == nil {
		c.limited[limit] = map[string]bool{}
	}
	c.limited[limit][name] = true
}

// limitNotes say where the bounds are wider than the profile allows.
func (c *carrier) limitNotes() (notes []string) {
	if names := c.limited[derive.TooLarge]; names != nil {
		notes = append(notes, "Too large to solve in some step, and judged in part at most from then on: "+someOf(names)+".")
	}
	if names := c.limited[derive.Contradictory]; names != nil {
		notes = append(notes, "Some step showed that the profile does not fit the code, so judging ended there: "+someOf(names)+".")
	}
	return notes
}

// someOf lists the first few functions.
func someOf(functions map[string]bool) string {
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
