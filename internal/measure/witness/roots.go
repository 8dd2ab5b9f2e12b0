package witness

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// localRoots returns the functions whose calls bear on a site: its own, the changed ones that call
// it, those that it came from, and then the others that the step affected.
func (s *Step) localRoots(site profile.Site) []string {
	own := site.Func.Name
	roots := []string{own}
	for _, change := range s.step.Changes {
		if change.After != nil && (slices.Contains(callees(change.Before), own) || slices.Contains(callees(change.After), own)) {
			roots = append(roots, change.After.Name)
		}
	}
	for _, source := range s.lineage.Sources(site) {
		roots = append(roots, source.Site.Func.Name)
	}
	if s.step.Function != "" {
		roots = append(roots, s.step.Function)
	}
	return s.callable(append(roots, s.affected...))
}

// wholeRoots returns main or, failing that, the nearest functions that lead to a site and that other modules can call.
func (s *Step) wholeRoots(site profile.Site) []string {
	if defines(s.step.After, "main") {
		return s.callable([]string{"main"})
	}
	callers := map[string][]string{}
	for _, m := range []*ir.Module{s.step.Before, s.step.After} {
		for _, f := range m.Funcs() {
			for _, callee := range callees(f) {
				callers[callee] = append(callers[callee], f.Name)
			}
		}
	}
	var roots []string
	seen := map[string]bool{}
	for queue := []string{site.Func.Name}; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !seen[name] {
			seen[name], queue = true, append(queue, callers[name]...)
			if f := s.step.After.Func(name); f != nil && !ir.IsLocal(f.Linkage()) {
				roots = append(roots, name)
			}
		}
	}
	return s.callable(roots)
}

// callable returns the first few distinct functions that both sides define.
func (s *Step) callable(names []string) (roots []string) {
	for _, name := range names {
		if len(roots) < mostRoots && !slices.Contains(roots, name) && defines(s.step.Before, name) && defines(s.step.After, name) {
			roots = append(roots, name)
		}
	}
	return roots
}
