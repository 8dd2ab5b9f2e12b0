package runs

import (
	"slices"

	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// spreadInstability marks the sites whose counts say nothing about the step:
// those that differ in a second run, that came from an unstable site, that are
// new beside one, or that changed where the step cannot have reached.
func (c *counter) spreadInstability(s *analysedStep, before, after *state, again profile.Counts) {
	name, lineage := after.IR.Name, s.Lineage()
	reached := s.whole || slices.ContainsFunc(s.edits, func(e edit) bool {
		return e.name == name && !e.link.CarriesAll() || e.calls(name)
	})
	for i, site := range after.Sites {
		counts, sources := after.counts.Of(site), lineage.Sources(site)
		varies := func(source step.Source) bool {
			owner := c.states.At(source.Site.Func.Name, c.states.Now-1)
			if !owner.known() {
				return false
			}
			changed := !slices.Equal(owner.counts.Of(source.Site), counts)
			return owner.isUnstable(profile.IndexOfSlot(owner.Sites, source.Site.Slot)) || changed && !reached
		}
		newBesideUnstable := len(sources) == 0 && before.known() && before.unstable != nil
		if newBesideUnstable || slices.ContainsFunc(sources, varies) || !slices.Equal(counts, again.Of(site)) {
			after.markUnstable(i)
		}
	}
}
