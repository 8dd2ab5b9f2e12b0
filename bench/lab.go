package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"weighbridge/internal/check"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/job"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

// lab is what workloads share: a fresh build of weighbridge, an LLVM and a scratch directory.
// The working directory is the project's root.
type lab struct {
	ctx         context.Context
	dir         string
	weighbridge string
	llvm        *toolchain.Toolchain
	job         *job.Job // for work inside this process, on the interpreter
}

func newLab(ctx context.Context) (*lab, error) {
	j, err := job.New(job.Options{LLVM: &job.LLVM{Opt: "opt-22"}, Settings: job.Settings{Engine: interp.Name, Tolerance: check.DefaultTolerance}})
	if err != nil {
		return nil, err
	}
	llvm, err := j.LLVM.Toolchain(ctx)
	if err == nil {
		err = j.ChooseOptimizer(ctx)
	}
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "weighbridge-bench-")
	if err != nil {
		return nil, err
	}
	l := &lab{ctx: ctx, dir: dir, weighbridge: filepath.Join(dir, "weighbridge"), llvm: llvm, job: j}
	if _, err = l.time("go", "build", "-o", l.weighbridge, "./cmd/weighbridge"); err == nil {
		// Warms the plugin's cache.
		_, err = l.time(l.weighbridge, "check", "examples/drain.ll", "--opt", llvm.Opt, "-O1", "--fail-on", "none")
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return l, nil
}

// cost is what a command took, with the programs that it started.
type cost struct {
	wall, cpu time.Duration
	peak      int64 // bytes resident in the largest process
}

func (l *lab) time(args ...string) (cost, error) { return l.timeCommand(proc.Command{Args: args}) }

func (l *lab) timeCommand(command proc.Command) (cost, error) {
	start := time.Now()
	process, err := command.Start(l.ctx)
	if err != nil {
		return cost{}, err
	}
	if err := process.Wait(); err != nil {
		return cost{}, err
	}
	state := process.State()
	c := cost{wall: time.Since(start), cpu: state.UserTime() + state.SystemTime()}
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		if c.peak = usage.Maxrss; runtime.GOOS == "linux" {
			c.peak *= 1024
		}
	}
	return c, nil
}

// forgetOwnPeak is for Linux, where a child's peak memory starts at its parent's.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o200) // other systems have no such file
}

// median runs a command several times and returns the run of middle length.
func (l *lab) median(runs int, args ...string) (cost, error) {
	forgetOwnPeak()
	costs := make([]cost, runs)
	for i := range costs {
		var err error
		if costs[i], err = l.time(args...); err != nil {
			return cost{}, err
		}
	}
	slices.SortFunc(costs, func(a, b cost) int { return int(a.wall - b.wall) })
	return costs[runs/2], nil
}
