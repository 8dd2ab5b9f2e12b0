package job

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"weighbridge/internal/llvm/lit"
	"weighbridge/internal/llvm/replay"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/runlog"
)

// IsLog reports whether a path is a log of `wrap`.
func IsLog(path string) bool { return runlog.Is(path) }

// addLog adds the files that a log's commands are known by.
func (s *suite) addLog(ctx context.Context, dir string, roots lit.Roots) error {
	log, err := runlog.Open(dir)
	if err != nil {
		return err
	}
	runs, err := log.Runs()
	if err != nil {
		return fmt.Errorf("cannot read the log: %w", err)
	}
	if len(runs) == 0 {
		return fmt.Errorf("the log %s holds no command", dir)
	}
	if s.job.LLVM.Opt != "" {
		if err := s.replayer(ctx, "").err; err != nil {
			return err
		}
	}
	byName := map[string][]command{}
	for _, run := range runs {
		if run.Kind.Compiles() && s.addCompilation(log, run) {
			continue
		}
		name := displayName(run)
		byName[name] = append(byName[name], s.commandOf(ctx, log, run))
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		s.files = append(s.files, suiteFile{name: name, key: keyOf(name, ".", roots), commands: func() []command { return byName[name] }})
	}
	return nil
}

// displayName spells a run's file from the working directory, if it lies below that.
func displayName(run *runlog.Run) string {
	if run.Tool.Path == "" {
		return run.Path
	}
	return cmp.Or(fromHere(run.File), toolchain.StdinName)
}

func fromHere(path string) string {
	here, _ := os.Getwd() // without it, the path stays whole
	if below, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(below) {
		return below
	}
	return path
}

// commandOf says how a run is to be checked. A kind of tool is one case here.
func (s *suite) commandOf(ctx context.Context, log *runlog.Log, run *runlog.Run) command {
	switch {
	case run.Gap != nil:
		return command{skip: &skipError{reason: run.Gap.Reason, detail: run.Gap.Detail, gap: true}}
	case run.Kind.Compiles():
		return command{skip: whyNoPipeline(run)}
	case run.Kind != runlog.Opt:
		return command{skip: &skipError{reason: "this weighbridge cannot check its tool", detail: string(run.Kind)}}
	case run.Signal != 0:
		return command{skip: &skipError{reason: optFailed, detail: fmt.Sprintf("signal %d (%v)", run.Signal, syscall.Signal(run.Signal))}}
	case run.Status != 0:
		return command{skip: &skipError{reason: optFailed, detail: fmt.Sprint("status ", run.Status)}}
	}
	return s.optCommand(ctx, log, run)
}

func (s *suite) optCommand(ctx context.Context, log *runlog.Log, run *runlog.Run) command {
	tool, same := run.Tool.Path, false
	if s.job.LLVM.Opt != "" {
		tool = ""
	} else if info, err := os.Stat(tool); err == nil {
		if same = info.ModTime().Equal(run.Tool.Modified); !same {
			s.note(tool + " has changed since it was wrapped. The findings are those of the new one.")
		}
	}
	r := s.replayer(ctx, tool)
	if r.err != nil {
		return command{skip: skipFor(optGone, r.err)}
	}
	open := func(word string) replay.File {
		blob, kept := run.Files[word]
		if !kept {
			return nil
		}
		return func(context.Context) ([]byte, error) { return log.Get(blob) }
	}
	plan := r.opt.Plan(replay.Command{Args: run.Args, Open: open, RanIn: run.Dir, Accepted: same})
	if plan.Input == nil {
		return command{skip: &skipError{reason: runlog.UnreadInput, gap: true}}
	}
	return command{plan: plan, replayer: r, inject: run.Inject || s.job.Inject}
}

const optGone = "its opt cannot be run; --opt names another"

func (s *suite) note(text string) {
	if !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}
