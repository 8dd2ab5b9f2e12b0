// Command bench measures weighbridge beside the stock tools, both in one run.
//
//	go run ./bench            every standard workload
//	go run ./bench NAME...    the named ones; -list names them
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
)

// workload is one row of the table in workloads.go.
type workload struct {
	name    string
	summary string
	run     func(*lab) error
	long    bool // runs only when it is named
}

func main() {
	list := flag.Bool("list", false, "name the workloads")
	flag.Parse()
	if *list {
		for _, w := range workloads() {
			fmt.Printf("%-10s %s\n", w.name, w.summary)
		}
		return
	}
	if err := measure(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func measure(names []string) error {
	all := workloads()
	for _, name := range names {
		if !slices.ContainsFunc(all, func(w workload) bool { return w.name == name }) {
			return fmt.Errorf("there is no workload %q; -list names them", name)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	l, err := newLab(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(l.dir)
	fmt.Printf("%s, %s, %s/%s, %d cores\n", l.llvm, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, w := range all {
		if slices.Contains(names, w.name) || len(names) == 0 && !w.long {
			fmt.Printf("\n## %s: %s\n\n", w.name, w.summary)
			if err := w.run(l); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
	}
	return nil
}
