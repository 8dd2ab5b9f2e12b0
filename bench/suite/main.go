// Command suite measures `check --no-run --inject` on a directory of LLVM's regression tests.
//
//	go run ./bench/suite [-stride N] [-json FILE] [-profcheck] [-recall] llvm/test/Transforms
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"weighbridge/internal/llvm/lit"
	"weighbridge/internal/proc"
)

type options struct {
	opt, oldOpt, json string
	stride, offset    int
	profcheck, recall bool
}

func main() {
	var o options
	flag.StringVar(&o.opt, "opt", "opt-22", "the `opt` to check")
	flag.StringVar(&o.oldOpt, "old-opt", "opt-19", "the earlier `opt` of -recall")
	flag.StringVar(&o.json, "json", "", "keep the check's report in `FILE`")
	flag.IntVar(&o.stride, "stride", 1, "take every `N`th file")
	flag.IntVar(&o.offset, "offset", 0, "leave out the first `N` files")
	flag.BoolVar(&o.profcheck, "profcheck", false, "also compare --presence with opt --enable-profcheck")
	flag.BoolVar(&o.recall, "recall", false, "also look for the faults that LLVM has fixed")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := measure(ctx, o, flag.Args())
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "suite:", err)
		os.Exit(1)
	}
}

func measure(ctx context.Context, o options, dirs []string) error {
	if len(dirs) != 1 || o.stride < 1 || o.offset < 0 {
		return errors.New("give one directory of tests, and a stride of at least 1; -help lists the flags")
	}
	all, err := lit.Find(dirs[0])
	if err != nil {
		return err
	}
	var files []string
	for i := o.offset; i < len(all); i += o.stride {
		files = append(files, all[i])
	}
	scratch, err := os.MkdirTemp("", "weighbridge-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := &bench{options: o, weighbridge: filepath.Join(scratch, "weighbridge")}
	if err := (proc.Command{Args: []string{"go", "build", "-o", b.weighbridge, "./cmd/weighbridge"}}).Run(ctx); err != nil {
		return err
	}
	if b.tests, err = readTests(ctx, o.opt, files); err != nil {
		return err
	}
	fmt.Printf("%d of the %d files in %s\n", len(files), len(all), dirs[0])
	if err = b.coverage(ctx, files); err == nil && o.profcheck {
		err = b.compareWithProfcheck(ctx)
	}
	if err == nil && o.recall {
		err = b.measureRecall(ctx)
	}
	return err
}
