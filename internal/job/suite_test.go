package job_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/check"
	"weighbridge/internal/job"
	"weighbridge/internal/testkit"
)

func TestADirectoryIsCheckedFileByFile(t *testing.T) {
	faulty, dir := testkit.ReadFile(t, "testdata/cases/loop-rotate-multi-exit.ll"), t.TempDir()
	const rotates = "; RUN: opt < %s -S -passes=loop-rotate"
	for name, text := range map[string]string{
		"a.ll":         rotates + " -o " + filepath.Join(dir, "written") + "\n" + rotates + ",dce\n" + faulty,
		"deep/b.LL":    "\xff\xfe" + strings.Join(strings.Split(rotates+"\r\n"+faulty, ""), "\x00") + "\x00", // UTF-16
		"flagged.ll":   rotates + " -rotation-max-header-size=0\n" + faulty,
		"Inputs/no.ll": rotates + "\n" + faulty,
		"bare.ll":      rotates + "\ndefine void @f() {\n ret void\n}\n",
		"broken.ll":    rotates + "\ndefine\n",
		"plain.ll":     faulty,
		"unknown.ll":   "; RUN: opt %s -passes=no-such-pass\n" + faulty,
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	j, err := job.New(job.Options{LLVM: &job.LLVM{Opt: "opt-22"}, Settings: job.Settings{Tolerance: check.DefaultTolerance}})
	if err != nil {
		t.Fatal(err)
	}
	report, err := j.CheckSuite(t.Context(), []string{dir}, "")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range report.Findings {
		got = append(got, fmt.Sprint(filepath.Base(report.Steps[f.Step-1].File), " ", filepath.Base(f.File), " ", f.Derived))
	}
	for _, skip := range report.Files.Skipped {
		got = append(got, filepath.Base(skip.File)+" "+skip.Reason)
	}
	want := []string{
		"a.ll a.ll [30 10]", "b.LL b.LL [30 10]",
		"bare.ll has no profile", "broken.ll is not valid IR", "plain.ll no RUN: line", "unknown.ll opt rejects its pipeline or flags",
	}
	if !slices.Equal(got, want) || report.Files.Checked != 3 || report.Findings[0].ID == report.Findings[1].ID {
		t.Errorf("checked %d files: %q", report.Files.Checked, got)
	}
	if _, err := os.Stat(filepath.Join(dir, "written")); err == nil {
		t.Error("a RUN: line wrote a file")
	}
}
