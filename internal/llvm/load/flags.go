package load

import (
	"context"
	"os"
	"path/filepath"
)

// ProfileFlags returns the flags with which clang uses the options' profile, or nil if
// they name none. A profile that has to be converted first is written to dir.
func ProfileFlags(ctx context.Context, options Options, dir string) ([]string, error) {
	l := newLoader(options)
	defer l.removeScratch()
	if err := l.openProfile(ctx); err != nil || l.profile == nil {
		return nil, l.explainProfileVersion(err)
	}
	switch {
	case l.profile.sampled:
		return []string{"-fprofile-sample-use=" + l.profile.path, "-gline-tables-only"}, nil
	case l.profile.indexed == nil:
		return []string{"-fprofile-use=" + l.profile.path}, nil
	}
	path := filepath.Join(dir, "indexed.profdata")
	return []string{"-fprofile-use=" + path}, os.WriteFile(path, l.profile.indexed, 0o600)
}
