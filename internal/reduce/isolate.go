package reduce

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/reduce/shrink"
	"weighbridge/internal/step"
)

// maxPipeline is the most steps that are replayed to show one finding.
const maxPipeline = 32

// isolate finds the shortest pipeline that shows the finding on an exact profile, and returns a reducer for it.
func isolate(ctx context.Context, s *source, options Options) (*reducer, error) {
	r := &reducer{options: options, goal: goalOf(s.finding), uncut: true}
	var cause error
	for length := 1; r.best == nil && ctx.Err() == nil; length = min(max(length+1, length*3/2), len(s.steps)) {
		steps := s.steps[len(s.steps)-length:]
		if cause = r.replay(ctx, s.finding, steps[0].Before, steps); r.best != nil {
			r.dropPasses(steps, func(fewer []*step.Step) { _ = r.replay(ctx, s.finding, steps[0].Before, fewer) })
		} else if length == len(s.steps) {
			break
		}
	}
	switch {
	case r.best == nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case r.best == nil:
		return nil, s.whyNot(cause)
	}
	r.noteIsolation(s.finding)
	r.goal = goalOf(r.best.finding)
	return r, nil
}

func (r *reducer) noteIsolation(original *finding.Finding) {
	if r.chained && r.pipeline != r.options.Check.Pipeline {
		r.note("%s alone does not show the fault. It needs what the passes before it leave behind.", original.Pass)
	}
	if now := r.best.finding.Verdict; now != original.Verdict && original.Remedy == "" {
		r.note("In the whole pipeline the finding is %s. On its own, it is %s.", original.Verdict, now)
	}
}

func pipelineOf(steps []*step.Step) string {
	var pipelines []string
	for _, s := range steps {
		pipelines = append(pipelines, s.Pipeline)
	}
	return strings.Join(pipelines, ",")
}

// replay makes m the best so far if the steps' passes put the same site off in it.
func (r *reducer) replay(ctx context.Context, original *finding.Finding, m *ir.Module, steps []*step.Step) error {
	if err := m.LoadAll(); err != nil {
		return err
	}
	attempt := candidate{
		module: m, pipeline: pipelineOf(steps), lastResort: anyEngine, steps: firstStepLimit, mayFade: true,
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

// dropPasses leaves out the steps before the last that are not needed. try makes the best so far of those that will do.
func (r *reducer) dropPasses(steps []*step.Step, try func([]*step.Step)) {
	for i := len(steps) - 2; i >= 0 && len(steps) > 2 && shrink.Instructions(r.best.Module) < smallProgram; i-- {
		shorter, best := slices.Delete(slices.Clone(steps), i, i+1), r.best
		if try(shorter); r.best != best {
			steps = shorter
		}
	}
}

// whyNot explains that no pipeline showed the finding.
func (s *source) whyNot(cause error) error {
	f := s.finding
	text := fmt.Sprintf("finding %s does not show when %s is run again, alone or after the passes that last changed its function", f.ID, f.Pass)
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
