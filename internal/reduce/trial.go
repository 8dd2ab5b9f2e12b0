package reduce

import (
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
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/shrink"
	"weighbridge/internal/step"
)

// rigour is how a module is run. A candidate must do as well as the best so far.
type rigour int

const (
	strict    rigour = iota // on the interpreter, with no undefined value deciding anything
	lenient                 // on the interpreter
	anyEngine               // on the check's own engine
)

// firstStepLimit sends a program that runs for more than about a second to the check's engine.
const firstStepLimit = 200_000_000

// trial asks whether a pipeline, on an exact profile, gives a module a certain finding.
type trial struct {
	module     *ir.Module
	pipeline   string
	lastResort rigour
	steps      int64          // the interpreter's limit
	only       *regexp.Regexp // the functions to check; nil for all
	noSummary  bool           // leave out the ProfileSummary
	noInput    bool           // give the program no arguments and no standard input
	mayFade    bool           // the finding need not last until the pipeline ends
	accepts    func(*finding.Finding) bool
	prefers    func(*finding.Finding) bool // among those it accepts
}

// specimen is a module that shows the finding.
type specimen struct {
	shrink.Program
	trial
	rigour    rigour
	annotated *ir.Module
	after     *ir.Module // nil if the pipeline was cut short by a change of behaviour
	finding   *finding.Finding
	fault     fault
	step      *step.Step
	unstable  bool
	lasting   bool // the finding is still there in after
}

// interpreter returns a new interpreter, which needs no closing.
func (j *judge) interpreter(t trial, r rigour) engine.Engine {
	options := j.options.Program
	options.Strict, options.MaxSteps, options.Jobs = r == strict, t.steps, 1
	if t.noInput {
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
func (j *judge) test(ctx context.Context, t trial) (shown *specimen, err error) {
	for r := strict; r <= t.lastResort && ctx.Err() == nil; r++ {
		var trap *engine.Trap
		if r == lenient && !errors.As(err, &trap) {
			continue
		}
		if shown, err = j.testWith(ctx, t, r); err == nil {
			break
		}
	}
	return shown, err
}

func (j *judge) testWith(ctx context.Context, t trial, r rigour) (*specimen, error) {
	options := j.options.Check
	if r == anyEngine {
		j.engineInUse.Lock()
		defer j.engineInUse.Unlock()
	} else {
		options.Engine, options.Jobs = j.interpreter(t, r), 1
	}
	run := runOne(ctx, options.Engine, t.module)
	if run.Err != nil {
		return nil, run.Err
	}
	s := &specimen{Program: shrink.Program{Module: t.module, Counts: run.Counts}, trial: t, rigour: r, annotated: profile.Annotate(t.module, run.Counts)}
	if t.noSummary {
		s.annotated.SetNamed("llvm.module.flags", nil)
	}
	var steps []*step.Step
	recorded := &spy{Optimizer: options.Optimizer, watch: func(_ step.Request, next *step.Step) { steps = append(steps[:next.Index-1], next) }}
	options.Optimizer, options.Pipeline, options.Function, options.Pass = recorded, t.pipeline, t.only, j.goal.pass
	options.KeepEvidence, options.MinCount, options.Progress = true, 0, nil
	report, err := check.Run(ctx, s.annotated, options)
	if err != nil {
		return nil, err
	}
	if j.goal.kind != finding.Behavior && slices.ContainsFunc(report.Findings, func(f *finding.Finding) bool { return f.Kind == finding.Behavior }) {
		return nil, &engine.Trap{Name: "the pass changed what the program does"}
	}
	s.after, s.unstable = recorded.last, len(report.Unstable) > 0
	finalCounts := sync.OnceValue(func() profile.ModuleCounts { return runOne(ctx, options.Engine, s.after).Counts })
	best := -1
	for _, f := range report.Findings {
		if f.Step == 0 || !t.accepts(f) {
			continue
		}
		lasting, merit := f.Step == len(steps) || f.Kind == finding.Behavior || s.after != nil && lasts(f, s.after, finalCounts), 0
		if lasting {
			merit++
		}
		if t.prefers(f) {
			merit += 2
		}
		if merit > best && (lasting || t.mayFade) {
			s.finding, s.step, s.lasting, best = f, steps[f.Step-1], lasting, merit
		}
	}
	if s.finding == nil {
		return nil, nil
	}
	s.fault = faultOf(s.finding)
	return s, nil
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
	return now.Kind == f.Kind && slices.Equal(now.Claimed, f.Claimed) && slices.Equal(counts()[f.Function].Of(site), f.Measured)
}
