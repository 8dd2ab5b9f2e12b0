package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/llvm"
	"weighbridge/internal/proc"
	"weighbridge/internal/step"
)

// The stock recipe dumps the module after each step that changed it, and then
// instruments, builds and runs each dump, on all cores. Its second half is timed
// on evenly spaced dumps and scaled to all of them.

// stockInFull times the recipe with every dump really made.
func (l *lab) stockInFull(input string, samples int) (time.Duration, error) {
	var dumps [][]byte
	start := time.Now()
	err := l.streamDumps(input, func(dump []byte) { dumps = append(dumps, dump) })
	dumping := time.Since(start)
	if err != nil {
		return 0, err
	}
	var sampled [][]byte
	for i := range samples {
		sampled = append(sampled, dumps[(2*i+1)*len(dumps)/(2*samples)])
	}
	each, err := l.countDumps(sampled)
	return dumping + each*time.Duration(len(dumps)), err
}

// stockSampled estimates the recipe where dumping alone would take hours. It
// charges each step one printing of the module, though opt prints it round every pass.
func (l *lab) stockSampled(input string, steps, samples int) (time.Duration, error) {
	dumps, err := l.sampleSteps(input, steps, samples)
	if err != nil {
		return 0, err
	}
	each, err := l.countDumps(dumps)
	if err != nil {
		return 0, err
	}
	reading, err := l.median(3, l.llvm.Opt, "-disable-output", input)
	if err != nil {
		return 0, err
	}
	printing, err := l.median(3, l.llvm.Opt, "-S", "-o", os.DevNull, input)
	return (each + max(printing.wall-reading.wall, 0)) * time.Duration(steps), err
}

func (l *lab) streamDumps(input string, take func([]byte)) error {
	reader, writer := io.Pipe()
	var group errgroup.Group
	group.Go(func() error {
		defer writer.Close()
		args := []string{l.llvm.Opt, "-O2", "-disable-output", "-print-changed=quiet", "-print-module-scope", input}
		return proc.Command{Args: args, Stderr: writer}.Run(l.ctx)
	})
	var dump []byte
	lines := bufio.NewReaderSize(reader, 1<<20)
	for {
		line, err := lines.ReadBytes('\n')
		if err == nil && !bytes.HasPrefix(line, []byte("*** IR ")) {
			dump = append(dump, line...)
			continue
		}
		if len(dump) > 0 {
			take(dump)
		}
		if dump = nil; err != nil {
			return group.Wait()
		}
	}
}

// sampleSteps returns the whole module after evenly spaced steps.
func (l *lab) sampleSteps(input string, steps, samples int) ([][]byte, error) {
	m, err := readModule(input)
	if err != nil {
		return nil, err
	}
	var dumps [][]byte
	_, err = llvm.NewOptimizer(l.llvm, llvm.Options{}).Record(l.ctx, m, step.Request{
		Pipeline: "default<O2>",
		Step: func(s *step.Step) error {
			if len(dumps) < samples && s.Index >= (2*len(dumps)+1)*steps/(2*samples) {
				dumps = append(dumps, []byte(s.After.String()))
			}
			return nil
		},
	})
	return dumps, err
}

// countDumps instruments, builds and runs dumps with LLVM's own profiling, and returns the time for one.
func (l *lab) countDumps(dumps [][]byte) (time.Duration, error) {
	clang, err := l.llvm.Tool("clang++")
	if err != nil {
		return 0, err
	}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	start := time.Now()
	for i, dump := range dumps {
		group.Go(func() error {
			base := filepath.Join(l.dir, fmt.Sprint("dump", i))
			if err := os.WriteFile(base+".ll", dump, 0o600); err != nil {
				return err
			}
			if _, err := l.time(clang, "-w", "-O0", "-fprofile-generate", base+".ll", "-o", base); err != nil {
				return err
			}
			return proc.Command{Args: []string{base}, Env: []string{"LLVM_PROFILE_FILE=" + base + ".profraw"}}.Run(l.ctx)
		})
	}
	err = group.Wait()
	return time.Since(start) / time.Duration(len(dumps)), err
}
