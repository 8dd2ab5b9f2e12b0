package witness

import (
	"context"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/profile"
)

// Determines reports whether a site's weights follow from the counts before the step, in a mix of all
// made-up calls, and whether any of them reached the site. It asks nothing of the real profile.
func (s *Step) Determines(ctx context.Context, site profile.Site, tolerance float64) (determined, reached bool, err error) {
	w := s.localWorld()
	w.gather(ctx, s.localRoots(site), site)
	calls := slices.DeleteFunc(slices.Clone(w.calls), func(c *Call) bool { return !c.regular })
	if !slices.ContainsFunc(calls, func(c *Call) bool { return c.reaches(site) }) {
		return false, false, ctx.Err()
	}
	mix := weighted(calls)
	before, _ := mix.Counts()
	result, err := derive.Step(s.step, w.premises(before, derive.AssumeReturns()))
	if err != nil {
		return false, true, err
	}
	bounds := result.Bounds(site)
	return bounds.Narrow(tolerance) && bounds.Contains(mix.After(site)), true, nil
}
