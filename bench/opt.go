package main

import (
	"errors"
	"fmt"
	"os"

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
	const sample = 10
	random, err := l.corpus(300)
	if err != nil {
		return err
	}
	var actual []string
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
