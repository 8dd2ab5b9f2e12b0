// Package reduce turns one finding into a small program that shows it, and a
// report that LLVM's developers can act on.
//
// It cuts out the module just before the finding's step (isolate.go), carves the
// code around the site out of it if it can (carving.go), shrinks what is left
// while a reducer still sees the finding (reducer.go), and writes the files (bundle.go).
package reduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/reduce/shrink"
)

// Options say what to reduce.
type Options struct {
	// Check is the check that has the finding.
	Check check.Options
	// Engine runs that check's program, and the candidates that the interpreter cannot.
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
	source, err := findStep(ctx, m, options)
	if err != nil {
		return nil, err
	}
	before := source.steps[len(source.steps)-1].Before
	if err := before.LoadAll(); err != nil {
		return nil, err
	}
	result := &Result{Original: source.finding, From: shrink.Instructions(before)}
	var r *reducer
	if result.From > smallProgram {
		r = carveUnrun(ctx, source, options)
	}
	carved := r != nil
	if !carved {
		if r, err = isolate(ctx, source, options); err != nil {
			return nil, err
		}
	}
	search := ctx
	if options.Time > 0 {
		var cancel context.CancelFunc
		search, cancel = context.WithTimeout(ctx, options.Time)
		defer cancel()
	}
	if !carved {
		r.carve(search)
	}
	if r.goal.kind == finding.Behavior {
		// Shrinking could break a promise that no run tests, such as nonnull, and the pass would then be right.
		shrink.Strip(search, r)
	}
	shrink.Run(search, r)
	result.Stopped = search.Err() != nil

	const finishingTime = time.Minute
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishingTime)
	defer cancel()
	r.polish(finishing)
	result.Finding, result.Pipeline, result.Notes = r.best.finding, r.pipeline, r.notes
	result.Instructions, result.Candidates = shrink.Instructions(r.best.Module), int(r.tested.Load())
	result.Files, err = r.bundle(result)
	return result, err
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
