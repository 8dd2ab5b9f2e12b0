package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"weighbridge/internal/finding"
	"weighbridge/internal/proc"
)

// check runs `weighbridge check -O2`, verdicts included.
func (l *lab) check(input string, flags ...string) (*finding.Report, cost, error) {
	return l.checkAt("-O2", input, flags...)
}

func (l *lab) checkAt(level, input string, flags ...string) (*finding.Report, cost, error) {
	var out bytes.Buffer
	args := []string{l.weighbridge, "check", input, level, "--opt", l.llvm.Opt, "--format", "json", "--fail-on", "none"}
	c, err := l.timeCommand(proc.Command{Args: append(args, flags...), Stdout: &out})
	if err != nil {
		return nil, c, err
	}
	report := &finding.Report{}
	return report, c, json.Unmarshal(out.Bytes(), report)
}

func checkCsmith(l *lab) error { return l.compareOnCsmith(false) }

func checkCsmithWithDumps(l *lab) error { return l.compareOnCsmith(true) }

// compareOnCsmith times the recipe's dumping if asked to, which takes far longer than all the rest.
func (l *lab) compareOnCsmith(timeDumps bool) error {
	const seeds, samples = 19, 4
	var ours, stock, least, plain time.Duration
	var times []time.Duration
	var peak int64
	for seed := 1; seed <= seeds; seed++ {
		input, err := l.csmith(seed)
		if err != nil {
			return err
		}
		_, checking, err := l.check(input)
		if err != nil {
			return err
		}
		optimising, err := l.time(l.llvm.Opt, "-O2", "-disable-output", input)
		if err != nil {
			return err
		}
		recipe, err := l.stock(input, samples)
		if err != nil {
			return err
		}
		if timeDumps {
			dumping, err := l.dump(input)
			if err != nil {
				return err
			}
			stock += dumping + recipe.counting
		}
		ours, plain, least = ours+checking.wall, plain+optimising.wall, least+recipe.least()
		times, peak = append(times, checking.wall), max(peak, checking.peak)
	}
	slices.Sort(times)
	header("check", "median", "slowest", "peak memory", "recipe with ideal dumps", "times faster", "plain opt", "times opt")
	row(ours, times[seeds/2], times[seeds-1], mebibytes(peak), least, ratio(least, ours), plain, ratio(ours, plain))
	if timeDumps {
		fmt.Printf("\nWith opt's own dumps the recipe takes %s, and check is %s times faster.\n", seconds(stock), ratio(stock, ours))
	}
	fmt.Printf("\nThe recipe's building and running is estimated from %d steps of each program.\n", samples)
	return nil
}

func checkPrograms(l *lab) error {
	const samples = 4
	header("program", "steps", "runs", "check", "plain opt", "times opt", "peak memory", "times opt's", "recipe with ideal dumps", "times faster")
	for _, name := range programNames() {
		input, err := l.program(name)
		if err != nil {
			return err
		}
		report, checking, err := l.check(input)
		if err != nil {
			return err
		}
		plain, err := l.median(3, l.llvm.Opt, "-O2", "-disable-output", input)
		if err != nil {
			return err
		}
		recipe, err := l.stock(input, samples)
		if err != nil {
			return err
		}
		row(name, len(report.Steps), report.Runs, checking.wall, plain.wall, ratio(checking.wall, plain.wall),
			mebibytes(checking.peak), ratio(checking.peak, plain.peak), recipe.least(), ratio(recipe.least(), checking.wall))
	}
	fmt.Printf("\nThe recipe is estimated from %d steps of each program.\n", samples)
	return nil
}
