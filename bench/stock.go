package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/proc"
	"weighbridge/internal/step"
)

// recipe is the time that stock tools take to find the steps that broke a profile.
type recipe struct {
	counting time.Duration // instrumenting, building and running every dump, on all cores; scaled up from a sample
	printing time.Duration // printing the module once for each step, which is less than any way to dump it takes
}

// least is a lower limit on the whole recipe.
func (r recipe) least() time.Duration { return r.counting + r.printing }

// dump times opt's own way to print the module after each step.
func (l *lab) dump(input string) (time.Duration, error) {
	args := []string{l.llvm.Opt, "-O2", "-disable-output", "-print-changed=quiet", "-print-module-scope", input}
	spent, err := l.timeCommand(proc.Command{Args: args, Stderr: io.Discard})
	return spent.wall, err
}

// stock estimates the recipe from evenly spaced steps.
func (l *lab) stock(input string, samples int) (recipe, error) {
	steps := 0
	if err := l.record(input, func(*step.Step) { steps++ }); err != nil {
		return recipe{}, err
	}
	var dumps [][]byte
	err := l.record(input, func(s *step.Step) {
		if len(dumps) < samples && s.Index >= (2*len(dumps)+1)*steps/(2*samples) {
			dumps = append(dumps, []byte(s.After.String()))
		}
	})
	if err != nil {
		return recipe{}, err
	}
	each, err := l.countDumps(dumps)
	if err != nil {
		return recipe{}, err
	}
	reading, err := l.median(3, l.llvm.Opt, "-disable-output", input)
	if err != nil {
		return recipe{}, err
	}
	printing, err := l.median(3, l.llvm.Opt, "-S", "-o", os.DevNull, input)
	return recipe{each * time.Duration(steps), max(printing.wall-reading.wall, 0) * time.Duration(steps)}, err
}

// record calls visit for each step of -O2 on a file.
func (l *lab) record(input string, visit func(*step.Step)) error {
	m, err := l.job.Load(l.ctx, input)
	if err != nil {
		return err
	}
	request := step.Request{Pipeline: "default<O2>", Step: func(s *step.Step) error { visit(s); return nil }}
	_, err = l.job.Optimizer.Record(l.ctx, m, request)
	return err
}

// countDumps instruments, builds and runs dumps with LLVM's own profiling, and returns the time for one.
func (l *lab) countDumps(dumps [][]byte) (time.Duration, error) {
	clang, err := l.llvm.Tool("clang++")
	if err != nil {
		return 0, err
	}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	start := time.Now()
	for i, dump := range dumps {
		group.Go(func() error {
			base := filepath.Join(l.dir, fmt.Sprint("dump", i))
			if err := os.WriteFile(base+".ll", dump, 0o600); err != nil {
				return err
			}
			if _, err := l.time(clang, "-w", "-O0", "-fprofile-generate", base+".ll", "-o", base); err != nil {
				return err
			}
			err := proc.Command{Args: []string{base}, Env: []string{"LLVM_PROFILE_FILE=" + base + ".profraw"}}.Run(l.ctx)
			if failure, ok := errors.AsType[*proc.Error](err); ok && failure.Signal != 0 {
				// Built in this way, some dumps of a C++ program abort. That only makes the estimate lower.
				fmt.Fprintln(os.Stderr, "bench: a dump of the stock recipe", failure.Outcome())
				return nil
			}
			return err
		})
	}
	err = group.Wait()
	return time.Since(start) / time.Duration(len(dumps)), err
}
