package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"weighbridge/internal/bug"
	"weighbridge/internal/build"
	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/llvm/lit"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/runlog"
	"weighbridge/internal/wrap"
)

const compiledWithoutProfile = "was compiled without a profile"

// IsDatabase reports whether a path names a compile_commands.json.
func IsDatabase(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }

// addDatabase records a database's commands in a temporary log, and adds that.
func (s *suite) addDatabase(ctx context.Context, path string, roots lit.Roots) error {
	entries, err := wrap.ReadDatabase(path)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "weighbridge-")
	if err != nil {
		return err
	}
	s.temporary = append(s.temporary, dir)
	log, err := runlog.Create(dir)
	if err != nil {
		return err
	}
	flags, err := load.ProfileFlags(ctx, load.Options{
		Profile: s.job.Profile, Toolchain: func() (*toolchain.Toolchain, error) { return s.job.LLVM.Toolchain(ctx) },
	}, dir)
	if err != nil {
		return err
	}
	group, recording := bug.WithContext(ctx)
	group.SetLimit(cmp.Or(s.job.Jobs, runtime.GOMAXPROCS(0)))
	for _, entry := range entries {
		group.Go(func() error { return entry.Record(recording, log, flags) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.addLog(ctx, dir, roots)
}

// addCompilation adds the pipelines of a compiler's run, and reports whether that is all there is to say of it.
func (s *suite) addCompilation(log *runlog.Log, run *runlog.Run) bool {
	if run.Status != 0 || run.Signal != 0 {
		return false
	}
	for _, p := range run.Pipelines {
		s.units = append(s.units, build.UnitOf(log, run, p, fromHere(p.Source)))
	}
	onlyLinks := run.Input == run.Output
	if run.Gap == nil && run.Pipelines == nil {
		s.unprofiled++
	}
	return run.Gap == nil && (run.Pipelines != nil || onlyLinks)
}

func whyNoPipeline(run *runlog.Run) *skipError {
	const failed = "the compiler failed on it"
	switch {
	case run.Signal != 0:
		return &skipError{reason: failed, detail: fmt.Sprintf("signal %d (%v)", run.Signal, syscall.Signal(run.Signal)), gap: true}
	case run.Status != 0:
		return &skipError{reason: failed, detail: fmt.Sprint("status ", run.Status), gap: true}
	}
	return &skipError{reason: compiledWithoutProfile}
}

var errNothingProfiled = errors.New("nothing was compiled with a profile: build with -fprofile-use=FILE or -Cprofile-use=FILE, or give compile_commands.json a --profile")

// CheckBuild checks some pipelines of compilers. See build.Options for noEffects.
func (j *Job) CheckBuild(ctx context.Context, units []*build.Unit, noEffects bool) (*build.Result, error) {
	options := build.Options{NoEffects: noEffects, Options: check.Options{
		Tolerance: j.Tolerance, MinCount: j.MinCount, Function: j.function, Pass: j.Pass, Jobs: j.Jobs, KeepEvidence: j.KeepEvidence, Progress: j.Progress,
	}}
	if j.LLVM.Opt != Builtin {
		options.Opt = j.LLVM.Opt
	}
	return build.Check(ctx, units, options)
}

// checkBuild adds the compilers' pipelines to the report. An error that is a *bug.Panic leaves that whole.
func (s *suite) checkBuild(ctx context.Context, report *finding.Report) error {
	switch {
	case s.units == nil && s.unprofiled > 0 && report.Files.Checked+report.Files.Incomplete == 0:
		return errNothingProfiled
	case s.units == nil:
		return nil
	case s.pipeline != "" || s.job.Inject || s.job.Presence:
		return errors.New("a compiler's pipeline is checked as it ran, so it takes no other pipeline, --inject or --presence")
	}
	result, err := s.job.CheckBuild(ctx, s.units, s.noEffects)
	if err != nil {
		return err
	}
	s.built = result
	for _, name := range result.Checked {
		key := keyOf(name, ".", s.roots)
		report.Files.Keys[key] = !slices.ContainsFunc(result.Failures, func(f build.Failure) bool { return f.File == name })
		report.Files.Paths[key], _ = filepath.Abs(name) // without it, a baseline goes by the key alone
	}
	for _, found := range result.Report.Findings {
		found.FileKey = keyOf(found.File, ".", s.roots)
	}
	report.Files.Checked += len(result.Checked)
	s.joinBuild(report, result.Report)
	if result.LostCounts > 0 {
		report.Files.Incomplete++
		report.Notes = append(report.Notes, fmt.Sprintf("The counts are incomplete: %d of their files are cut short, as on a full disk. Remove counts from the log, and run the workload again.", result.LostCounts))
	}
	return addFailures(report.Files, result)
}

func (s *suite) joinBuild(report, built *finding.Report) {
	offset := len(report.Steps)
	for _, summary := range built.Steps {
		summary.Step += offset
		report.Steps = append(report.Steps, summary)
	}
	for _, found := range built.Findings {
		if found.Step > 0 {
			found.Step += offset
		}
	}
	report.Optimizer, report.Engine, report.Build = cmp.Or(built.Optimizer, report.Optimizer), built.Engine, built.Build
	report.Findings, report.Input, report.Result = append(built.Findings, report.Findings...), report.Input.Plus(built.Input), report.Result.Plus(built.Result)
	// What no other file's check said of --function holds only if the build's says so too.
	report.Notes = slices.DeleteFunc(report.Notes, func(note string) bool { return note == check.NoFunctionNote(s.job.Function) })
	report.Notes, report.Files.Notes = append(report.Notes, built.Notes...), append(report.Files.Notes, built.Files.Notes...)
	if n := built.Build.Replayed; n > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("%d of the pipelines were replayed in opt, since their compiler has its own LLVM and cannot load the recorder. "+
			"They may differ from those that ran, and cannot be counted or fed.", n))
	}
}

func addFailures(files *finding.Files, result *build.Result) (panics error) {
	for _, failure := range result.Failures {
		skip := explainSkip(failure.Err, false)
		if errors.Is(failure.Err, build.ErrNoFunction) {
			skip = &skipError{reason: finding.NoFunction}
		} else if errors.As(failure.Err, new(*bug.Panic)) {
			panics = errors.Join(panics, fmt.Errorf("%s: %w", failure.File, failure.Err))
		}
		if skip.gap {
			files.Incomplete++
		}
		listed := finding.Skip{File: failure.File, Reason: skip.reason, Detail: skip.detail}
		if slices.Contains(result.Checked, failure.File) || slices.Contains(files.Skipped, listed) {
			files.SkippedCommands = append(files.SkippedCommands, listed)
		} else {
			files.Skipped = append(files.Skipped, listed)
		}
	}
	return panics
}
