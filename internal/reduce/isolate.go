package reduce

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/check"
	"weighbridge/internal/ir"
	"weighbridge/internal/reduce/shrink"
	"weighbridge/internal/step"
)

const (
	// keptBytes of recorded text stay in memory. A longer pipeline is recorded again up to the step.
	keptBytes = 8 << 20
	// maxPipeline is the most steps that are replayed to show one finding.
	maxPipeline = 32
)

// recording is an optimiser that remembers what it last told.
type recording struct {
	step.Optimizer
	limit   int // on the bytes of text in steps; zero for none
	input   *ir.Module
	request step.Request
	steps   []*step.Step // the first ones
	last    *ir.Module
}

func (r *recording) Record(ctx context.Context, m *ir.Module, request step.Request) (_ *ir.Module, err error) {
	r.input, r.request, r.steps = m, request, nil
	size := 0
	request.Step = func(s *step.Step) error {
		if r.limit == 0 || size <= r.limit {
			r.steps = append(r.steps, s)
		}
		for _, change := range s.Changes {
			if change.After != nil {
				size += change.After.TextSize()
			}
		}
		return r.request.Step(s)
	}
	r.last, err = r.Optimizer.Record(ctx, m, request)
	return r.last, err
}

// source is a finding in its pipeline.
type source struct {
	finding *check.Finding
	report  *check.Report
	steps   []*step.Step // those that changed its function or the one its pass ran on, up to its own
}

func changes(s *step.Step, function string) bool {
	return slices.ContainsFunc(s.Changes, func(c step.Change) bool { return c.After != nil && c.After.Name == function })
}

func (s *source) consider(next *step.Step) {
	own := s.report.Steps[s.finding.Step-1]
	if next.Index == own.Step || next.Index < own.Step && (changes(next, s.finding.Function) || changes(next, own.Function)) {
		s.steps = append(s.steps[max(0, len(s.steps)-maxPipeline+1):], next)
	}
}

// findStep runs the check, chooses the finding and fetches its steps.
func findStep(ctx context.Context, m *ir.Module, options Options) (*source, error) {
	recorded := &recording{Optimizer: options.Check.Optimizer, limit: keptBytes}
	options.Check.Optimizer = recorded
	report, checkErr := check.Run(ctx, m, options.Check)
	if report == nil || ctx.Err() != nil {
		return nil, errors.Join(checkErr, context.Cause(ctx))
	}
	finding, err := Choose(report.Findings, options.Finding)
	if err != nil && checkErr != nil {
		return nil, checkErr
	} else if err != nil {
		return nil, err
	}
	s := &source{finding: finding, report: report}
	if finding.Step <= len(recorded.steps) {
		for _, next := range recorded.steps {
			s.consider(next)
		}
		return s, nil
	}
	errReached := errors.New("the step was reached")
	_, err = recorded.Optimizer.Record(ctx, recorded.input, step.Request{Pipeline: options.Check.Pipeline, Skip: recorded.request.Skip, Step: func(next *step.Step) error {
		if s.consider(next); next.Index == finding.Step && next.Pass == finding.Pass {
			return errReached
		}
		return nil
	}})
	if err == nil {
		return nil, fmt.Errorf("the optimiser did not repeat step %d when it was run again", finding.Step)
	} else if !errors.Is(err, errReached) {
		return nil, err
	}
	return s, nil
}

// isolate finds the shortest pipeline that shows the finding on an exact profile, and returns a judge for it.
func isolate(ctx context.Context, s *source, options Options) (*judge, error) {
	j := &judge{options: options, goal: goalOf(s.finding)}
	var cause error
	for length := 1; j.best == nil && ctx.Err() == nil; length = min(max(length+1, length*3/2), len(s.steps)) {
		steps := s.steps[len(s.steps)-length:]
		if cause = j.replay(ctx, s.finding, steps[0].Before, steps); j.best != nil {
			j.dropPasses(ctx, s.finding, steps)
		} else if length == len(s.steps) {
			break
		}
	}
	switch {
	case j.best == nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case j.best == nil:
		return nil, s.whyNot(cause)
	case j.chained:
		j.note("%s alone does not show the fault on an exact profile. It needs what the passes before it leave behind.", s.finding.Pass)
	}
	if now := j.best.finding.Verdict; now != s.finding.Verdict {
		j.note("In the whole pipeline the finding is %s. Starting from an exact profile, it is %s.", s.finding.Verdict, now)
	}
	j.goal = goalOf(j.best.finding)
	return j, nil
}

// replay makes m the best so far if the steps' passes put the same site off in it.
func (j *judge) replay(ctx context.Context, original *check.Finding, m *ir.Module, steps []*step.Step) error {
	var pipelines []string
	for _, s := range steps {
		pipelines = append(pipelines, s.Pipeline)
	}
	if err := m.LoadAll(); err != nil {
		return err
	}
	attempt := trial{
		module: m, pipeline: strings.Join(pipelines, ","), lastResort: anyEngine, steps: firstStepLimit,
		// The program is the same, so the site has the same counts, though perhaps another name.
		accepts: func(f *check.Finding) bool {
			return f.Kind == original.Kind && f.Site == original.Site && slices.Equal(f.Measured, original.Measured) &&
				(f.Function == original.Function || f.Kind == check.Behavior)
		},
		prefers: func(f *check.Finding) bool {
			return f.Verdict == original.Verdict && placeStem(f) == placeStem(original)
		},
	}
	if original.Kind != check.Behavior {
		attempt.only = regexp.MustCompile("^" + regexp.QuoteMeta(strings.ToValidUTF8(original.Function, "\uFFFD")) + "$")
	}
	shown, err := j.test(ctx, attempt)
	if shown != nil {
		j.pipeline, j.chained = attempt.pipeline, len(steps) > 1
		j.adopt(shown)
	}
	return err
}

// dropPasses leaves out the steps before the last that are not needed.
func (j *judge) dropPasses(ctx context.Context, original *check.Finding, steps []*step.Step) {
	start := steps[0].Before
	for i := len(steps) - 2; i >= 0 && len(steps) > 2 && shrink.Instructions(start) < smallProgram; i-- {
		shorter, best := slices.Delete(slices.Clone(steps), i, i+1), j.best
		if _ = j.replay(ctx, original, start, shorter); j.best != best {
			steps = shorter
		}
	}
}

// whyNot explains that no pipeline showed the finding.
func (s *source) whyNot(cause error) error {
	f := s.finding
	text := fmt.Sprintf("finding %s does not show when %s is run on an exact profile, alone or after the %d steps before it in its function", f.ID, f.Pass, len(s.steps)-1)
	for _, earlier := range slices.Backward(s.report.Findings) {
		if f.Verdict == check.Inherited && earlier.Step < f.Step && earlier.Function == f.Function {
			return fmt.Errorf("%s. It is inherited: %s. The last finding before it there is %s, of %s (step %d); reduce that one",
				text, f.Because, earlier.ID, earlier.Pass, earlier.Step)
		}
	}
	switch {
	case f.Verdict == check.Inherited:
		return fmt.Errorf("%s. It is inherited: %s", text, f.Because)
	case cause != nil:
		return fmt.Errorf("%s: %w", text, cause)
	}
	return errors.New(text + ". The pass may have acted on weights that were already off, or on analyses that earlier passes had cached")
}
