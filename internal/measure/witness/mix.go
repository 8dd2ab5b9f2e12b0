package witness

import (
	"weighbridge/internal/derive"
	"weighbridge/internal/profile"
)

// Mix is a run that is made of calls.
type Mix []Repeated

// Repeated is a call, and how often it is made.
type Repeated struct {
	*Call
	Times uint64
}

// weighted makes each call a different number of times, so that two wrong counts do not cancel.
func weighted(calls []*Call) (mix Mix) {
	const mostTimes = 7
	for i, call := range calls {
		mix = append(mix, Repeated{call, uint64(1 + i%mostTimes)})
	}
	return mix
}

// After returns the counts of a site after the step: of a call, its runs.
func (m Mix) After(site profile.Site) []uint64 {
	arms := make([]uint64, max(site.Arms, 1))
	for _, part := range m {
		if site.Kind.OfCall() {
			arms[0] += part.runsOf(site) * part.Times
		} else if counts := part.After[site.Func.Name]; counts != nil {
			for arm, n := range counts.Of(site) {
				arms[arm] += n * part.Times
			}
		}
	}
	return arms
}

// Counts returns all counts of the run, before the step and after it.
func (m Mix) Counts() (before, after profile.ModuleCounts) {
	before, after = profile.ModuleCounts{}, profile.ModuleCounts{}
	for _, part := range m {
		before.Add(part.Before, part.Times)
		after.Add(part.After, part.Times)
	}
	return before, after
}

// reaches reports whether a call runs a site. It reaches an entry if it did on either side, since the right count may be 0.
func (c *Call) reaches(site profile.Site) bool {
	name := site.Func.Name
	if site.Kind.OfCall() {
		return c.runsOf(site) > 0
	}
	return c.After[name] != nil && profile.Sum(c.After[name].Of(site)) > 0 || site.Kind == profile.Entry && c.Before[name] != nil
}

// fits reports whether a call takes only arms that the real profile lets run.
func (c *Call) fits(premises derive.Premises) bool {
	for name, counts := range c.Before {
		known := premises.Of(name)
		for slot, n := range counts {
			if n > 0 && known.At(slot).High == 0 {
				return false
			}
		}
	}
	return true
}
