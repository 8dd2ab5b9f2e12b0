package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"weighbridge/internal/finding"
	"weighbridge/internal/proc"
	"weighbridge/internal/reduce"
	"weighbridge/internal/reduce/shrink"
)

// llvmReduceCap keeps the workload to about three minutes.
const llvmReduceCap = 45 * time.Second

// reduceCsmith gives both reducers the same module and the same pass.
func reduceCsmith(l *lab) error {
	header("seed", "finding", "instructions", "weighbridge", "its result", "llvm-reduce", "its result", "llvm-reduce / weighbridge")
	for _, c := range []struct {
		seed int
		pass string
	}{{1, "indvars"}, {3, "loop-unroll"}, {2, "instcombine"}, {4, "globalopt"}} {
		if err := l.reduceBothWays(c.seed, c.pass); err != nil {
			return fmt.Errorf("seed %d, %s: %w", c.seed, c.pass, err)
		}
	}
	fmt.Printf("\nBoth use %d cores. Where a figure has \">\", llvm-reduce was stopped after %v, and its result is its best so far.\n", runtime.NumCPU(), llvmReduceCap)
	return nil
}

func (l *lab) reduceBothWays(seed int, pass string) error {
	input, pipeline, err := l.cutOut(seed, pass)
	if err != nil {
		return err
	}
	checkArgs := []string{l.weighbridge, "check", "--opt", l.llvm.Opt, "--passes", pipeline, "--format", "json", "--fail-on", "none", "--engine", "interp"}
	text, err := proc.Command{Args: append(checkArgs, input)}.Output(l.ctx)
	var report finding.Report
	if err := errors.Join(err, json.Unmarshal(text, &report)); err != nil {
		return err
	}
	f, err := reduce.Choose(report.Findings, "")
	if err != nil {
		return err
	}
	dir := filepath.Join(l.dir, "reduced")
	ours, err := l.median(3, l.weighbridge, "reduce", input, "--opt", l.llvm.Opt, "--passes", pipeline, "--finding", f.ID, "-o", dir, "--force")
	if err != nil {
		return err
	}
	theirFile := filepath.Join(l.dir, "llvm-reduced.ll")
	theirs, capped, err := l.llvmReduce(input, theirFile, checkArgs, f)
	if err != nil {
		return err
	}
	var sizes [3]int
	for i, path := range []string{input, filepath.Join(dir, reduce.BeforeFile), theirFile} {
		if sizes[i], err = l.instructionsIn(path); err != nil {
			return err
		}
	}
	atLeast := map[bool]string{true: "> "}[capped]
	row(seed, fmt.Sprintf("`%s`, %s, %s", f.Pass, f.Kind, f.Verdict), sizes[0], ours.wall, sizes[1], atLeast+seconds(theirs), sizes[2], atLeast+ratio(theirs, ours.wall))
	return nil
}

// cutOut returns the module just before a pass's worst finding under -O2, and the pipeline of that step.
// The module has no claims, so that check measures each candidate afresh.
func (l *lab) cutOut(seed int, pass string) (path, pipeline string, err error) {
	program, err := l.csmith(seed)
	if err != nil {
		return "", "", err
	}
	dir := filepath.Join(l.dir, "cut")
	if _, err := l.time(l.weighbridge, "reduce", program, "--opt", l.llvm.Opt, "-O2", "--pass", pass, "--time", "1ns", "-o", dir, "--force"); err != nil {
		return "", "", err
	}
	path = filepath.Join(dir, reduce.BeforeFile)
	text, err := os.ReadFile(path)
	firstLine, _, _ := strings.Cut(string(text), "\n")
	bare := regexp.MustCompile(`,? !prof !\d+`).ReplaceAll(text, nil)
	return path, strings.TrimPrefix(firstLine, "; passes: "), errors.Join(err, os.WriteFile(path, bare, 0o600))
}

// llvmReduce's script asks what reduce asks: that the candidate ends, and has a
// finding of the same pass, site, kind and verdict. It does not rule out undefined values.
func (l *lab) llvmReduce(input, output string, checkArgs []string, f *finding.Finding) (took time.Duration, capped bool, err error) {
	tool, err := l.llvm.Tool("llvm-reduce")
	if err != nil {
		return 0, false, err
	}
	pattern := fmt.Sprintf(`"pass":"%s"[^{}]*"site":"%s","kind":"%s"[^{}]*"verdict":"%s"`, f.Pass, f.Site, f.Kind, f.Verdict)
	script := fmt.Sprintf("#!/bin/sh\n%s --max-steps 5000000 \"$1\" 2>/dev/null | tr -d ' \\n' | grep -q %s\n", proc.Quote(checkArgs), proc.Quote([]string{pattern}))
	scriptFile := filepath.Join(l.dir, "interesting.sh")
	text, err := os.ReadFile(input)
	if err := errors.Join(err, os.WriteFile(output, text, 0o600), os.WriteFile(scriptFile, []byte(script), 0o700)); err != nil {
		return 0, false, err
	}
	spent, err := l.timeCommand(proc.Command{
		Args: []string{tool, "--test", scriptFile, "-j", strconv.Itoa(runtime.NumCPU()), "-o", output, input},
		Env:  []string{"TMPDIR=" + l.dir}, Timeout: llvmReduceCap,
	})
	if failure, ok := errors.AsType[*proc.Error](err); ok && failure.TimedOut > 0 {
		return llvmReduceCap, true, nil
	}
	return spent.wall, false, err
}

func (l *lab) instructionsIn(path string) (int, error) {
	m, err := l.job.Load(l.ctx, path)
	if err != nil {
		return 0, err
	}
	return shrink.Instructions(m), nil
}
