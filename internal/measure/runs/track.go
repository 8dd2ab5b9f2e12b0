package runs

import (
	"maps"
	"slices"

	"weighbridge/internal/measure"
	"weighbridge/internal/measure/carry"
)

// tracker follows the functions through a segment, and says which of their versions must be run.
type tracker struct {
	scope  measure.Scope
	idle   func(name string) bool // it did not run when the segment began, and no step in a segment wakes one
	time   int
	chains map[string]*chain
}

// chain is the versions of one function in a segment. The first is the one that it began with.
type chain struct {
	versions []*carry.Version
	since    []int  // by version: the time of the step that made it
	wanted   []bool // by version: a step that the user asked about begins or ends with it
	debt     carry.Debt
	ended    int // the time at which the function was killed, or 0
}

func newTracker(scope measure.Scope, idle func(string) bool) *tracker {
	return &tracker{scope: scope, idle: idle, chains: map[string]*chain{}}
}

// relevant reports whether a step can make a finding that the user asked for.
func (t *tracker) relevant(s *analysedStep) bool {
	return t.scope.Covers(s.Pass) && slices.ContainsFunc(s.edits, func(e edit) bool {
		return t.scope.Watches(e.name) || slices.ContainsFunc(e.callees, func(c callee) bool { return t.scope.Watches(c.name) })
	})
}

// step returns the functions whose versions before a step must be run.
func (t *tracker) step(s *analysedStep) (names []string) {
	t.time++
	type move struct {
		from, to *carry.Layout
		link     *carry.Link
	}
	moves := map[string]move{}
	for _, e := range s.edits {
		if moves[e.name] = (move{e.before, e.after, e.link}); e.kills {
			moves[e.name] = move{from: e.before}
		}
	}
	for _, e := range s.edits {
		for _, c := range t.calleesOf(e) {
			if m, edited := moves[c.name]; edited {
				moves[c.name] = move{from: m.from, to: m.to}
			} else {
				moves[c.name] = move{from: c.layout, to: c.layout}
			}
		}
	}
	relevant := t.relevant(s)
	for _, name := range slices.Sorted(maps.Keys(moves)) {
		if m := moves[name]; !t.idle(name) && t.advance(t.chainOf(name, m.from), m.link, m.to, relevant) {
			names = append(names, name)
		}
	}
	return names
}

func (t *tracker) calleesOf(e edit) []callee {
	if t.idle(e.name) {
		return nil
	}
	return e.callees
}

func (t *tracker) chainOf(name string, first *carry.Layout) *chain {
	if t.chains[name] == nil {
		t.chains[name] = &chain{versions: []*carry.Version{{Layout: first}}, since: []int{0}, wanted: []bool{false}}
	}
	return t.chains[name]
}

// advance reports whether the chain's last version must be run. A nil layout ends the chain.
func (t *tracker) advance(c *chain, link *carry.Link, to *carry.Layout, wanted bool) (mustRun bool) {
	if c.ended != 0 {
		return false
	}
	if wanted {
		c.wanted[len(c.wanted)-1] = true
		c.debt.Want()
	}
	if to == nil {
		c.ended = t.time
		return c.debt.End()
	}
	c.versions, c.since, c.wanted = append(c.versions, &carry.Version{Layout: to, Link: link}), append(c.since, t.time), append(c.wanted, wanted)
	if mustRun = c.debt.Advance(link, to); wanted {
		c.debt.Want()
	}
	return mustRun
}

// at returns the version that a function has at a time.
func (c *chain) at(time int) *carry.Version {
	i, found := slices.BinarySearch(c.since, time)
	if !found {
		i--
	}
	return c.versions[i]
}
