package lit

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Find returns the .ll files in and below a directory, or any other path as it is.
// Like lit, it leaves out directories named Inputs.
func Find(root string) (files []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	start := root + string(filepath.Separator) // so that a link to a directory is followed
	err = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != start && (entry.Name() == "Inputs" || strings.HasPrefix(entry.Name(), ".")):
			return filepath.SkipDir
		case !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".ll"):
			files = append(files, path)
		}
		return nil
	})
	slices.Sort(files)
	return files, err
}

// Roots finds the suites that tests lie in, and remembers the directories that it has looked at.
type Roots map[string]string

// Of returns the nearest directory, from dir upwards, that has a suite's configuration, or "". dir is absolute.
func (r Roots) Of(dir string) string {
	root, known := r[dir]
	if known {
		return root
	}
	configures := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	if slices.ContainsFunc([]string{"lit.cfg.py", "lit.cfg"}, configures) {
		root = dir
	} else if parent := filepath.Dir(dir); parent != dir {
		root = r.Of(parent)
	}
	r[dir] = root
	return root
}
