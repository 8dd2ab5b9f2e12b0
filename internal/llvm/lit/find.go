package lit

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Find returns the .ll files in and below the directories among paths, and the other paths as they are.
// Like lit, it leaves out directories named Inputs.
func Find(paths []string) (files []string, err error) {
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			files = append(files, root)
			continue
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
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}
