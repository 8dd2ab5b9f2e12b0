// Package build checks the pipelines that compilers and linkers ran, and joins them in one report.
//
// Counts flow against the build: from the programs to the pipelines that made their code, and from
// the back ends of LTO on to the pipelines before the link. Only a few modules are in memory at a time.
package build

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"weighbridge/internal/bug"
	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/runlog"
)

// Unit is one recorded pipeline.
type Unit struct {
	runlog.Pipeline
	Started time.Time
	File    string                                    // what the report calls its source
	Packed  func() ([]byte, error)                    // returns the blob of its steps
	Counts  func(counters int) (runlog.Counts, error) // returns those of its code
}

// UnitOf returns a pipeline of a log.
func UnitOf(log *runlog.Log, run *runlog.Run, p runlog.Pipeline, file string) *Unit {
	return &Unit{
		Pipeline: p, Started: run.Started, File: file,
		Packed: func() ([]byte, error) { return log.Get(p.Steps) },
		Counts: func(counters int) (runlog.Counts, error) { return log.Counts(p.Code, counters) },
	}
}

func (u *Unit) play() (*record.Recording, error) {
	packed, err := u.Packed()
	if err != nil {
		return nil, err
	}
	frames, err := runlog.Unpack(packed)
	if err != nil {
		return nil, err
	}
	return record.Play(frames, u.LLVM)
}

// Options say how to check. The optimiser, the pipeline and the file are each unit's own.
type Options struct {
	check.Options
	Opt       string // if set, the LLVM whose llc tells effects, in place of each unit's
	NoEffects bool   // generate no code, so that only finding.Gone is known
}

// Result is the report on a build, which lacks the units that failed.
type Result struct {
	Report   *finding.Report
	Checked  []string // the files
	Failures []Failure
	// LostCounts is how many threads could not keep their counts.
	LostCounts int
	Blamed     map[*finding.Finding]Place
}

// Place is a step of a unit.
type Place struct {
	Unit *Unit
	Step int // counting from 1 within the unit
}

// Failure is a unit that could not be checked.
type Failure struct {
	File string
	Err  error
}

// ErrNoFunction is a module that has only data.
var ErrNoFunction = errors.New("defines no function")

// checker holds what the units of a build tell each other.
type checker struct {
	Options
	modules []*module

	ranSomewhere map[string]bool           // the functions that several modules may define, and that ran in one
	homes        map[fingerprint][]*module // the modules before the link that have a function
	hasCounts    bool
	hasBackEnds  bool

	mu       sync.Mutex // guards what follows, and each module's handed
	workload workload
	progress check.Progress
	done     int
}

// Check checks the units. It fails only if the context ends.
func Check(ctx context.Context, units []*Unit, options Options) (*Result, error) {
	c := &checker{Options: options, ranSomewhere: map[string]bool{}, homes: map[fingerprint][]*module{}, workload: newWorkload()}
	c.Jobs = cmp.Or(c.Jobs, runtime.GOMAXPROCS(0))
	byCode := map[string]*module{} // a file that is compiled twice to the same code has one set of counts
	for _, u := range units {
		if m := byCode[u.Code]; m == nil {
			byCode[u.Code] = &module{Unit: u}
			c.modules = append(c.modules, byCode[u.Code])
		} else if u.Started.After(m.Started) { // it may have been fed
			m.Unit = u
		}
	}
	c.each(ctx, c.modules, c.survey)
	c.relate()
	isPreLink := func(m *module) bool { return m.Stage == runlog.PreLink }
	c.each(ctx, slices.DeleteFunc(slices.Clone(c.modules), isPreLink), c.checkShipped)
	c.each(ctx, slices.DeleteFunc(slices.Clone(c.modules), func(m *module) bool { return !isPreLink(m) }), c.checkPreLink)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return c.join(), nil
}

// each does work on the modules that have not failed, several at a time.
func (c *checker) each(ctx context.Context, modules []*module, work func(context.Context, *module) error) {
	var group bug.Group
	group.SetLimit(c.Jobs)
	for _, m := range modules {
		group.Go(func() error {
			if m.err != nil || ctx.Err() != nil {
				return nil //nolint:nilerr // the module keeps its error
			}
			if panicked := bug.Catch(func() { m.err = work(ctx, m) }); panicked != nil {
				m.err = panicked
			}
			c.tell(m)
			return nil
		})
	}
	_ = group.Wait() // each module keeps its own error
}

func (c *checker) tell(m *module) {
	if m.report == nil || c.Progress == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.done++
	c.progress.Steps, c.progress.Findings = c.progress.Steps+len(m.report.Steps), c.progress.Findings+len(m.report.Findings)
	c.progress.Expected = c.progress.Steps * len(c.modules) / c.done
	c.Progress(c.progress)
}
