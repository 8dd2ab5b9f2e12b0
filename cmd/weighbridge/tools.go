package main

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/pass"
	"weighbridge/internal/step"
)

// builtinOpt is the value of --opt that picks weighbridge's own passes.
const builtinOpt = "builtin"

// toolFlags choose the LLVM, and say how it makes IR of the inputs.
type toolFlags struct {
	opt      string
	optFlags wordList
	recorder string
	cflags   wordList
	profile  string

	once    sync.Once
	found   *toolchain.Toolchain
	findErr error
}

func (t *toolFlags) register(cmd *cobra.Command) {
	t.registerOpt(cmd)
	flags := cmd.Flags()
	flags.Var(&t.cflags, "cflags", "flags for compiling C and C++ inputs, such as '-g -Iinclude'")
	flags.StringVar(&t.profile, "profile", "", "apply this profile, a .profdata `FILE`, to the inputs")
}

func (t *toolFlags) registerOpt(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.opt, "opt", "", "use the LLVM of this opt: a `PATH`, a name such as opt-19, or builtin (default the newest)")
}

// registerRecorder adds the flags of commands that run a pipeline.
func (t *toolFlags) registerRecorder(cmd *cobra.Command) {
	addChoice(cmd, &t.recorder, "recorder", "how opt's steps are recorded",
		string(record.Auto), string(record.Plugin), string(record.Dumps))
	cmd.Flags().Var(&t.optFlags, "opt-flags", "further flags for opt, such as '-unroll-runtime'")
}

// toolchain finds the LLVM when it is first needed, so that work which needs none runs without.
func (t *toolFlags) toolchain(ctx context.Context) (*toolchain.Toolchain, error) {
	t.once.Do(func() {
		path := t.opt
		if path == builtinOpt {
			path = ""
		}
		t.found, t.findErr = toolchain.Find(ctx, path)
	})
	return t.found, t.findErr
}

func (t *toolFlags) optimizer(cmd *cobra.Command) (step.Optimizer, error) {
	if t.opt == builtinOpt {
		options, err := parsePassFlags(t.optFlags)
		if err != nil {
			return nil, fmt.Errorf("--opt-flags: %w", err)
		}
		options.Stderr = cmd.ErrOrStderr()
		return pass.NewOptimizer(options), nil
	}
	llvm, err := t.toolchain(cmd.Context())
	if err != nil {
		return nil, err
	}
	return record.New(llvm, record.Options{
		Recorder: record.Recorder(t.recorder), Flags: t.optFlags,
		Warn: func(message string) { notify(cmd.ErrOrStderr(), message) },
	}), nil
}

// tooNew returns an error if m comes from a later LLVM than the chosen one.
func (t *toolFlags) tooNew(ctx context.Context, m *ir.Module) error {
	if llvm, err := t.toolchain(ctx); err == nil {
		refusal, refused := errors.AsType[*toolchain.OptError](llvm.Verify(ctx, m))
		if refused && refusal.Failure == toolchain.InputTooNew {
			return refusal
		}
	}
	return nil
}

// load returns the inputs as one module, parsed and verified.
func (t *toolFlags) load(cmd *cobra.Command, inputs ...string) (*ir.Module, error) {
	return t.loadWith(cmd, inputs, load.Options{CFlags: t.cflags, Profile: t.profile, Warn: func(text string) { warn(cmd, text) }})
}

// loadQuietly is load for a module that no pass is to change: it gets neither --profile nor warnings.
func (t *toolFlags) loadQuietly(cmd *cobra.Command, inputs ...string) (*ir.Module, error) {
	return t.loadWith(cmd, inputs, load.Options{CFlags: t.cflags})
}

func (t *toolFlags) loadWith(cmd *cobra.Command, inputs []string, options load.Options) (*ir.Module, error) {
	options.Stdin = cmd.InOrStdin()
	options.Toolchain = func() (*toolchain.Toolchain, error) { return t.toolchain(cmd.Context()) }
	m, err := load.Module(cmd.Context(), inputs, options)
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
