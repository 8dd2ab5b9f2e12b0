package check

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// A window ends at this much text. The first are small, so that counting starts
// while the optimiser still runs; later ones are large, so that more versions share a run.
const (
	firstWindowBytes = 1 << 20
	lastWindowBytes  = 16 << 20
	everyStepWindow  = 32 // steps, where each has a run to itself
)

// parsedStep is a step whose new versions are being parsed.
type parsedStep struct {
	*step.Step
	versions []*version // for each change; nil where the function is gone
	ready    chan error
}

func (s *parsedStep) parse() {
	s.versions = make([]*version, len(s.Changes))
	for i, change := range s.Changes {
		if change.After == nil {
			continue
		}
		if err := change.After.Load(); err != nil {
			s.ready <- err
			return
		}
		s.versions[i] = newVersion(change.After)
	}
	s.ready <- nil
}

// follow records the pipeline, checks it window by window, and returns the last module.
func (c *checker) follow(ctx context.Context) (*ir.Module, error) {
	recording, stop := context.WithCancel(ctx)
	defer stop()
	windows := make(chan []*parsedStep)
	var last *ir.Module
	var recordErr error
	go func() {
		defer close(windows)
		last, recordErr = c.record(recording, windows)
	}()
	var err error
	for window := range windows {
		if err != nil {
			continue
		}
		if err = c.checkWindow(ctx, window); err != nil {
			stop()
		}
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
func (c *checker) record(ctx context.Context, windows chan<- []*parsedStep) (*ir.Module, error) {
	var parsers errgroup.Group
	parsers.SetLimit(c.Jobs)
	var window []*parsedStep
	size, limit := 0, firstWindowBytes
	last, err := c.Optimizer.Record(ctx, c.input.module, step.Request{
		Pipeline: c.Pipeline, Skip: c.skip, Start: c.adopt,
		Step: func(s *step.Step) error {
			parsed := &parsedStep{Step: s, ready: make(chan error, 1)}
			parsers.Go(func() error { parsed.parse(); return nil })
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

// adopt moves the states of step 0 to the optimiser's own reading of the input. No window is under way yet.
func (c *checker) adopt(m *ir.Module) error {
	if err := m.LoadAll(); err != nil {
		return err
	}
	for _, f := range m.Funcs() {
		old := c.ledger.current(f.Name)
		if !f.Defined || old != nil && old.fn == f {
			continue
		}
		v := newVersion(f)
		state := c.newState(v, nil)
		if old != nil && old.counts != nil {
			if len(v.sites) != len(old.sites) || profile.Slots(v.sites) != len(old.counts) {
				return errors.New("the optimiser changed the sites of @" + f.Name + " while reading it: pass the input through its `opt -S` first")
			}
			state = &funcState{version: v, counts: old.counts, standings: old.standings, off: old.off}
		} else if old != nil && len(old.sites) == len(v.sites) {
			state.standings, state.off = old.standings, old.off
		}
		c.ledger.set(f.Name, state, c.Watches(f.Name))
	}
	return nil
}

func (c *checker) checkWindow(ctx context.Context, window []*parsedStep) error {
	for _, s := range window {
		if err := <-s.ready; err != nil {
			return err
		}
	}
	var trials []*trial
	err := c.count(ctx, c.analyse(window), func(s *analysedStep, updates []update) {
		trials = append(trials, c.blame(s, updates))
	})
	var changed *behaviorChange
	if errors.As(err, &changed) {
		trials = append(trials, c.blameBehavior(changed))
		err = errBehavior
	}
	if verdictErr := c.giveVerdicts(ctx, trials); verdictErr != nil {
		return verdictErr
	}
	for _, t := range trials {
		c.report.Steps = append(c.report.Steps, t.summary)
		c.report.Result.Off = t.summary.Off
		c.publish(t.findings())
	}
	c.ledger.forgetPast()
	c.Engine.Retain(c.input.ran, window[len(window)-1].After)
	if c.Progress != nil {
		c.Progress(Progress{Steps: len(c.report.Steps), Expected: StepsPerFunction * len(c.input.counts), Findings: len(c.report.Findings), Found: c.report.Findings})
	}
	return err
}
