package toolchain

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"weighbridge/internal/testkit"
)

func TestFindByEveryKindOfName(t *testing.T) {
	for _, name := range []string{"16", "opt-16", "/usr/lib/llvm-16", "/usr/lib/llvm-16/bin", "/usr/bin/opt-16"} {
		found, err := Find(t.Context(), name)
		if err != nil || found.Major != 16 {
			t.Fatalf("%s: got %v, %v", name, found, err)
		}
		if clang, err := found.Tool("clang++"); clang != "/usr/lib/llvm-16/bin/clang++" {
			t.Errorf("%s: got %s, %v", name, clang, err)
		}
	}
}

func TestFindPicksTheNewestNotTheFirst(t *testing.T) {
	older, newer := testkit.FakeOpt(t, "echo LLVM version 99.9.0"), testkit.FakeOpt(t, "echo LLVM version 99.10.0git")
	t.Setenv("PATH", filepath.Dir(older)+":"+filepath.Dir(newer))
	found, err := Find(t.Context(), "")
	if err != nil || found.Version != "99.10.0git" || found.Major != 99 {
		t.Fatalf("got %v, %v", found, err)
	}
	var missing *MissingError
	if _, err := found.Tool("clang"); !errors.As(err, &missing) || missing.Remedy != "apt install clang-99" {
		t.Errorf("got %v", err)
	}
}

func TestFindRefuses(t *testing.T) {
	for name, want := range map[string]string{
		testkit.FakeOpt(t, "echo LLVM version 13.0.1"): "needs LLVM 14 or later",
		testkit.FakeOpt(t, "echo hello"):               `--version printed "hello\n"`,
		"no-such-opt":                                  "neither a program nor a directory",
		"77":                                           "found no LLVM 77",
	} {
		if _, err := Find(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}
