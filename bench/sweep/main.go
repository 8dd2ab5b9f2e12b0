// Sweep compares each built-in pass with LLVM's pass of that name, on programs
// that have an exact profile. It fails if an output is invalid or behaves differently.
//
//	go run ./bench/sweep [-truth tools/truth] [-passes LIST] [-v] PROGRAM.ll...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"weighbridge/internal/llvm/toolchain"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "sweep:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	passes := flag.String("passes", "loop-rotate,globalopt,jump-threading,inline", "the passes to compare, each on its own")
	truth := flag.String("truth", "", "count with this oracle, tools/truth, and not with the interpreter")
	optPath := flag.String("opt", "", "the LLVM to compare with (default the newest)")
	verbose := flag.Bool("v", false, "list the sites that the built-in passes leave off")
	if flag.Parse(); flag.NArg() == 0 {
		return errors.New("name the programs: IR with an exact profile, as tools/profiled-ir writes it")
	}
	llvm, err := toolchain.Find(ctx, *optPath)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "weighbridge-sweep")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s := &sweep{opt: llvm.Opt, truth: *truth, dir: dir, details: io.Discard}
	if *verbose {
		s.details = os.Stderr
	}
	for name := range strings.SplitSeq(*passes, ",") {
		s.rows = append(s.rows, &row{pass: name})
	}
	var failures []error
	for _, path := range flag.Args() {
		if err := s.add(ctx, path); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", path, err))
		}
	}
	s.print(os.Stdout, llvm.Version)
	return errors.Join(failures...)
}

func (s *sweep) print(out io.Writer, version string) {
	fmt.Fprintf(out, "| Pass | Programs | Sites off, ours | Sites off, LLVM %s | Loops rotated, ours | LLVM |\n|---|--:|--:|--:|--:|--:|\n", version)
	for _, r := range s.rows {
		rotated := " | "
		if r.pass == rotation {
			rotated = fmt.Sprintf("%d | %d", r.ours.rotated, r.theirs.rotated)
		}
		fmt.Fprintf(out, "| `%s` | %d | %s | %s | %s |\n", r.pass, r.programs, r.ours, r.theirs, rotated)
	}
}
