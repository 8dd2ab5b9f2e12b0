package check

import (
	"context"

	"weighbridge/internal/bug"
	"weighbridge/internal/cause"
	"weighbridge/internal/check/waiver"
	"weighbridge/internal/finding"
	"weighbridge/internal/measure"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// follower is the measure.Observer that makes a report.
type follower struct {
	Options
	twinSteps map[string]int // by pass
	twins     *twinSearches
	scope     measure.Scope
	mender    Mender  // nil in a check
	traced    *Traced // nil unless the fate of findings is wanted

	input    *measure.Input
	sampled  bool             // its profile comes from samples
	summary  *profile.Summary // nil if it has none
	states   measure.Timeline[state]
	off      int // sites, in the watched functions
	unproven int // sites that a mender was not offered for want of evidence
	ids      finding.IDMaker
	report   *finding.Report

	symbols     *profile.Symbols
	claimsCalls bool // some call has had a claim

	published map[*finding.Finding]bool
}

// Begin checks step 0.
func (f *follower) Begin(input *measure.Input) {
	f.input, f.states, f.off, f.unproven, f.ids = input, measure.Timeline[state]{}, 0, 0, finding.NewIDMaker()
	f.sampled, f.summary = profile.Sampled(input.Module), profile.ReadSummary(input.Module)
	f.symbols, f.claimsCalls = profile.NewSymbols(input.Module), false
	f.published = map[*finding.Finding]bool{}
	f.report = &finding.Report{
		Optimizer: f.Optimizer.Version(), Pipeline: f.Pipeline, Tolerance: f.Tolerance,
		Steps: []finding.StepSummary{}, Findings: []*finding.Finding{},
	}
	first := f.newTally()
	for _, fn := range input.Module.Funcs() {
		if fn.Defined {
			first.addSites(fn)
		}
	}
	var suspects []*suspect
	for _, fn := range input.Functions {
		s := f.firstState(fn)
		first.addOff(s)
		first.addFlowsOff(s, input.Module, f.Tolerance)
		suspects = append(suspects, f.inputTrips(s)...)
		suspects = append(suspects, f.inputCalls(s)...)
		f.set(fn.IR.Name, s)
		for i := range s.records {
			if s.isOff(i) && f.scope.Watches(fn.IR.Name) {
				s.records[i].found = inputFinding(s, i)
				suspects = append(suspects, &suspect{state: s, site: i, finding: s.records[i].found})
			}
		}
	}
	findings := f.admit(suspects)
	for _, contradiction := range input.Contradictions {
		if fn := contradiction.Site.Func; f.scope.Watches(fn.Name) {
			f.off++
			found := f.contradictionFinding(contradiction)
			cause.Between(nil, fn).Explain(found)
			if f.identify(found); f.KeepEvidence {
				found.Evidence = &finding.Evidence{After: fn}
			}
			findings = append(findings, found)
		}
	}
	f.report.Input, f.report.InputByKind, f.report.Result = first.basic, first.others, first.basic
	if f.Pass == "" {
		f.publish(findings)
	}
	if f.traced != nil {
		f.traced.begin(input)
	}
	if f.mender != nil {
		f.mender.Begin()
	}
}

// firstState judges a function of the input. Claims that are their own premises cannot be off.
func (f *follower) firstState(fn *measure.Function) *state {
	s, input := f.judged(fn), &culprit{0, finding.InputPass}
	for i := range s.records {
		unsampled := f.sampled && s.claims[i].Kind != profile.Weights
		if s.records[i].blamed = input; !f.input.Measured || unsampled {
			s.records[i].standing = min(s.records[i].standing, unsure)
		}
	}
	s.calls = f.firstCalls(s, input)
	return s
}

func inputFinding(s *state, i int) *finding.Finding {
	found := s.describe(i)
	found.Waived = waiver.ForInput().Reason(s.Sites[i])
	found.Verdict, found.Because = finding.Undetermined, "the input's profile does not describe this run"
	if found.Kind != finding.Wrong {
		found.Because = "the input's profile says nothing about this site"
	}
	return found
}

func (f *follower) contradictionFinding(contradiction premise.Contradiction) *finding.Finding {
	found := finding.New(0, finding.InputPass, contradiction.Site, profile.ClaimOf(contradiction.Site))
	// Which of the claims is the wrong one cannot be known, so nothing is derived.
	found.Verdict, found.Because = finding.Impossible, "the profile contradicts itself, so this function is left alone: "+contradiction.Because
	found.Waived = waiver.ForInput().Reason(contradiction.Site)
	if contradiction.Bounds.Counts != nil {
		found.Bounds = ranges(contradiction.Bounds)
	}
	return found
}

func (f *follower) set(name string, s *state) {
	if f.scope.Watches(name) {
		if old := f.states.Current(name); old != nil {
			f.off -= old.off()
		}
		if s != nil {
			f.off += s.off()
		}
	}
	f.states.Set(name, s)
}

// Steps blames the steps in order, and then gives their verdicts in parallel.
func (f *follower) Steps(ctx context.Context, steps []*measure.Step) (weights []step.Weights, err error) {
	blamed := make([]*blamedStep, len(steps))
	for i, s := range steps {
		blamed[i] = f.blame(s)
		blamed[i].seeksTwins = f.spendOnTwins(blamed[i])
	}
	group, judging := bug.WithContext(ctx)
	group.SetLimit(f.Jobs)
	for _, b := range blamed {
		if b.needsBounds() {
			group.Go(func() error { return b.giveVerdicts(judging) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, b := range blamed {
		f.enter(b)
		f.searchForTwins(b)
		if f.mender != nil && f.mender.Feeds() {
			fed, err := f.feed(ctx, b)
			if err != nil {
				return nil, err
			}
			weights = append(weights, fed...)
		}
	}
	f.states.ForgetPast()
	if f.Progress != nil {
		f.Progress(Progress{Steps: len(f.report.Steps), Expected: stepsPerFunction * f.input.Active, Findings: len(f.report.Findings), Found: f.report.Findings})
	}
	return weights, ctx.Err()
}

// Blames is part of measure.Observer.
func (f *follower) Blames() bool { return len(f.report.Findings) > 0 }
