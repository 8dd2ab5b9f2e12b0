package runs

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/semaphore"

	"weighbridge/internal/bug"
	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/memory"
	"weighbridge/internal/step"
)

// Sizes, in bytes of text. The larger a window is, the more versions share a run.
const (
	windowBytes = 48 << 20
	aheadBytes  = 12 << 20 // that the optimiser may record beyond a full window
	sharedBytes = 2 << 20  // see analyser.shared
	buildBytes  = 1 << 20  // of versions to run, which the engine may build while the window fills
	leastStep   = 4 << 10  // what a step takes beside its text

	everyStepWindow = 32 // steps, where each has a run to itself
)

// stream holds the steps that are recorded and not yet told to the observer.
type stream struct {
	steps  chan *analysedStep
	window int64
	room   *semaphore.Weighted
}

func newStream() *stream {
	const shareOfMemory = 8
	window := min(windowBytes, memory.Tightest().Room()/shareOfMemory)
	return &stream{steps: make(chan *analysedStep, (window+aheadBytes)/leastStep), window: window, room: semaphore.NewWeighted(window + aheadBytes)}
}

// sizeOf never exceeds what is left beside a window that is not full.
func sizeOf(s *step.Step) int64 {
	size := leastStep
	for _, change := range s.Changes {
		if change.After != nil {
			size += change.After.TextSize()
		}
	}
	return int64(min(size, aheadBytes))
}

// follow records the pipeline, counts it window by window, and returns the last module.
func (c *counter) follow(ctx context.Context) (*ir.Module, error) {
	recording, stop := context.WithCancel(ctx)
	defer stop()
	c.stream = newStream()
	var last *ir.Module
	var recorder bug.Group
	recorder.Go(func() (err error) {
		defer close(c.stream.steps)
		last, err = c.Optimizer.Record(recording, c.input.module, step.Request{
			Pipeline: c.Pipeline, Skip: c.skip, Start: c.adopt, Step: func(s *step.Step) error { return c.send(recording, s) },
		})
		return err
	})
	var err error
	caught := bug.Catch(func() { err = c.countWindows(ctx) })
	stop()
	recordErr := recorder.Wait()
	if caught != nil {
		panic(caught)
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	return last, recordErr
}

func (c *counter) send(ctx context.Context, s *step.Step) error {
	if err := c.stream.room.Acquire(ctx, sizeOf(s)); err != nil {
		return err
	}
	analysed, err := c.analyser.analyse(s)
	if err == nil {
		c.stream.steps <- analysed
	}
	return err
}

// countWindows also counts the steps before a failure of the optimiser.
func (c *counter) countWindows(ctx context.Context) error {
	for {
		window, err := c.fillWindow(ctx)
		if err != nil || len(window) == 0 {
			return err
		}
		counted, countErr := c.count(ctx, window)
		c.engine.Retain(c.input.ran, window[len(window)-1].After)
		if changed, misbehaved := errors.AsType[*behaviorChange](countErr); misbehaved {
			changed.step.misbehavior, counted, countErr = c.describe(changed.result), counted+1, errBehavior
		}
		if err := cmp.Or(c.tell(ctx, window[:counted]), countErr); err != nil {
			return err
		}
	}
}

// fillWindow lets the engine build the versions that will be run, so that it works while the optimiser does.
func (c *counter) fillWindow(ctx context.Context) (window []*analysedStep, err error) {
	ahead := &lookahead{counter: c, seen: map[*ir.Function]bool{}}
	var size int64
	for s := range c.stream.steps {
		window, size = append(window, s), size+sizeOf(s.Step)
		if size >= c.stream.window || (c.EveryStep || c.input.unstable()) && len(window) == everyStepWindow {
			break
		}
		if builder, builds := c.engine.(engine.Builder); builds && ahead.add(s) >= buildBytes {
			if err := builder.Build(ctx, ahead.take()); err != nil {
				return nil, err
			}
		}
	}
	return window, nil
}
