package main

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"weighbridge/bench/generate"
	"weighbridge/internal/finding"
)

// compareWithEveryStep shows that the shortcuts of counting change no finding. It names each program on which they do.
func compareWithEveryStep(l *lab) error {
	const programs, firstSeed = 100, 2100
	random, err := l.corpus(programs)
	if err != nil {
		return err
	}
	header("programs", "findings of --every-step", "its runs", "runs with shortcuts", "programs whose findings differ")
	if err := l.compareOn("csmith", programs, func(i int) (string, string, error) { return random[i], "-O2", nil }); err != nil {
		return err
	}
	return l.compareOn("generated", programs, func(i int) (string, string, error) {
		level, cflags := flagsOf(firstSeed + i)
		path, err := l.generated(generate.New(firstSeed+i), cflags)
		return path, level, err
	})
}

func (l *lab) compareOn(kind string, programs int, program func(i int) (path, level string, err error)) error {
	var findings, allRuns, fewRuns, differing atomic.Int64
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i := range programs {
		group.Go(func() error {
			input, level, err := program(i)
			if err != nil {
				return err
			}
			quick, _, err := l.checkAt(level, input)
			if err != nil {
				return err
			}
			full, _, err := l.checkAt(level, input, "--every-step")
			if err != nil {
				return err
			}
			allRuns.Add(int64(full.Runs))
			fewRuns.Add(int64(quick.Runs))
			if findings.Add(int64(len(full.Findings))); !slices.Equal(essentials(quick), essentials(full)) {
				differing.Add(1)
				fmt.Printf("%s:\n  %q\n  %q\n", input, essentials(quick), essentials(full))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	row(fmt.Sprint(programs, " ", kind), findings.Load(), allRuns.Load(), fewRuns.Load(), differing.Load())
	return nil
}

// essentials leaves out the numbers of steps, since --every-step also tells of those in functions that never ran.
func essentials(report *finding.Report) (lines []string) {
	for _, f := range report.Findings {
		lines = append(lines, fmt.Sprintln(f.Pass, f.Function, f.Block, f.Instruction, f.Site, f.Kind, f.Claimed, f.Measured, f.Verdict, f.Derived))
	}
	slices.Sort(lines)
	return lines
}
