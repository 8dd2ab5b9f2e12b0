package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
)

// CacheDir makes dir if need be, and returns its absolute path. An empty dir is weighbridge in the user's cache directory.
func CacheDir(dir string) (string, error) {
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("there is no cache directory: %w", err)
		}
		dir = filepath.Join(base, "weighbridge")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("cannot make the cache directory (XDG_CACHE_HOME moves it): %w", err)
	}
	return filepath.Abs(dir)
}
