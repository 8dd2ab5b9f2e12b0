// Package toolchain finds an LLVM on the machine, runs its opt, and says why a run failed.
package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// The releases that weighbridge works with.
const (
	OldestMajor    = 14
	suggestedMajor = 22
)

// Toolchain is one LLVM: a package or a build tree.
type Toolchain struct {
	Opt     string // absolute, with links resolved
	Version string // "22.1.8", "23.0.0git"
	Major   int

	foundIn string // the directory in which opt, or a link to it, was found
}

func (t *Toolchain) String() string { return "LLVM " + t.Version }

// MissingError is a part of LLVM that is not installed.
type MissingError struct {
	What   string // "clang of LLVM 22.1.8"
	Remedy string // "apt install clang-22"
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("found no %s; to get it: %s", e.What, e.Remedy)
}

// Tool returns the path of a program of this LLVM, such as "clang++" or "llvm-link".
// The error is a *MissingError.
func (t *Toolchain) Tool(name string) (string, error) {
	versioned := fmt.Sprintf("%s-%d", name, t.Major)
	bin := filepath.Dir(t.Opt)
	// Links stay unresolved: clang tells from its name which language to link.
	paths := []string{filepath.Join(bin, versioned), filepath.Join(t.foundIn, versioned)}
	if filepath.Base(t.Opt) == "opt" {
		paths = append([]string{filepath.Join(bin, name)}, paths...)
	}
	for _, path := range paths {
		if isProgram(path) {
			return path, nil
		}
	}
	debian, conda := "llvm-%d", "llvm-tools"
	if strings.HasPrefix(name, "clang") {
		debian, conda = "clang-%d", "clangxx"
	}
	return "", &MissingError{What: fmt.Sprintf("%s beside %s (%v)", name, t.Opt, t), Remedy: t.remedy(debian, conda, name)}
}

// prefix returns the directory above bin.
func (t *Toolchain) prefix() string { return filepath.Dir(filepath.Dir(t.Opt)) }

// remedy returns the command that adds a part to this LLVM, in the way that it was installed.
func (t *Toolchain) remedy(debianPattern, condaPackage, buildTarget string) string {
	switch {
	case exists(filepath.Join(t.prefix(), "CMakeCache.txt")):
		return fmt.Sprintf("cmake --build %s --target %s", t.prefix(), buildTarget)
	case exists(filepath.Join(t.prefix(), "conda-meta")):
		return fmt.Sprintf("conda install -p %s -c conda-forge %s=%d", t.prefix(), condaPackage, t.Major)
	}
	return installCommand(fmt.Sprintf(debianPattern, t.Major))
}

func installCommand(debianPackages string) string {
	if runtime.GOOS == "darwin" {
		return "brew install llvm"
	}
	return "apt install " + debianPackages
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
