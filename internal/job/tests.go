package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"weighbridge/internal/finding"
	"weighbridge/internal/llvm/lit"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/step"
)

// testTimeout limits opt's run on one lit test, unless the options set a limit.
const testTimeout = 2 * time.Minute

// CheckTests is CheckClaims for each of the files, and each .ll file in the directories, on its own.
// An empty pipeline stands for those of each file's RUN: lines.
func (j *Job) CheckTests(ctx context.Context, paths []string, pipeline string) (*finding.Report, error) {
	files, err := lit.Find(paths)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("there is no .ll file in %s", paths[0])
	}
	s, err := j.newSuite(ctx, pipeline)
	if err != nil {
		return nil, err
	}
	report, err := s.check(ctx, files)
	if err != nil {
		return nil, err
	}
	skipped := report.Files.Skipped
	if namedOneFile := len(files) == 1 && files[0] == paths[0]; namedOneFile && len(skipped) == 1 {
		return nil, j.refusal(skipped[0])
	}
	lacksProfile := func(skip finding.Skip) bool { return skip.Reason == finding.NoProfile }
	if !j.Inject && slices.ContainsFunc(skipped, lacksProfile) {
		report.Notes = append(report.Notes, "--inject makes up a profile for the files that have none.")
	}
	return report, nil
}

func (j *Job) refusal(skip finding.Skip) error {
	hint := "; give -O1, -O2, -O3 or --passes PIPELINE"
	if skip.Reason == finding.NoProfile {
		hint = j.injectHint()
	} else if skip.Detail != "" {
		hint = ": " + skip.Detail
	}
	return fmt.Errorf("cannot check %s: %s%s", skip.File, skip.Reason, hint)
}

func (j *Job) newSuite(ctx context.Context, pipeline string) (s suite, err error) {
	s.job = j
	if s.Options, err = j.checkOptions(ctx, pipeline); err != nil {
		return s, err
	}
	opt, isLLVM := s.Optimizer.(*record.Optimizer)
	if !isLLVM {
		return s, nil
	}
	s.withFlags = func(flags []string) step.Optimizer { return opt.With(ctx, flags, cmp.Or(j.OptTimeout, testTimeout)) }
	s.Optimizer = s.withFlags(nil)
	llvm, err := j.LLVM.Toolchain(ctx)
	if err == nil {
		s.flags, err = llvm.FlagKinds(ctx)
	}
	return s, err
}
