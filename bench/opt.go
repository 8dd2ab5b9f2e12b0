package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"weighbridge/internal/proc"
)

// optDuktape times each built-in pass and analysis from start to finish, reading and writing included.
func optDuktape(l *lab) error {
	const runs = 5
	input, err := l.program("duktape.c")
	if err != nil {
		return err
	}
	header("-passes", "weighbridge", "CPU", "opt", "CPU", "opt / weighbridge")
	for _, pipeline := range []string{"loop-rotate", "globalopt", "jump-threading", "inline", "print<branch-prob>", "print<block-freq>"} {
		args := []string{input, "-passes=" + pipeline, "-S", "-o", os.DevNull}
		ours, err := l.median(runs, append([]string{l.weighbridge, "opt"}, args...)...)
		if err != nil {
			return err
		}
		theirs, err := l.median(runs, append([]string{l.llvm.Opt}, args...)...)
		if err != nil {
			return err
		}
		row("`"+pipeline+"`", ours.wall, ours.cpu, theirs.wall, theirs.cpu, ratio(theirs.wall, ours.wall))
	}
	return nil
}

// sweepPasses makes the programs for ./bench/sweep and runs it on them.
func sweepPasses(l *lab) error {
	const programs, sample = 300, 10
	var random, actual []string
	for seed := 1; len(random) < programs; seed++ {
		quick, err := l.endsQuickly(seed)
		if err != nil {
			return err
		}
		if quick {
			path, err := l.csmith(seed)
			if err != nil {
				return err
			}
			random = append(random, path)
		}
	}
	for _, name := range programNames() {
		path, err := l.program(name)
		if err != nil {
			return err
		}
		actual = append(actual, path)
	}
	byTruth := []string{"-truth", "tools/truth"}
	return errors.Join(
		l.sweep("csmith, by the interpreter", random),
		l.sweep("csmith, by tools/truth", append(byTruth, random[:sample]...)),
		l.sweep("real programs, by tools/truth", append(byTruth, actual...)),
	)
}

func (l *lab) sweep(title string, args []string) error {
	fmt.Printf("%s:\n\n", title)
	defer fmt.Println()
	args = append([]string{"go", "run", "./bench/sweep", "-opt", l.llvm.Opt}, args...)
	return proc.Command{Args: args, Stdout: os.Stdout, Stderr: os.Stderr}.Run(l.ctx)
}

// endsQuickly reports whether a csmith program ends at once; the others mostly never do.
func (l *lab) endsQuickly(seed int) (bool, error) {
	clang, err := l.llvm.Tool("clang")
	if err != nil {
		return false, err
	}
	program := filepath.Join(l.dir, "trial")
	if err := (proc.Command{Args: []string{"csmith", "--seed", strconv.Itoa(seed), "-o", program + ".c"}, Dir: l.dir}).Run(l.ctx); err != nil {
		return false, err
	}
	if _, err := l.time(clang, "-w", "-I/usr/include/csmith", program+".c", "-o", program); err != nil {
		return false, err
	}
	err = proc.Command{Args: []string{program}, Timeout: 150 * time.Millisecond}.Run(l.ctx)
	if failure, ok := errors.AsType[*proc.Error](err); ok && failure.TimedOut > 0 {
		return false, nil
	}
	return err == nil, err
}
