package runs

import (
	"context"
	"errors"

	"weighbridge/internal/bug"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/step"
)

// A window ends at this much text. The first are small, so that counting starts
// while the optimiser still runs; later ones are large, so that more versions share a run.
const (
	firstWindowBytes = 1 << 20
	lastWindowBytes  = 16 << 20
	everyStepWindow  = 32 // steps, where each has a run to itself
)

var errParserPanicked = errors.New("the parser panicked")

// parsedStep is a step whose new versions are being parsed.
type parsedStep struct {
	*step.Step
	versions []*version // for each change; nil where the function is gone
	ready    chan error
}

func (s *parsedStep) parse() error {
	s.versions = make([]*version, len(s.Changes))
	for i, change := range s.Changes {
		if change.After == nil {
			continue
		}
		if err := change.After.Load(); err != nil {
			return err
		}
		s.versions[i] = newVersion(measure.NewVersion(change.After))
	}
	return nil
}

// follow records the pipeline, counts it window by window, and returns the last module.
func (c *counter) follow(ctx context.Context) (*ir.Module, error) {
	recording, stop := context.WithCancel(ctx)
	defer stop()
	windows := make(chan []*parsedStep)
	var last *ir.Module
	var recorder bug.Group
	recorder.Go(func() (err error) {
		defer close(windows)
		last, err = c.record(recording, windows)
		return err
	})
	var err error
	caught := bug.Catch(func() {
		for window := range windows {
			if err = c.countWindow(ctx, window); err != nil {
				return
			}
		}
	})
	stop()
	for range windows { //nolint:revive // the recorder ends opt and tidies up only once it is rid of these
	}
	recordErr := recorder.Wait()
	if caught != nil {
		panic(caught)
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	}
	return last, recordErr
}

// record sends the steps in windows, also those before a failure of the optimiser.
func (c *counter) record(ctx context.Context, windows chan<- []*parsedStep) (*ir.Module, error) {
	var parsers bug.Group
	parsers.SetLimit(c.Jobs)
	var window []*parsedStep
	size, limit := 0, firstWindowBytes
	last, err := c.Optimizer.Record(ctx, c.input.module, step.Request{
		Pipeline: c.Pipeline, Skip: c.skip, Start: c.adopt,
		Step: func(s *step.Step) error {
			parsed := &parsedStep{Step: s, ready: make(chan error, 1)}
			parsers.Go(func() error {
				err := errParserPanicked // Wait tells how
				defer func() { parsed.ready <- err }()
				err = parsed.parse()
				return nil
			})
			window = append(window, parsed)
			for _, change := range s.Changes {
				if change.After != nil {
					size += max(change.After.TextSize(), 256)
				}
			}
			if size >= limit || (c.EveryStep || c.input.unstable()) && len(window) == everyStepWindow {
				windows <- window
				window, size, limit = nil, 0, min(2*limit, lastWindowBytes)
			}
			return ctx.Err()
		},
	})
	if len(window) > 0 {
		windows <- window
	}
	return last, errors.Join(err, parsers.Wait())
}

func (c *counter) countWindow(ctx context.Context, window []*parsedStep) error {
	for _, s := range window {
		if err := <-s.ready; err != nil {
			return err
		}
	}
	var steps []*measure.Step
	err := c.count(ctx, c.analyse(window), func(s *analysedStep, updates []update) { steps = append(steps, c.enter(s, updates)) })
	if changed, misbehaved := errors.AsType[*behaviorChange](err); misbehaved {
		steps = append(steps, &measure.Step{Step: changed.step.Step, Misbehavior: c.describe(changed.result)})
		err = errBehavior
	}
	if c.exits == nil {
		if err := c.findExits(); err != nil {
			return err
		}
	}
	if _, err := c.observer.Steps(ctx, steps); err != nil {
		return err
	}
	c.states.ForgetPast()
	c.engine.Retain(c.input.ran, window[len(window)-1].After)
	return err
}
