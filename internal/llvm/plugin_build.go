package llvm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"weighbridge/internal/proc"
)

//go:embed plugin
var pluginSource embed.FS

var sourceDirInCMakeCache = regexp.MustCompile(`(?m)^LLVM_SOURCE_DIR:\w+=(.+)$`)

// PluginStatus says what using the plugin would take, without compiling it:
// its path if it is cached, nothing if it can be compiled, or else what is missing.
func (o *Optimizer) PluginStatus() (cached string, err error) {
	path, err := o.pluginPath()
	if err != nil || exists(path) {
		return path, err
	}
	_, _, err = o.toolchain.pluginTools()
	return "", err
}

// pluginPath names the plugin after its source and the LLVM that it is for. A
// rebuilt opt or library is another LLVM, since its headers may have changed.
func (o *Optimizer) pluginPath() (string, error) {
	dir, err := o.cacheDir()
	if err != nil {
		return "", err
	}
	t, identity := o.toolchain, sha256.New()
	libraries := entries(filepath.Join(t.prefix(), "lib"), "libLLVM")
	libraries = slices.DeleteFunc(libraries, func(path string) bool { return strings.HasSuffix(path, ".a") })
	for _, path := range append(libraries, t.Opt) {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(identity, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	fmt.Fprintln(identity, pluginFlags())
	err = fs.WalkDir(pluginSource, ".", func(path string, _ fs.DirEntry, err error) error {
		text, _ := pluginSource.ReadFile(path) // a directory has none
		fmt.Fprintf(identity, "%s %d\n%s", path, len(text), text)
		return err
	})
	return filepath.Join(dir, fmt.Sprintf("recorder-%d-%.8x.so", t.Major, identity.Sum(nil))), err
}

func pluginFlags() []string {
	flags := []string{"-std=c++17", "-O2", "-DNDEBUG", "-w", "-fPIC", "-shared", "-fno-rtti", "-fno-exceptions", "-fvisibility-inlines-hidden"}
	if runtime.GOOS == "darwin" {
		flags = append(flags, "-undefined", "dynamic_lookup") // LLVM's symbols come from opt
	}
	return flags
}

// pluginTools returns LLVM's include directories and the C++ compilers to try, best first.
func (t *Toolchain) pluginTools() (includes, compilers []string, err error) {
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

func (o *Optimizer) buildPlugin(ctx context.Context) (string, error) {
	path, err := o.pluginPath()
	if err != nil || exists(path) {
		return path, err
	}
	includes, compilers, err := o.toolchain.pluginTools()
	if err != nil {
		return "", err
	}
	// A compilation that fails is slow too, so only a user who insists on the plugin waits for it again.
	failures := fmt.Sprintf("%s.failed-%.4x", strings.TrimSuffix(path, ".so"), sha256.Sum256(fmt.Append(nil, compilers)))
	if o.options.Recorder != PluginRecorder && exists(failures) {
		return "", fmt.Errorf("it did not compile against %v: see %s; --recorder plugin tries again", o.toolchain, failures)
	}
	o.warn(fmt.Sprintf("compiling the recorder plugin for %v; this is done once", o.toolchain))
	unlock, err := lock(ctx, strings.TrimSuffix(path, ".so")+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if exists(path) {
		return path, nil // another process compiled it meanwhile
	}
	// The lock's holder owns this directory, so one that a killed process left is reused.
	dir := strings.TrimSuffix(path, ".so") + ".build"
	defer os.RemoveAll(dir)
	if err := errors.Join(os.RemoveAll(dir), os.CopyFS(dir, pluginSource)); err != nil {
		return "", err
	}
	var first error
	for _, compiler := range compilers {
		args := slices.Concat([]string{compiler}, pluginFlags(), []string{"plugin/plugin.cpp", "-o", "plugin.so"})
		for _, include := range includes {
			args = append(args, "-I"+include)
		}
		err := proc.Command{Args: args, Dir: dir, Env: []string{"TMPDIR=" + dir}, Timeout: 20 * time.Minute}.Run(ctx)
		if err == nil {
			return path, os.Rename(filepath.Join(dir, "plugin.so"), path)
		}
		first = cmp.Or(first, err)
	}
	if failure := new(proc.Error); ctx.Err() == nil && errors.As(first, &failure) && failure.Status == 1 && strings.Contains(failure.Stderr, "plugin/") {
		_ = os.WriteFile(failures, []byte(first.Error()+"\n"), 0o600) // without it, the next run only tries again
	}
	return "", fmt.Errorf("it does not compile against %v: %w", o.toolchain, first)
}
