package claims

import (
	"weighbridge/internal/derive"
	"weighbridge/internal/measure"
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
		notes = append(notes, "Too large to solve in some step, and judged in part at most from then on: "+measure.SomeOf(names)+".")
	}
	if names := c.limited[derive.Contradictory]; names != nil {
		notes = append(notes, "Some step showed that the profile does not fit the code, so judging ended there: "+measure.SomeOf(names)+".")
	}
	return notes
}
