// Package reduce turns one finding into a small program that shows it, and a
// report that LLVM's developers can act on.
//
// It cuts out the module just before the finding's step. Of a program it makes a smaller
// program (isolate.go, carving.go); of anything else, or if that fails, a fragment that needs no
// main (extract.go, fragment.go). It shrinks that while a reducer still sees the finding
// (reducer.go), and writes the files (bundle.go).
package reduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/reduce/shrink"
	"weighbridge/internal/step"
)

// Options say what to reduce.
type Options struct {
	// Check is the check that has the finding.
	Check check.Options
	// Source has that check's counts. If it is nil, they are those of the program's runs.
	Source measure.Source
	// Presence says that the check also lists the sites without a claim.
	Presence bool
	// Engine runs that check's program, and the candidates that the interpreter cannot. It is nil if nothing is run.
	Engine engine.Engine
	// Finding is an ID, or the start of one. If it is empty, Choose picks the finding.
	Finding string
	// Program has the program's arguments, input and limits.
	Program engine.Options
	// SecondEngine, if set, must count the result as the
	// interpreter did. That shows up a program that depends on its addresses.
	SecondEngine engine.Engine
	// Time limits the search, from when the finding is confirmed. Zero is no limit.
	Time     time.Duration
	OptFlags []string          // what opt is given beside the pipeline, for the report's commands
	Progress func(Progress)    // may be nil
	Warn     func(note string) // is told of a program that seems to fail; may be nil

	// CommandFlags are further flags of a test or a log, and WithFlags returns the optimiser that has only some of them.
	CommandFlags []string
	WithFlags    func(kept []string) step.Optimizer
}

// Progress is how far a reduction has come.
type Progress struct {
	Instructions int // of the best so far
	Candidates   int
}

// Result is a reduced finding.
type Result struct {
	Files    Bundle
	Original *finding.Finding // in the input
	Finding  *finding.Finding // in before.ll
	Pipeline string
	// From and Instructions count the lines of instructions before the step, and in before.ll.
	From, Instructions int
	Candidates         int
	Stopped            bool     // by Options.Time or by the context, before it was done
	Notes              []string // what the reader should know; report.md has them too
}

// ErrNoFindings says that there is nothing to reduce.
var ErrNoFindings = errors.New("no step put a site off, so there is nothing to reduce")

// Run checks m and reduces one of its findings. Once the finding is confirmed,
// the end of ctx is no error: the result is then the best so far.
func Run(ctx context.Context, m *ir.Module, options Options) (*Result, error) {
	source, err := find(ctx, m, options)
	if err != nil {
		return nil, err
	}
	return run(ctx, source, options)
}

// OfStep reduces a finding, with its Evidence, of a step that was recorded in a compiler. The check's optimiser replays it.
func OfStep(ctx context.Context, f *finding.Finding, s *step.Step, options Options) (*Result, error) {
	options.Check.Pipeline = s.Pipeline
	return run(ctx, &source{finding: f, report: &finding.Report{}, input: s.Before, steps: []*step.Step{s}}, options)
}

func run(ctx context.Context, source *source, options Options) (*Result, error) {
	if err := source.own().Before.LoadAll(); err != nil {
		return nil, err
	}
	result := &Result{Original: source.finding, From: shrink.Instructions(source.own().Before)}
	r, err := begin(ctx, source, options)
	if err != nil {
		return nil, err
	}
	search := ctx
	if options.Time > 0 {
		var cancel context.CancelFunc
		search, cancel = context.WithTimeout(ctx, options.Time)
		defer cancel()
	}
	if r.uncut {
		r.cut(search, source)
	}
	if r.goal.kind == finding.Behavior {
		// Shrinking could break a promise that no run tests, such as nonnull, and the pass would then be right.
		shrink.Strip(search, r)
	}
	shrink.Run(search, r)
	for r.improveBasis(search) {
		shrink.Run(search, r)
	}
	result.Stopped = search.Err() != nil

	const finishingTime = time.Minute
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishingTime)
	defer cancel()
	r.polish(finishing)
	result.Finding, result.Pipeline, result.Notes = r.best.finding, r.pipeline, r.notes
	result.Instructions, result.Candidates = shrink.Instructions(r.best.Module), int(r.tested.Load())
	result.Files, err = r.bundle(finishing, result)
	return result, err
}

// begin returns a reducer whose best so far shows the finding.
func begin(ctx context.Context, s *source, options Options) (*reducer, error) {
	isRun := options.Engine != nil && !s.onlyAbsent()
	extracted := sync.OnceValues(func() (*reducer, bool) { return isolateFragment(ctx, s, options) })
	if isRun && shrink.Instructions(s.own().Before) > smallProgram {
		if r := carveUnrun(ctx, s, options); r != nil {
			return r, nil
		}
		if r, sameVerdict := extracted(); sameVerdict {
			return r, nil
		}
	}
	var program *reducer
	var err error
	if isRun {
		program, err = isolate(ctx, s, options)
		if err == nil && (program.goal.verdict == s.finding.Verdict || s.finding.Verdict == finding.Inherited) {
			return program, nil
		}
	}
	// The fault may need the very weights that the pass was given, such as huge ones.
	switch fragment, sameVerdict := extracted(); {
	case program != nil && !sameVerdict:
		return program, nil
	case fragment != nil:
		return fragment, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	return nil, cmp.Or(err, s.whyNot(nil))
}

// cut makes a piece of a whole program, since that takes too long to shrink.
func (r *reducer) cut(ctx context.Context, s *source) {
	const worthExtracting = 1000
	if r.carve(ctx); shrink.Instructions(r.best.Module) < worthExtracting {
		return
	}
	if part, _ := isolateFragment(ctx, s, r.options); part != nil && part.goal == r.goal {
		r.pipeline, r.chained, r.notes = part.pipeline, part.chained, part.notes
		r.adopt(part.best)
	}
}

// Choose returns the finding with the given ID or start of one. Without an ID it
// returns the worst derivable finding, or else the worst of the next most telling verdict. Waived ones come last.
func Choose(findings []*finding.Finding, id string) (*finding.Finding, error) {
	if id != "" {
		return byID(findings, id)
	}
	findings = slices.DeleteFunc(slices.Clone(findings), func(f *finding.Finding) bool { return f.Step == 0 })
	if len(findings) == 0 {
		return nil, ErrNoFindings
	}
	order := []finding.Verdict{finding.Derivable, finding.Impossible, finding.Undetermined, finding.Inherited}
	return slices.MinFunc(findings, func(a, b *finding.Finding) int {
		return cmp.Or(min(len(a.Waived), 1)-min(len(b.Waived), 1), slices.Index(order, a.Verdict)-slices.Index(order, b.Verdict), cmp.Compare(b.Misplaced, a.Misplaced))
	}), nil
}

func byID(findings []*finding.Finding, id string) (*finding.Finding, error) {
	matches := slices.DeleteFunc(slices.Clone(findings), func(f *finding.Finding) bool { return !strings.HasPrefix(f.ID, id) })
	switch {
	case len(matches) == 0:
		return nil, fmt.Errorf("none of the %d findings has the ID %s: use the inputs and flags of the check that listed it", len(findings), id)
	case len(matches) > 1:
		return nil, fmt.Errorf("%d findings have an ID that starts with %s", len(matches), id)
	case matches[0].Step == 0:
		return nil, fmt.Errorf("finding %s is in the input's own profile, and no pass made it: `weighbridge measure` writes an exact one", id)
	}
	return matches[0], nil
}
