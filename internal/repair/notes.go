package repair

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"weighbridge/internal/check"
	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

func (f *follower) progress(s *step.Step, findings int) check.Progress {
	return check.Progress{Steps: s.Index, Expected: check.StepsPerFunction * (len(f.input.Functions) - len(f.skip)), Findings: findings}
}

// notes say how the profile was read, and where the bounds are wider than it allows.
func (f *follower) notes() (notes []string) {
	if f.input.PlusOne {
		notes = append(notes, check.PlusOneNote)
	}
	if names := f.limited[derive.TooLarge]; names != nil {
		notes = append(notes, "Too large to solve in some step, and judged in part at most from then on: "+someOf(names)+".")
	}
	if names := f.limited[derive.Contradictory]; names != nil {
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
