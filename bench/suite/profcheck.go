package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/llvm/toolchain"
)

// compareWithProfcheck asks --presence about the files on which LLVM's own check fails.
func (b *bench) compareWithProfcheck(ctx context.Context) error {
	failing := make([]string, len(b.tests))
	err := forEach(ctx, b.tests, func(at int, t *test) {
		for i, plan := range t.plans {
			if !t.accepted[i] || failing[at] != "" {
				continue
			}
			_, err := plan.ResultWith(ctx, "-enable-profcheck", "-disable-output")
			if failed, isOpt := errors.AsType[*toolchain.OptError](err); isOpt && strings.Contains(failed.Message, "Profile verification failed") {
				failing[at] = t.file
			}
		}
	})
	if err != nil {
		return err
	}
	failing = slices.DeleteFunc(failing, func(file string) bool { return file == "" })
	report, _, err := b.check(ctx, failing, "--opt", b.opt, "--presence")
	if err != nil {
		return err
	}
	listed, unwaived := map[string]bool{}, map[string]bool{}
	for _, f := range report.Findings {
		if f.Kind == finding.Missing && f.Step > 0 {
			if listed[f.File] = true; f.Waived == "" {
				unwaived[f.File] = true
			}
		}
	}
	heading("files on which profcheck fails", "--presence lists a missing claim (target all)", "one that is not waived")
	row(len(failing), share(len(listed), len(failing)), share(len(unwaived), len(failing)))
	for _, file := range failing {
		if !listed[file] {
			fmt.Println("not listed:", file)
		}
	}
	return nil
}
