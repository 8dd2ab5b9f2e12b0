package check

import (
	"cmp"
	"fmt"
	"slices"

	"weighbridge/internal/cause"
	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
)

// describe returns the finding that a site's record amounts to, without an ID or a verdict.
func (s *state) describe(i int) *finding.Finding {
	r := s.records[i]
	found := finding.New(r.blamed.step, r.blamed.pass, s.Sites[i], s.claims[i])
	found.Misplaced = r.err * s.Counts.Executions(i, s.claims[i])
	if counts, measured := s.Counts.Observed(); measured {
		found.Measured = slices.Clone(counts.Of(s.Sites[i]))
	}
	return found
}

func (f *follower) tooRare(s *state, i int) bool {
	return s.Counts.Executions(i, s.claims[i]) < float64(f.MinCount)
}

func (f *follower) identify(found *finding.Finding) {
	found.File = f.File
	found.ID = f.ids.Next(found)
}

// admit returns the findings that are to be reported, with their IDs.
func (f *follower) admit(suspects []*suspect) (findings []*finding.Finding) {
	evidence, changes := map[*state]*finding.Evidence{}, map[*state]*cause.Change{}
	for _, s := range suspects {
		// Without measured counts, "inherited" only says that an earlier claim may have been off.
		if s.finding == nil || s.finding.Verdict == finding.Inherited && !f.input.Measured {
			continue
		}
		if f.input.Guessed && s.finding.Kind != finding.Missing && s.finding.Kind != finding.Unknown {
			continue
		}
		if f.identify(s.finding); s.site >= 0 && f.tooRare(s.state, s.site) {
			continue
		}
		if s.finding.Verdict == finding.Inherited && f.published[s.earlierFinding] {
			s.finding.InheritedFrom = s.earlierFinding.ID
		}
		if changes[s.state] == nil {
			changes[s.state] = s.change()
		}
		changes[s.state].Explain(s.finding)
		if f.KeepEvidence && evidence[s.state] == nil {
			evidence[s.state] = s.evidence()
		}
		s.finding.Evidence = evidence[s.state]
		findings = append(findings, s.finding)
	}
	return findings
}

func (s *suspect) change() *cause.Change {
	if s.before == nil {
		return cause.Between(nil, s.state.IR)
	}
	return cause.Between(s.before.IR, s.state.IR)
}

func (s *suspect) evidence() *finding.Evidence {
	e := &finding.Evidence{After: s.state.IR.Unloaded()}
	e.AfterCounts, _ = s.state.Counts.Observed()
	if s.before != nil {
		e.Before = s.before.IR.Unloaded()
		e.BeforeCounts, _ = s.before.Counts.Observed()
	}
	return e
}

// publish adds one step's findings to the report, worst first.
func (f *follower) publish(findings []*finding.Finding) {
	slices.SortStableFunc(findings, func(a, b *finding.Finding) int {
		return cmp.Or(cmp.Compare(b.Misplaced, a.Misplaced), cmp.Compare(a.Function, b.Function))
	})
	for _, found := range findings {
		f.published[found] = true
	}
	f.report.Findings = append(f.report.Findings, findings...)
}

// enter adds a step that has its verdicts to the report.
func (f *follower) enter(b *blamedStep) {
	s := b.step
	f.report.Steps = append(f.report.Steps, finding.StepSummary{Step: s.Index, Pass: s.Pass, Pipeline: s.Pipeline, Function: s.Function, Off: b.offAfter})
	f.report.Result.Off = b.offAfter
	if s.Misbehavior != "" {
		found := &finding.Finding{
			Step: s.Index, Pass: s.Pass, Function: s.Function, Kind: finding.Behavior, Verdict: finding.Undetermined, Arms: []string{}, Because: s.Misbehavior,
		}
		f.identify(found)
		cause.ExplainBehavior(found)
		f.publish([]*finding.Finding{found})
	}
	if f.mender == nil {
		f.publish(f.admit(b.suspects))
	}
	if f.report.Unsound += len(b.outside); f.auditing() {
		f.enterAudit(b)
	}
	for _, name := range b.limits[derive.TooLarge] {
		f.note(fmt.Sprintf("@%s is too large to derive its counts after %s, so some findings there are undetermined.", ir.Quote(name), s.Pass))
	}
	for _, name := range b.limits[derive.Contradictory] {
		f.note(fmt.Sprintf("The counts of @%s could not be followed through %s, so some findings there are undetermined.", ir.Quote(name), s.Pass))
	}
}
