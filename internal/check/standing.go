package check

import (
	"weighbridge/internal/finding"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// standing is what a site's counts say of its claim.
type standing uint8

const (
	right  standing = iota // within the tolerance of all the counts that the site may have
	exempt                 // it is a hint, or its counts differ between runs
	unsure                 // it may be off
	loose                  // it may be off, and the counts are known well enough to give a claim that is not
	off                    // it is off if the site runs
)

// record is how one site stands.
type record struct {
	standing standing
	err      float64          // at least; 1 where there is no claim
	blamed   *culprit         // since when it, or a site that it came from, has not been right
	found    *finding.Finding // about it, or about the site that it is a mere copy of
	trail    *trail           // where fates are traced
	fault    *fault           // for a mender, if it is loose or off
	refit    *refit           // for a mender: weights that give a block its frequency back
	proof    *proof           // for a mender: what vouches for its bounds; nil if the claims themselves do
}

// culprit names a step.
type culprit struct {
	step int
	pass string
}

// state is a function with a record for each site.
type state struct {
	*measure.Function
	claims  []profile.Claim // the version's, or those that a mender wrote
	records []record        // nil if the counts are not known; only the entry's if it never ran
	trips   []tripRecord
	calls   []*callRecord // in order
}

func (s *state) known() bool { return s != nil && s.records != nil }

func (s *state) idle() bool { return s.Counts.Total(0).High == 0 }

// recordOf returns the record of one of the function's sites.
func (s *state) recordOf(site profile.Site) (*record, int) {
	if i := profile.IndexOfSlot(s.Sites, site.Slot); i < len(s.records) {
		return &s.records[i], i
	}
	return &record{}, 0
}

// mendable reports whether the counts give a site a better claim. That of a branch which may never run is left alone.
func (s *state) mendable(i int) bool {
	return s.records[i].standing >= loose && (s.Counts.Total(i).Low > 0 || i == 0 && s.claims[0].Kind == profile.Weights)
}

// isOff reports whether any run would find a site off.
func (s *state) isOff(i int) bool { return s.records[i].standing == off && s.mendable(i) }

// off counts such sites of the basic kinds.
func (s *state) off() (sites int) {
	for i := range s.records {
		if s.isOff(i) && s.Sites[i].Kind.Basic() {
			sites++
		}
	}
	return sites
}

func newState(fn *measure.Function) *state {
	s := &state{Function: fn, claims: fn.Claims}
	switch {
	case fn.Counts == nil:
	case s.idle():
		s.records = make([]record, 1)
	default:
		s.records = make([]record, len(fn.Sites))
	}
	return s
}

// judged returns the state of a function that has no past.
func (f *follower) judged(fn *measure.Function) *state {
	s := newState(fn)
	for i := range s.records {
		s.records[i] = f.judge(s, i)
	}
	s.trips = f.judgeTrips(s)
	return s
}

// judge compares a site's claim with its counts.
func (f *follower) judge(s *state, i int) record {
	claim, counts, isEntry := s.claims[i], s.Counts, i == 0
	claimsCalls := isEntry && claim.Kind == profile.Weights
	switch {
	case s.Unstable != nil && s.Unstable[i], f.sampled && s.Sites[i].Arms == 1:
		return record{standing: exempt}
	case counts.Total(i).High == 0 && !claimsCalls:
		return record{}
	case claim.Kind == profile.Expected:
		return record{standing: exempt}
	case !isEntry && s.Sites[i].Arms == 1 && (claim.Kind == profile.Weights || !f.input.Measured):
		return record{}
	case claim.Kind != profile.Weights && counts.Narrow(i, f.Tolerance) && counts.Margin(i) <= f.Tolerance:
		return record{standing: off, err: 1}
	case claim.Kind != profile.Weights:
		return record{standing: unsure, err: 1}
	}
	least, most := counts.Error(i, claim.Weights)
	if !profile.Exceeds(most, f.Tolerance) {
		return record{err: least}
	}
	r := record{standing: unsure, err: least}
	wrong, narrow := profile.Exceeds(least, f.Tolerance), counts.Narrow(i, f.Tolerance)
	if !wrong && !narrow || f.mayBeMeant(s, i) {
		return r
	}
	if margin := max(counts.Margin(i), f.noise(claim)); profile.Exceeds(least, f.Tolerance+margin) {
		r.standing = off
	} else if margin == 0 && narrow {
		r.standing = loose
	}
	return r
}

// mayBeMeant reports whether weights that miss their counts may do so by a compiler's design.
func (f *follower) mayBeMeant(s *state, i int) bool {
	claim := s.claims[i]
	if (!f.input.Measured || f.input.MadeUp) && profile.LooksExpected(claim.Weights) {
		return true
	}
	if !f.input.PlusOne || i == 0 {
		return false
	}
	least, _ := s.Counts.Error(i, profile.LessOne(claim).Weights)
	return !profile.Exceeds(least, f.Tolerance)
}
