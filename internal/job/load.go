package job

import (
	"context"
	"fmt"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Load returns the inputs as one module, parsed and verified.
func (j *Job) Load(ctx context.Context, inputs ...string) (*ir.Module, error) {
	return j.load(ctx, inputs, load.Options{Profile: j.Profile, Warn: j.warn, Loaded: j.Loaded})
}

// LoadAfter makes a file the output of the job's optimiser, which then has one step and runs no pass.
func (j *Job) LoadAfter(ctx context.Context, path string) error {
	after, err := j.load(ctx, []string{path}, load.Options{})
	if err != nil {
		return err
	}
	if !profile.Present(after) && !j.Hints {
		j.warn(path + " has no profile, so every site that runs is off; optimise the output of `weighbridge measure`")
	}
	j.Optimizer = step.Given{After: after}
	return nil
}

func (j *Job) load(ctx context.Context, inputs []string, options load.Options) (*ir.Module, error) {
	options.CFlags, options.Stdin = j.CFlags, j.StandardInput
	options.Toolchain = func() (*toolchain.Toolchain, error) { return j.LLVM.Toolchain(ctx) }
	m, err := load.Module(ctx, inputs, options)
	if err != nil {
		return nil, err
	}
	if len(m.Funcs()) == 0 && len(m.Globals()) == 0 {
		return nil, fmt.Errorf("%s is empty: it holds no function and no global", m.File)
	}
	if err := m.LoadAll(); err != nil {
		return nil, err
	}
	if err := verify.Module(m); err != nil {
		return nil, fmt.Errorf("%s is not a valid module:\n%w", m.File, err)
	}
	return m, nil
}
