package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/pass"
	"weighbridge/internal/proc"
)

const (
	rotation  = "loop-rotate"
	timeLimit = 10 * time.Minute
)

type sweep struct {
	opt, truth, dir string
	details         io.Writer
	rows            []*row
}

// row sums up one pass over the programs on which our output was valid and behaved as before.
type row struct {
	pass         string
	programs     int
	ours, theirs tally
}

type tally struct{ sites, off, rotated int }

func (t tally) String() string {
	return fmt.Sprintf("%d of %d (%.3f%%)", t.off, t.sites, 100*float64(t.off)/float64(max(t.sites, 1)))
}

func (t *tally) add(m measurement) {
	t.sites += m.sites
	t.off += len(m.off)
}

func (s *sweep) add(ctx context.Context, path string) error {
	input, err := s.runOpt(ctx, nil, path, "-passes=verify")
	if err != nil {
		return err
	}
	before, err := s.measure(ctx, input)
	if err != nil {
		return err
	}
	var failures []error
	for _, r := range s.rows {
		if err := s.compare(ctx, r, path, input, before); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.pass, err))
		}
	}
	return errors.Join(failures...)
}

func (s *sweep) compare(ctx context.Context, r *row, path string, input *ir.Module, before measurement) error {
	ours, err := pass.NewOptimizer(pass.Options{}).Optimize(ctx, input, r.pass)
	if err != nil {
		return err
	}
	if ours, err = s.runOpt(ctx, strings.NewReader(ours.String()), "-passes=verify"); err != nil {
		return err
	}
	theirs, err := s.runOpt(ctx, nil, path, "-passes="+r.pass)
	if err != nil {
		return err
	}
	afterOurs, err := s.measure(ctx, ours)
	if err != nil {
		return err
	}
	if afterOurs.behavior != before.behavior {
		return errors.New("the program's output or exit status changed")
	}
	afterTheirs, err := s.measure(ctx, theirs)
	if err != nil {
		return fmt.Errorf("after LLVM's pass: %w", err)
	}
	for _, site := range afterOurs.off {
		fmt.Fprintf(s.details, "%s: %s: %s\n", path, r.pass, site)
	}
	r.programs++
	r.ours.add(afterOurs)
	r.theirs.add(afterTheirs)
	if r.pass != rotation {
		return nil
	}
	simplified, err := s.runOpt(ctx, nil, path, "-passes=loop-simplify")
	if err == nil {
		r.ours.rotated += bottomTested(ours) - bottomTested(simplified)
		r.theirs.rotated += bottomTested(theirs) - bottomTested(simplified)
	}
	return err
}

func (s *sweep) runOpt(ctx context.Context, stdin io.Reader, args ...string) (*ir.Module, error) {
	text, err := proc.Command{Args: append([]string{s.opt, "-S"}, args...), Stdin: stdin, Timeout: timeLimit}.Output(ctx)
	if err != nil {
		return nil, err
	}
	m, err := ir.Read("opt's output", text)
	if err != nil {
		return nil, err
	}
	return m, m.LoadAll()
}

// bottomTested counts the loops that are in rotated form: their one latch can leave them.
func bottomTested(m *ir.Module) (count int) {
	for _, f := range m.Funcs() {
		if !f.Defined {
			continue
		}
		graph := cfg.New(f)
		for _, loop := range graph.Loops(graph.Dominators()).Loops {
			if len(loop.Latches) == 1 && slices.ContainsFunc(loop.Latches[0].Succs(), func(b *ir.Block) bool { return !loop.Contains(b) }) {
				count++
			}
		}
	}
	return count
}
