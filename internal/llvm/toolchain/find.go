package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"weighbridge/internal/proc"
)

var (
	versionInHeader = regexp.MustCompile(`#define LLVM_VERSION_STRING "(\d+\.[^"]*)"`)
	versionInBanner = regexp.MustCompile(`LLVM version (\d+\.\S*)`)
	optName         = regexp.MustCompile(`^opt(-\d+)?$`)
)

// Find returns the LLVM that optPath names: an opt, a directory that holds one
// (itself or in bin), a name on PATH such as "opt-19", or a release such as "19".
// An empty optPath picks the newest on the machine; if there is none, the error is a *MissingError.
func Find(ctx context.Context, optPath string) (*Toolchain, error) {
	if major, err := strconv.Atoi(optPath); optPath == "" || err == nil && !exists(optPath) {
		return findRelease(ctx, major)
	}
	path, err := locate(optPath)
	if err != nil {
		return nil, err
	}
	t, err := identify(ctx, path)
	if err == nil && t.Major < OldestMajor {
		return nil, fmt.Errorf("%s is %v, and weighbridge needs LLVM %d or later", path, t, OldestMajor)
	}
	return t, err
}

// findRelease returns the newest LLVM of a major version, or of any if that is 0.
func findRelease(ctx context.Context, major int) (*Toolchain, error) {
	for _, t := range FindAll(ctx) {
		if major == 0 || t.Major == major {
			return t, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	what := fmt.Sprintf("LLVM %d", major)
	if major == 0 {
		what, major = fmt.Sprintf("LLVM %d or later", OldestMajor), suggestedMajor
	}
	return nil, &MissingError{What: what, Remedy: installCommand(fmt.Sprintf("llvm-%[1]d llvm-%[1]d-dev clang-%[1]d", major))}
}

// FindAll returns every usable LLVM on the machine, newest first. Among equals, PATH decides.
func FindAll(ctx context.Context) []*Toolchain {
	var found []*Toolchain
	seen := make(map[string]bool)
	for _, path := range candidates() {
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil || seen[resolved] || !isProgram(resolved) {
			continue
		}
		seen[resolved] = true
		if t, err := identify(ctx, path); err == nil && t.Major >= OldestMajor {
			found = append(found, t)
		}
	}
	slices.SortStableFunc(found, func(a, b *Toolchain) int { return slices.Compare(versionKey(b), versionKey(a)) })
	return found
}

func versionKey(t *Toolchain) []int {
	key := make([]int, 3)
	_, _ = fmt.Sscanf(t.Version, "%d.%d.%d", &key[0], &key[1], &key[2]) // parts that are missing stay 0
	return key
}

// candidates lists the paths at which package managers put opt.
func candidates() []string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		dirs = append(dirs, filepath.Join(prefix, "bin"))
	}
	for _, place := range [][2]string{
		{"/usr/lib", "llvm"}, {"/usr/lib64", "llvm"}, {"/usr/lib/llvm", ""}, {"/usr/local", "llvm"},
		{"/opt/homebrew/opt", "llvm"}, {"/usr/local/opt", "llvm"}, {"/home/linuxbrew/.linuxbrew/opt", "llvm"},
		{"/opt/local/libexec", "llvm"},
	} {
		for _, dir := range entries(place[0], place[1]) {
			dirs = append(dirs, filepath.Join(dir, "bin"))
		}
	}
	var paths []string
	seen := make(map[string]bool)
	for _, dir := range dirs {
		resolved, err := filepath.EvalSymlinks(dir)
		if err != nil || !filepath.IsAbs(dir) || seen[resolved] {
			continue
		}
		seen[resolved] = true
		for _, path := range entries(dir, "opt") {
			if optName.MatchString(filepath.Base(path)) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// entries returns the paths in dir whose names begin with prefix, in order.
func entries(dir, prefix string) []string {
	d, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer d.Close()
	names, _ := d.Readdirnames(-1) // what cannot be listed holds no LLVM for us
	var paths []string
	for _, name := range names {
		if strings.HasPrefix(name, prefix) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	slices.Sort(paths)
	return paths
}

func locate(optPath string) (string, error) {
	if !strings.ContainsRune(optPath, filepath.Separator) {
		if path, err := exec.LookPath(optPath); err == nil {
			return path, nil
		}
	}
	for _, path := range []string{optPath, filepath.Join(optPath, "opt"), filepath.Join(optPath, "bin", "opt")} {
		if isProgram(path) {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("%s is not LLVM's opt: it is neither a program nor a directory that holds bin/opt", optPath)
}

// identify learns an opt's version. It reads the header of the same
// installation where it can, since loading libLLVM takes tens of milliseconds.
func identify(ctx context.Context, path string) (*Toolchain, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	t := &Toolchain{Opt: resolved, foundIn: filepath.Dir(path)}
	if !optName.MatchString(filepath.Base(resolved)) {
		t.Opt = path // a program that acts by the name it is called by
	}
	if filepath.Base(resolved) == "opt" {
		t.Version = t.headerVersion()
	}
	if t.Version == "" {
		banner, err := proc.Command{Args: []string{t.Opt, "--version"}, Timeout: 30 * time.Second}.Output(ctx)
		match := versionInBanner.FindSubmatch(banner)
		if err != nil || match == nil {
			return nil, fmt.Errorf("%s is not LLVM's opt: %w", path, cmp.Or(err, fmt.Errorf("--version printed %.60q", banner)))
		}
		t.Version = string(match[1])
	}
	t.Major = versionKey(t)[0]
	return t, nil
}

// headerVersion returns the version of the headers that lie beside opt, or "".
func (t *Toolchain) headerVersion() string {
	header, _ := os.ReadFile(filepath.Join(t.prefix(), "include", "llvm", "Config", "llvm-config.h"))
	if match := versionInHeader.FindSubmatch(header); match != nil {
		return string(match[1])
	}
	return ""
}
