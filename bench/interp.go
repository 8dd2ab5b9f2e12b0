package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/load"
)

// interpretCompute times reading, lowering and running in this process, since weighbridge's commands run a program more than once.
func interpretCompute(l *lab) error {
	header("IR of compute.c", "lli -force-interpreter", "interpreter", "times as fast")
	for _, level := range []string{"-O0", "-O1"} {
		path := filepath.Join(l.dir, "compute"+level+".ll")
		if _, err := l.time("clang-22", level, "-S", "-emit-llvm", "bench/testdata/compute.c", "-o", path); err != nil {
			return err
		}
		stock, err := l.time("lli-22", "-force-interpreter", path)
		if err != nil {
			return err
		}
		ours := make([]time.Duration, 5)
		for i := range ours {
			start := time.Now()
			if err := l.interpret(path); err != nil {
				return err
			}
			ours[i] = time.Since(start)
		}
		slices.Sort(ours)
		row(level, stock.wall, ours[len(ours)/2], ratio(stock.wall, ours[len(ours)/2]))
	}
	return nil
}

func (l *lab) interpret(path string) error {
	// It is timed, so it leaves out the verifier that a job runs.
	m, err := load.Module(l.ctx, []string{path}, load.Options{})
	if err == nil {
		err = m.LoadAll()
	}
	if err != nil {
		return err
	}
	results, err := interp.New(engine.Options{}).Run(l.ctx, []*ir.Module{m})
	if err != nil {
		return err
	}
	if status := results[0].Behavior.Status; status != 0 {
		return fmt.Errorf("%s ended with status %d", path, status)
	}
	return results[0].Err
}
