package main

import "fmt"

func parseDuktape(l *lab) error {
	input, err := l.program("duktape.c")
	if err != nil {
		return err
	}
	const runs = 9
	ours, err := l.median(runs, l.weighbridge, "opt", "-passes=verify", "-disable-output", input)
	if err != nil {
		return err
	}
	theirs, err := l.median(runs, l.llvm.Opt, "-disable-output", input)
	if err != nil {
		return err
	}
	header("weighbridge opt -passes=verify", "opt -disable-output", "times faster")
	row(ours.wall, theirs.wall, ratio(theirs.wall, ours.wall))
	fmt.Printf("\nBoth start, parse every body and verify; the median of %d runs.\n", runs)
	return nil
}
