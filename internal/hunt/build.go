package hunt

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"weighbridge/internal/llvm/toolchain"
)

// buildName tells one LLVM from another. A package goes by its version, on any machine. Other builds
// keep their version when they are patched, so they also bear a hash of opt and LLVM's libraries.
func buildName(t *toolchain.Toolchain) (string, error) {
	prefix := filepath.Dir(filepath.Dir(t.Opt))
	_, notConda := os.Stat(filepath.Join(prefix, "conda-meta"))
	packaged := notConda == nil || strings.Contains(prefix, "/Cellar/") || strings.HasPrefix(prefix+"/", "/usr/") && !strings.HasPrefix(prefix, "/usr/local")
	if packaged && !strings.HasSuffix(t.Version, "git") {
		return t.String(), nil
	}
	paths := []string{t.Opt}
	for _, path := range t.SharedLibraries() { // a static opt has none
		name := filepath.Base(path)
		isCode := strings.Contains(name, ".so") || strings.HasSuffix(name, ".dylib")
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && isCode {
			paths = append(paths, path)
		}
	}
	sum, err := hashFiles(paths...)
	return fmt.Sprintf("%v (build %.3x)", t, sum), err
}

func hashFiles(paths ...string) ([]byte, error) {
	hash := sha256.New()
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		_, err = io.Copy(hash, file)
		file.Close()
		if err != nil {
			return nil, err
		}
	}
	return hash.Sum(nil), nil
}
