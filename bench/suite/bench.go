package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/finding"
	"weighbridge/internal/llvm/lit"
	"weighbridge/internal/llvm/replay"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

// bench is what the measurements share.
type bench struct {
	options
	weighbridge string
	tests       []*test
	report      *finding.Report // of the check with --inject
}

// test is a file with its commands of opt.
type test struct {
	file     string
	plans    []*replay.Plan
	accepted []bool // by plan: opt ran it, or it is one that a replay must not run
}

// readTests also makes the commands' inputs, so that no measurement pays for those.
func readTests(ctx context.Context, opt string, files []string) (tests []*test, err error) {
	llvm, err := toolchain.Find(ctx, opt)
	if err != nil {
		return nil, err
	}
	replayer, err := replay.New(ctx, llvm, 2*time.Minute)
	if err != nil {
		return nil, err
	}
	features, err := lit.FeaturesOf(ctx, llvm)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		text, err := lit.ReadFile(file)
		if err != nil {
			return nil, err
		}
		plans := lit.Read(file, string(text), replayer, features).Plans
		tests = append(tests, &test{file: file, plans: plans, accepted: make([]bool, len(plans))})
	}
	return tests, forEach(ctx, tests, func(_ int, t *test) {
		for _, plan := range t.plans {
			_, _ = plan.Input(ctx) // the plan keeps the error too
		}
	})
}

func forEach(ctx context.Context, tests []*test, do func(int, *test)) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, t := range tests {
		group.Go(func() error {
			if ctx.Err() == nil {
				do(i, t)
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// childTime returns the processor time of the programs that work starts.
func childTime(work func() error) (time.Duration, error) {
	spent := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // these arguments are valid
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := spent()
	err := work()
	return spent() - before, err
}

// check returns the report on the files, as data and as JSON.
func (b *bench) check(ctx context.Context, files []string, flags ...string) (*finding.Report, []byte, error) {
	report := &finding.Report{Files: &finding.Files{}}
	if len(files) == 0 {
		return report, nil, nil
	}
	args := slices.Concat([]string{b.weighbridge, "check", "--no-run", "--inject", "--format", "json", "--fail-on", "none"}, flags, files)
	var text bytes.Buffer
	// After a panic on one file, the check fails but still reports.
	if err := (proc.Command{Args: args, Stdout: &text, Timeout: 24 * time.Hour}).Run(ctx); err != nil && text.Len() == 0 {
		return nil, nil, err
	}
	return report, text.Bytes(), json.Unmarshal(text.Bytes(), report)
}

// heading starts a Markdown table.
func heading(cells ...any) {
	fmt.Println()
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func row(cells ...any) {
	for _, cell := range cells {
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

func share(part, whole int) string {
	return fmt.Sprintf("%d of %d (%.1f%%)", part, whole, 100*float64(part)/float64(max(whole, 1)))
}
