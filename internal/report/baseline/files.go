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
//
// paths has the absolute path of each of the check's files, by its key.
func (b *Baseline) For(paths map[string]string, linked bool) *Baseline {
	known := map[string]bool{}
	for _, e := range b.Entries {
		known[e.File] = e.File != ""
	}
	renamed := renames(known, paths)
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
func renames(known map[string]bool, paths map[string]string) map[string]string {
	renamed, strangers := map[string]string{}, map[string][]string{}
	for key := range paths {
		if name := validText(key); known[name] {
			renamed[name] = name
		} else {
			strangers[path.Base(name)] = append(strangers[path.Base(name)], key)
		}
	}
	rivals := map[string][]string{} // the baseline's files, by the key that they may have
	for file := range known {
		related := slices.DeleteFunc(slices.Clone(strangers[path.Base(file)]), func(key string) bool {
			return !endsWith(key, file) && !endsWith(file, key)
		})
		if renamed[file] == "" && len(related) == 1 {
			rivals[related[0]] = append(rivals[related[0]], file)
		}
	}
	for key, files := range rivals {
		// Seen from GVN, a.ll may be GVN/a.ll or LICM/a.ll. Its whole path tells.
		if len(files) > 1 {
			files = slices.DeleteFunc(files, func(file string) bool { return !endsWith(paths[key], file) })
		}
		if len(files) > 0 {
			renamed[slices.MaxFunc(files, func(a, b string) int { return len(a) - len(b) })] = validText(key)
		}
	}
	return renamed
}

func endsWith(whole, end string) bool { return strings.HasSuffix(validText(whole), "/"+validText(end)) }
