package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"weighbridge/internal/check"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/engine/native"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/replay"
	"weighbridge/internal/reduce"
	"weighbridge/internal/step"
)

// Reduction says which finding to reduce, and for how long; see reduce.Options.
type Reduction struct {
	Pipeline string
	Finding  string
	Time     time.Duration
	Progress func(reduce.Progress)
	Warn     func(note string)
}

func (j *Job) reduceOptions(r Reduction, s *subject, options check.Options) reduce.Options {
	options.Pipeline = withoutProfVerify(options.Pipeline)
	return reduce.Options{
		Check: options, Source: s.Source, Presence: j.Presence, Program: j.engineOptions(), OptFlags: j.OptFlags,
		Finding: r.Finding, Time: r.Time, Progress: r.Progress, Warn: r.Warn,
	}
}

// Reduce checks the program and reduces one of its findings.
func (p *Program) Reduce(ctx context.Context, r Reduction) (*reduce.Result, error) {
	j := p.job
	checking, err := j.optionsFor(ctx, p.Module, r.Pipeline)
	if err != nil {
		return nil, err
	}
	s, err := p.subject(ctx)
	if err != nil {
		return nil, err
	}
	options := j.reduceOptions(r, s, checking)
	options.Engine = p.engine
	if llvm, err := j.LLVM.Toolchain(ctx); err == nil && j.Engine != interp.Name {
		options.SecondEngine = native.New(llvm, options.Program)
		defer options.SecondEngine.Close()
	}
	result, err := reduce.Run(ctx, p.Module, options)
	return result, p.explain(ctx, err)
}

// ReduceClaims reduces a finding of CheckClaims.
func (j *Job) ReduceClaims(ctx context.Context, m *ir.Module, r Reduction) (*reduce.Result, error) {
	s, options, err := j.prepareClaims(ctx, m, r.Pipeline)
	if err != nil {
		return nil, err
	}
	return reduce.Run(ctx, m, j.reduceOptions(r, s, options))
}

// checkedCommand is a command of a suite just after its check, while its stage still stands.
type checkedCommand struct {
	command
	stage   *replay.Stage
	subject *subject
	options check.Options
	report  *finding.Report
}

// ReduceSuite reduces a finding of CheckSuite, with the optimiser and the flags of the command that has it.
// If file is not empty, only the commands of that file are looked at.
func (j *Job) ReduceSuite(ctx context.Context, paths []string, file string, r Reduction) (result *reduce.Result, err error) {
	s, err := j.newSuite(ctx, paths, r.Pipeline)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if s.units != nil {
		return s.reduceBuild(ctx, paths, file, r)
	}
	if file != "" {
		if s.files = slices.DeleteFunc(s.files, func(f suiteFile) bool { return f.name != file }); len(s.files) == 0 {
			return nil, fmt.Errorf("--file: the inputs hold no %s; spell it as the report does", file)
		}
	}
	chosen, err := s.choose(ctx, paths, file, r.Finding)
	if err != nil {
		return nil, err
	}
	r.Finding = chosen.ID
	s.visit = func(c checkedCommand) {
		if result == nil && slices.ContainsFunc(c.report.Findings, func(f *finding.Finding) bool { return f.ID == chosen.ID }) {
			result, err = c.reduce(ctx, j, r)
		}
	}
	o := s.checkFile(ctx, s.files[slices.IndexFunc(s.files, func(f suiteFile) bool { return f.name == chosen.File })])
	if result == nil && err == nil {
		err = fmt.Errorf("finding %s did not show again in %s", chosen.ID, chosen.File)
		for _, skip := range o.skips {
			err = errors.Join(err, errors.New(skip.Reason+": "+skip.Detail))
		}
		err = cmp.Or(context.Cause(ctx), err)
	}
	return result, err
}

// reduceBuild checks all of a build even for one file's finding, since under LTO their counts depend on each other.
func (s *suite) reduceBuild(ctx context.Context, paths []string, file string, r Reduction) (*reduce.Result, error) {
	j := *s.job
	j.KeepEvidence, s.job, s.noEffects, s.files = true, &j, true, nil
	chosen, err := s.choose(ctx, paths, file, r.Finding)
	if err != nil {
		return nil, err
	}
	blamed := s.built.Blamed[chosen]
	recorded, err := blamed.Unit.Step(ctx, blamed.Step)
	if err != nil {
		return nil, err
	}
	opt := blamed.Unit.Opt
	if j.LLVM.Opt != "" {
		opt = ""
	}
	replayer := s.replayer(ctx, opt)
	if replayer.err != nil {
		return nil, replayer.err
	}
	return reduce.OfStep(ctx, chosen, recorded, j.reduceOptions(r, &subject{}, replayer.options))
}

func (s *suite) choose(ctx context.Context, paths []string, file, id string) (*finding.Finding, error) {
	report, err := s.checkAll(ctx, paths)
	if err != nil {
		return nil, err
	}
	return reduce.Choose(slices.DeleteFunc(report.Findings, func(f *finding.Finding) bool { return file != "" && f.File != file }), id)
}

func (c checkedCommand) reduce(ctx context.Context, j *Job, r Reduction) (*reduce.Result, error) {
	options := j.reduceOptions(r, c.subject, c.options)
	options.OptFlags = slices.Concat(options.OptFlags, c.plan.Legacy)
	options.CommandFlags = c.plan.Flags()[:len(c.stage.Flags)]
	options.WithFlags = func(kept []string) step.Optimizer {
		stage := *c.stage
		stage.Flags = nil
		for i, flag := range c.stage.Flags {
			if slices.Contains(kept, c.plan.Flags()[i]) {
				stage.Flags = append(stage.Flags, flag)
			}
		}
		return c.replayer.optimizerFor(ctx, c.plan, &stage)
	}
	return reduce.Run(ctx, c.subject.given, options)
}
