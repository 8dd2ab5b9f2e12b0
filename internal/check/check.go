// Package check is the one follower: it takes steps with their counts from a
// source, and blames each site that goes off on the step that put it off.
//
// standing.go compares a claim with its counts, blame.go compares a site with those
// that it came from, and verdict.go asks whether the pass could have known better.
package check

import (
	"context"
	"regexp"
	"runtime"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/step"
)

// DefaultTolerance is the error up to which a site is not off.
const DefaultTolerance = 0.05

// Options say what to check and how.
type Options struct {
	Optimizer step.Optimizer
	Pipeline  string

	Tolerance float64        // zero is zero: most callers want DefaultTolerance
	MinCount  uint64         // a site that ran less often makes no finding
	Function  *regexp.Regexp // if set, only these functions are checked
	Pass      string         // if set, only this pass's steps are checked
	File      string         // if set, it is named in the findings and is a part of their IDs

	Jobs         int  // zero for all cores
	EveryStep    bool // take no shortcut
	Audit        bool // derive every step, test every measured count against its bounds, and set Report.Audit
	NoTwins      bool // look for no twins, where nobody will read them
	TwinSteps    int  // if set, look for twins only in the first so many steps of each pass that have findings
	KeepEvidence bool // set Finding.Evidence
	Progress     func(Progress)
	Recorded     func(steps int) // see measure.Request
}

// stepsPerFunction is about how many steps -O2 makes for each function that runs.
const stepsPerFunction = 16

// Progress is how far a check has come.
type Progress struct {
	Steps    int // checked so far
	Expected int // a guess at the number of steps
	Findings int
	Found    []*finding.Finding // all so far; only to be read
}

// Run checks every step of the pipeline on a source's input. Beside an error it
// returns the findings so far, as a partial report, unless the source could not begin.
func Run(ctx context.Context, source measure.Source, options Options) (*finding.Report, error) {
	f := newFollower(options)
	_, err := f.follow(ctx, source)
	return f.report, err
}

func newFollower(options Options) *follower {
	if options.Jobs <= 0 {
		options.Jobs = runtime.GOMAXPROCS(0)
	}
	return &follower{Options: options, scope: measure.Scope{Function: options.Function, Pass: options.Pass}, twinSteps: map[string]int{}}
}

// follow completes the report, and returns the last module unless the pipeline was cut short.
func (f *follower) follow(ctx context.Context, source measure.Source) (*ir.Module, error) {
	f.twins = startTwinSearches(ctx, f.Jobs, f.Tolerance)
	defer f.twins.abandon()
	summary, err := source.Follow(ctx, measure.Request{
		Optimizer: f.Optimizer, Pipeline: f.Pipeline, Scope: f.scope, Jobs: f.Jobs, EveryStep: f.EveryStep, Feed: f.mender != nil && f.mender.Feeds(),
		Recorded: f.Recorded,
	}, f)
	if f.report == nil {
		return nil, err
	}
	r := f.report
	r.Engine, r.Runs, r.Unstable, r.Notes = summary.Engine, summary.Runs, summary.Unstable, slices.Concat(summary.Notes, r.Notes)
	if f.input.PlusOne {
		r.Notes = slices.Insert(r.Notes, 0, "The input's weights are counts plus one, as clang's -fprofile-instr-use writes them; that is not taken for a fault.")
	}
	if f.sampled {
		r.Notes = slices.Insert(r.Notes, 0, sampledNote)
	}
	if err == nil && summary.Last != nil {
		f.noteEmptyScope()
		var last *tally
		last, err = f.tallyLast(summary.Last)
		r.Result, r.ResultByKind = last.basic, last.others
	}
	if f.twins.wait(); err == nil {
		err = ctx.Err()
	}
	r.Partial = err != nil || summary.Last == nil
	return summary.Last, err
}

// noteEmptyScope keeps a misspelt pass or function from looking like a clean result.
func (f *follower) noteEmptyScope() {
	if f.Pass != "" && !slices.ContainsFunc(f.report.Steps, func(s finding.StepSummary) bool { return s.Pass == f.Pass }) {
		f.note("No pass named " + f.Pass + " made a step.")
	}
	names := slices.Collect(f.states.Names())
	for _, fn := range f.input.Module.Funcs() {
		if fn.Defined {
			names = append(names, fn.Name)
		}
	}
	if f.Function != nil && !slices.ContainsFunc(names, f.scope.Watches) {
		f.note(NoFunctionNote(f.Function.String()))
	}
}

// NoFunctionNote is the note of a check whose Options.Function matches nothing.
func NoFunctionNote(pattern string) string { return "No function matches " + pattern + "." }

func (f *follower) note(text string) {
	if !slices.Contains(f.report.Notes, text) {
		f.report.Notes = append(f.report.Notes, text)
	}
}
