package hunt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/hunt/store"
	"weighbridge/internal/ir"
	"weighbridge/internal/job"
	"weighbridge/internal/proc"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce"
)

// reduce checks the program again, and reduces the finding that stands for the task's group.
func (x *checker) reduce(ctx context.Context, program *job.Program, task store.Task) (reduce.Bundle, error) {
	result := store.Result{Task: task}
	checkErr := x.check(ctx, program, &result)
	e, err := exampleOf(&result)
	if err != nil {
		return nil, errors.Join(err, checkErr)
	}
	if e.Kind == Crash {
		return x.crashBundle(ctx, program, task.Pipeline)
	}
	reduced, err := program.Reduce(ctx, job.Reduction{Pipeline: task.Pipeline, Finding: e.Finding.ID, Time: x.ReduceTime})
	if err != nil {
		return nil, err
	}
	return reduced.Files, nil
}

// crashBundle is the module on which the optimiser fails, whole: llvm-reduce is the tool for a crash.
func (x *checker) crashBundle(ctx context.Context, program *job.Program, pipeline string) (reduce.Bundle, error) {
	m, err := profiled(ctx, program)
	if err != nil {
		return nil, err
	}
	_, err = x.job.Optimizer.Optimize(ctx, m, pipeline)
	message := "It fails only while its steps are recorded."
	if err != nil {
		message = err.Error()
	}
	command := proc.Quote(slices.Concat([]string{"opt"}, x.job.OptFlags, []string{"-passes=" + pipeline, "-disable-output", reduce.BeforeFile}))
	indented := strings.ReplaceAll(command+"\n\n"+message, "\n", "\n    ")
	report := fmt.Sprintf("# opt of %s fails\n\n    %s\n", x.job.Optimizer.Version(), indented)
	return reduce.Bundle{reduce.BeforeFile: []byte(m.String()), reduce.ReportFile: []byte(report)}, nil
}

// profiled returns the module with a profile, as a check would hand it to the optimiser.
func profiled(ctx context.Context, program *job.Program) (*ir.Module, error) {
	m := program.Module
	if err := m.LoadAll(); err != nil || profile.Present(m) {
		return m, err
	}
	measured, err := program.Measure(ctx)
	if err != nil {
		return nil, err
	}
	return measured.Module, nil
}
