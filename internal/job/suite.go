package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/llvm/lit"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/step"
)

// suite checks many files, each on its own.
type suite struct {
	job *Job
	// Options apply to each file. A Pipeline takes the place of the RUN: lines.
	check.Options
	// flags are those that the optimiser accepts.
	flags toolchain.FlagKinds
	// withFlags returns the optimiser with further flags. It is called only if flags has any.
	withFlags func(flags []string) step.Optimizer
}

// outcome is what became of one file: a report for each pipeline that could be done, or else why none could.
type outcome struct {
	reports []*finding.Report
	skip    finding.Skip
}

// check checks the files in parallel and joins their reports, in which the steps are numbered through.
func (s suite) check(ctx context.Context, files []string) (*finding.Report, error) {
	outcomes := make([]outcome, len(files))
	var group errgroup.Group
	group.SetLimit(cmp.Or(s.Jobs, runtime.GOMAXPROCS(0)))
	var mu sync.Mutex
	var progress check.Progress
	done := 0
	for i, file := range files {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			outcomes[i] = s.checkFile(ctx, file)
			mu.Lock()
			defer mu.Unlock()
			for _, report := range outcomes[i].reports {
				progress.Steps, progress.Findings = progress.Steps+len(report.Steps), progress.Findings+len(report.Findings)
			}
			if done++; s.Progress != nil {
				progress.Expected = progress.Steps * len(files) / done
				s.Progress(progress)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	joined := &finding.Report{
		Optimizer: s.Optimizer.Version(), Pipeline: s.Pipeline, Tolerance: s.Tolerance,
		Steps: []finding.StepSummary{}, Findings: []*finding.Finding{}, Files: &finding.Files{Skipped: []finding.Skip{}},
	}
	if s.Function != nil {
		noteOnce(joined, outcomes, check.NoFunctionNote(s.Function.String()))
	}
	for i, o := range outcomes {
		join(joined, files[i], o)
	}
	return joined, nil
}

// noteOnce takes a note from the files' reports. It holds for the whole only if it holds for each.
func noteOnce(joined *finding.Report, outcomes []outcome, note string) {
	everywhere := true
	for _, o := range outcomes {
		for _, report := range o.reports {
			everywhere = everywhere && slices.Contains(report.Notes, note)
			report.Notes = slices.DeleteFunc(report.Notes, func(other string) bool { return other == note })
		}
	}
	if everywhere {
		joined.Notes = append(joined.Notes, note)
	}
}

func join(joined *finding.Report, file string, o outcome) {
	if len(o.reports) == 0 {
		o.skip.File = file
		joined.Files.Skipped = append(joined.Files.Skipped, o.skip)
		return
	}
	joined.Files.Checked++
	seen := map[string]bool{} // several RUN: lines may show one fault
	for _, report := range o.reports {
		offset := len(joined.Steps)
		for _, summary := range report.Steps {
			summary.Step, summary.File = summary.Step+offset, file
			joined.Steps = append(joined.Steps, summary)
		}
		for _, found := range report.Findings {
			if found.Step > 0 {
				found.Step += offset
			}
			if !seen[found.ID] {
				seen[found.ID], joined.Findings = true, append(joined.Findings, found)
			}
		}
		for _, note := range report.Notes {
			if !seen[note] {
				seen[note], joined.Files.Notes = true, append(joined.Files.Notes, file+": "+note)
			}
		}
	}
	first := o.reports[0]
	joined.Input, joined.InputByKind = joined.Input.Plus(first.Input), joined.InputByKind.Plus(first.InputByKind)
	joined.Result, joined.ResultByKind = joined.Result.Plus(first.Result), joined.ResultByKind.Plus(first.ResultByKind)
}

func skipped(reason string, cause error) outcome {
	o := outcome{skip: finding.Skip{Reason: reason}}
	if cause != nil {
		o.skip.Detail, _, _ = strings.Cut(cause.Error(), "\n")
	}
	return o
}

func (s suite) checkFile(ctx context.Context, file string) (o outcome) {
	// One odd file among thousands must not cost the findings of the others.
	defer func() {
		if cause := recover(); cause != nil {
			o = skipped("weighbridge failed on it", fmt.Errorf("%v", cause))
		}
	}()
	text, err := readTest(file)
	if err != nil {
		return skipped("cannot be read", err)
	}
	pipelines, reason := []lit.Pipeline{{Passes: s.Pipeline}}, ""
	if s.Pipeline == "" {
		if pipelines, reason = lit.Pipelines(text, s.flags); reason != "" {
			return skipped(reason, nil)
		}
	}
	m, err := ir.Read(file, []byte(text))
	if err == nil {
		err = m.LoadAll()
	}
	if err == nil {
		err = verify.Module(m)
	}
	if err != nil {
		return skipped("is not valid IR", err)
	}
	options := s.Options
	options.File, options.Progress = file, nil
	source, err := s.job.readClaims(ctx, m)
	if err != nil {
		return skipped(reasonFor(err), nil)
	}
	for _, pipeline := range pipelines {
		options.Optimizer, options.Pipeline = s.Optimizer, pipeline.Passes
		if len(pipeline.Flags) > 0 {
			options.Optimizer = s.withFlags(pipeline.Flags)
		}
		report, err := check.Run(ctx, source, options)
		if err != nil {
			o.skip = skipped(reasonFor(err), err).skip
			continue
		}
		for i := range report.Steps {
			report.Steps[i].OptFlags = pipeline.Flags
		}
		o.reports = append(o.reports, report)
	}
	if len(o.reports) > 0 && o.skip.Reason != "" {
		o.reports[0].Notes = append(o.reports[0].Notes, "Not all of its RUN: lines were checked: "+o.skip.Detail)
	}
	return o
}

func readTest(file string) (string, error) {
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	_, data, err := load.Bytes(file, nil)
	if err != nil {
		return "", err
	}
	return ir.DecodeText(data)
}

func reasonFor(err error) string {
	var failed *toolchain.OptError
	switch {
	case errors.Is(err, errNoProfile):
		return finding.NoProfile
	case !errors.As(err, &failed):
		return "its pipeline could not be followed"
	case failed.Failure == toolchain.Crashed:
		return "opt crashed"
	case failed.Failure == toolchain.TimedOut:
		return "opt took too long"
	case failed.Failure == toolchain.RejectedPipeline:
		return "opt rejects its pipeline or flags"
	}
	return "opt rejects its IR"
}
