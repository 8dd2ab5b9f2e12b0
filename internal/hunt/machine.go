// Package hunt runs campaigns: it checks many programs, groups what they show by
// signature, and reduces the best example of each group that is a bug.
//
// Run plans a campaign and feeds its queue (package store); Run and Work take
// jobs from it and hand them to a Machine; List and Show read the results.
package hunt

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/auto"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/pass"
	"weighbridge/internal/step"
)

// Settings are all that decides a check's result beside the optimiser, the program and the
// pipeline. They travel with the campaign, and other settings make another campaign.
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

// Machine is what one process brings to campaigns.
type Machine struct {
	Toolchain  auto.Finder   // it may be called many times
	Builtin    bool          // check weighbridge's own passes, not the llvm's
	Jobs       int           // how many programs at a time; at least 1
	ReduceTime time.Duration // the limit of one reduction's search; zero is none
	Lease      time.Duration // see store.Worker
	Notify     func(message string)

	csmithOnce    sync.Once
	csmithVersion string
	csmithErr     error
}

// optTimeout limits one run of opt, with its waits for the checker.
const optTimeout = 30 * time.Minute

// examiner does the jobs of one campaign.
type examiner struct {
	*Machine
	settings  Settings
	optimizer step.Optimizer
	version   string // of the optimiser, as campaigns name it
	function  *regexp.Regexp
}

func (m *Machine) examiner(ctx context.Context, settings Settings) (_ *examiner, err error) {
	x := &examiner{Machine: m, settings: settings}
	if settings.Function != "" {
		if x.function, err = regexp.Compile(settings.Function); err != nil {
			return nil, fmt.Errorf("--function: %w", err)
		}
	}
	if m.Builtin {
		x.optimizer = pass.NewOptimizer(pass.Options{})
		x.version = x.optimizer.Version()
		return x, nil
	}
	llvm, err := m.Toolchain(ctx)
	if err != nil {
		return nil, err
	}
	x.optimizer = record.New(llvm, record.Options{Recorder: settings.Recorder, Flags: settings.OptFlags, Timeout: optTimeout, Warn: m.Notify})
	x.version, err = buildName(llvm)
	return x, err
}

// Refusal is a campaign whose results this machine would not reproduce.
type Refusal struct{ Campaign, Needs, Has, Remedy string }

func (r *Refusal) Error() string {
	return fmt.Sprintf("refusing the jobs of campaign %s: they are for %s, and this is %s; %s", r.Campaign, r.Needs, r.Has, r.Remedy)
}

// join returns the examiner for a stored campaign. Its optimiser must be this machine's.
func (m *Machine) join(ctx context.Context, c store.Campaign) (*examiner, error) {
	var settings Settings
	decoder := json.NewDecoder(strings.NewReader(c.Settings))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&settings); err != nil {
		return nil, &Refusal{c.ID, "a later weighbridge", "an older one", "update it"}
	}
	x, err := m.examiner(ctx, settings)
	if err == nil && x.version != c.Optimizer {
		return nil, &Refusal{c.ID, c.Optimizer, x.version, "name the right one with --opt"}
	}
	return x, err
}

func (x *examiner) engineOptions() engine.Options {
	s := x.settings
	return engine.Options{Args: s.Args, Stdin: s.Stdin, Timeout: s.Timeout, MemoryLimit: s.MemoryLimit, MaxSteps: s.MaxSteps, LDFlags: s.LDFlags, Jobs: 1}
}

func (x *examiner) openEngine(ctx context.Context, options engine.Options) (engine.Engine, error) {
	return auto.Open(ctx, cmp.Or(x.settings.Engine, "auto"), x.Toolchain, options)
}

func (x *examiner) checkOptions(pipeline string, runner engine.Engine) check.Options {
	return check.Options{
		Optimizer: x.optimizer, Pipeline: pipeline, Engine: runner, Jobs: 1, KeepEvidence: true,
		Tolerance: x.settings.Tolerance, MinCount: x.settings.MinCount, Function: x.function, Pass: x.settings.Pass,
	}
}

// compile returns a file's IR, with no trace of where the file lay.
func (m *Machine) compile(ctx context.Context, path string, cflags []string) ([]byte, error) {
	llvm := func() (*toolchain.Toolchain, error) { return m.Toolchain(ctx) }
	module, err := load.Module(ctx, []string{path}, load.Options{Toolchain: llvm, CFlags: cflags})
	if err == nil {
		err = module.LoadAll()
	}
	if err == nil {
		err = verify.Module(module)
	}
	if err != nil {
		return nil, err
	}
	module.RemoveDirectives(func(d *ir.Directive) bool { return strings.HasPrefix(d.Text(), "source_filename") })
	module.Compact()
	return []byte(module.String()), nil
}

func (m *Machine) notify(format string, args ...any) {
	if m.Notify != nil {
		m.Notify(fmt.Sprintf(format, args...))
	}
}
