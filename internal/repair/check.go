package repair

import (
	"cmp"
	"context"
	"slices"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
	"weighbridge/internal/repair/inject"
	"weighbridge/internal/step"
)

// CheckOptions say what to check. Engine is not used.
type CheckOptions struct {
	check.Options
	// Inject first gives a plausible profile to each function that has none.
	Inject bool
	// File, if set, is named in the findings and is a part of their IDs.
	File string
}

// checker makes the report of one attempt.
type checker struct {
	CheckOptions
	*follower
	report *finding.Report
	ids    finding.IDMaker
	offIn  map[string]int // by function: the sites that are provably off
	off    int
}

// Input is a module with the reading of its profile, on which any number of pipelines can be checked.
type Input struct {
	options CheckOptions
	pursuit pursuit
	notes   []string
}

// Check reports the sites that the pipeline provably puts off, and runs nothing.
// Beside an error of the optimiser it returns the findings so far, as a partial report.
func Check(ctx context.Context, m *ir.Module, options CheckOptions) (*finding.Report, error) {
	input, err := Prepare(ctx, m, options)
	if err != nil {
		return nil, err
	}
	return input.Check(ctx, options.Optimizer, options.Pipeline)
}

// Prepare reads a module's profile, after injecting one if the options say so. It returns ErrNoProfile if there is none.
func Prepare(ctx context.Context, m *ir.Module, options CheckOptions) (*Input, error) {
	if err := m.LoadAll(); err != nil {
		return nil, err
	}
	made := &inject.Result{Module: m}
	var unrelated map[string]bool
	if options.Inject {
		var err error
		if made, err = inject.Profile(ctx, m); err != nil {
			return nil, err
		}
		if made.Mixed {
			unrelated = made.Injected
		}
	}
	p, err := newPursuit(made.Module, options.Options, unrelated)
	if err != nil {
		return nil, err
	}
	// A made-up profile that does not fit is not the input's fault.
	p.input.Contradictions = slices.DeleteFunc(p.input.Contradictions, func(c premise.Contradiction) bool {
		name := c.Site.Func.Name
		if made.Injected[name] {
			made.Failed[name] = true
		}
		return made.Injected[name]
	})
	if p.unprofiled() {
		return nil, ErrNoProfile
	}
	input := &Input{options: options, pursuit: *p}
	if len(made.Failed) > 0 {
		input.notes = []string{"No plausible profile was found, so not checked: " + someOf(made.Failed) + "."}
	}
	return input, nil
}

// Check is the package's Check, with another optimiser and pipeline.
func (in *Input) Check(ctx context.Context, optimizer step.Optimizer, pipeline string) (*finding.Report, error) {
	p := in.pursuit
	p.Optimizer, p.Pipeline = optimizer, pipeline
	var c *checker
	last, err := p.follow(ctx, func(f *follower) observer {
		c = &checker{CheckOptions: in.options, follower: f, ids: finding.NewIDMaker(), offIn: map[string]int{}, report: &finding.Report{
			Optimizer: optimizer.Version(), Pipeline: pipeline, Tolerance: p.Tolerance,
			Steps: []finding.StepSummary{}, Findings: []*finding.Finding{},
		}}
		c.checkInput(p.module)
		return c.observe
	})
	if c.report.Result.Off = c.off + c.report.Input.Off; err == nil {
		c.report.Result.Sites, err = countSites(last)
	}
	if err != nil && len(c.report.Steps)+len(c.report.Findings) == 0 {
		return nil, err
	}
	c.report.Partial, c.report.Notes = err != nil, slices.Concat(in.notes, c.notes())
	return c.report, err
}

func countSites(m *ir.Module) (sites int, err error) {
	if err := m.LoadAll(); err != nil {
		return 0, err
	}
	for _, f := range m.Funcs() {
		if f.Defined {
			sites += len(profile.Sites(f))
		}
	}
	return sites, nil
}

// checkInput is step 0.
func (c *checker) checkInput(m *ir.Module) {
	c.report.Input.Sites, _ = countSites(m) // it is loaded
	var findings []*finding.Finding
	for _, contradiction := range c.input.Contradictions {
		if fn := contradiction.Site.Func; c.Watches(fn.Name) {
			c.report.Input.Off++
			found := describeContradiction(contradiction, c.tolerance)
			if c.identify(found); c.KeepEvidence {
				found.Evidence = &finding.Evidence{After: fn}
			}
			findings = append(findings, found)
		}
	}
	if c.Pass == "" {
		c.publish(findings)
	}
}

func describeContradiction(contradiction premise.Contradiction, tolerance float64) *finding.Finding {
	site, bounds := contradiction.Site, contradiction.Bounds
	found := finding.New(0, finding.InputPass, site, profile.ClaimOf(site))
	if bounds.Counts != nil {
		check.Judge(found, bounds, "", tolerance)
	}
	// Which of the claims is the wrong one cannot be known.
	found.Verdict, found.Derived = finding.Impossible, nil
	found.Because = "the profile contradicts itself, so this function is left alone: " + contradiction.Because
	return found
}

func (c *checker) identify(found *finding.Finding) {
	found.File = c.File
	found.ID = c.ids.Next(found)
}

func (c *checker) observe(s *step.Step, changed []*state) []step.Weights {
	for _, change := range s.Changes {
		if change.After == nil {
			c.setOff(change.Before.Name, 0)
		}
	}
	var findings []*finding.Finding
	for _, next := range changed {
		if c.Watches(next.name()) {
			findings = append(findings, c.findings(s, next)...)
		}
	}
	c.publish(findings)
	c.report.Steps = append(c.report.Steps, finding.StepSummary{
		Step: s.Index, Pass: s.Pass, Pipeline: s.Pipeline, Function: s.Function, Off: c.off + c.report.Input.Off,
	})
	if c.Progress != nil {
		c.Progress(c.progress(s, len(c.report.Findings)))
	}
	return nil
}

func (c *checker) setOff(function string, sites int) {
	c.off += sites - c.offIn[function]
	c.offIn[function] = sites
}

func (c *checker) findings(s *step.Step, next *state) (findings []*finding.Finding) {
	var evidence *finding.Evidence
	sitesOff := 0
	for i, site := range next.sites {
		r := &next.records[i]
		if !r.provablyOff() {
			continue
		}
		if sitesOff++; !r.fresh || c.Pass != "" && c.Pass != s.Pass {
			continue
		}
		found := next.describe(site, r, c.tolerance)
		if c.identify(found); next.executions(r) < float64(c.MinCount) {
			continue
		}
		if c.KeepEvidence && evidence == nil {
			evidence = &finding.Evidence{After: site.Func.Unloaded()}
			if before := s.Before.Func(next.name()); before != nil && before.Defined {
				evidence.Before = before.Unloaded()
			}
		}
		found.Evidence = evidence
		findings = append(findings, found)
	}
	c.setOff(next.name(), sitesOff)
	return findings
}

func (c *checker) publish(findings []*finding.Finding) {
	c.report.Findings = append(c.report.Findings, worstFirst(findings)...)
}

func worstFirst(findings []*finding.Finding) []*finding.Finding {
	slices.SortStableFunc(findings, func(a, b *finding.Finding) int { return cmp.Compare(b.Misplaced, a.Misplaced) })
	return findings
}
