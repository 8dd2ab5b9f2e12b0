package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

// The input and a step that differs from it run in turns: up to mostRounds times, but only leastRounds
// once proofTime is spent. A coin that decides the output passes eight rounds one time in 65,536.
const (
	leastRounds = 2
	mostRounds  = 8
	proofTime   = 2 * time.Second
)

var (
	// errVaries says that the input does not repeat itself in some way that was not known.
	errVaries = errors.New("the program differs from run to run")
	// errOtherEngine says that the difference was the engine's, which has given way to another.
	errOtherEngine = errors.New("the engines disagree")
)

// unprovedFailure is a step after which the program fails, though the input may be to blame.
type unprovedFailure struct{ note string }

func (u *unprovedFailure) Error() string { return u.note }

// settle looks into a run that does not behave like the input's. It returns a run of the step to go on with,
// or else why there is none. A *behaviorChange needs an input that repeats itself, and a step that repeats the difference.
func (c *counter) settle(ctx context.Context, s *analysedStep, seen engine.Result) (engine.Result, error) {
	if crashed(seen) && len(c.skip) > 0 {
		return seen, errStubReached
	}
	// A program that took a tenth of the time that it has now been given does not end any more.
	endless := errors.Is(seen.Err, engine.ErrTimeout) && seen.Elapsed > 10*c.input.elapsed
	if seen.Err != nil && !crashed(seen) && !endless { // a limit of the engine
		return seen, c.askOtherEngine(ctx, s, fmt.Errorf("after step %d (%s): %w", s.Index, s.Pass, seen.Err))
	}
	last, err := c.repeat(ctx, s, seen)
	switch {
	case err != nil:
		return seen, err
	case c.behaves(last) && seen.Err != nil:
		c.note(fmt.Sprintf("One run after step %d (%s) failed, and another did not: %s.", s.Index, s.Pass, firstLine(seen.Err)))
		return last, nil //nolint:nilerr // the note tells of it
	case c.behaves(last):
		c.input.endingVaries(seen.Behavior, c.behavior)
		return seen, errVaries
	case c.acceptRounding(s, seen):
		return seen, nil
	}
	known := c.input.variation
	if err := c.input.probeFrames(ctx, c.engine); err != nil {
		return seen, err
	}
	if c.input.undefined() && seen.Err == nil {
		c.input.endingVaries(seen.Behavior, c.behavior)
	}
	if c.input.variation != known {
		return seen, errVaries
	}
	if seen.Err != nil && (c.input.unstable() || c.input.failure != "" || c.input.undefined()) {
		return seen, c.askOtherEngine(ctx, s, &unprovedFailure{fmt.Sprintf(
			"After step %d (%s) %s. The input is unstable or has undefined behaviour, so no pass is blamed, and the later steps were not compared.",
			s.Index, s.Pass, firstLine(seen.Err))})
	}
	if !endless {
		if blameless, err := c.behavesWithOtherFrames(ctx, s); blameless || err != nil {
			return seen, cmp.Or[error](err, &unprovedFailure{fmt.Sprintf(
				"After step %d (%s) the program's behaviour depends on where its allocas lie, so no pass is blamed, and the later steps were not compared.",
				s.Index, s.Pass)})
		}
	}
	return seen, c.askOtherEngine(ctx, s, &behaviorChange{s, seen})
}

// behavesWithOtherFrames reports whether the step's result behaves once its allocas lie in another order.
// Only after inlining may two allocas that the program compares be in one frame.
func (c *counter) behavesWithOtherFrames(ctx context.Context, s *analysedStep) (bool, error) {
	if err := s.After.LoadAll(); err != nil {
		return false, err
	}
	moved, err := runOnce(ctx, c.engine, disturbFrames(s.After, c.input.counts, ""))
	return err == nil && c.behaves(moved), err
}

// repeat runs the input and the step in turns, so that a clock which ticks between two runs of the
// one does so for the other too. It returns the step's first run that behaves, or else its last.
func (c *counter) repeat(ctx context.Context, s *analysedStep, seen engine.Result) (engine.Result, error) {
	last, known, start := seen, c.input.variation, time.Now()
	rounds := mostRounds
	if errors.Is(seen.Err, engine.ErrTimeout) {
		rounds = 1
	}
	for round := 0; round < rounds && !c.behaves(last) && (round < leastRounds || time.Since(start) < proofTime); round++ {
		input, err := runOnce(ctx, c.engine, c.input.ran)
		if err != nil {
			return last, err
		}
		if c.input.compare(input); c.input.variation != known {
			return last, errVaries
		}
		if last, err = runOnce(ctx, c.engine, s.After); err != nil {
			return last, err
		}
		c.summary.Runs += 2
	}
	return last, nil
}

// askOtherEngine returns the verdict, unless another engine sees no difference and has taken over.
func (c *counter) askOtherEngine(ctx context.Context, s *analysedStep, verdict error) error {
	if arbiter, hasOther := c.engine.(engine.Arbiter); hasOther && arbiter.Overrule(ctx, c.input.ran, s.After) {
		return errOtherEngine
	}
	return verdict
}

func runOnce(ctx context.Context, runner engine.Engine, m *ir.Module) (engine.Result, error) {
	results, err := runner.Run(ctx, []*ir.Module{m})
	if err != nil {
		return engine.Result{}, err
	}
	return results[0], nil
}

func crashed(result engine.Result) bool {
	return errors.As(result.Err, new(*engine.Trap)) || errors.As(result.Err, new(*engine.Crash))
}
