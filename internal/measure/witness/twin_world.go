package witness

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// aimsFor returns the sites whose calls make a site's twin: itself, and those in the smallest
// other functions that came from the same site, which take the runs that the first does not.
func (s *Step) aimsFor(site profile.Site) (aims []profile.Site) {
	const mostAims = 3
	var others []profile.Site
	for _, source := range s.sourcesOf(site) {
		others = append(others, s.copiesOf(source)...)
	}
	if site.Kind == profile.Entry {
		for _, caller := range s.localRoots(site) {
			others = append(others, profile.Sites(s.step.After.Func(caller))[0])
		}
	}
	others = slices.DeleteFunc(others, func(other profile.Site) bool { return other.Func.Name == site.Func.Name })
	slices.SortStableFunc(others, func(a, b profile.Site) int { return len(a.Func.Blocks) - len(b.Func.Blocks) })
	for _, aim := range append([]profile.Site{site}, others...) {
		if len(aims) < mostAims && !slices.ContainsFunc(aims, func(a profile.Site) bool { return a.Func.Name == aim.Func.Name }) && s.callable([]string{aim.Func.Name}) != nil {
			aims = append(aims, aim)
		}
	}
	return aims
}

func (s *Step) sourcesOf(site profile.Site) (sources []profile.Site) {
	if s.lineage.Origins(site.Func.Name) == nil {
		return []profile.Site{site}
	}
	for _, source := range s.lineage.Sources(site) {
		sources = append(sources, source.Site)
	}
	return sources
}

// copiesOf returns the sites after the step that came from one before it.
func (s *Step) copiesOf(source profile.Site) []profile.Site {
	if s.copies == nil {
		s.copies = map[*ir.Instr][]profile.Site{}
		for _, change := range s.step.Changes {
			if change.After == nil || !defines(s.step.After, change.After.Name) {
				continue
			}
			for _, site := range profile.Sites(change.After)[1:] {
				for _, from := range s.sourcesOf(site) {
					s.copies[from.Instr] = append(s.copies[from.Instr], site)
				}
			}
		}
	}
	if name := source.Func.Name; s.lineage.Origins(name) == nil && defines(s.step.After, name) {
		return append(slices.Clip(s.copies[source.Instr]), source)
	}
	return s.copies[source.Instr]
}
