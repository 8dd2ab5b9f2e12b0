package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/llvm"
	"weighbridge/internal/proc"
	"weighbridge/internal/step"
)

// stock estimates the recipe with stock tools: dump the module after each step, then
// instrument, build and run each dump, on all cores. It times evenly spaced dumps and
// scales that to all. The estimate is low: it charges each step one printing of the
// module, though -print-changed prints it round every pass, also those that change nothing.
func (l *lab) stock(input string, samples int) (time.Duration, error) {
	steps := 0
	if err := l.record(input, func(*step.Step) { steps++ }); err != nil {
		return 0, err
	}
	var dumps [][]byte
	err := l.record(input, func(s *step.Step) {
		if len(dumps) < samples && s.Index >= (2*len(dumps)+1)*steps/(2*samples) {
			dumps = append(dumps, []byte(s.After.String()))
		}
	})
	if err != nil {
		return 0, err
	}
	each, err := l.countDumps(dumps)
	if err != nil {
		return 0, err
	}
	reading, err := l.median(3, l.llvm.Opt, "-disable-output", input)
	if err != nil {
		return 0, err
	}
	printing, err := l.median(3, l.llvm.Opt, "-S", "-o", os.DevNull, input)
	return (each + max(printing.wall-reading.wall, 0)) * time.Duration(steps), err
}

// record calls visit for each step of -O2 on a file.
func (l *lab) record(input string, visit func(*step.Step)) error {
	m, err := readModule(input)
	if err != nil {
		return err
	}
	request := step.Request{Pipeline: "default<O2>", Step: func(s *step.Step) error { visit(s); return nil }}
	_, err = llvm.NewOptimizer(l.llvm, llvm.Options{}).Record(l.ctx, m, request)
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
