package check

import (
	"cmp"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
)

func (c *checker) newFinding(stepIndex int, pass string, state *funcState, i int) *finding.Finding {
	f := finding.New(stepIndex, pass, state.sites[i], state.claims[i])
	f.ID = c.ids.Next(f)
	f.Measured = slices.Clone(state.counts.Of(state.sites[i]))
	f.Misplaced = state.standings[i].err * c.executions(state, i)
	return f
}

// executions returns how often a site ran or, for an entry, is claimed to have run if that is more.
func (c *checker) executions(state *funcState, i int) float64 {
	executions := float64(profile.Sum(state.counts.Of(state.sites[i])))
	if claim := state.claims[i]; i == 0 && claim.Kind == profile.Weights {
		return max(executions, float64(claim.Weights[0])/float64(c.scale.runs))
	}
	return executions
}

// admit reports whether a finding's site ran often enough, and if so gives the finding its evidence.
func (c *checker) admit(f *finding.Finding, before, after *funcState, i int) bool {
	if c.executions(after, i) < float64(c.MinCount) {
		return false
	}
	if c.KeepEvidence {
		if after.evidence == nil {
			after.evidence = &finding.Evidence{After: after.fn.Unloaded(), AfterCounts: after.counts}
			if before != nil {
				after.evidence.Before, after.evidence.BeforeCounts = before.fn.Unloaded(), before.counts
			}
		}
		f.Evidence = after.evidence
	}
	return true
}

// publish adds one step's findings to the report, worst first.
func (c *checker) publish(findings []*finding.Finding) {
	slices.SortStableFunc(findings, func(a, b *finding.Finding) int {
		return cmp.Or(cmp.Compare(b.Misplaced, a.Misplaced), cmp.Compare(a.Function, b.Function))
	})
	c.report.Findings = append(c.report.Findings, findings...)
}
