package repair

import (
	"fmt"
	"slices"

	"weighbridge/internal/check"
	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// standing is what a site's bounds say of its claim.
type standing uint8

const (
	right  standing = iota // within the tolerance of all counts that the bounds allow
	unsure                 // it may be off, or is not to be judged
	loose                  // it may be off, and the bounds are narrow enough to give a claim that is not
	off                    // it is off if the site runs, and the bounds give a better claim
)

// record is what is known about one site.
type record struct {
	bounds   derive.Bounds
	claim    profile.Claim
	standing standing
	// slack widens the tolerance where the bounds rest on weights that may have been rounded.
	slack float64
	// because explains the bounds of a site that is loose or off.
	because string
	// blamed is the step since which the claim, or one that it came from, has not been right.
	blamed origin
	// fresh says that the latest step is to blame, and that nothing which the site rests on was in doubt.
	fresh bool
}

// origin names a step.
type origin struct {
	step int
	pass string
}

// state is one version of a function with a record for each site.
type state struct {
	sites   []profile.Site
	records []record
	ownUnit bool // its counts are for an assumed number of entries
	rounded bool
	entries uint64 // that number
}

func (s *state) name() string { return s.sites[0].Func.Name }

// recordOf returns the record of a site before the step, or nil if its function has no profile.
func (f *follower) recordOf(site profile.Site) *record {
	s := f.states[site.Func.Name]
	if s == nil {
		return nil
	}
	return &s.records[profile.IndexOfSlot(s.sites, site.Slot)]
}

// inDoubt reports whether some claim of a function may have been off before the step.
func (f *follower) inDoubt(function string) bool {
	s := f.states[function]
	return s == nil || slices.ContainsFunc(s.records, func(r record) bool { return r.standing != right })
}

func (f *follower) firstState(fn *ir.Function, reading *premise.Reading, shared, own *derive.Result) *state {
	s := &state{sites: profile.Sites(fn), ownUnit: reading.Own != nil, rounded: reading.Rounded, entries: reading.Own.At(0).Low}
	s.records = make([]record, len(s.sites))
	for i, site := range s.sites {
		r := &s.records[i]
		if r.claim, r.bounds = profile.ClaimOf(site), own.Bounds(site); i == 0 {
			r.bounds = shared.Bounds(site)
		}
		// What the input leaves open is no pass's doing, and is not repaired.
		r.standing, r.blamed = min(f.judge(r), unsure), origin{0, finding.InputPass}
	}
	return s
}

// nextState makes the records of a function after a step. Its entry is always in the shared unit.
func (f *follower) nextState(s *step.Step, fn *ir.Function, shared, result *derive.Result) *state {
	next := &state{sites: profile.Sites(fn)}
	if old := f.states[fn.Name]; old != nil {
		next.ownUnit, next.rounded, next.entries = old.ownUnit, old.rounded, old.entries
	}
	next.records = make([]record, len(next.sites))
	next.records[0] = f.nextRecord(s, next, next.sites[0], shared)
	for i := 1; i < len(next.sites); i++ {
		next.records[i] = f.nextRecord(s, next, next.sites[i], result)
	}
	return next
}

func (f *follower) nextRecord(s *step.Step, next *state, site profile.Site, result *derive.Result) record {
	r := record{claim: profile.ClaimOf(site), blamed: origin{s.Index, s.Pass}}
	var was *record
	source, untouched := result.Source(site)
	if untouched && source.Func.Name == site.Func.Name {
		was = f.recordOf(source)
	}
	switch {
	case was == nil:
		r.bounds = result.Bounds(site)
	case was.claim.Kind == r.claim.Kind && slices.Equal(was.claim.Weights, r.claim.Weights):
		r = *was
		r.fresh = false
		return r
	default:
		r.bounds, r.slack = was.bounds, was.slack
	}
	if r.standing = f.judge(&r); r.standing < loose {
		if was != nil && was.standing != right {
			r.blamed = was.blamed
		}
		return r
	}
	reason := result.Support(site)
	if r.because = result.Explain(site); next.ownUnit && site.Kind != profile.Entry {
		r.because += fmt.Sprintf(" (counting %d calls of the function)", next.entries)
	}
	if untouched {
		reason.Sites = append(slices.Clip(reason.Sites), source)
	} else if site.Kind == profile.Entry && f.states[site.Func.Name] != nil {
		reason.Sites = append(slices.Clip(reason.Sites), site)
	}
	if f.weighRests(&r, site, reason.Sites); r.fresh {
		_, misled := check.Misled(reason.Calls, f.inDoubt, f.tolerance)
		r.fresh = !misled
	}
	return r
}

// weighRests finds out from the sites that a record's bounds rest on whether the latest step is to blame.
func (f *follower) weighRests(r *record, site profile.Site, rests []profile.Site) {
	r.fresh = true
	for _, rest := range rests {
		was, owner := f.recordOf(rest), f.states[rest.Func.Name]
		switch {
		case was == nil:
			r.fresh = false
			continue
		case rest.Kind == profile.Entry && site.Kind != profile.Entry && owner.ownUnit:
			continue
		case was.standing != right && r.fresh:
			r.fresh, r.blamed = false, was.blamed
		}
		if owner.rounded && r.bounds.Runs() {
			r.slack = max(r.slack, was.grain()/float64(r.bounds.Total.Low))
		}
	}
	r.standing = f.judge(r)
}

// grain returns how many executions half a unit of a site's weights stands for.
// Weights as small as 3:1 are taken to be meant exactly.
func (r *record) grain() float64 {
	const leastRounded = 100
	sum := profile.Sum(r.claim.Weights)
	if sum < leastRounded {
		return 0
	}
	return float64(r.bounds.Total.Low) / float64(sum) / 2
}

func (f *follower) judge(r *record) standing {
	bounds, isEntry := r.bounds, r.bounds.Shares == nil
	switch {
	case bounds.Total.High == 0 && (!isEntry || r.claim.Kind != profile.Weights), !isEntry && len(bounds.Shares) == 1:
		return right
	case r.claim.Kind == profile.Expected:
		return unsure
	case r.claim.Kind != profile.Weights:
		if bounds.Narrow(f.tolerance) && r.slack <= f.tolerance {
			return off
		}
		return unsure
	}
	width, _ := bounds.Width().Float64()
	distance := bounds.Distance(r.claim.Weights)
	switch {
	case !profile.Exceeds(distance+width, f.tolerance):
		return right
	case profile.LooksExpected(r.claim.Weights):
		return unsure
	case f.input.PlusOne && !isEntry && !profile.Exceeds(bounds.Distance(profile.LessOne(r.claim).Weights), f.tolerance):
		return unsure
	case profile.Exceeds(distance, f.tolerance+r.slack):
		return off
	case r.slack == 0 && bounds.Narrow(f.tolerance):
		return loose
	}
	return unsure
}

// provablyOff reports whether a run would find the site off.
func (r *record) provablyOff() bool { return r.standing == off && r.mendable() }

// mendable reports whether the bounds give a better claim. That of a branch which may never run is left alone.
func (r *record) mendable() bool {
	return r.standing >= loose && (r.bounds.Runs() || r.bounds.Shares == nil && r.claim.Kind == profile.Weights)
}

// describe returns the finding that a record amounts to, without an ID.
func (s *state) describe(site profile.Site, r *record, tolerance float64) *finding.Finding {
	found := finding.New(r.blamed.step, r.blamed.pass, site, r.claim)
	check.Judge(found, r.bounds, r.because, tolerance)
	found.Misplaced = s.executions(r)
	if r.claim.Kind == profile.Weights {
		found.Misplaced *= r.bounds.Distance(r.claim.Weights)
	}
	if s.rounded && site.Kind != profile.Entry {
		profile.LowestTerms(found.Derived)
	}
	return found
}

// executions returns how often a site runs at least or, for an entry, is claimed to run if that is more.
// Weights that are no counts give the executions for each call of the function.
func (s *state) executions(r *record) float64 {
	switch {
	case r.bounds.Shares == nil:
		return float64(max(r.bounds.Total.Low, profile.Sum(r.claim.Weights)))
	case s.rounded:
		return float64(r.bounds.Total.Low) / float64(max(s.entries, 1))
	}
	return float64(r.bounds.Total.Low)
}
