package check

import (
	"context"
	"slices"

	"weighbridge/internal/cause"
	"weighbridge/internal/check/waiver"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/placeholder"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

const coldWaiver = "its function has an entry count of 0, and LLVM wants no weights there"

// Presence lists the sites that the steps leave with no claim, whether or not they run. It needs no counts.
//
// A site that had no claim cannot lose one. So the pipeline runs on m with a placeholder
// in each gap, as it does under `opt --enable-profcheck`, and passes decide as they do there.
func Presence(ctx context.Context, m *ir.Module, options Options) (*finding.Report, error) {
	if err := m.LoadAll(); err != nil {
		return nil, err
	}
	report := &finding.Report{Optimizer: options.Optimizer.Version(), Pipeline: options.Pipeline, Tolerance: options.Tolerance}
	scope, ids := measure.Scope{Function: options.Function, Pass: options.Pass}, finding.NewIDMaker()
	if _, ranAlready := options.Optimizer.(step.Given); !ranAlready {
		m = placeholder.Fill(m)
	}
	last, err := options.Optimizer.Record(ctx, m, step.Request{Pipeline: options.Pipeline, Step: func(s *step.Step) error {
		report.Steps = append(report.Steps, finding.StepSummary{Step: s.Index, Pass: s.Pass, Pipeline: s.Pipeline, Function: s.Function})
		if !scope.Covers(s.Pass) {
			return nil
		}
		lineage := s.Lineage()
		waivers, advisor := waiver.ForStep(s, lineage, options.Tolerance), newAdvisor(s, options)
		for _, change := range s.Changes {
			if change.After == nil || !scope.Watches(change.After.Name) {
				continue
			}
			if err := change.Load(); err != nil {
				return err
			}
			if change.Before != nil {
				if err := change.Before.Load(); err != nil {
					return err
				}
			}
			causes := cause.Between(change.Before, change.After)
			for _, site := range profile.Sites(change.After) {
				if !newlyBare(site, lineage) {
					continue
				}
				found := finding.New(s.Index, s.Pass, site, profile.Claim{})
				// The IDs must differ from those of a check with counts, whose steps may be others.
				found.File = options.File + "\x00presence"
				found.ID, found.File = ids.Next(found), options.File
				if found.Waived = waivers.Reason(site); placeholder.Cold(change.After) {
					found.Waived = coldWaiver
				}
				if options.KeepEvidence {
					found.Evidence = &finding.Evidence{Before: change.Before, After: change.After}
				}
				if err := advisor.advise(ctx, found, site); err != nil {
					return err
				}
				causes.Explain(found)
				report.Findings = append(report.Findings, found)
			}
		}
		return ctx.Err()
	}})
	// The inliner empties a dead function, entry count and all, a step before it is deleted.
	report.Findings = slices.DeleteFunc(report.Findings, func(f *finding.Finding) bool {
		return err == nil && f.Site == profile.Entry && last.Func(f.Function) == nil
	})
	return report, err
}

// newlyBare reports whether a site lacks a claim, and is not just what became of one that was listed or excused before.
func newlyBare(site profile.Site, lineage *step.Lineage) bool {
	if profile.ClaimOf(site).Kind != profile.NoClaim {
		return false
	}
	sources := lineage.Sources(site)
	isBare := func(source step.Source) bool {
		leftColdCode := placeholder.Cold(source.Site.Func) && !placeholder.Cold(site.Func)
		return placeholder.Demanded(source.Site) && profile.ClaimOf(source.Site).Kind == profile.NoClaim && !leftColdCode
	}
	if placeholder.Demanded(site) {
		return !slices.ContainsFunc(sources, isBare)
	}
	return site.Arms != 1 && slices.ContainsFunc(sources, func(source step.Source) bool {
		return source.Site.Kind == site.Kind && profile.ClaimOf(source.Site).Kind == profile.Weights
	})
}

// AddPresence adds to a check's report the findings of Presence that it lacks, and gives its own missing claims their remedies.
func AddPresence(report, presence *finding.Report) {
	type key struct {
		pass, function, block, instruction string
		site                               profile.SiteKind
	}
	keyOf := func(f *finding.Finding) key { return key{f.Pass, f.Function, f.Block, f.Instruction, f.Site} }
	known := map[key][]*finding.Finding{}
	for _, f := range report.Findings {
		if f.Kind != finding.Missing || f.Step == 0 {
			continue
		}
		known[keyOf(f)], f.Remedy = append(known[keyOf(f)], f), finding.MarkUnknown
		if f.Verdict == finding.Derivable {
			f.Remedy = finding.Compute
		}
	}
	numbers := sameSteps(report.Steps, presence.Steps)
	for _, f := range presence.Findings {
		if same := known[keyOf(f)]; len(same) > 0 {
			if known[keyOf(f)] = same[1:]; same[0].Verdict != finding.Derivable && !same[0].Twin {
				same[0].Remedy = f.Remedy
			}
			continue
		}
		if numbers[f.Step] == 0 {
			extra := presence.Steps[f.Step-1]
			extra.Step, extra.Off = len(report.Steps)+1, report.Result.Off
			report.Steps, numbers[f.Step] = append(report.Steps, extra), extra.Step
		}
		f.Step = numbers[f.Step]
		report.Findings = append(report.Findings, f)
	}
	slices.SortStableFunc(report.Findings, func(a, b *finding.Finding) int { return a.Step - b.Step })
}

// sameSteps maps the number of each of the other steps to that of the step which is the same run of its pass on its function.
func sameSteps(steps, others []finding.StepSummary) map[int]int {
	runs := map[[2]string][]int{}
	for _, s := range steps {
		key := [2]string{s.Pass, s.Function}
		runs[key] = append(runs[key], s.Step)
	}
	numbers := map[int]int{}
	for _, s := range others {
		if key := [2]string{s.Pass, s.Function}; len(runs[key]) > 0 {
			numbers[s.Step], runs[key] = runs[key][0], runs[key][1:]
		}
	}
	return numbers
}
