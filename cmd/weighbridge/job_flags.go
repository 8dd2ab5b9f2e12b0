package main

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"weighbridge/internal/check"
	"weighbridge/internal/engine/auto"
	"weighbridge/internal/job"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/llvm/record"
)

// jobFlags write straight into a job's options. Each command registers the groups that it takes.
type jobFlags struct {
	options   job.Options
	llvm      job.LLVM
	stdinFile string
}

func (f *jobFlags) registerOpt(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.llvm.Opt, "opt", "", "use the LLVM of this opt: a `PATH`, a name such as opt-19, or builtin (default the newest)")
}

// registerInputs adds the flags that choose the LLVM, and say how it makes IR of the inputs.
func (f *jobFlags) registerInputs(cmd *cobra.Command) {
	f.registerOpt(cmd)
	cmd.Flags().Var((*wordList)(&f.options.CFlags), "cflags", "flags for compiling C and C++ inputs, such as '-g -Iinclude'")
	cmd.Flags().StringVar(&f.options.Profile, "profile", "", "apply this profile, a .profdata or AutoFDO `FILE`, to the inputs")
}

// registerOptimizer adds the flags of commands that run a pipeline.
func (f *jobFlags) registerOptimizer(cmd *cobra.Command) {
	addChoice(cmd, (*string)(&f.options.Recorder), "recorder", "how opt's steps are recorded",
		string(record.Auto), string(record.Plugin), string(record.Dumps))
	cmd.Flags().Var((*wordList)(&f.options.OptFlags), "opt-flags", "further flags for opt, such as '-unroll-runtime'")
}

// registerRun adds the flags that say how the program is run.
func (f *jobFlags) registerRun(cmd *cobra.Command, timeout time.Duration) {
	o, flags := &f.options, cmd.Flags()
	o.Timeout, o.MemoryLimit = timeout, defaultRunMemory()
	addChoice(cmd, &o.Engine, "engine", "how to run the program", auto.Names()...)
	flags.Var((*wordList)(&o.LDFlags), "ldflags", "flags for linking the program, such as '-lz'")
	flags.StringVar(&f.stdinFile, "stdin", "", "give the program this `FILE` as standard input")
	flags.Var((*duration)(&o.Timeout), "timeout", "time limit of one run of the program")
	flags.Var((*byteSize)(&o.MemoryLimit), "memory-limit", "memory limit of one run of the program")
	flags.Var(natural[int64]{&o.MaxSteps}, "max-steps", "limit one run in the interpreter to `N` operations")
	f.registerJobs(cmd)
}

func (f *jobFlags) registerJobs(cmd *cobra.Command) {
	cmd.Flags().VarP(natural[int]{&f.options.Jobs}, "jobs", "j", "use `N` cores (default all)")
}

// registerCheck adds all that says how a program is checked, but for the pipeline.
func (f *jobFlags) registerCheck(cmd *cobra.Command, timeout time.Duration) {
	f.registerInputs(cmd)
	f.registerOptimizer(cmd)
	f.registerRun(cmd, timeout)
	o, flags := &f.options, cmd.Flags()
	o.Tolerance = check.DefaultTolerance
	flags.Var((*share)(&o.Tolerance), "tolerance", "a site is off if its error is above this, given as 0.05 or 5%")
	flags.Uint64Var(&o.MinCount, "min-count", 0, "ignore sites that ran fewer than `N` times")
	flags.StringVar(&o.Function, "function", "", "check only the functions whose symbol or demangled name matches `REGEXP`")
	flags.StringVar(&o.Pass, "pass", "", "check only the steps of the pass `NAME`")
}

// cores returns how many cores to use, and holds the process to that.
func (f *jobFlags) cores() int {
	if jobs := f.options.Jobs; jobs > 0 {
		runtime.GOMAXPROCS(min(jobs, runtime.NumCPU()))
		return jobs
	}
	return runtime.GOMAXPROCS(0)
}

// newJob returns the job that the flags describe, on the command's own streams.
func (f *jobFlags) newJob(cmd *cobra.Command, programArgs []string) (_ *job.Job, err error) {
	options := f.options
	options.LLVM, options.Args, options.Jobs = &f.llvm, programArgs, f.cores()
	options.StandardInput, options.Remarks = cmd.InOrStdin(), cmd.ErrOrStderr()
	options.Notify = func(message string) { notify(cmd.ErrOrStderr(), message) } // a progress bar may replace the stream
	if f.stdinFile != "" {
		if _, options.Stdin, err = load.Bytes(f.stdinFile, cmd.InOrStdin()); err != nil {
			return nil, fmt.Errorf("--stdin: %w", err)
		}
	}
	return job.New(options)
}

// filesRead returns the inputs, and the files that flags name for reading.
func (f *jobFlags) filesRead(inputs []string) []string {
	return slices.Concat(inputs, []string{f.options.Profile, f.stdinFile})
}

// warnOfUnmatchedFunction repeats on standard error what a report's notes say, since a report may go to a program.
func (f *jobFlags) warnOfUnmatchedFunction(cmd *cobra.Command, notes []string) {
	if pattern := f.options.Function; slices.Contains(notes, check.NoFunctionNote(pattern)) {
		warn(cmd, "--function "+pattern+" matches no function")
	}
}
