package witness

import (
	"context"
	"slices"

	"weighbridge/internal/profile"
)

// Keeps tries a claim that a quantity is the same before and after the step. of measures it in the counts of
// the site's function, and fails where they do not tell. Calls are aimed at the site, and if patient at length.
func (s *Step) Keeps(ctx context.Context, site profile.Site, patient bool, of func(before, after profile.Counts) (was, is uint64, told bool)) Outcome {
	w, roots := s.localWorld(), s.localRoots(site)
	if w.gather(ctx, roots, site); patient {
		w.insist(ctx, roots, site)
	}
	outcome, name := Unreached, site.Func.Name
	for _, call := range slices.DeleteFunc(slices.Clone(w.calls), func(c *Call) bool { return !c.regular }) {
		switch was, is, told := of(call.Before[name], call.After[name]); {
		case !told:
		case was != is:
			return Refuted
		case was > 0 && call.reaches(site):
			outcome = Confirmed
		}
	}
	return outcome
}
