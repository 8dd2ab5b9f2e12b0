package check

import (
	"cmp"
	"context"
	"slices"

	"weighbridge/internal/cause"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// Traced is a check that also knows what became of each finding.
type Traced struct {
	Report *finding.Report
	Last   *ir.Module
	// AtInput has the findings of step 0 by function and site.
	AtInput map[string]map[int]*finding.Finding

	follower *follower
}

// trail is the past of a site that is, or that comes from one which was, not right.
type trail struct {
	findings []*finding.Finding // about it and its ancestors
	since    *culprit           // the first step of its being in doubt without a finding; nil if it is not
}

// Trace is Run for a pipeline whose last module is shipped.
func Trace(ctx context.Context, source measure.Source, options Options) (*Traced, error) {
	f := newFollower(options)
	t := &Traced{follower: f}
	f.traced = t
	last, err := f.follow(ctx, source)
	t.Report, t.Last = f.report, last
	return t, err
}

func (t *Traced) begin(input *measure.Input) {
	t.AtInput = map[string]map[int]*finding.Finding{}
	for _, fn := range input.Functions {
		s, found := t.follower.states.Current(fn.IR.Name), map[int]*finding.Finding{}
		for i := range s.records {
			if r := &s.records[i]; r.found != nil {
				found[i], r.trail = r.found, &trail{findings: []*finding.Finding{r.found}}
			} else if r.standing >= unsure {
				r.trail = &trail{since: r.blamed}
			}
		}
		t.AtInput[fn.IR.Name] = found
	}
}

// extendTrail gives a site that a step made or changed the past of those that it came from.
func (b *blamedStep) extendTrail(s *state, i int, same *earlier) {
	var sources []earlier
	if same != nil {
		sources = []earlier{*same}
	} else {
		for _, source := range b.lineage.Sources(s.Sites[i]) {
			sources = append(sources, b.earlier(source.Site))
		}
	}
	r, past := &s.records[i], &trail{}
	if b.wasUnprofiled(s.Sites[i]) {
		past.since = &culprit{0, finding.InputPass}
	}
	for _, source := range sources {
		if source.trail != nil {
			past.findings, past.since = append(past.findings, source.trail.findings...), cmp.Or(past.since, source.trail.since)
		}
	}
	if r.found != nil && !slices.Contains(past.findings, r.found) {
		past.findings = append(past.findings, r.found)
	}
	if past.since = cmp.Or(past.since, b.culprit); r.standing < unsure || r.found != nil {
		past.since = nil
	}
	const mostKept = 64 // merging sites again and again would double them
	if past.findings = past.findings[max(0, len(past.findings)-mostKept):]; past.findings != nil || past.since != nil {
		r.trail = past
	}
}

// wasUnprofiled reports whether a site was inlined from a function that never ran in the profile, and so is a stub.
func (b *blamedStep) wasUnprofiled(site profile.Site) bool {
	if b.traced == nil || site.Instr == nil {
		return false
	}
	origins := b.lineage.Origins(site.Func.Name)
	if origins == nil {
		return false
	}
	origin := origins[site.Instr.Index]
	if origin.Func != "" || origin.Via == nil {
		return false
	}
	via := origin.Via[len(origin.Via)-1]
	caller := b.step.Before.Func(via.Func)
	if caller == nil || caller.Load() != nil {
		return false
	}
	for in := range caller.Instrs() {
		if in.Index == int(via.Index) {
			callee := b.step.Before.Func(in.CalleeName())
			return callee != nil && callee.Load() == nil && callee.IsStub()
		}
	}
	return false
}

// recordAtEnd returns the record of a site of Last, or nil if its function was not followed.
func (t *Traced) recordAtEnd(site profile.Site) *record {
	s := t.follower.states.Current(site.Func.Name)
	if !s.known() || s.idle() && site.Instr != nil || site.Slot >= profile.Slots(s.Sites) {
		return nil
	}
	r, _ := s.recordOf(site)
	return r
}

// Followed reports whether the steps told of a site of Last. They do not in a function that the profile says never runs.
func (t *Traced) Followed(site profile.Site) bool { return t.recordAtEnd(site) != nil }

// WasRight reports whether the steps left a site of Last with a claim that its counts bear out.
func (t *Traced) WasRight(site profile.Site) bool {
	r := t.recordAtEnd(site)
	return r != nil && r.standing < unsure
}

// Ancestry returns the findings about a site of Last and about those that it came from.
func (t *Traced) Ancestry(site profile.Site) []*finding.Finding {
	if r := t.recordAtEnd(site); r != nil && r.trail != nil {
		return r.trail.findings
	}
	return nil
}

// Answerable returns the finding that answers for a site of Last, which is off by the given counts.
// If the steps gave none, it adds one to the report for the likeliest step. It returns nil outside the scope.
func (t *Traced) Answerable(site profile.Site, counts []uint64, misplaced float64) *finding.Finding {
	f, r := t.follower, t.recordAtEnd(site)
	who, because := &culprit{0, finding.InputPass}, "the profile says that this code never runs"
	if r != nil {
		if r.found != nil && f.published[r.found] {
			return r.found
		}
		if who = cmp.Or(r.blamed, who); r.trail != nil {
			who = cmp.Or(r.trail.since, who)
		}
		if because = "its counts on the way are not known; it is off at the end, and this is the likeliest step"; who.step == 0 {
			because = "the input's profile does not describe this run"
		}
	}
	if !f.scope.Watches(site.Func.Name) || !f.scope.Covers(who.pass) || profile.Sum(counts) < f.MinCount {
		return nil
	}
	found := finding.New(who.step, who.pass, site, profile.ClaimOf(site))
	found.Verdict, found.Because, found.Measured, found.Misplaced = finding.Undetermined, because, slices.Clone(counts), misplaced
	cause.Between(nil, site.Func).Explain(found)
	f.identify(found)
	f.publish([]*finding.Finding{found})
	return found
}

// isShown reports whether a run shows a suspect's counts, and something more than a guess those of its sources.
func (s *suspect) isShown() bool {
	if s.state.Inferred == nil {
		return true
	}
	return s.state.Inferred[s.site] == measure.FromRun && !slices.ContainsFunc(s.sources, func(e earlier) bool { return e.likely })
}
