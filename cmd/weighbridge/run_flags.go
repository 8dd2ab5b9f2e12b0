package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/auto"
	"weighbridge/internal/engine/native"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/load"
)

// runFlags say how the program is run.
type runFlags struct {
	engine   string
	ldflags  wordList
	stdin    string
	timeout  duration
	memory   byteSize
	maxSteps natural
	jobs     natural
}

func (r *runFlags) register(cmd *cobra.Command) {
	r.timeout, r.memory = duration(engine.DefaultTimeout), byteSize(defaultRunMemory())
	flags := cmd.Flags()
	addChoice(cmd, &r.engine, "engine", "how to run the program", auto.Names()...)
	flags.Var(&r.ldflags, "ldflags", "flags for linking the program, such as '-lz'")
	flags.StringVar(&r.stdin, "stdin", "", "give the program this `FILE` as standard input")
	flags.Var(&r.timeout, "timeout", "time limit of one run of the program")
	flags.Var(&r.memory, "memory-limit", "memory limit of one run of the program")
	flags.Var(&r.maxSteps, "max-steps", "limit one run in the interpreter to `N` operations")
	r.registerJobs(cmd)
}

func (r *runFlags) registerJobs(cmd *cobra.Command) {
	cmd.Flags().VarP(&r.jobs, "jobs", "j", "use `N` cores (default all)")
}

// cores returns how many cores to use, and holds the process to that.
func (r *runFlags) cores() int {
	if jobs := int(r.jobs); jobs > 0 {
		runtime.GOMAXPROCS(min(jobs, runtime.NumCPU()))
		return jobs
	}
	return runtime.GOMAXPROCS(0)
}

func (r *runFlags) options(cmd *cobra.Command, programArgs []string) (engine.Options, error) {
	options := engine.Options{
		Args: programArgs, Timeout: time.Duration(r.timeout), MemoryLimit: int64(r.memory),
		MaxSteps: int64(r.maxSteps), LDFlags: r.ldflags, Jobs: r.cores(),
	}
	if r.stdin == "" {
		return options, nil
	}
	var err error
	if _, options.Stdin, err = load.Bytes(r.stdin, cmd.InOrStdin()); err != nil {
		return options, fmt.Errorf("--stdin: %w", err)
	}
	return options, nil
}

// open returns the chosen engine, which the caller closes.
func (r *runFlags) open(cmd *cobra.Command, tools *toolFlags, programArgs []string) (engine.Engine, error) {
	options, err := r.options(cmd, programArgs)
	if err != nil {
		return nil, err
	}
	return auto.Open(cmd.Context(), r.engine, tools.toolchain, options)
}

// explainRun adds the file, and the flag that helps, to the reason why a module could not be run.
func explainRun(ctx context.Context, tools *toolFlags, m *ir.Module, err error) error {
	unsupported, isUnsupported := errors.AsType[*engine.Unsupported](err)
	if isUnsupported && unsupported.Engine == "native" {
		// clang's complaint about one function would hide that the whole module is from a later LLVM.
		if tooNew := tools.tooNew(ctx, m); tooNew != nil {
			return tooNew
		}
	}
	crash, isCrash := errors.AsType[*engine.Crash](err)
	hint := ""
	switch {
	case errors.Is(err, engine.ErrNoMain), errors.As(err, new(*engine.Unresolved)):
		hint = "; `check --no-run` works on IR that cannot run"
	case errors.Is(err, engine.ErrTimeout):
		hint = "; --timeout raises it"
	case errors.Is(err, engine.ErrMemoryLimit):
		hint = "; --memory-limit raises it"
	case errors.Is(err, engine.ErrStepLimit):
		hint = "; --max-steps raises it"
	case errors.Is(err, engine.ErrOutputLimit):
		hint = fmt.Sprintf(" of %d MiB", engine.MaxOutput>>20)
	case errors.As(err, new(*engine.Trap)):
		hint = "\n`--engine native` does not look for undefined behaviour, and may run the program all the same"
	case isCrash && crash.Signal == "SIGSEGV":
		hint = fmt.Sprintf("\nthe cause is a bad address, or calls nested past the limit of %d MiB of stack", native.StackSize>>20)
	case isUnsupported, isCrash:
	default:
		return err
	}
	return fmt.Errorf("%s: %w%s", m.File, err, hint)
}
