package check

import (
	"cmp"
	"slices"

	"weighbridge/internal/check/waiver"
	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/placeholder"
	"weighbridge/internal/measure/witness"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// blamedStep is a step with the sites that it may have put off, and what deriving it showed.
type blamedStep struct {
	*follower
	step         *measure.Step
	lineage      *step.Lineage
	culprit      *culprit
	time         int // the states before the step are at time-1, and those after it at time
	offAfter     int
	suspects     []*suspect
	flows        []*flowChange
	callSuspects []*callSuspect

	views map[*state]*blockView // made as they are needed

	seeksTwins bool
	waivers    *waiver.Judge
	witnesses  *witness.Step             // nil until they are needed
	limits     map[derive.Limit][]string // the functions that were not solved
	outside    []finding.Outside
	reach      finding.Reach
}

// suspect is a site that is loose or off after a step, and that was not simply carried over.
type suspect struct {
	before, state *state
	site          int // -1 for one that has no slots
	sources       []earlier
	// finding is nil if the site is not to be reported: it is out of scope, not surely off, or a mere copy of one that was off.
	finding *finding.Finding
	// earlierFinding explains an inherited one.
	earlierFinding *finding.Finding
}

// earlier is a site before the step.
type earlier struct {
	*record
	site   profile.Site
	claim  profile.Claim
	likely bool // its counts are a guess
}

// earlier looks up a site of the step's Before. One of a function without a profile is unsure.
func (b *blamedStep) earlier(site profile.Site) earlier {
	switch s := b.states.At(site.Func.Name, b.time-1); {
	case s == nil:
		return earlier{record: &record{standing: unsure, blamed: b.culprit}, site: site}
	case !s.known():
		return earlier{record: &record{}, site: site}
	default:
		r, i := s.recordOf(site)
		return earlier{r, site, s.claims[i], s.Inferred != nil && s.Inferred[i] == measure.Likely}
	}
}

func (e earlier) inDoubt() bool { return e.standing >= unsure }

// blame enters a step's counts, and finds the sites that it put off.
func (f *follower) blame(s *measure.Step) *blamedStep {
	for _, fn := range s.Refreshed {
		f.refresh(fn)
	}
	f.states.Now++
	b := &blamedStep{follower: f, step: s, lineage: s.Lineage(), culprit: &culprit{s.Index, s.Pass}, time: f.states.Now}
	for _, update := range s.Updates {
		var after *state
		if update.Function != nil {
			after = b.follow(update)
			b.followFlow(update, after)
			b.followCalls(after)
		}
		f.set(update.Name, after)
	}
	b.offAfter = f.off
	return b
}

// refresh replaces a function by another reading of the same code.
func (f *follower) refresh(fn *measure.Function) {
	name := fn.IR.Name
	if old := f.states.Current(name); old.known() && (old.idle() || old.SameSites(fn.Version)) {
		f.set(name, &state{Function: fn, claims: fn.Claims, records: old.records, trips: f.rereadTrips(old, fn), calls: rereadCalls(old, fn.IR)})
	} else {
		f.set(name, f.firstState(fn))
	}
}

// follow returns the state of a function after the step.
func (b *blamedStep) follow(update measure.Update) *state {
	before, s := b.states.Current(update.Name), newState(update.Function)
	for i := range s.records {
		var same *earlier
		if update.Same != nil && update.Same[i] >= 0 && before.known() && s.Unstable == nil {
			was := int(update.Same[i])
			if was < len(before.records) && before.claims[was].Equal(s.claims[i]) {
				s.records[i] = before.records[was]
				continue
			}
			same = new(b.earlier(before.Sites[was]))
		}
		r := &s.records[i]
		*r = b.judge(s, i)
		if r.blamed = b.culprit; same != nil && same.standing != right {
			r.blamed, r.found = same.blamed, same.found
		}
		if same != nil {
			r.proof = same.proof
		}
		// A repair may come to rest on the bounds of a site that is only unsure.
		wanted := r.standing >= loose || r.standing != right && b.mender != nil && same == nil
		if wanted && (before == nil || before.known()) {
			b.suspect(&suspect{before: before, state: s, site: i}, same)
		}
		if b.traced != nil {
			b.extendTrail(s, i, same)
		}
	}
	return s
}

// suspect compares a site with those that it came from.
func (b *blamedStep) suspect(s *suspect, same *earlier) {
	inScope := b.scope.Covers(b.step.Pass) && b.scope.Watches(s.state.IR.Name)
	if !inScope && b.mender == nil {
		return
	}
	if same != nil {
		s.sources = []earlier{*same}
	} else {
		for _, source := range b.lineage.Sources(s.state.Sites[s.site]) {
			s.sources = append(s.sources, b.earlier(source.Site))
		}
	}
	excused := b.step.Pass == placeholder.Pass || isUnmarkedHint(s.before, s.state, s.site) || slices.ContainsFunc(s.sources, func(source earlier) bool { return b.excuses(source, s) })
	if inScope && !excused && !b.wasUnprofiled(s.state.Sites[s.site]) && s.state.isOff(s.site) {
		s.finding = s.state.describe(s.site)
		s.finding.Step, s.finding.Pass = b.step.Index, b.step.Pass
	}
	s.state.records[s.site].found = cmp.Or(s.finding, findingAmong(s.sources))
	if s.finding != nil || b.mender != nil {
		b.suspects = append(b.suspects, s)
	}
}

// isUnmarkedHint reports whether the weights stand for llvm.expect. Before LLVM 19 they are not marked so.
func isUnmarkedHint(before, s *state, site int) bool {
	return profile.LooksExpected(s.claims[site].Weights) && before != nil && profile.CallsExpect(before.IR)
}

// excuses reports whether a site is no further off than one that it came from.
func (b *blamedStep) excuses(source earlier, s *suspect) bool {
	madeUp := source.claim.Kind != profile.Weights && s.state.claims[s.site].Kind == profile.Weights
	switch {
	case source.claim.Kind == profile.Expected:
		return true
	case !source.inDoubt(), madeUp:
		return false
	}
	return !profile.Exceeds(s.state.records[s.site].err, source.err+b.Tolerance)
}
