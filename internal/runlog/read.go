package runlog

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Run is a record as a reader has it.
type Run struct {
	Record
	// File is what to call the run: the path of its source, or else lit's name for it. It may be empty.
	File string
	// Path is the record's own file.
	Path string
}

// Runs returns the log's records in the order of their starts, without those that later ones have replaced.
// A command that was begun and not finished, and a record that cannot be read, is a run with a Gap.
func (l *Log) Runs() ([]*Run, error) {
	// Notes come first: one that a running wrapper removes meanwhile has become a record.
	notes, err := l.readAll(begunDir)
	if err != nil {
		return nil, err
	}
	runs, err := l.readAll(recordsDir)
	if err != nil {
		return nil, err
	}
	latest := map[string]*Run{} // by command
	for _, run := range slices.Concat(runs, notes) {
		if other := latest[run.commandInName()]; other == nil || run.Started.After(other.Started) {
			latest[run.commandInName()] = run
		}
	}
	runs = slices.DeleteFunc(runs, func(run *Run) bool { return run.Gap != nil && latest[run.commandInName()].replaces(run) })
	for _, note := range notes {
		if latest[note.commandInName()] == note {
			runs = append(runs, note.asUnfinished())
		}
	}
	slices.SortFunc(runs, func(a, b *Run) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Path, b.Path)) })
	nameRuns(runs)
	return withoutStale(runs), nil
}

func (r *Run) commandInName() string {
	name := filepath.Base(r.Path)
	return name[:strings.IndexAny(name+".", "-.")]
}

// replaces reports whether r is a later try at a command that could not be recorded.
func (r *Run) replaces(incomplete *Run) bool {
	return r != incomplete && r.Started.After(incomplete.Started)
}

func (r *Run) asUnfinished() *Run {
	// Gap is set if the note itself was cut short.
	if r.Gap != nil || strings.HasSuffix(r.Path, unwrittenSuffix) {
		r.Gap = &Gap{Reason: Unwritten, Detail: "was the disk full?"}
	} else {
		r.Gap = &Gap{Reason: Unfinished}
	}
	return r
}

func (l *Log) readAll(dir string) (runs []*Run, err error) {
	entries, err := os.ReadDir(filepath.Join(l.Dir, dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !strings.HasSuffix(strings.TrimSuffix(entry.Name(), unwrittenSuffix), ".json") {
			continue
		}
		run := &Run{Path: filepath.Join(l.Dir, dir, entry.Name())}
		switch err := run.read(); {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			run.Record = Record{Started: info.ModTime(), Gap: &Gap{Reason: Damaged, Detail: err.Error()}}
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func (r *Run) read() error {
	data, err := readFile(r.Path)
	if err == nil {
		err = json.Unmarshal(data, &r.Record)
	}
	if err == nil && r.Tool.Path == "" {
		return errors.New("the record names no tool")
	}
	return err
}

// withoutStale drops the runs on a file that came before it was edited, or their tool was rebuilt, if it has been run
// since. Their commands may be gone from the test, so that nothing else would replace them.
func withoutStale(runs []*Run) []*Run {
	type toolOnFile struct{ tool, file string }
	edited, rebuilt := map[string]time.Time{}, map[toolOnFile]time.Time{}
	for _, run := range runs {
		// A time from the future, as a skewed clock gives it, would make every run stale.
		if run.Source.Path != "" && run.Source.Modified.Before(run.Started) {
			edited[run.File] = run.Source.Modified
		}
		if run.Tool.Modified.Before(run.Started) {
			rebuilt[toolOnFile{run.Tool.Path, run.File}] = run.Tool.Modified
		}
	}
	return slices.DeleteFunc(runs, func(run *Run) bool {
		return run.File != "" && (run.Started.Before(edited[run.File]) || run.Started.Before(rebuilt[toolOnFile{run.Tool.Path, run.File}]))
	})
}
