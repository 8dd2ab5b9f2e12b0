package reduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/runs"
	"weighbridge/internal/step"
)

// watchedOptimizer is an optimiser that keeps what it was last asked and gave.
type watchedOptimizer struct {
	step.Optimizer
	keepSteps bool

	input, last *ir.Module
	steps       []*step.Step // if keepSteps
	names       []stepName
	namer       stepNamer
}

func (w *watchedOptimizer) Record(ctx context.Context, m *ir.Module, request step.Request) (_ *ir.Module, err error) {
	w.input, w.steps, w.names, w.namer = m, nil, nil, stepNamer{request.Skip, map[stepName]int{}}
	watched := request
	watched.Step = func(next *step.Step) error {
		if w.names = append(w.names, w.namer.name(next)); w.keepSteps {
			w.steps = append(w.steps, next)
		}
		return request.Step(next)
	}
	w.last, err = w.Optimizer.Record(ctx, m, watched)
	return w.last, err
}

// source is a finding in its pipeline.
type source struct {
	finding *finding.Finding
	report  *finding.Report
	input   *ir.Module   // with the profile that the pipeline began on
	steps   []*step.Step // those that changed its function or the one its pass ran on, up to its own
}

func (s *source) own() *step.Step { return s.steps[len(s.steps)-1] }

// onlyAbsent reports whether the finding comes from the check of presence, and has no counts.
func (s *source) onlyAbsent() bool { return s.finding.Remedy != "" }

func changes(s *step.Step, function string) bool {
	return slices.ContainsFunc(s.Changes, func(c step.Change) bool { return c.After != nil && c.After.Name == function })
}

// stepName names a step whether or not the functions that never ran are recorded, which its number does not.
type stepName struct {
	pass, function string
	nth            int // of the steps of that pass and function that changed code which ran
}

type stepNamer struct {
	idle map[string]bool
	seen map[stepName]int
}

func (n stepNamer) name(s *step.Step) stepName {
	name := stepName{pass: s.Pass, function: s.Function}
	if len(s.Changes) == 0 || slices.ContainsFunc(s.Changes, func(c step.Change) bool { return !n.idle[cmp.Or(c.After, c.Before).Name] }) {
		n.seen[name]++
	}
	name.nth = n.seen[name]
	return name
}

// checkUntil ends the check once it has the finding with the given ID.
func checkUntil(ctx context.Context, counts measure.Source, options check.Options, id string) (*finding.Report, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	tell := options.Progress
	options.Progress = func(p check.Progress) {
		if tell != nil {
			tell(p)
		}
		if slices.ContainsFunc(p.Found, func(f *finding.Finding) bool { return f.ID == id }) {
			stop()
		}
	}
	return check.Run(ctx, counts, options)
}

// find runs the check, and chooses the finding.
func find(ctx context.Context, m *ir.Module, options Options) (_ *source, err error) {
	counts := options.Source
	if counts == nil {
		if counts, err = runs.Open(ctx, m, options.Engine); err != nil {
			return nil, err
		}
	}
	if program, isRun := counts.(*runs.Source); isRun && options.Warn != nil {
		for _, note := range program.Warnings() {
			options.Warn(note)
		}
	}
	recorder, checking := &watchedOptimizer{Optimizer: options.Check.Optimizer}, options.Check
	checking.Optimizer, checking.KeepEvidence, checking.NoTwins = recorder, true, checking.NoTwins || options.Finding == ""
	report, checkErr := checkUntil(ctx, counts, checking, options.Finding)
	if report == nil || ctx.Err() != nil {
		return nil, cmp.Or(checkErr, context.Cause(ctx))
	}
	chosen, err := Choose(report.Findings, options.Finding)
	if options.Presence && (err != nil || chosen.Kind == finding.Missing && chosen.Verdict == finding.Undetermined && !chosen.Twin) {
		if absent, err := findAbsent(ctx, m, options, report, chosen); absent != nil || err != nil {
			return absent, err
		}
	}
	if err != nil {
		return nil, cmp.Or(checkErr, err)
	}
	found := &source{finding: chosen, report: report, input: recorder.input}
	return found, found.recordSteps(ctx, recorder, options.Check.Pipeline)
}

// findAbsent chooses among the findings of the check of presence. If the check with counts has chosen
// one, it returns nil unless the same site's weights can be computed in general.
func findAbsent(ctx context.Context, m *ir.Module, options Options, counted *finding.Report, chosen *finding.Finding) (*source, error) {
	recorder, checking := &watchedOptimizer{Optimizer: options.Check.Optimizer}, options.Check
	checking.Optimizer, checking.KeepEvidence = recorder, true
	report, err := check.Presence(ctx, m, checking)
	if err != nil {
		return nil, err
	}
	found := &source{report: report, input: recorder.input}
	if chosen == nil {
		found.finding, err = Choose(slices.Concat(counted.Findings, report.Findings), options.Finding)
	} else if at := slices.IndexFunc(report.Findings, func(f *finding.Finding) bool { return f.Remedy == finding.Compute && samePlace(f, chosen) }); at >= 0 {
		found.finding, report.Findings[at].ID = report.Findings[at], chosen.ID
	}
	if found.finding == nil {
		return nil, err
	}
	return found, found.recordSteps(ctx, recorder, options.Check.Pipeline)
}

func samePlace(a, b *finding.Finding) bool {
	return a.Pass == b.Pass && a.Site == b.Site && a.Function == b.Function && a.Block == b.Block && a.Instruction == b.Instruction
}

// recordSteps runs the pipeline again, up to the finding's step. The check's own steps will not do, since they hold stubs.
func (s *source) recordSteps(ctx context.Context, checked *watchedOptimizer, pipeline string) error {
	own, namer := checked.names[s.finding.Step-1], stepNamer{checked.namer.idle, map[stepName]int{}}
	errReached := errors.New("the step was reached")
	_, err := checked.Optimizer.Record(ctx, s.input, step.Request{Pipeline: pipeline, Step: func(next *step.Step) error {
		reached := namer.name(next) == own
		if reached || changes(next, s.finding.Function) || changes(next, own.function) {
			s.steps = append(s.steps[max(0, len(s.steps)-maxPipeline+1):], next)
		}
		if reached {
			return errReached
		}
		return nil
	}})
	if errors.Is(err, errReached) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("the optimiser did not repeat step %d when it was run again", s.finding.Step))
}
