package runlog

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"
)

// nameRuns sets each run's File. Where a wrapper could not tell its source, other records often can.
func nameRuns(runs []*Run) {
	k := learnSources(runs)
	for _, run := range runs {
		run.File = k.nameOf(run, len(runs))
	}
}

// sources is what a log's records say of each other's sources.
type sources struct {
	suiteRoots map[string]string // by the name of a lit suite
	sourceDirs map[string]string // by the directory in which lit runs their tests
	writers    map[uint64][]*Run // by pipe
	byContent  map[Blob]string   // empty where two files are equal
}

func learnSources(runs []*Run) *sources {
	k := &sources{suiteRoots: map[string]string{}, sourceDirs: map[string]string{}, writers: map[uint64][]*Run{}, byContent: map[Blob]string{}}
	for _, run := range runs {
		if run.StdoutPipe != 0 {
			k.writers[run.StdoutPipe] = append(k.writers[run.StdoutPipe], run)
		}
		source := run.Source.Path
		if source == "" {
			continue
		}
		suite, inSuite := SplitTest(run.Test)
		if root, found := strings.CutSuffix(source, "/"+inSuite); found {
			k.suiteRoots[suite] = root
		}
		if filepath.Base(filepath.Dir(source)) == filepath.Base(run.Dir) {
			k.sourceDirs[run.Dir] = filepath.Dir(source)
		}
		if blob := run.inputBlob(); blob != "" && !run.Derived {
			if other, seen := k.byContent[blob]; seen && other != source {
				source = ""
			}
			k.byContent[blob] = source
		}
	}
	return k
}

// nameOf follows at most so many pipes.
func (k *sources) nameOf(run *Run, pipes int) string {
	suite, inSuite := SplitTest(run.Test)
	switch dir, test := TestOfTemporary(run.Input); {
	case run.Source.Path != "":
		return run.Source.Path
	case inSuite != "":
		return filepath.Join(k.suiteRoots[suite], inSuite)
	case test != "":
		return filepath.Join(cmp.Or(k.sourceDirs[dir], dir), test)
	}
	// The system reuses the numbers of pipes, but the commands of one pipeline start together.
	for _, writer := range k.writers[run.StdinPipe] {
		if pipes > 0 && writer != run && writer.Started.Sub(run.Started).Abs() < time.Minute {
			return k.nameOf(writer, pipes-1)
		}
	}
	return cmp.Or(run.Input, k.byContent[run.Files[Stdin]])
}

func (r *Record) inputBlob() Blob {
	for word, blob := range r.Files {
		if word == r.Input || filepath.Join(r.Dir, word) == r.Input {
			return blob
		}
	}
	return r.Files[Stdin]
}

// SplitTest parts lit's name for a test, "LLVM :: Transforms/GVN/basic.ll", into its suite and its path in that.
func SplitTest(name string) (suite, path string) {
	if at := strings.LastIndex(name, " :: "); at >= 0 {
		return name[:at], name[at+len(" :: "):]
	}
	return "", ""
}

// TestOfTemporary reads a path that begins with lit's %t, such as build/GVN/Output/basic.ll.tmp.bc.
// It returns the directory in which the test runs and the test's name, or nothing for any other path.
func TestOfTemporary(path string) (dir, test string) {
	const output = "/Output/"
	at := strings.LastIndex(path, output)
	if at < 0 {
		return "", ""
	}
	test, _, found := strings.Cut(path[at+len(output):], ".tmp")
	if !found || strings.Contains(test, "/") {
		return "", ""
	}
	return path[:at], test
}
