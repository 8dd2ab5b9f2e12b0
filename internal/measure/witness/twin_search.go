package witness

import (
	"context"
	"slices"
	"strings"

	"weighbridge/internal/derive"
	"weighbridge/internal/engine/search"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// TwinSearch looks for the twins of the sites that share a world. It needs nothing
// else of its step, so it can run beside other searches, and after the source has moved on.
type TwinSearch struct {
	concerned map[string]bool
	step      *step.Step
	world     *world // if the step has one that will do
	quests    []quest
}

// quest is the search for one site's twin.
type quest struct {
	site     profile.Site
	aims     []profile.Site
	premises derive.Premises
	found    func(Twin)
}

// AskTwin notes that a site's twin is wanted: two runs such that no claim for it is within the tolerance of both.
// If one of TwinSearches finds some, it passes on the widest, and prefers runs that take only the arms which the premises let run.
func (s *Step) AskTwin(site profile.Site, premises derive.Premises, found func(Twin)) {
	aims := s.aimsFor(site)
	t := s.searchFor(aims)
	known := make(map[string]*derive.Known, len(t.concerned))
	for name := range t.concerned {
		known[name] = premises.Of(name)
	}
	t.quests = append(t.quests, quest{site, aims, derive.AnyCounts(nil).With(known), found})
}

// searchFor returns one whose world holds no more than the functions of some sites, so that their calls are few kinds of vector.
func (s *Step) searchFor(aims []profile.Site) *TwinSearch {
	var roots []string
	isLocal := len(s.step.Changes) == 1 && len(s.affected) <= 1
	if isLocal {
		roots = s.changedOrAffected()
	} else {
		for _, aim := range aims {
			roots = append(roots, aim.Func.Name)
		}
		slices.Sort(roots)
	}
	key := strings.Join(roots, "\x00")
	if s.searchAt[key] == nil {
		t := &TwinSearch{step: s.step, concerned: s.withInlined(roots)}
		if isLocal {
			t.world = s.local
		}
		s.searchAt[key], s.searches = t, append(s.searches, t)
	}
	return s.searchAt[key]
}

// TwinSearches returns those that have been asked for since it was last called. The Step must not be used while they run.
func (s *Step) TwinSearches() (searches []*TwinSearch) {
	searches, s.searches = s.searches, nil
	clear(s.searchAt)
	return searches
}

// Twin asks for one twin, and searches at once.
func (s *Step) Twin(ctx context.Context, site profile.Site, premises derive.Premises, tolerance float64) (twin Twin, found bool) {
	s.AskTwin(site, premises, func(t Twin) { twin, found = t, true })
	for _, t := range s.TwinSearches() {
		t.Run(ctx, tolerance)
	}
	return twin, found
}

// Run searches. It may be called once.
func (t *TwinSearch) Run(ctx context.Context, tolerance float64) {
	w, quests := t.world, t.quests
	if w == nil {
		w = worldOf(t.step, t.concerned)
	}
	*t = TwinSearch{}
	for _, q := range quests {
		if twin, found := w.seekTwin(ctx, q, tolerance); found {
			q.found(twin)
		}
	}
}

// Limits on the search for twins, in operations.
const (
	leastEffort = 200_000
	mostEffort  = 8 * leastEffort
	// blindEffort is the most for a site that no call has reached, since a longer search seldom gets there.
	blindEffort = 2 * leastEffort
	twinBudget  = 20 * leastEffort // for one function; beyond it a site gets only the least effort, and beyond twice that none
	twinFuel    = 16_000           // of one call; a longer one is seldom a sum of others
)

// seekTwin doubles its effort as long as it fails.
func (w *world) seekTwin(ctx context.Context, q quest, tolerance float64) (Twin, bool) {
	reaches := func(c *Call) bool { return c.reaches(q.site) }
	for effort := int64(leastEffort); effort <= blindEffort || effort <= mostEffort && slices.ContainsFunc(w.calls, reaches); effort *= 2 {
		for _, aim := range q.aims {
			if twin, found := w.widestTwin(q.site, q.premises, tolerance); found {
				return twin, true
			}
			w.searchOn(ctx, aim, effort)
		}
	}
	return w.widestTwin(q.site, q.premises, tolerance)
}

// searchOn aims the one search of a function at a site.
func (w *world) searchOn(ctx context.Context, aim profile.Site, effort int64) {
	root := aim.Func.Name
	s := w.ongoing[root]
	if s == nil {
		s = search.New(w.after, root, search.Options{Globals: w.globals, Seed: uint64(w.searches), Fuel: twinFuel, Trials: callsPerRoot, Alike: alikeCalls})
		w.ongoing[root], w.searches = s, w.searches+1
	}
	if s.Steps < twinBudget || effort == leastEffort && s.Steps < 2*twinBudget {
		w.admit(s.More(ctx, effort, int(effort/leastEffort)*quietCalls, around(aim)))
	}
}
