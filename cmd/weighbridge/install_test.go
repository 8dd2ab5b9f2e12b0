package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"weighbridge/internal/testkit"
)

// expectWorks runs an installed binary from a directory of its own.
func expectWorks(t *testing.T, binary string) {
	t.Helper()
	input := testkit.WriteFile(t, "drain.ll", testkit.ReadFile(t, "examples/drain.ll"))
	output := testkit.Run(t, "env", "-C", filepath.Dir(input), binary, "check", "drain.ll", "--passes", "loop-rotate", "--fail-on", "none")
	if !strings.Contains(output, "loop-rotate (step 1) put 2 sites off in @main") {
		t.Errorf("it printed:\n%s", output)
	}
}

func TestInstallFromAClone(t *testing.T) {
	clone, bin := filepath.Join(t.TempDir(), "weighbridge"), t.TempDir()
	testkit.Run(t, "git", "clone", "--quiet", "--depth=1", "file://"+testkit.Path(t, "."), clone)
	testkit.Run(t, "env", "-C", clone, "GOBIN="+bin, "go", "install", "./cmd/weighbridge")
	expectWorks(t, filepath.Join(bin, "weighbridge"))
}

func TestArchive(t *testing.T) {
	dist, platform := t.TempDir(), runtime.GOOS+"-"+runtime.GOARCH
	// Trimming paths or turning cgo off would compile every dependency again.
	testkit.Run(t, "make", "-C", testkit.Path(t, "."), platform, "DIST="+dist, "TRIMPATH=false", "CGO_ENABLED=")
	unpacked := filepath.Join(dist, "weighbridge-"+platform)
	testkit.Run(t, "tar", "-C", dist, "-xzf", unpacked+".tar.gz")
	expectWorks(t, filepath.Join(unpacked, "weighbridge"))
	if _, err := os.Stat(filepath.Join(unpacked, "completions", "weighbridge.zsh")); err != nil {
		t.Error(err)
	}
}
