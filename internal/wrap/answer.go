package wrap

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"weighbridge/internal/bug"
	"weighbridge/internal/check"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/measure/counted"
	"weighbridge/internal/profile"
	"weighbridge/internal/repair"
	"weighbridge/internal/runlog"
	"weighbridge/internal/step"
)

// answer records one pipeline. Whatever goes wrong here, the compiler goes on by itself.
func (c *compilation) answer(ctx context.Context, call *record.Call) {
	var err error
	if panicked := bug.Catch(func() { err = c.record(ctx, call) }); panicked != nil {
		err = panicked
	}
	if err != nil {
		c.fail(runlog.Unrecorded, err)
	}
}

func (c *compilation) record(ctx context.Context, call *record.Call) error {
	steps := c.log.NewStream()
	if err := call.Open(ctx, steps, c.llvm.String()); err != nil {
		return err
	}
	p := c.plan.describe(call)
	p.LLVM, p.Opt = c.llvm.String(), c.llvm.Opt
	passes, _ := c.llvm.Spell(p.Passes)
	if err := call.Start(ctx, passes, c.options.Feed); err != nil {
		return err
	}
	// Repairs would lead to other code than that which was counted.
	input := fmt.Sprintf("%.16x", sha256.Sum256([]byte(call.Digest+p.Passes)))
	if p.Repaired = c.options.Feed && !c.log.HasCountsFor(input); p.Repaired {
		if err := feedRepairs(ctx, call); err != nil {
			return err
		}
	}
	var err error
	if p.Code, err = call.Code(ctx); err != nil {
		return err
	}
	weights, counters, err := c.lastWords(ctx, call, &p)
	if err := errors.Join(err, call.Finish(weights, counters)); err != nil {
		return err
	}
	if err := c.keep(p, steps, input); err != nil {
		c.fail(runlog.Unwritten, err)
	}
	return nil
}

func feedRepairs(ctx context.Context, call *record.Call) error {
	m, err := call.Input()
	if err != nil {
		return err
	}
	// A recording cannot start over, as a source that takes shortcuts may ask it to.
	options := check.Options{Optimizer: call.Recording, Tolerance: check.DefaultTolerance, Jobs: 1, EveryStep: true, NoTwins: true}
	_, err = repair.Repair(ctx, m, repair.Options{Options: options, Feed: true})
	return err
}

// lastWords returns what a module is given on its way to code generation.
func (c *compilation) lastWords(ctx context.Context, call *record.Call, p *runlog.Pipeline) (weights []step.Weights, counters *record.Counters, err error) {
	if p.Stage == runlog.PreLink || !c.options.Count && !c.options.Feed {
		return nil, nil, nil
	}
	last, err := call.Optimize(ctx, nil, "")
	if err != nil {
		return nil, nil, err
	}
	layout, slots, err := counted.Layout(last)
	if err != nil || slots == 0 {
		return nil, nil, err
	}
	if c.options.Feed {
		counts, err := c.log.Counts(p.Code, slots)
		if err != nil {
			return nil, nil, err
		}
		if counts.Sums != nil && counts.Lost == 0 {
			weights = counted.NewEnding(layout, counts.Sums).Corrections(check.DefaultTolerance)
		}
	}
	if c.options.Count && record.CanCount(last) {
		counters, err = c.countersFor(ctx, last.Triple, layout, p.Code)
		p.Counted = err == nil
	}
	return weights, counters, err
}

func (c *compilation) countersFor(ctx context.Context, triple string, layout [][]profile.Site, code string) (*record.Counters, error) {
	dir := c.absolute(c.log.CountsDir(code))
	if len(dir) > record.LongestCountsDirectory {
		return nil, errors.New("the log's path is too long for --count")
	}
	runtime, err := c.optimizer.CounterRuntime(ctx, triple)
	if err != nil {
		return nil, err
	}
	return &record.Counters{Runtime: runtime, Directory: dir, Sites: layout}, nil
}

func (c *compilation) keep(p runlog.Pipeline, steps *runlog.Stream, input string) (err error) {
	if p.Steps, err = steps.Keep(); err != nil {
		return err
	}
	c.mu.Lock()
	c.Pipelines = append(c.Pipelines, p)
	c.mu.Unlock()
	switch {
	case !c.options.Count || p.Repaired:
		return nil
	case p.Stage == runlog.PreLink:
		return c.log.NoteCounted(input, "")
	}
	return c.log.NoteCounted(input, p.Code)
}
