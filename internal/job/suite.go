package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"weighbridge/internal/bug"
	"weighbridge/internal/build"
	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/llvm/lit"
)

// suite checks many files, each on its own. They come from directories of tests and from logs.
type suite struct {
	roots     lit.Roots
	temporary []string // directories
	job       *Job
	pipeline  string // if set, it takes the place of each command's

	files     []suiteFile
	replayers map[string]*replayer // by the path of their opt; "" is the job's own
	notes     []string
	visit     func(checkedCommand) // may be nil

	units      []*build.Unit // the pipelines that compilers ran
	noEffects  bool          // see build.Options
	built      *build.Result // once they are checked
	unprofiled int           // how many of their commands had no profile

	features lit.Features
	tests    map[string]bool // the files that have been added from directories
}

// suiteFile is a file, with the commands that are known by its name.
type suiteFile struct {
	name, key string // see finding.Finding's File and FileKey
	commands  func() []command
}

// outcome is what became of a file's commands.
type outcome struct {
	reports    []*finding.Report
	skips      []finding.Skip
	incomplete int // how many of the skips are for a gap in a log
	panicked   *bug.Panic
}

// check checks the files in parallel and joins their reports, in which the steps are numbered through.
// If files made weighbridge panic, an error names them beside the report.
func (s *suite) check(ctx context.Context) (*finding.Report, error) {
	outcomes := make([]outcome, len(s.files))
	var group bug.Group
	group.SetLimit(cmp.Or(s.job.Jobs, runtime.GOMAXPROCS(0)))
	var mu sync.Mutex
	var progress check.Progress
	done := 0
	for i, file := range s.files {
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
			if done++; s.job.Progress != nil {
				progress.Expected = progress.Steps * len(s.files) / done
				s.job.Progress(progress)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	joined := &finding.Report{
		Optimizer: s.versions(), Pipeline: s.pipeline, Tolerance: s.job.Tolerance, Notes: s.notes,
		Steps: []finding.StepSummary{}, Findings: []*finding.Finding{},
		Files: &finding.Files{Skipped: []finding.Skip{}, Keys: map[string]bool{}, Paths: map[string]string{}},
	}
	if s.job.Function != "" {
		noteOnce(joined, outcomes, check.NoFunctionNote(s.job.Function))
	}
	for i, o := range outcomes {
		joinSkips(joined.Files, s.files[i], o)
		joinReports(joined, s.files[i], o.reports)
	}
	return joined, s.panics(outcomes)
}

func (s *suite) panics(outcomes []outcome) error {
	const mostNamed = 5 // the report's skips have them all
	var panics []error
	for i, o := range outcomes {
		if o.panicked != nil {
			panics = append(panics, fmt.Errorf("%s: %w", s.files[i].name, o.panicked))
		}
	}
	if more := len(panics) - mostNamed; more > 0 {
		panics = append(panics[:mostNamed], fmt.Errorf("and %d more, which --all names", more))
	}
	return errors.Join(panics...)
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

func (s *suite) versions() string {
	var versions []string
	for _, r := range s.replayers {
		if r.err == nil {
			versions = append(versions, r.optimizer.Version())
		}
	}
	slices.Sort(versions)
	return strings.Join(slices.Compact(versions), ", ")
}

// joinSkips counts a file once: as checked if any of its commands was, and otherwise for its most telling reason.
func joinSkips(files *finding.Files, file suiteFile, o outcome) {
	isRoutine := func(skip finding.Skip) bool { return slices.Contains(routineReasons, skip.Reason) }
	for i := range o.skips {
		o.skips[i].File = file.name
	}
	telling := slices.IndexFunc(o.skips, func(skip finding.Skip) bool { return !isRoutine(skip) })
	files.Incomplete += o.incomplete
	files.Keys[file.key] = len(o.reports) > 0 && telling < 0
	files.Paths[file.key], _ = filepath.Abs(file.name) // without it, a baseline goes by the key alone
	if len(o.reports) > 0 {
		files.Checked++
	} else {
		at := max(telling, 0)
		files.Skipped = append(files.Skipped, o.skips[at])
		o.skips = slices.Delete(o.skips, at, at+1)
	}
	files.SkippedCommands = append(files.SkippedCommands, o.skips...)
}

func joinReports(joined *finding.Report, file suiteFile, reports []*finding.Report) {
	if len(reports) == 0 {
		return
	}
	seen := map[string]bool{} // several commands may show one fault
	for _, report := range reports {
		offset := len(joined.Steps)
		for _, summary := range report.Steps {
			summary.Step, summary.File = summary.Step+offset, file.name
			joined.Steps = append(joined.Steps, summary)
		}
		for _, found := range report.Findings {
			if found.FileKey = file.key; found.Step > 0 {
				found.Step += offset
			}
			if !seen[found.ID] {
				seen[found.ID], joined.Findings = true, append(joined.Findings, found)
			}
		}
		for _, note := range report.Notes {
			if !seen[note] {
				seen[note], joined.Files.Notes = true, append(joined.Files.Notes, file.name+": "+note)
			}
		}
	}
	first := reports[0]
	joined.Input, joined.InputByKind = joined.Input.Plus(first.Input), joined.InputByKind.Plus(first.InputByKind)
	joined.Result, joined.ResultByKind = joined.Result.Plus(first.Result), joined.ResultByKind.Plus(first.ResultByKind)
}
