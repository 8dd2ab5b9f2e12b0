package reduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/runs"
	"weighbridge/internal/reduce/shrink"
	"weighbridge/internal/step"
)

// maxPipeline is the most steps that are replayed to show one finding.
const maxPipeline = 32

// watchedOptimizer is an optimiser that shows each step to a watcher too.
type watchedOptimizer struct {
	step.Optimizer
	watch func(step.Request, *step.Step)

	input, last *ir.Module
}

func (s *watchedOptimizer) Record(ctx context.Context, m *ir.Module, request step.Request) (_ *ir.Module, err error) {
	watched := request
	watched.Step = func(next *step.Step) error {
		s.watch(request, next)
		return request.Step(next)
	}
	s.input = m
	s.last, err = s.Optimizer.Record(ctx, m, watched)
	return s.last, err
}

// source is a finding in its pipeline.
type source struct {
	finding *finding.Finding
	report  *finding.Report
	steps   []*step.Step // those that changed its function or the one its pass ran on, up to its own
}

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
func checkUntil(ctx context.Context, counts *runs.Source, options check.Options, id string) (*finding.Report, error) {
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

func runCheck(ctx context.Context, m *ir.Module, runner engine.Engine, options check.Options) (*finding.Report, error) {
	counts, err := runs.Open(ctx, m, runner)
	if err != nil {
		return nil, err
	}
	return check.Run(ctx, counts, options)
}

// findStep runs the check, chooses the finding, and records the pipeline again
// up to its step. The check's own steps will not do, since they hold stubs.
func findStep(ctx context.Context, m *ir.Module, options Options) (*source, error) {
	var names []stepName
	var namer stepNamer
	recorder := &watchedOptimizer{Optimizer: options.Check.Optimizer, watch: func(request step.Request, s *step.Step) {
		if s.Index == 1 {
			names, namer = nil, stepNamer{request.Skip, map[stepName]int{}}
		}
		names = append(names, namer.name(s))
	}}
	options.Check.Optimizer, options.Check.KeepEvidence, options.Check.NoTwins = recorder, true, true
	counts, err := runs.Open(ctx, m, options.Engine)
	if err != nil {
		return nil, err
	}
	if options.Warn != nil {
		for _, note := range counts.Warnings() {
			options.Warn(note)
		}
	}
	report, checkErr := checkUntil(ctx, counts, options.Check, options.Finding)
	if report == nil || ctx.Err() != nil {
		return nil, cmp.Or(checkErr, context.Cause(ctx))
	}
	chosen, err := Choose(report.Findings, options.Finding)
	if err != nil {
		return nil, cmp.Or(checkErr, err)
	}
	found, own := &source{finding: chosen, report: report}, names[chosen.Step-1]
	errReached := errors.New("the step was reached")
	clear(namer.seen)
	_, err = recorder.Optimizer.Record(ctx, recorder.input, step.Request{Pipeline: options.Check.Pipeline, Step: func(s *step.Step) error {
		reached := namer.name(s) == own
		if reached || changes(s, chosen.Function) || changes(s, own.function) {
			found.steps = append(found.steps[max(0, len(found.steps)-maxPipeline+1):], s)
		}
		if reached {
			return errReached
		}
		return nil
	}})
	if errors.Is(err, errReached) {
		return found, nil
	}
	return nil, cmp.Or(err, fmt.Errorf("the optimiser did not repeat step %d when it was run again", chosen.Step))
}

// isolate finds the shortest pipeline that shows the finding on an exact profile, and returns a reducer for it.
func isolate(ctx context.Context, s *source, options Options) (*reducer, error) {
	r := &reducer{options: options, goal: goalOf(s.finding)}
	var cause error
	for length := 1; r.best == nil && ctx.Err() == nil; length = min(max(length+1, length*3/2), len(s.steps)) {
		steps := s.steps[len(s.steps)-length:]
		if cause = r.replay(ctx, s.finding, steps[0].Before, steps); r.best != nil {
			r.dropPasses(ctx, s.finding, steps)
		} else if length == len(s.steps) {
			break
		}
	}
	switch {
	case r.best == nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case r.best == nil:
		return nil, s.whyNot(cause)
	case r.chained:
		r.note("%s alone does not show the fault on an exact profile. It needs what the passes before it leave behind.", s.finding.Pass)
	}
	if now := r.best.finding.Verdict; now != s.finding.Verdict {
		r.note("In the whole pipeline the finding is %s. Starting from an exact profile, it is %s.", s.finding.Verdict, now)
	}
	r.goal = goalOf(r.best.finding)
	return r, nil
}

// replay makes m the best so far if the steps' passes put the same site off in it.
func (r *reducer) replay(ctx context.Context, original *finding.Finding, m *ir.Module, steps []*step.Step) error {
	var pipelines []string
	for _, s := range steps {
		pipelines = append(pipelines, s.Pipeline)
	}
	if err := m.LoadAll(); err != nil {
		return err
	}
	attempt := candidate{
		module: m, pipeline: strings.Join(pipelines, ","), lastResort: anyEngine, steps: firstStepLimit, mayFade: true,
		// The program is the same, so the site has the same counts, though perhaps another name.
		accepts: func(f *finding.Finding) bool {
			return f.Kind == original.Kind && f.Site == original.Site && slices.Equal(f.Measured, original.Measured) &&
				(f.Function == original.Function || f.Kind == finding.Behavior)
		},
		prefers: func(f *finding.Finding) bool {
			return f.Verdict == original.Verdict && placeStem(f) == placeStem(original)
		},
	}
	if original.Kind != finding.Behavior {
		attempt.only = regexp.MustCompile("^" + regexp.QuoteMeta(strings.ToValidUTF8(original.Function, "\uFFFD")) + "$")
	}
	shown, err := r.test(ctx, attempt)
	if shown != nil {
		r.pipeline, r.chained = attempt.pipeline, len(steps) > 1
		r.adopt(shown)
	}
	return err
}

// dropPasses leaves out the steps before the last that are not needed.
func (r *reducer) dropPasses(ctx context.Context, original *finding.Finding, steps []*step.Step) {
	start := steps[0].Before
	for i := len(steps) - 2; i >= 0 && len(steps) > 2 && shrink.Instructions(start) < smallProgram; i-- {
		shorter, best := slices.Delete(slices.Clone(steps), i, i+1), r.best
		if _ = r.replay(ctx, original, start, shorter); r.best != best {
			steps = shorter
		}
	}
}

// whyNot explains that no pipeline showed the finding.
func (s *source) whyNot(cause error) error {
	f := s.finding
	text := fmt.Sprintf("finding %s does not show when %s is run on an exact profile, alone or after the passes that last changed its function", f.ID, f.Pass)
	for _, earlier := range slices.Backward(s.report.Findings) {
		if f.Verdict == finding.Inherited && earlier.Step < f.Step && earlier.Function == f.Function {
			return fmt.Errorf("%s. It is inherited: %s. The last finding before it there is %s, of %s (step %d); reduce that one",
				text, f.Because, earlier.ID, earlier.Pass, earlier.Step)
		}
	}
	switch {
	case f.Verdict == finding.Inherited:
		return fmt.Errorf("%s. It is inherited: %s", text, f.Because)
	case cause != nil:
		return fmt.Errorf("%s: %w", text, cause)
	}
	return errors.New(text + ". The pass may have acted on weights that were already off, or on analyses that earlier passes had cached")
}
