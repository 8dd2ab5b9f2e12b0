package main

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/finding"
)

// compareWithEveryStep shows that the shortcuts of counting change no finding. It names each program on which they do.
func compareWithEveryStep(l *lab) error {
	inputs, err := l.corpus(100)
	if err != nil {
		return err
	}
	var findings, differing atomic.Int64
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, input := range inputs {
		group.Go(func() error {
			quick, _, err := l.check(input)
			if err != nil {
				return err
			}
			full, _, err := l.check(input, "--every-step")
			if err != nil {
				return err
			}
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
	header("programs", "findings of --every-step", "programs whose findings differ")
	row(len(inputs), findings.Load(), differing.Load())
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
