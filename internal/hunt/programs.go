package hunt

import (
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"weighbridge/internal/build"
	"weighbridge/internal/job"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/proc"
)

// program is one input of a campaign.
type program struct {
	key  string // the same in every database
	name string
	path string      // of a file of the corpus
	unit *build.Unit // of a log
}

// readCorpus lists the programs under a directory. Files with the same bytes are one program.
func readCorpus(dir string) ([]program, error) {
	if job.IsLog(dir) {
		return readLog(dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the corpus %s is not a directory", dir)
	}
	var programs []program
	seen := map[string]bool{}
	// The separator makes the walk enter a directory that is named by a link.
	err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
		extension := strings.ToLower(filepath.Ext(path))
		if err != nil || !load.IsProgramName(path) {
			return err
		}
		if info, _ := os.Stat(path); info == nil || !info.Mode().IsRegular() {
			return nil
		}
		sum, err := hashFiles(path)
		key := fmt.Sprintf("file:%.12x%s", sum, extension)
		if err == nil && !seen[key] {
			name, _ := filepath.Rel(dir, path) // path lies in dir
			seen[key], programs = true, append(programs, program{key: key, name: name, path: path})
		}
		return err
	})
	if err == nil && len(programs) == 0 {
		err = fmt.Errorf("the corpus %s has no .c, .cpp, .ll or .bc file", dir)
	}
	return programs, err
}

// allPrograms yields the corpus, then the seeds, if there are any.
func allPrograms(corpus []program, seeds *Seeds) iter.Seq[program] {
	return func(yield func(program) bool) {
		for _, p := range corpus {
			if !yield(p) {
				return
			}
		}
		if seeds == nil {
			return
		}
		for seed := seeds.First; seed <= seeds.Last; seed++ {
			if !yield(program{key: seedKey(seed), name: proc.Quote(csmithArgs(seed))}) {
				return
			}
		}
	}
}
