package baseline

import (
	"path"
	"slices"
	"strings"
)

// For returns the baseline with its files named as a check names them, which may have started from
// another directory: its Transforms/GVN/a.ll is the baseline's GVN/a.ll, and the other way round.
//
// If the check linked its files into one module, its findings name none. The
// baseline then has only the entries for those files, and they name none either.
func (b *Baseline) For(keys []string, linked bool) *Baseline {
	known := map[string]bool{}
	for _, e := range b.Entries {
		known[e.File] = e.File != ""
	}
	renamed := renames(known, keys)
	other := &Baseline{}
	for _, e := range b.Entries {
		key, isChecked := renamed[e.File]
		switch {
		case isChecked && linked:
			e.File = ""
		case isChecked:
			e.File = key
		case linked && e.File != "":
			continue
		}
		other.Entries = append(other.Entries, e)
	}
	return other
}

// renames pairs each of the baseline's files with the check's file of the same name, or else
// with the only one that has no namesake and whose name it ends, or is the end of.
func renames(known map[string]bool, keys []string) map[string]string {
	renamed, strangers := map[string]string{}, map[string][]string{}
	for _, key := range keys {
		if key = validText(key); known[key] {
			renamed[key] = key
		} else {
			strangers[path.Base(key)] = append(strangers[path.Base(key)], key)
		}
	}
	for file := range known {
		related := slices.DeleteFunc(slices.Clone(strangers[path.Base(file)]), func(key string) bool {
			return !strings.HasSuffix(key, "/"+file) && !strings.HasSuffix(file, "/"+key)
		})
		if renamed[file] == "" && len(related) == 1 {
			renamed[file] = related[0]
		}
	}
	return renamed
}
