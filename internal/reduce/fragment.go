package reduce

import (
	"context"
	"slices"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/claims"
	"weighbridge/internal/measure/inject"
	"weighbridge/internal/measure/placeholder"
	"weighbridge/internal/measure/runs"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/shrink"
)

// basis says where a candidate's profile comes from. With any but programRun, the candidate is a
// fragment: it needs no main, may be for any target, and is never run as a whole.
type basis int

const (
	programRun   basis = iota // the counts of a run of main
	madeUpCalls               // the counts of calls that are made up anew for each candidate, so they stay true as it shrinks
	ownClaims                 // the weights that it has; for faults that need just those, such as huge or biased ones
	placeholders              // any weights, since only their presence is checked
)

// callBudget is the interpreter's operations for the made-up calls of one function.
const callBudget = 1_500_000

func checkFragment(ctx context.Context, c candidate, options check.Options) (*finding.Report, error) {
	if c.basis == placeholders {
		return check.Presence(ctx, c.module, options)
	}
	source, err := fragmentSource(ctx, c, options.Tolerance)
	if err != nil {
		return nil, err
	}
	options.EveryStep = c.basis == ownClaims // no function becomes a stub
	return check.Run(ctx, source, options)
}

func fragmentSource(ctx context.Context, c candidate, tolerance float64) (measure.Source, error) {
	if c.basis == ownClaims {
		return claims.Read(c.module, tolerance)
	}
	made, err := inject.ProfileWithin(ctx, c.module, callBudget)
	if err != nil {
		return nil, err
	}
	if c.fewCalls > 0 {
		made = made.With(fewCalls(made.Calls, c.fewCalls))
	}
	return runs.OfCalls(made), nil
}

// fewCalls gives counts that a reader can add up: it keeps the first calls of each function, and makes each a few times.
func fewCalls(calls []*inject.Call, most int) (kept []*inject.Call) {
	repeats, seen := []uint64{7, 3, 2, 5, 1}, map[string]int{}
	for _, call := range calls {
		if seen[call.Input.Function]++; seen[call.Input.Function] <= most {
			kept = append(kept, &inject.Call{Trial: call.Trial, Repeats: repeats[len(kept)%len(repeats)]})
		}
	}
	return kept
}

func (r *reducer) testFragment(ctx context.Context, c candidate) (*reproducer, error) {
	options, recorded := r.recordingOptions(c)
	report, err := checkFragment(ctx, c, options)
	if err != nil || recorded.last == nil {
		return nil, err
	}
	shown := &reproducer{candidate: c, annotated: recorded.input.Fork(), after: recorded.last}
	shown.Program = shrink.Program{Module: c.module, Counts: claimedCounts(shown.annotated), Fragment: true, KeepsClaims: c.basis == ownClaims}
	shown.doubtful = slices.ContainsFunc(report.Findings, func(f *finding.Finding) bool { return f.Step == 0 })
	return shown.choose(report, recorded.steps, nil), nil
}

// claimedCounts lets the claims of a loaded module stand in for its counts.
func claimedCounts(m *ir.Module) profile.ModuleCounts {
	counts := profile.ModuleCounts{}
	for _, f := range m.Funcs() {
		if !f.Defined || profile.EntryClaim(f).Kind == profile.Weights && profile.Idle(f) {
			continue
		}
		sites := profile.Sites(f)
		counts[f.Name] = make(profile.Counts, profile.Slots(sites))
		for _, site := range sites {
			copy(counts[f.Name].Of(site), profile.ClaimOf(site).Weights)
		}
	}
	return counts
}

// onBasis readies a loaded module to be a candidate.
func onBasis(m *ir.Module, b basis) *ir.Module {
	switch b {
	case madeUpCalls:
		return withoutClaims(m)
	case placeholders:
		return placeholder.Fill(m)
	}
	return m
}

// withoutClaims keeps hints, which are a part of the code, and the counts on calls, which a made-up profile rewrites.
func withoutClaims(m *ir.Module) *ir.Module {
	bare := m.Fork()
	for _, f := range m.Funcs() {
		if !f.Defined {
			continue
		}
		f = f.Clone()
		for _, site := range profile.Sites(f) {
			if site.Kind.Basic() && profile.ClaimOf(site).Kind != profile.Expected {
				profile.SetClaim(site, profile.Claim{})
			}
		}
		bare.SetFunc(f)
	}
	return bare
}

// improveBasis puts a fragment on the counts of real calls, if it has shrunk so far that they
// show the finding. One that came from a program is made a program again, if it can be.
func (r *reducer) improveBasis(ctx context.Context) bool {
	fragment := r.best
	if fragment.basis == ownClaims {
		c := r.candidateOf(withoutClaims(fragment.Module))
		if c.basis = madeUpCalls; r.takeFirst(ctx, []candidate{c}) {
			return true
		}
	}
	if fragment.Fragment && fragment.basis != placeholders && r.options.Engine != nil {
		r.carve(ctx)
	}
	return r.best != fragment
}

// simplifyCounts looks for a few calls whose counts show the finding, also to a check that has only the claims.
func (r *reducer) simplifyCounts(ctx context.Context) {
	for _, calls := range []int{3, 6, 12, 0} {
		c := r.candidateOf(r.best.Module)
		c.fewCalls = calls
		shown, _ := r.test(ctx, c)
		if shown == nil {
			continue
		}
		c.module, c.basis = shown.annotated, ownClaims
		c.accepts = func(f *finding.Finding) bool { return goalOf(f) == r.goal }
		if byClaims, _ := r.test(ctx, c); byClaims != nil {
			r.best = shown
			return
		}
	}
}
