// Package check follows a module through a pipeline and blames each site that
// goes off on the step that put it off.
//
// Steps arrive in windows. For each window, plan.go chooses the runs that give
// every count needed, count.go makes them and confirms the shortcuts against a
// run of the whole module, blame.go compares each site with those it came from,
// and verdict.go asks whether the pass could have known better.
package check

import (
	"context"
	"errors"
	"regexp"
	"runtime"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/engine"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// DefaultTolerance is the error up to which a site is not off.
const DefaultTolerance = 0.05

// PlusOneNote is the note of a report on a profile from clang's front end.
const PlusOneNote = "The input's weights are counts plus one, as clang's -fprofile-instr-use writes them; that is not taken for a fault."

// Options say what to check and how.
type Options struct {
	Optimizer step.Optimizer
	Pipeline  string
	Engine    engine.Engine

	Tolerance float64        // zero is zero: most callers want DefaultTolerance
	MinCount  uint64         // a site that ran less often makes no finding
	Function  *regexp.Regexp // if set, only these functions are checked
	Pass      string         // if set, only this pass's steps are checked

	Jobs         int  // zero for all cores
	EveryStep    bool // take no shortcut: run the whole module after each step
	Audit        bool // derive every step, test every count against its bounds, and set finding.Report.Audit
	KeepEvidence bool // set finding.Finding.Evidence
	Progress     func(Progress)
}

// Watches reports whether a function is to be checked.
func (o *Options) Watches(function string) bool {
	return o.Function == nil || o.Function.MatchString(function)
}

// StepsPerFunction is about how many steps -O2 makes for each function that runs.
const StepsPerFunction = 16

// Progress is how far a check has come.
type Progress struct {
	Steps    int // checked so far
	Expected int // a guess at the number of steps
	Findings int
	Found    []*finding.Finding // all so far; only to be read
}

// Run checks every step of the pipeline on m, which is measured first if it
// has no profile. Beside an error it returns the findings so far, as a partial
// report, unless the input itself could not be run.
func Run(ctx context.Context, m *ir.Module, options Options) (*finding.Report, error) {
	if options.Jobs <= 0 {
		options.Jobs = runtime.GOMAXPROCS(0)
	}
	input, err := prepare(ctx, m, options.Engine)
	if err != nil {
		return nil, err
	}
	skipIdle := !options.EveryStep
	for {
		c := newChecker(input, options, skipIdle)
		err := c.run(ctx)
		if errors.Is(err, errStubReached) {
			skipIdle = false
			continue
		}
		if err == nil && len(c.report.Findings) > 0 && !input.unstable() {
			// A program that reads the clock may only now behave differently.
			if err = input.probeAgain(ctx, options.Engine); err == nil && input.unstable() {
				continue
			}
		}
		c.report.Partial = c.report.Partial || err != nil
		return c.report, err
	}
}

var (
	// errStubReached says that a step may have sent the program into a function that was not recorded.
	errStubReached = errors.New("a function that never ran may have been reached")
	// errBehavior ends a recording once a step has changed what the program does.
	errBehavior = errors.New("a step changed the program's behaviour")
)

// checker is one pass over a pipeline's steps.
type checker struct {
	Options
	input    *input
	behavior engine.Behavior // what each step must keep
	scale    claimScale
	skip     map[string]bool
	ledger   *ledger
	report   *finding.Report
	ids      finding.IDMaker
	exits    *derive.Exits // nil until the first verdicts
}

func newChecker(in *input, options Options, skipIdle bool) *checker {
	c := &checker{
		Options: options, input: in, behavior: in.behavior, scale: scaleOf(in.module, in.counts), ledger: newLedger(), ids: finding.NewIDMaker(),
		report: &finding.Report{
			Optimizer: options.Optimizer.Version(), Pipeline: options.Pipeline, Tolerance: options.Tolerance,
			Steps: []finding.StepSummary{}, Findings: []*finding.Finding{},
		},
	}
	if skipIdle && !in.unstable() {
		c.skip = map[string]bool{}
		for _, f := range in.module.Funcs() {
			if f.Defined && in.counts[f.Name] == nil && Idle(f) {
				c.skip[f.Name] = true
			}
		}
	}
	return c
}

// Idle reports whether a function's profile does not claim that it ran.
func Idle(f *ir.Function) bool {
	claim := profile.EntryClaim(f)
	return claim.Kind != profile.Weights || claim.Weights[0] == 0
}

func (c *checker) run(ctx context.Context) error {
	c.checkInput()
	last, err := c.follow(ctx)
	c.report.Engine = c.Engine.Name()
	switch {
	case errors.Is(err, errBehavior):
		c.report.Partial = true
		c.note("The steps after the one that changed the program's behaviour were not compared.")
		return nil
	case err != nil:
		return err
	}
	c.noteEmptyChoice()
	c.report.Result, err = c.tally(ctx, last)
	return err
}

// noteEmptyChoice keeps a misspelt pass or function from looking like a clean result.
func (c *checker) noteEmptyChoice() {
	if c.Pass != "" && !slices.ContainsFunc(c.report.Steps, func(s finding.StepSummary) bool { return s.Pass == c.Pass }) {
		c.note("No pass named " + c.Pass + " made a step.")
	}
	for name := range c.ledger.history {
		if c.Watches(name) {
			return
		}
	}
	c.note("No function matches " + c.Function.String() + ".")
}

func (c *checker) note(text string) { c.report.Notes = append(c.report.Notes, text) }

// checkInput is step 0.
func (c *checker) checkInput() {
	var findings []*finding.Finding
	for _, f := range c.input.module.Funcs() {
		if !f.Defined {
			continue
		}
		state := c.newState(newVersion(f), c.input.counts[f.Name])
		c.report.Input.Sites += len(state.sites)
		for i, site := range state.sites {
			if c.input.varies(site) {
				state.markUnstable(i)
				c.report.Unstable = append(c.report.Unstable, finding.PlaceOf(site))
			}
			if state.standings[i].off && c.Watches(f.Name) && c.Pass == "" {
				found := c.newFinding(0, finding.InputPass, state, i)
				found.Verdict, found.Because = finding.Undetermined, "the input's profile does not describe this run"
				if found.Kind != finding.Wrong {
					found.Because = "the input's profile says nothing about this site"
				}
				if c.admit(found, nil, state, i) {
					findings = append(findings, found)
				}
			}
		}
		c.report.Input.Off += state.off
		c.ledger.set(f.Name, state, c.Watches(f.Name))
	}
	c.report.Result = c.report.Input
	c.publish(findings)
	if c.scale.plusOne {
		c.note(PlusOneNote)
	}
	if c.input.outputVaries {
		c.note("The program's output or exit status differs between runs, so behaviour was not compared.")
	}
}

// tally counts the sites of the last module, which unlike the steps' modules has no stubs.
func (c *checker) tally(ctx context.Context, last *ir.Module) (finding.Tally, error) {
	if err := last.LoadAll(); err != nil {
		return finding.Tally{}, err
	}
	var tally finding.Tally
	for _, f := range last.Funcs() {
		if !f.Defined {
			continue
		}
		v, known := newClaims(f), c.ledger.current(f.Name)
		tally.Sites += len(v.sites)
		switch {
		case known == nil || known.counts == nil:
			tally.Off += c.newState(v, nil).off
		case len(known.sites) == len(v.sites):
			tally.Off += known.off
		default:
			return tally, errors.New("the recorded steps do not add up to the optimiser's output in @" + f.Name)
		}
	}
	return tally, ctx.Err()
}
