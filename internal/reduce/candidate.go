package reduce

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/runs"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/shrink"
	"weighbridge/internal/step"
)

// runMode is how a module is run. A candidate must do as well as the best so far.
type runMode int

const (
	strict    runMode = iota // on the interpreter, with no undefined value deciding anything
	lenient                  // on the interpreter
	anyEngine                // on the check's own engine
)

// firstStepLimit sends a program that runs for more than about a second to the check's engine.
const firstStepLimit = 200_000_000

// candidate is a module, and the finding that a pipeline must give it on the profile of its basis.
type candidate struct {
	module     *ir.Module
	basis      basis
	fewCalls   int            // if not zero, how many made-up calls of each function are counted
	optimizer  step.Optimizer // nil for the reducer's
	pipeline   string
	lastResort runMode
	steps      int64          // the interpreter's limit
	only       *regexp.Regexp // the functions to check; nil for all
	noSummary  bool           // leave out the ProfileSummary
	noInput    bool           // give the program no arguments and no standard input
	mayFade    bool           // the finding need not last until the pipeline ends
	accepts    func(*finding.Finding) bool
	prefers    func(*finding.Finding) bool // among those it accepts
}

// reproducer is a module that shows the finding.
type reproducer struct {
	shrink.Program
	candidate
	mode      runMode
	annotated *ir.Module
	after     *ir.Module // nil if the pipeline was cut short by a change of behaviour
	finding   *finding.Finding
	fault     fault
	step      *step.Step
	doubtful  bool // its runs differ, or its claims contradict each other
	lasting   bool // the finding is still there in after
}

// interpreter returns a new interpreter, which needs no closing.
func (r *reducer) interpreter(c candidate, mode runMode) engine.Engine {
	options := r.options.Program
	options.Strict, options.MaxSteps, options.Jobs = mode == strict, c.steps, 1
	if c.noInput {
		options.Args, options.Stdin = nil, nil
	}
	return interp.New(options)
}

func runOne(ctx context.Context, runner engine.Engine, m *ir.Module) engine.Result {
	results, err := runner.Run(ctx, []*ir.Module{m})
	if err != nil {
		return engine.Result{Err: err}
	}
	return results[0]
}

// test returns nil if the module does not show the finding, and then an error if it could not be checked.
func (r *reducer) test(ctx context.Context, c candidate) (shown *reproducer, err error) {
	if c.basis != programRun {
		return r.testFragment(ctx, c)
	}
	for mode := strict; mode <= c.lastResort && ctx.Err() == nil; mode++ {
		var trap *engine.Trap
		if mode == lenient && !errors.As(err, &trap) {
			continue
		}
		if shown, err = r.testWith(ctx, c, mode); err == nil {
			break
		}
	}
	return shown, err
}

// recordingOptions returns those for a candidate's check, and what keeps its steps.
func (r *reducer) recordingOptions(c candidate) (check.Options, *watchedOptimizer) {
	options := r.options.Check
	recorded := &watchedOptimizer{Optimizer: cmp.Or(c.optimizer, options.Optimizer), keepSteps: true}
	options.Optimizer, options.Pipeline, options.Function, options.Pass = recorded, c.pipeline, c.only, r.goal.pass
	options.KeepEvidence, options.MinCount, options.Progress, options.Jobs = true, 0, nil, 1
	options.NoTwins = options.NoTwins || r.goal.verdict != finding.Undetermined
	return options, recorded
}

func runCheck(ctx context.Context, m *ir.Module, runner engine.Engine, options check.Options) (*finding.Report, error) {
	counts, err := runs.Open(ctx, m, runner)
	if err != nil {
		return nil, err
	}
	return check.Run(ctx, counts, options)
}

func (r *reducer) testWith(ctx context.Context, c candidate, mode runMode) (*reproducer, error) {
	options, recorded := r.recordingOptions(c)
	runner := r.options.Engine
	if mode == anyEngine {
		r.engineInUse.Lock()
		defer r.engineInUse.Unlock()
		options.Jobs = r.options.Check.Jobs
	} else {
		runner = r.interpreter(c, mode)
	}
	run := runOne(ctx, runner, c.module)
	if run.Err != nil {
		return nil, run.Err
	}
	shown := &reproducer{Program: shrink.Program{Module: c.module, Counts: run.Counts}, candidate: c, mode: mode, annotated: profile.Annotate(c.module, run.Counts)}
	if c.noSummary {
		shown.annotated = profile.WithoutSummary(shown.annotated)
	}
	report, err := runCheck(ctx, shown.annotated, runner, options)
	if err != nil {
		return nil, err
	}
	if r.goal.kind != finding.Behavior && slices.ContainsFunc(report.Findings, func(f *finding.Finding) bool { return f.Kind == finding.Behavior }) {
		return nil, &engine.Trap{Name: "the pass changed what the program does"}
	}
	shown.after, shown.doubtful = recorded.last, len(report.Unstable) > 0
	return shown.choose(report, recorded.steps, sync.OnceValue(func() profile.ModuleCounts { return runOne(ctx, runner, shown.after).Counts })), nil
}

// choose gives a reproducer the best finding that it accepts, and returns nil if there is none. A fragment has no finalCounts.
func (p *reproducer) choose(report *finding.Report, steps []*step.Step, finalCounts func() profile.ModuleCounts) *reproducer {
	best := -1
	for _, f := range report.Findings {
		if f.Step == 0 || !p.accepts(f) {
			continue
		}
		lasting, merit := f.Step == len(steps) || f.Kind == finding.Behavior || p.after != nil && lasts(f, p.after, finalCounts), 0
		if lasting {
			merit++
		}
		if p.prefers(f) {
			merit += 2
		}
		if merit > best && (lasting || p.mayFade) {
			p.finding, p.step, p.lasting, best = f, steps[f.Step-1], lasting, merit
		}
	}
	if p.finding == nil {
		return nil
	}
	p.fault = faultOf(p.finding)
	return p
}

// lasts reports whether a finding's site has the same claim and counts when the
// pipeline ends. The inliner, for one, runs many times, and may undo its own fault.
func lasts(f *finding.Finding, last *ir.Module, counts func() profile.ModuleCounts) bool {
	final := last.Func(f.Function)
	if final == nil || !final.Defined || final.Load() != nil {
		return false
	}
	site, found := f.Locate(final)
	if !found {
		return false
	}
	now := finding.New(f.Step, f.Pass, site, profile.ClaimOf(site))
	return now.Kind == f.Kind && slices.Equal(now.Claimed, f.Claimed) && (counts == nil || slices.Equal(counts()[f.Function].Of(site), f.Measured))
}
