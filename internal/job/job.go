// Package job turns plain options into work that is ready to run. It is the only wiring:
// the commands, campaigns and benchmarks all get their loader, optimiser and engine here.
package job

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"sync"
	"time"

	"weighbridge/internal/check"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/measure"
	"weighbridge/internal/pass"
	"weighbridge/internal/step"
)

// Settings are all that decides a check's result beside the optimiser, the program and the pipeline.
// A campaign's id is a hash of their JSON, so a new field goes last and is omitted when it is empty.
type Settings struct {
	Tolerance   float64         `json:"tolerance"`
	MinCount    uint64          `json:"minCount,omitempty"`
	Function    string          `json:"function,omitempty"`
	Pass        string          `json:"pass,omitempty"`
	Engine      string          `json:"engine"`
	Recorder    record.Recorder `json:"recorder,omitempty"`
	CFlags      []string        `json:"cflags,omitempty"`
	LDFlags     []string        `json:"ldflags,omitempty"`
	OptFlags    []string        `json:"optFlags,omitempty"`
	Args        []string        `json:"args,omitempty"`
	Stdin       []byte          `json:"stdin,omitempty"`
	Timeout     time.Duration   `json:"timeout,omitempty"`
	MemoryLimit int64           `json:"memoryLimit,omitempty"`
	MaxSteps    int64           `json:"maxSteps,omitempty"`
}

// Options are the settings, and what one process adds to them. Only LLVM must be set.
type Options struct {
	Settings
	LLVM *LLVM
	// Optimizer, if set, takes the place of the one that LLVM and the settings choose.
	Optimizer  step.Optimizer
	OptTimeout time.Duration // of one run of opt; zero is a day, or two minutes for a lit test
	Jobs       int           // zero for all cores

	Profile       string    // clang's profile of the inputs
	StandardInput io.Reader // what the input "-" reads
	Inject        bool      // where nothing is run, make up a profile for the functions that have none

	Presence bool // also list the sites that a step leaves with no claim; see check.Presence
	Hints    bool // follow the hints in place of a profile; see check.Hints

	EveryStep, Audit, KeepEvidence, NoTwins bool // see check.Options

	Progress func(check.Progress)
	Recorded func(steps int)
	Loaded   func(input string, m *ir.Module) // is told of each input, before they are linked
	Notify   func(message string)             // is told of warnings and of long waits
	Remarks  io.Writer                        // for the printers and remarks of the built-in passes
}

// Job does the work that its options describe. Once it has an Optimizer, it is safe for concurrent use.
type Job struct {
	Options
	function *regexp.Regexp
	uses     *sync.Map // from each module that LoadFor gave a profile to its *load.Use
}

// New returns the job of the options. It looks for no LLVM yet, so that work which needs none runs without.
func New(options Options) (_ *Job, err error) {
	j := &Job{Options: options, uses: &sync.Map{}}
	if options.Function != "" {
		if j.function, err = regexp.Compile(options.Function); err != nil {
			return nil, fmt.Errorf("--function: %w", err)
		}
	}
	return j, nil
}

// ChooseOptimizer sets Optimizer, unless it is set. The methods that need one call it.
func (j *Job) ChooseOptimizer(ctx context.Context) error {
	switch {
	case j.Optimizer != nil:
	case j.LLVM.Opt == Builtin:
		options, err := pass.ParseFlags(j.OptFlags)
		if err != nil {
			return fmt.Errorf("--opt-flags: %w", err)
		}
		options.Stderr, options.Jobs = j.Remarks, j.Jobs
		j.Optimizer = pass.NewOptimizer(options)
	default:
		llvm, err := j.LLVM.Toolchain(ctx)
		if err != nil {
			return err
		}
		j.Optimizer = record.New(llvm, record.Options{Recorder: j.Recorder, Flags: j.OptFlags, Timeout: j.OptTimeout, Warn: j.Notify})
	}
	return nil
}

// Covers reports whether the job checks what a pass does to a function.
func (j *Job) Covers(pass, function string) bool {
	scope := measure.Scope{Function: j.function, Pass: j.Pass}
	return scope.Covers(pass) && scope.Watches(function)
}

func (j *Job) checkOptions(ctx context.Context, pipeline string) (check.Options, error) {
	err := j.ChooseOptimizer(ctx)
	return check.Options{
		Optimizer: j.Optimizer, Pipeline: pipeline,
		Tolerance: j.Tolerance, MinCount: j.MinCount, Function: j.function, Pass: j.Pass,
		Jobs: j.Jobs, EveryStep: j.EveryStep, Audit: j.Audit, NoTwins: j.NoTwins, KeepEvidence: j.KeepEvidence,
		Progress: j.Progress, Recorded: j.Recorded,
	}, err
}

func (j *Job) warn(message string) {
	if j.Notify != nil {
		j.Notify("warning: " + message)
	}
}
