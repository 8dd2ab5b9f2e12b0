package runs

import (
	"cmp"
	"context"
	"errors"
	"math"

	"golang.org/x/sync/semaphore"

	"weighbridge/internal/bug"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/memory"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// pace says how many steps are counted together, in bytes of their text.
type pace struct {
	window int64 // the larger it is, the more versions share a run
	ahead  int64 // that the optimiser may record beyond a full window
	parsed int   // see analyser.shared
}

var (
	// Where runs are dear, steps wait long, and so wait as text.
	fewRuns = pace{window: 36 << 20, ahead: 8 << 20, parsed: 2 << 20}
	// Where they cost less than parsing, the counting keeps up with the optimiser.
	cheapRuns = pace{window: 2 << 20, ahead: 2 << 20, parsed: math.MaxInt}
)

const (
	mostCheapArms = 200_000 // that an interpreted run takes
	buildBytes    = 1 << 20 // of versions to run, which the engine may build while the window fills
	leastStep     = 4 << 10 // what a step takes beside its text

	everyStepWindow = 32 // steps, where each has a run to itself
)

// stream holds the steps that are recorded and not yet told to the observer.
type stream struct {
	pace
	steps chan *analysedStep
	room  *semaphore.Weighted
}

func (c *counter) newStream() *stream {
	const shareOfMemory = 8
	var arms uint64
	var text int64
	for name, counts := range c.input.counts {
		arms, text = arms+profile.Sum(counts), text+int64(c.input.module.Func(name).TextSize())
	}
	p := fewRuns
	if c.engine.Name() == interp.Name && arms <= mostCheapArms {
		p = cheapRuns
	}
	p.window = max(p.window, 2*text) // each window ends with a run of all that code
	p.window = min(p.window, memory.Tightest().Room()/shareOfMemory)
	return &stream{pace: p, steps: make(chan *analysedStep, (p.window+p.ahead)/leastStep), room: semaphore.NewWeighted(p.window + p.ahead)}
}

// sizeOf never exceeds what is left beside a window that is not full.
func (p pace) sizeOf(s *step.Step) int64 {
	size := leastStep
	for _, change := range s.Changes {
		if change.After != nil {
			size += change.After.TextSize()
		}
	}
	return min(int64(size), p.ahead)
}

// follow records the pipeline, counts it window by window, and returns the last module.
func (c *counter) follow(ctx context.Context) (*ir.Module, error) {
	recording, stop := context.WithCancel(ctx)
	defer stop()
	c.stream = c.newStream()
	c.analyser.shared = c.stream.parsed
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
	if err := c.stream.room.Acquire(ctx, c.stream.sizeOf(s)); err != nil {
		return err
	}
	if c.Recorded != nil {
		c.Recorded(s.Index)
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
		window, size = append(window, s), size+c.stream.sizeOf(s.Step)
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
