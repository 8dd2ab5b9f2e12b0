package carry

import (
	"slices"

	"weighbridge/internal/profile"
)

// Version is one of a chain: a function's code, or the same code after its callers have changed.
type Version struct {
	Layout *Layout
	Link   *Link // from the version before
	Run    bool  // Counts are those of a run
	Known  bool  // Counts are those of a run, or were carried from some
	Counts Counts
}

// source says where a run has counted an item.
type source struct {
	version, item int32 // version is none if no run has, and nowhere if the item is dead
	doubtful      bool  // it is carried across a broken link
}

const nowhere = -2

// SameCall reports whether two counts of a call agree.
type SameCall func(a, b profile.CallCount) bool

type solver struct {
	versions     []*Version
	sameCall     SameCall
	broken       []bool     // by version: its link
	revived      []bool     // by version: what was marked cold has run, so nothing is dead
	sources      [][]source // by version and item
	contradicted bool
}

// Solve carries the counts of the versions that were run to the others, as far as the links hold. The first must have been run.
// It reports false if two runs disagree on an entry count, which no change within the function explains.
func Solve(versions []*Version, sameCall SameCall) (consistent bool) {
	s := &solver{versions: versions, sameCall: sameCall, broken: make([]bool, len(versions)), revived: make([]bool, len(versions))}
	for s.trace(); s.breakLinks(); {
		s.trace()
	}
	for i, v := range versions {
		if v.Run {
			v.Known = true
		} else {
			s.fill(i)
		}
	}
	return !s.contradicted
}

func (s *solver) own(i int) []source {
	all := make([]source, len(s.versions[i].Layout.marks))
	for item := range all {
		all[item] = source{version: int32(i), item: int32(item)}
	}
	return all
}

func (s *solver) keepsAll(i int) bool {
	return s.versions[i].Link.CarriesAll() && !s.broken[i]
}

// trace finds each item's source: in the nearest run before it, or else after it.
func (s *solver) trace() {
	s.sources = make([][]source, len(s.versions))
	for i, v := range s.versions {
		switch {
		case v.Run:
			s.sources[i] = s.own(i)
		case s.keepsAll(i) && s.revived[i] == s.revived[i-1]:
			s.sources[i] = s.sources[i-1]
		default:
			s.sources[i] = s.fromEarlier(i)
		}
	}
	var later []source // of the version after i, in the nearest run after it
	var earlier []source
	for i, v := range slices.Backward(s.versions) {
		switch {
		case v.Run:
			if later, earlier = s.sources[i], nil; i > 0 && v.Link.source(0) == 0 && s.sources[i-1][0].version >= 0 {
				s.contradicted = s.contradicted || s.slot(s.sources[i-1][0]) != v.Counts.Sites.Entry()
			}
		case later != nil && s.keepsAll(i+1) && len(earlier) > 0 && &earlier[0] == &s.sources[i][0]:
			s.sources[i] = s.sources[i+1]
		default:
			later, earlier = s.fromLater(i, later), s.sources[i]
			s.sources[i] = s.combine(earlier, later)
		}
	}
}

func (s *solver) fromEarlier(i int) []source {
	v := s.versions[i]
	all := make([]source, len(v.Layout.marks))
	for item, mark := range v.Layout.marks {
		switch from := v.Link.source(item); {
		case mark == dead && !s.revived[i]:
			all[item].version = nowhere
		case from == none:
			all[item].version = none
		default:
			all[item] = s.sources[i-1][from]
			all[item].doubtful = all[item].doubtful || s.broken[i] && item > 0
		}
	}
	return all
}

// fromLater hands the sources of the next version back. There may be none.
func (s *solver) fromLater(i int, next []source) []source {
	all := slices.Repeat([]source{{version: none}}, len(s.versions[i].Layout.marks))
	for item, found := range next {
		if from := s.versions[i+1].Link.source(item); from != none {
			all[from] = found
			all[from].doubtful = found.doubtful || s.broken[i+1] && item > 0
		}
	}
	return all
}

// combine trusts a source that no broken link parts from the item, or two that agree.
func (s *solver) combine(earlier, later []source) []source {
	all := make([]source, len(earlier))
	for item, a := range earlier {
		b := later[item]
		switch trustsA, trustsB := a.version != none && !a.doubtful, b.version != none && !b.doubtful; {
		case a.version != none && b.version != none && s.equal(a, b), trustsA && !trustsB:
			all[item] = a
		case trustsB && !trustsA:
			all[item] = b
		default:
			all[item].version = none
		}
	}
	return all
}

func (s *solver) slot(from source) uint64 {
	if from.version == nowhere || s.versions[from.version].Counts.Sites == nil {
		return 0
	}
	return s.versions[from.version].Counts.Sites[from.item]
}

// call returns false if the item is an arm, or dead.
func (s *solver) call(from source) (profile.CallCount, bool) {
	if from.version == nowhere || int(from.item) < s.versions[from.version].Layout.slots {
		return profile.CallCount{}, false
	}
	v := s.versions[from.version]
	call := v.Layout.calls[int(from.item)-v.Layout.slots]
	count := v.Counts.Calls[call.index]
	count.Kind = call.kind
	return count, true
}

func (s *solver) equal(a, b source) bool {
	x, aIsCall := s.call(a)
	y, bIsCall := s.call(b)
	switch {
	case aIsCall && bIsCall:
		return s.sameCall(x, y)
	case aIsCall || bIsCall:
		return x.Runs == y.Runs
	}
	return s.slot(a) == s.slot(b)
}

// breakLinks checks what the links and the marks took for granted, and reports whether it found anything new.
func (s *solver) breakLinks() (found bool) {
	for i, v := range s.versions {
		if !s.revived[i] && s.runsCold(i) {
			s.revived[i], s.broken[i], found = true, true, true
			if i+1 < len(s.versions) {
				s.broken[i+1] = true
			}
		}
		if i == 0 || s.broken[i] || v.Link == nil {
			continue
		}
		for _, p := range v.Link.compared {
			if a, b := s.sources[i-1][p.before], s.sources[i][p.after]; a.version == none || b.version == none || !s.equal(a, b) {
				s.broken[i], found = true, true
				break
			}
		}
	}
	return found
}

// runsCold reports whether an item that is marked cold has run, or may have.
func (s *solver) runsCold(i int) bool {
	layout := s.versions[i].Layout
	for item, mark := range layout.marks {
		from := s.sources[i][item]
		switch {
		case mark == unmarked || from.version == nowhere:
		case from.version == none:
			return true
		case item < layout.slots:
			if s.slot(from) != 0 {
				return true
			}
		default:
			if count, _ := s.call(from); mark == dead && count.Runs > 0 || len(count.Values) > 1 || len(count.Values) == 1 && count.Values[0] == 0 {
				return true
			}
		}
	}
	return false
}

func (s *solver) fill(i int) {
	v, sources := s.versions[i], s.sources[i]
	v.Counts, v.Known = Counts{}, sources[0].version != none && s.slot(sources[0]) == 0
	if v.Known || slices.ContainsFunc(sources, func(from source) bool { return from.version == none }) {
		return
	}
	if v.Known = true; &sources[0] == &s.sources[i-1][0] && s.versions[i-1].Known {
		v.Counts.Sites = s.versions[i-1].Counts.Sites
	} else {
		v.Counts.Sites = make(profile.Counts, v.Layout.slots)
		for slot := range v.Counts.Sites {
			v.Counts.Sites[slot] = s.slot(sources[slot])
		}
	}
	if len(v.Layout.calls) > 0 {
		v.Counts.Calls = make(profile.CallCounts, len(v.Layout.calls))
	}
	for at, call := range v.Layout.calls {
		count, _ := s.call(sources[v.Layout.slots+at])
		count.Kind = call.kind
		v.Counts.Calls[call.index] = count
	}
}
