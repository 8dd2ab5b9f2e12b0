// Package hunt runs campaigns: it checks many programs, groups what they show by
// signature, and reduces the best example of each group that is a bug.
//
// Run plans a campaign and feeds its queue (package store); Run and Work take
// jobs from it and hand them to a Machine; List and Show read the results.
package hunt

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"weighbridge/internal/bug"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/ir"
	"weighbridge/internal/job"
)

// Machine is what one process brings to campaigns.
type Machine struct {
	LLVM       *job.LLVM
	Jobs       int           // how many programs at a time; at least 1
	ReduceTime time.Duration // the limit of one reduction's search; zero is none
	Lease      time.Duration // see store.Worker
	Notify     func(message string)

	csmithOnce    sync.Once
	csmithVersion string
	csmithErr     error

	firstPanic atomic.Pointer[error]
}

// Panicked returns the first panic in a job of this process, or nil. The campaign went on without that job.
func (m *Machine) Panicked() error {
	if first := m.firstPanic.Load(); first != nil {
		return *first
	}
	return nil
}

func (m *Machine) notePanic(job store.Job, caught *bug.Panic) {
	err := fmt.Errorf("%s: %w", job.Name, caught)
	m.firstPanic.CompareAndSwap(nil, &err)
}

// optTimeout limits one run of opt, with its waits for the checker.
const optTimeout = 30 * time.Minute

// checker does the jobs of one campaign.
type checker struct {
	*Machine
	job *job.Job
}

func (m *Machine) newChecker(ctx context.Context, settings job.Settings) (*checker, error) {
	// Programs are checked side by side, so each gets one core.
	j, err := job.New(job.Options{Settings: settings, LLVM: m.LLVM, OptTimeout: optTimeout, Jobs: 1, NoTwins: true, Notify: m.Notify})
	if err != nil {
		return nil, err
	}
	return &checker{Machine: m, job: j}, j.ChooseOptimizer(ctx)
}

// optimizerName returns the name of this machine's optimiser in campaigns.
func (m *Machine) optimizerName(ctx context.Context) (string, error) {
	if m.LLVM.Opt == job.Builtin {
		return job.Builtin, nil
	}
	llvm, err := m.LLVM.Toolchain(ctx)
	if err != nil {
		return "", err
	}
	return buildName(llvm)
}

// Refusal is a campaign whose results this machine would not reproduce.
type Refusal struct{ Campaign, Needs, Has, Remedy string }

func (r *Refusal) Error() string {
	return fmt.Sprintf("refusing the jobs of campaign %s: they are for %s, and this is %s; %s", r.Campaign, r.Needs, r.Has, r.Remedy)
}

// join returns the checker for a stored campaign. Its optimiser must be this machine's.
func (m *Machine) join(ctx context.Context, c store.Campaign) (*checker, error) {
	var settings job.Settings
	decoder := json.NewDecoder(strings.NewReader(c.Settings))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&settings); err != nil {
		return nil, &Refusal{c.ID, "a later weighbridge", "an older one", "update it"}
	}
	// The name comes first, since the flags of one optimiser are errors to another.
	name, err := m.optimizerName(ctx)
	if err != nil {
		return nil, err
	}
	if name != c.Optimizer {
		return nil, &Refusal{c.ID, c.Optimizer, name, "name the right one with --opt"}
	}
	x, err := m.newChecker(ctx, settings)
	if err != nil {
		return nil, &Refusal{c.ID, "a weighbridge that takes their settings", "one that does not", err.Error()}
	}
	return x, nil
}

// compile returns a file's IR, with no trace of where the file lay.
func compile(ctx context.Context, j *job.Job, path string) ([]byte, error) {
	module, err := j.Load(ctx, path)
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
