package toolchain

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var sourceDirInCMakeCache = regexp.MustCompile(`(?m)^LLVM_SOURCE_DIR:\w+=(.+)$`)

// PluginTools returns LLVM's include directories and the C++ compilers to try, best first.
func (t *Toolchain) PluginTools() (includes, compilers []string, err error) {
	includes = []string{filepath.Join(t.prefix(), "include")}
	if cache, err := os.ReadFile(filepath.Join(t.prefix(), "CMakeCache.txt")); err == nil {
		// A build tree holds only the generated headers.
		if match := sourceDirInCMakeCache.FindSubmatch(cache); match != nil {
			includes = append(includes, filepath.Join(string(match[1]), "include"))
		}
	}
	hasPasses := func(dir string) bool { return exists(filepath.Join(dir, "llvm", "Passes", "PassBuilder.h")) }
	if !slices.ContainsFunc(includes, hasPasses) || t.headerVersion() != t.Version {
		return nil, nil, &MissingError{What: "headers of " + t.String(), Remedy: t.remedy("llvm-%d-dev", "llvmdev", "llvm-headers")}
	}
	own, missing := t.Tool("clang++")
	for _, name := range []string{os.Getenv("CXX"), own, "c++", "clang++", "g++"} {
		if path, err := exec.LookPath(name); err == nil && !slices.Contains(compilers, path) {
			compilers = append(compilers, path)
		}
	}
	if len(compilers) == 0 {
		return nil, nil, missing
	}
	return includes, compilers, nil
}

// SharedLibraries returns the paths of this LLVM's shared libraries.
func (t *Toolchain) SharedLibraries() []string {
	libraries := entries(filepath.Join(t.prefix(), "lib"), "libLLVM")
	return slices.DeleteFunc(libraries, func(path string) bool { return strings.HasSuffix(path, ".a") })
}
