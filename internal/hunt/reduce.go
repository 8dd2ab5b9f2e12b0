package hunt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/native"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/ir"
	"weighbridge/internal/proc"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce"
)

// reduce checks m again, and reduces the finding that stands for the task's group.
func (x *examiner) reduce(ctx context.Context, m *ir.Module, runner engine.Engine, task store.Task) (reduce.Bundle, error) {
	result := store.Result{Task: task}
	err := x.check(ctx, m, runner, &result)
	at := slices.IndexFunc(result.Sightings, func(s store.Sighting) bool { return s.Group == task.Target })
	if at < 0 {
		return nil, errors.Join(errors.New("a second check of the example did not show the group's finding"), err)
	}
	var e example
	if err := json.Unmarshal([]byte(result.Sightings[at].Example), &e); err != nil {
		return nil, err
	}
	if e.Kind == Crash {
		return x.crashBundle(ctx, m, runner, task.Pipeline)
	}
	options := reduce.Options{
		Check: x.checkOptions(task.Pipeline, runner), Finding: e.Finding.ID, Program: x.engineOptions(),
		Time: x.ReduceTime, OptFlags: x.settings.OptFlags,
	}
	if toolchain, err := x.Toolchain(ctx); err == nil && x.settings.Engine != "interp" {
		options.Witness = native.New(toolchain, options.Program)
		defer options.Witness.Close()
	}
	reduced, err := reduce.Run(ctx, m, options)
	if err != nil {
		return nil, err
	}
	return reduced.Files, nil
}

// crashBundle is the module on which the optimiser fails, whole: llvm-reduce is the tool for a crash.
func (x *examiner) crashBundle(ctx context.Context, m *ir.Module, runner engine.Engine, pipeline string) (reduce.Bundle, error) {
	m, err := profiled(ctx, m, runner)
	if err != nil {
		return nil, err
	}
	_, err = x.optimizer.Optimize(ctx, m, pipeline)
	message := "It fails only while its steps are recorded."
	if err != nil {
		message = err.Error()
	}
	command := proc.Quote(slices.Concat([]string{"opt"}, x.settings.OptFlags, []string{"-passes=" + pipeline, "-disable-output", reduce.BeforeFile}))
	indented := strings.ReplaceAll(command+"\n\n"+message, "\n", "\n    ")
	report := fmt.Sprintf("# opt of %s fails\n\n    %s\n", x.optimizer.Version(), indented)
	return reduce.Bundle{reduce.BeforeFile: []byte(m.String()), reduce.ReportFile: []byte(report)}, nil
}

// profiled returns m with a profile, as a check would hand it to the optimiser.
func profiled(ctx context.Context, m *ir.Module, runner engine.Engine) (*ir.Module, error) {
	if err := m.LoadAll(); err != nil || profile.Present(m) {
		return m, err
	}
	measured, err := check.Measure(ctx, m, runner)
	if err != nil {
		return nil, err
	}
	return measured.Module, nil
}
