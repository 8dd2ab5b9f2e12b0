package record

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

//go:embed plugin
var pluginSource embed.FS

// PluginStatus says what using the plugin would take, without compiling it:
// its path if it is cached, nothing if it can be compiled, or else what is missing.
func (o *Optimizer) PluginStatus() (cached string, err error) {
	path, err := o.pluginPath()
	if err != nil || exists(path) {
		return path, err
	}
	_, _, err = o.llvm.PluginTools()
	return "", err
}

// pluginPath names the plugin after its source and the LLVM that it is for. A
// rebuilt opt or library is another LLVM, since its headers may have changed.
func (o *Optimizer) pluginPath() (string, error) {
	dir, err := toolchain.CacheDir(o.options.CacheDir)
	if err != nil {
		return "", err
	}
	t, identity := o.llvm, sha256.New()
	for _, path := range append(t.SharedLibraries(), t.Opt) {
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

func (o *Optimizer) buildPlugin(ctx context.Context) (string, error) {
	path, err := o.pluginPath()
	if err != nil || exists(path) {
		return path, err
	}
	includes, compilers, err := o.llvm.PluginTools()
	if err != nil {
		return "", err
	}
	// A compilation that fails is slow too, so only a user who insists on the plugin waits for it again.
	failures := fmt.Sprintf("%s.failed-%.4x", strings.TrimSuffix(path, ".so"), sha256.Sum256(fmt.Append(nil, compilers)))
	if o.options.Recorder != Plugin && exists(failures) {
		return "", fmt.Errorf("it did not compile against %v: see %s; --recorder plugin tries again", o.llvm, failures)
	}
	o.warn(fmt.Sprintf("compiling the recorder plugin for %v; this is done once", o.llvm))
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
	return "", fmt.Errorf("it does not compile against %v: %w", o.llvm, first)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
