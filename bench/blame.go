package main

import (
	"context"
	"errors"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/native"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/measure/runs"
	"weighbridge/internal/profile"
	"weighbridge/internal/runlog"
	"weighbridge/internal/step"
)

// replayed tells the steps of a recorded pipeline as often as it is asked.
type replayed struct {
	*record.Recording
	packed []byte
}

func (r *replayed) rewind(version string) error {
	frames, err := runlog.Unpack(r.packed)
	if err == nil {
		r.Recording, err = record.Play(frames, version)
	}
	return err
}

func (r *replayed) Record(ctx context.Context, m *ir.Module, request step.Request) (*ir.Module, error) {
	if err := r.rewind(r.Version()); err != nil {
		return nil, err
	}
	return r.Recording.Record(ctx, m, request)
}

func onlyPipeline(dir string) (*replayed, error) {
	log, err := runlog.Open(dir)
	if err != nil {
		return nil, err
	}
	all, err := log.Runs()
	if err != nil || len(all) != 1 || len(all[0].Pipelines) != 1 {
		return nil, errors.Join(err, errors.New("the log should hold one pipeline"))
	}
	r, p := &replayed{}, all[0].Pipelines[0]
	if r.packed, err = log.Get(p.Steps); err != nil {
		return nil, err
	}
	return r, r.rewind(p.LLVM)
}

// culprit is a pass in a function.
type culprit struct{ pass, function string }

// agreementWithExactCheck returns the share of the misplaced executions that the report
// on a log charges to the same culprit as a check does which runs the module at each step.
func (l *lab) agreementWithExactCheck(log string, report *finding.Report) (float64, error) {
	exact, err := l.exactBlame(log)
	if err != nil {
		return 0, err
	}
	logged := map[culprit]float64{}
	for _, f := range report.Findings {
		logged[culprit{f.Pass, f.Function}] += f.Shipped
	}
	var agreed, all float64
	for who, misplaced := range exact {
		agreed, all = agreed+min(misplaced, logged[who]), all+misplaced
	}
	return agreed / all, nil
}

func (l *lab) exactBlame(log string) (map[culprit]float64, error) {
	pipeline, err := onlyPipeline(log)
	if err != nil {
		return nil, err
	}
	input, err := pipeline.Input()
	if err != nil {
		return nil, err
	}
	runner := native.New(l.llvm, engine.Options{})
	defer runner.Close()
	source, err := runs.Open(l.ctx, input, runner)
	if err != nil {
		return nil, err
	}
	traced, err := check.Trace(l.ctx, source, check.Options{Optimizer: pipeline, Tolerance: check.DefaultTolerance, NoTwins: true})
	if err == nil {
		err = traced.Last.LoadAll()
	}
	if err != nil {
		return nil, err
	}
	results, err := runner.Run(l.ctx, []*ir.Module{traced.Last})
	if err != nil {
		return nil, err
	}
	blame := map[culprit]float64{}
	for name, counts := range results[0].Counts {
		for _, site := range profile.Sites(traced.Last.Func(name))[1:] {
			ran, wrong := profile.Sum(counts.Of(site)), 1.0
			if claim := profile.ClaimOf(site); claim.Weights != nil {
				wrong = profile.Error(claim, counts.Of(site))
			}
			if ran > 0 && profile.Exceeds(wrong, check.DefaultTolerance) {
				found := traced.Answerable(site, counts.Of(site), wrong*float64(ran))
				blame[culprit{found.Pass, found.Function}] += wrong * float64(ran)
			}
		}
	}
	return blame, results[0].Err
}
