package job

import (
	"cmp"
	"context"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/auto"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/runs"
)

// Program is a module with the engine that runs it. Any number of pipelines can be checked on it.
type Program struct {
	Module *ir.Module

	job    *Job
	engine engine.Engine
}

// Open readies a module to be run. The caller closes the program.
func (j *Job) Open(ctx context.Context, m *ir.Module) (*Program, error) {
	runner, err := auto.Open(ctx, cmp.Or(j.Engine, "auto"), j.LLVM.Toolchain, j.engineOptions())
	if err != nil {
		return nil, err
	}
	return &Program{Module: m, job: j, engine: runner}, nil
}

func (j *Job) engineOptions() engine.Options {
	return engine.Options{
		Args: j.Args, Stdin: j.Stdin, LDFlags: j.LDFlags, Jobs: j.Jobs,
		Timeout: j.Timeout, MemoryLimit: j.MemoryLimit, MaxSteps: j.MaxSteps,
	}
}

// Close removes what the engine has built.
func (p *Program) Close() { p.engine.Close() }

// Run runs the program once, and returns the reason if it did not end well.
func (p *Program) Run(ctx context.Context) error {
	results, err := p.engine.Run(ctx, []*ir.Module{p.Module})
	if err == nil {
		err = results[0].Err
	}
	return p.explain(ctx, err)
}

// Measure returns the module with its exact profile.
func (p *Program) Measure(ctx context.Context) (*runs.Measurement, error) {
	measured, err := runs.Measure(ctx, p.Module, p.engine)
	return measured, p.explain(ctx, err)
}

// Check compares each step of the pipeline with the program's runs. It returns a report, an error, or both if it ended early.
func (p *Program) Check(ctx context.Context, pipeline string) (*finding.Report, error) {
	options, err := p.job.optionsFor(ctx, p.Module, pipeline)
	if err != nil {
		return nil, err
	}
	s, err := p.subject(ctx)
	if err != nil {
		return nil, err
	}
	report, err := p.job.check(ctx, s, options)
	return report, p.explain(ctx, err)
}

func (p *Program) subject(ctx context.Context) (*subject, error) {
	s, m, err := newSubject(p.Module)
	if err == nil {
		s.Source, err = runs.Open(ctx, m, p.engine)
	}
	return s, p.explain(ctx, err)
}
