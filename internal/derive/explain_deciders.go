package derive

import (
	"fmt"
	"slices"

	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// describeDeciders names the sites before the step that bear on one which has no pair.
// Those that test what it tests explain it best; the others only lie on the way to it.
func (r *relation) describeDeciders(e *explanation, p point) {
	passed := r.deciders(p)
	for _, q := range passed {
		e.restOn(r.siteAt(q))
	}
	subjects := r.subjects(p)
	related := func(q point) bool {
		return slices.ContainsFunc(r.subjects(q), func(subject symbolic.Term) bool { return slices.Contains(subjects, subject) })
	}
	testers := slices.DeleteFunc(slices.Clone(passed), func(q point) bool { return !related(q) })
	if len(testers) == 0 && e.narrow() {
		testers = r.testersLike(p)
	}
	switch {
	case len(testers) > 0 && e.narrow():
		e.say("it runs %s, and its condition follows from %s before the step", e.runs(), r.outcomes(e, testers))
	case len(testers) > 0:
		e.say("it runs %s, and is only partly settled by %s before the step", e.runs(), r.outcomes(e, testers))
	case len(passed) > 0 && e.narrow():
		e.say("it runs %s, and each of its arms goes with certain ways through %s before the step", e.runs(), r.outcomes(e, passed))
	}
}

// outcomes lists sites before the step with their counts.
func (r *relation) outcomes(e *explanation, sites []point) string {
	var items []string
	for _, q := range sites {
		if item := fmt.Sprintf("%s (%s)", e.name(r.siteAt(q)), e.went(r.siteAt(q))); !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return list(items)
}

// subjects returns the values that the tests of a site's condition are about.
func (u *unit) subjects(p point) []symbolic.Term {
	site := u.at(p)
	if site.in.Op == ir.OpSwitch {
		tested := u.code(site.frame, site.in.Args[0]) // which makes the table
		base, _ := u.table.Offset(tested)
		return []symbolic.Term{base}
	}
	var subjects []symbolic.Term
	if site.in.Op != ir.OpIndirectBr {
		for _, test := range u.tests(site) {
			subjects = append(subjects, u.subject(test))
		}
	}
	return subjects
}

// testersLike returns the function's sites before the step that may have run, and that test a value which p tests.
func (r *relation) testersLike(p point) (sites []point) {
	const mostTesters = 64 // of one value
	if r.testers == nil {
		r.testers = make(map[symbolic.Term][]point)
		for _, site := range r.root.sites[1:] {
			if q := r.root.point(site.Instr); r.root.mayRun(site.Block()) {
				for _, subject := range r.subjects(q) {
					r.testers[subject] = append(r.testers[subject], q)
				}
			}
		}
	}
	for _, subject := range r.subjects(p) {
		sites = append(sites, r.testers[subject][:min(len(r.testers[subject]), mostTesters)]...)
	}
	return sites
}

// sources returns the sites before the step that one after it is, is a copy of, or was built in the stead of.
func (r *relation) sources(p point) []point {
	if a := r.at(p); r.cameFromSite(a) {
		return []point{a.origin}
	}
	return slices.DeleteFunc(r.testersLike(p), func(q point) bool { return r.at(q).images > 0 })
}

// deciders returns the sites before the step whose arms go with those of a site that has no pair.
func (r *relation) deciders(p point) (sites []point) {
	for _, i := range r.pathsThrough(p) {
		path := r.graph.paths[i]
		grouped := slices.IndexFunc(path.open, func(g group) bool { return slices.ContainsFunc(g, func(t tally) bool { return t.point == p }) })
		tallies := path.tallies
		if grouped >= 0 {
			tallies = path.open[grouped]
		} else if from := r.graph.nodes[path.from]; from.kind == decided && !slices.ContainsFunc(tallies, func(t tally) bool { return t.alone && !r.isAfter(t.point) }) {
			sites = append(sites, from.before)
		}
		for _, t := range tallies {
			if !r.isAfter(t.point) && r.at(t.point).in.Call == nil && (grouped >= 0 || t.alone || r.at(p).in.Op == ir.OpSelect) {
				sites = append(sites, t.point)
			}
		}
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}
