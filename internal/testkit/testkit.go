// Package testkit gives tests the project's sample files and the outside tools
// that results are compared with. A missing tool fails the test: `make test` installs them.
package testkit

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"weighbridge/internal/ir"
)

// packageDir is where go test starts a test, which may then change directory.
var packageDir, _ = os.Getwd()

// Path returns the absolute path of a file given relative to the project's root.
func Path(t testing.TB, relative string) string {
	t.Helper()
	for dir := packageDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, relative)
		}
	}
	t.Fatal("cannot find the project's root above " + packageDir)
	return ""
}

// ReadFile returns a file's text. A relative path starts at the project's root.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	if !filepath.IsAbs(path) {
		path = Path(t, path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// WriteFile writes a file into a new temporary directory and returns its path.
func WriteFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Module reads a module with all its bodies. A relative path starts at the project's root.
func Module(t testing.TB, path string) *ir.Module {
	t.Helper()
	return parse(t, path, ReadFile(t, path))
}

// Parse parses a module with all its bodies.
func Parse(t testing.TB, text string) *ir.Module {
	t.Helper()
	return parse(t, "test.ll", text)
}

func parse(t testing.TB, file, text string) *ir.Module {
	t.Helper()
	m, err := ir.Parse(file, text)
	if err == nil {
		err = m.LoadAll()
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// Case is a row of testdata/cases/INDEX.tsv.
type Case struct {
	Name   string // the file's name, without .ll
	Path   string
	Passes string
	Class  string // "derivable", "undetermined" or "clean"; model-labelled
	Twin   string // the path of the same code and profile with other data, or ""
}

// Cases returns the small modules that have an exact profile and a pass to run.
func Cases(t testing.TB) []Case {
	t.Helper()
	var cases []Case
	for _, row := range strings.Split(strings.TrimSpace(ReadFile(t, "testdata/cases/INDEX.tsv")), "\n")[1:] {
		fields := strings.Split(row, "\t")
		c := Case{
			Name: strings.TrimSuffix(fields[0], ".ll"), Path: Path(t, "testdata/cases/"+fields[0]),
			Passes: fields[1], Class: fields[2],
		}
		if twin := Path(t, "testdata/cases/twins/"+fields[0]); exists(twin) {
			c.Twin = twin
		}
		cases = append(cases, c)
	}
	return cases
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Tool returns the path of one of LLVM 22's programs, such as "opt" or "clang".
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name + "-22")
	if err != nil {
		t.Fatalf("%v: `make test` installs it", err)
	}
	return path
}

// Run runs a program, which must succeed, and returns its standard output.
func Run(t testing.TB, name string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, name, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return stdout.String()
}

// Opt returns what LLVM 22's opt makes of a file under a pipeline.
func Opt(t testing.TB, path, pipeline string) string {
	t.Helper()
	return Run(t, Tool(t, "opt"), "-S", "-passes="+pipeline, path)
}

// Lli runs a module under the lli of a release, which verifies it first, and returns its output.
func Lli(t testing.TB, release string, m *ir.Module) string {
	t.Helper()
	return Run(t, "lli-"+release, "-O0", "--dlopen=libstdc++.so.6", WriteFile(t, "module.ll", m.String()))
}

// FakeOpt makes an installation whose only part is an opt that runs a shell script, and returns that opt.
func FakeOpt(t testing.TB, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bin", "opt")
	if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o755)); err != nil {
		t.Fatal(err)
	}
	return path
}

// WantError fails the test unless err's message has all the parts.
func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}
