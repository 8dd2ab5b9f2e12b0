package pass

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"weighbridge/internal/bug"
	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/pass/weigh"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

type optimizer struct{ options Options }

// NewOptimizer returns the built-in optimiser.
func NewOptimizer(options Options) step.Optimizer {
	if options.Stderr == nil {
		options.Stderr = io.Discard
	}
	if options.Jobs <= 0 {
		options.Jobs = runtime.GOMAXPROCS(0)
	}
	return &optimizer{options}
}

func (o *optimizer) Version() string { return "builtin" }

func (o *optimizer) Optimize(ctx context.Context, m *ir.Module, pipeline string) (*ir.Module, error) {
	return o.Record(ctx, m, step.Request{Pipeline: pipeline})
}

func (o *optimizer) Record(ctx context.Context, m *ir.Module, request step.Request) (*ir.Module, error) {
	stages, err := Parse(request.Pipeline)
	if err != nil {
		return nil, err
	}
	if err := m.LoadAll(); err != nil {
		return nil, err
	}
	var addressed edit.Addresses
	if slices.ContainsFunc(slices.Concat(stages...), func(v Invocation) bool { return v.Pass.Inspect == nil }) {
		m, addressed = edit.NameAddressedBlocks(m)
	}
	if request.Start != nil {
		if err := request.Start(m); err != nil {
			return nil, err
		}
	}
	r := &run{options: &o.options, request: request, module: m, addressed: addressed, interrupted: ctx.Err}
	for _, stage := range stages {
		if err := r.stage(ctx, stage); err != nil {
			return nil, err
		}
	}
	return r.module, nil
}

// run is one pipeline on its way through one module.
type run struct {
	options     *Options
	request     step.Request
	module      *ir.Module
	addressed   edit.Addresses
	others      func() derive.Premises // what a function pass knows of the other functions
	steps       int
	interrupted func() error
}

// isWatched reports whether anyone looks at the steps, and not only at the result.
func (r *run) isWatched() bool {
	return r.request.Step != nil || r.request.Feed != nil || r.options.VerifyEach
}

func (r *run) context(invocation Invocation, m *ir.Module, out io.Writer) *Context {
	return &Context{Module: m, Options: r.options, Out: out, invocation: invocation, run: r}
}

func (r *run) stage(ctx context.Context, stage Stage) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if first := stage[0]; first.Pass.Module != nil {
		return first.Pass.Module(r.context(first, r.module, r.options.Stderr))
	}
	m := r.module
	r.others = sync.OnceValue(func() derive.Premises { return weigh.Ignorance(m) })
	definitions := slices.DeleteFunc(r.module.Funcs(), func(f *ir.Function) bool { return !f.Defined })
	if r.request.Feed != nil {
		return r.inTurn(ctx, stage, definitions)
	}
	return r.inParallel(ctx, stage, definitions)
}

// outcome is what one pass did to one function.
type outcome struct {
	invocation Invocation
	change     step.Change // After is nil if there was none
	printed    []byte
	err        error
}

// inTurn runs one pass at a time, since each may have to see weights fed back after the last.
func (r *run) inTurn(ctx context.Context, stage Stage, definitions []*ir.Function) error {
	for _, f := range definitions {
		for _, invocation := range stage {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := r.publish(r.apply(invocation, r.module, r.module.Func(f.Name))); err != nil {
				return err
			}
		}
	}
	return nil
}

// inParallel takes each function through the stage on its own, and then publishes the steps in order.
func (r *run) inParallel(ctx context.Context, stage Stage, definitions []*ir.Function) error {
	largestFirst := make([]int, len(definitions))
	for i := range largestFirst {
		largestFirst[i] = i
	}
	slices.SortFunc(largestFirst, func(i, j int) int { return cmp.Compare(definitions[j].NumInstrs(), definitions[i].NumInstrs()) })
	outcomes := make([][]outcome, len(definitions))
	done := make(chan struct{})
	var stages bug.Group
	stages.Go(func() error {
		defer close(done)
		var group bug.Group
		group.SetLimit(r.options.Jobs)
		for _, i := range largestFirst {
			group.Go(func() error {
				if ctx.Err() == nil {
					outcomes[i] = r.applyAll(stage, definitions[i])
				}
				return ctx.Err()
			})
		}
		return group.Wait()
	})
	select {
	case <-ctx.Done(): // a pass in the middle of a large function only edits its own copy, and is not waited for
		return ctx.Err()
	case <-done:
		if err := stages.Wait(); err != nil {
			return err
		}
	}
	for _, o := range slices.Concat(outcomes...) {
		if err := r.publish(o); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) applyAll(stage Stage, f *ir.Function) (outcomes []outcome) {
	m := r.module
	for _, invocation := range stage {
		o := r.apply(invocation, m, f)
		if outcomes = append(outcomes, o); o.err != nil {
			break
		}
		if o.change.After != nil {
			f = o.change.After
			m = with(m, f)
		}
	}
	return outcomes
}

func with(m *ir.Module, f *ir.Function) *ir.Module {
	fork := m.Fork()
	fork.SetFunc(f)
	return fork
}

func (r *run) apply(invocation Invocation, m *ir.Module, f *ir.Function) outcome {
	var printed bytes.Buffer
	o, pass, c := outcome{invocation: invocation}, invocation.Pass, r.context(invocation, m, &printed)
	if pass.Inspect != nil {
		o.err = pass.Inspect(c, f)
	} else if (pass.Wants == nil || pass.Wants(f)) && !f.Attrs().Has("optnone") {
		e := c.Edit(f)
		o.change, o.err = weigh.Function(m, f, e, r.others(), func() { pass.Transform(c, e) })
	}
	o.printed = printed.Bytes()
	return o
}

func (r *run) publish(o outcome) error {
	if len(o.printed) > 0 {
		if _, err := r.options.Stderr.Write(o.printed); err != nil {
			return err
		}
	}
	if o.err != nil || o.change.After == nil {
		return o.err
	}
	return r.commit(o.invocation, with(r.module, o.change.After), o.change.After.Name, []step.Change{o.change})
}

func (r *run) commit(invocation Invocation, after *ir.Module, function string, changes []step.Change) error {
	if err := r.interrupted(); err != nil {
		return err
	}
	r.steps++
	s := &step.Step{
		Index: r.steps, Pass: invocation.Pass.Name, Pipeline: invocation.String(), Function: function,
		Before: r.module, After: after, Changes: changes,
	}
	r.module = after
	if err := r.verify(s); err != nil {
		return err
	}
	switch {
	case r.request.Feed != nil:
		weights, err := r.request.Feed(s)
		if err == nil && len(weights) > 0 {
			r.module = withClaims(after, weights)
		}
		return err
	case r.request.Step != nil:
		return r.request.Step(s)
	}
	return nil
}

func (r *run) verify(s *step.Step) error {
	for _, change := range s.Changes {
		if r.options.VerifyEach && change.After != nil {
			if err := verify.Function(s.After, change.After); err != nil {
				return fmt.Errorf("%s left invalid IR: %w", s.Pass, err)
			}
		}
	}
	return nil
}

// withClaims returns a fork of m in which the given sites have new claims.
func withClaims(m *ir.Module, weights []step.Weights) *ir.Module {
	fork := m.Fork()
	for _, w := range weights {
		site := w.Site
		if site.Func = fork.Func(site.Func.Name); site.Func == m.Func(site.Func.Name) {
			site.Func = site.Func.Clone()
			fork.SetFunc(site.Func)
		}
		if site.Instr != nil {
			site.Instr = site.Func.Counterpart(site.Instr)
		}
		profile.SetClaim(site, w.Claim)
	}
	return fork
}
