package check

import (
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// claimScale relates a profile's numbers to the counts of one run.
type claimScale struct {
	runs    uint64 // how many runs the entry counts add up
	plusOne bool   // every weight is a count plus one
}

func scaleOf(m *ir.Module, counts profile.ModuleCounts) claimScale {
	scale := claimScale{runs: 1}
	if main := m.Func("main"); main != nil {
		if claim := profile.EntryClaim(main); claim.Kind == profile.Weights {
			scale.runs = max(claim.Weights[0]/max(counts["main"].Entry(), 1), 1)
		}
	}
	votes := 0
	for _, f := range m.Funcs() {
		if counts[f.Name] == nil {
			continue
		}
		for _, site := range profile.Sites(f)[1:] {
			claim, measured := profile.ClaimOf(site), counts[f.Name].Of(site)
			if claim.Kind != profile.Weights || profile.Sum(measured) == 0 {
				continue
			}
			if slices.Contains(claim.Weights, 0) {
				return scale
			}
			votes += plusOneVote(claim, measured, scale.runs)
		}
	}
	scale.plusOne = votes > 0
	return scale
}

// plusOneVote is 1 if a site's weights are its counts plus one, and -1 if they are the counts.
func plusOneVote(claim profile.Claim, measured []uint64, runs uint64) int {
	switch profile.Sum(claim.Weights) {
	case profile.Sum(measured) * runs:
		return -1
	case profile.Sum(measured)*runs + uint64(len(measured)):
		return 1
	}
	return 0
}

// standing is how one site's claim compares with its counts.
type standing struct {
	err      float64 // 1 where the site ran and has no claim
	off      bool
	suspect  bool // off, or right only thanks to the allowance for clang's added one
	unstable bool
}

// funcState is a version of a function with its counts.
type funcState struct {
	*version
	counts    profile.Counts
	standings []standing // by site; nil if the counts are not known
	off       int
	evidence  *finding.Evidence // shared by its findings
}

func (s *funcState) known() bool { return s != nil && s.standings != nil }

func (c *checker) newState(v *version, counts profile.Counts) *funcState {
	state := &funcState{version: v, counts: counts, standings: make([]standing, len(v.sites))}
	for i, site := range v.sites {
		if counts == nil && i > 0 {
			break
		}
		if state.standings[i] = c.standingOf(site, v.claims[i], counts.Of(site)); state.standings[i].off {
			state.off++
		}
	}
	return state
}

func (c *checker) standingOf(site profile.Site, claim profile.Claim, measured []uint64) standing {
	switch {
	case claim.Kind == profile.Expected, claim.Kind != profile.Weights && profile.Sum(measured) == 0:
		return standing{}
	case claim.Kind != profile.Weights:
		return standing{err: 1, off: true, suspect: true}
	case site.Kind == profile.Entry:
		measured = []uint64{measured[0] * c.scale.runs}
	case site.Arms == 1:
		return standing{}
	}
	s := standing{err: profile.Error(claim, measured)}
	s.suspect = profile.Exceeds(s.err, c.Tolerance)
	s.off = s.suspect
	if s.off && c.scale.plusOne && site.Kind != profile.Entry {
		s.off = profile.Exceeds(profile.Error(profile.LessOne(claim), measured), c.Tolerance)
	}
	return s
}

// markUnstable takes a site out of the comparison.
func (s *funcState) markUnstable(i int) {
	if s.standings[i].off {
		s.off--
	}
	s.standings[i].off, s.standings[i].unstable = false, true
}

// ledger holds the state of each definition after each step of the current window.
type ledger struct {
	now     int // how many steps have been entered
	history map[string][]ledgerEntry
	grown   []string // the functions with more than one entry
	off     int      // sites off in the watched functions now
}

type ledgerEntry struct {
	since int
	state *funcState // nil once the function is gone
}

func newLedger() *ledger { return &ledger{history: map[string][]ledgerEntry{}} }

// at returns a function's state after the given number of steps, or nil if it had no body then.
func (l *ledger) at(name string, time int) *funcState {
	entries := l.history[name]
	i, found := slices.BinarySearchFunc(entries, time, func(e ledgerEntry, time int) int { return e.since - time })
	if !found {
		i--
	}
	if i < 0 {
		return nil
	}
	return entries[i].state
}

func (l *ledger) current(name string) *funcState { return l.at(name, l.now) }

func (l *ledger) set(name string, state *funcState, watched bool) {
	if old := l.current(name); old != nil && watched {
		l.off -= old.off
	}
	if state != nil && watched {
		l.off += state.off
	}
	entries := l.history[name]
	if n := len(entries); n > 0 && entries[n-1].since == l.now {
		entries = entries[:n-1]
	} else if n == 1 {
		l.grown = append(l.grown, name)
	}
	l.history[name] = append(entries, ledgerEntry{l.now, state})
}

// forgetPast drops every state but the current ones.
func (l *ledger) forgetPast() {
	for _, name := range l.grown {
		entries := l.history[name]
		l.history[name] = []ledgerEntry{entries[len(entries)-1]}
	}
	l.grown = nil
}
