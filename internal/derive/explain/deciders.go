package explain

import (
	"fmt"
	"slices"

	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/symbolic"
)

// describeDeciders names the sites before the step that bear on one which has no pair.
// Those that test what it tests explain it best; the others only lie on the way to it.
func (e *explanation) describeDeciders(r *equate.Relation, p match.Point) {
	passed := r.Deciders(p)

	testers := slices.DeleteFunc(slices.Clone(passed), func(q match.Point) bool { return !r.Match.ShareSubject(r.Match.At(p), r.Match.At(q)) })
	if len(testers) == 0 && e.narrow() {
		testers = e.testersLike(r.Match, p)
	}
	switch {
	case len(testers) > 0 && e.narrow():
		e.say("%sits condition follows from %s before the step", e.itRunsAnd(""), e.outcomes(r, testers))
	case len(testers) > 0:
		e.say("%sis only partly settled by %s before the step", e.itRunsAnd("it "), e.outcomes(r, testers))
	case len(passed) > 0 && e.narrow():
		e.say("%s its arms goes with certain ways through %s before the step", e.itRunsAnd("")+"each of", e.outcomes(r, passed))
	}
}

// outcomes lists sites before the step with their counts.
func (e *explanation) outcomes(r *equate.Relation, sites []match.Point) string {
	var items []string
	for _, q := range sites {
		item := e.name(r.Match.SiteAt(q))
		if went := e.went(r.Match.SiteAt(q)); went != "" {
			item = fmt.Sprintf("%s (%s)", item, went)
		}
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return list(items)
}

// testersLike returns the function's sites before the step that may have run, and that test a value which p tests.
func (x *Explainer) testersLike(m *match.Match, p match.Point) (sites []match.Point) {
	const mostTesters = 64 // of one value
	testers := x.testers[m]
	if testers == nil {
		testers = make(map[symbolic.Term][]match.Point)
		x.testers[m] = testers
		for _, site := range m.Root.Sites[1:] {
			if q := m.Root.Point(site.Instr); m.Root.MayRun(site.Block()) {
				for _, subject := range m.Subjects(m.At(q)) {
					testers[subject] = append(testers[subject], q)
				}
			}
		}
	}
	for _, subject := range m.Subjects(m.At(p)) {
		sites = append(sites, testers[subject][:min(len(testers[subject]), mostTesters)]...)
	}
	return sites
}
