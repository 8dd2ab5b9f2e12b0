package lit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"weighbridge/internal/check"
	"weighbridge/internal/llvm"
	"weighbridge/internal/repair/lit"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

func llvm22(t *testing.T) (*llvm.Toolchain, llvm.FlagKinds) {
	t.Helper()
	toolchain, err := llvm.Find(t.Context(), "opt-22")
	if err != nil {
		t.Fatal(err)
	}
	kinds, err := toolchain.FlagKinds(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return toolchain, kinds
}

func TestRunLines(t *testing.T) {
	_, kinds := llvm22(t)
	const gvn, unsafe = "; RUN: opt %s -passes=gvn ", "its pipeline would write files or start programs"
	for text, want := range map[string]string{
		"; RUN: opt < %s -passes=gvn -S | FileCheck %s":                                                                      "gvn[]",
		";RUN: opt -S -p gvn <%s 2>&1|FileCheck %s\r\n":                                                                      "gvn[]",
		"; RUN: opt --passes 'loop(licm),print<loops>' %s -disable-output":                                                   "loop(licm),print<loops>[]",
		`; RUN: opt "-passes=simplifycfg<keep-loops;no-sink-common-insts>" %s`:                                               "simplifycfg<keep-loops;no-sink-common-insts>[]",
		"; RUN: opt -S \\\n; CHECK: x\n; RUN:   -O2 \\\n; RUN: < %s > %t":                                                    "default<O2>[]",
		"; RUN: llvm-as < %s | opt -passes=sroa | opt -passes=gvn":                                                           "sroa[]",
		"; RUN: rm -f %t && opt %s -passes=gvn -o %t; opt %t -passes=sroa":                                                   "gvn[]",
		gvn + "-S\n" + gvn + "-verify-each\n; RUN: opt %s -O1":                                                               "gvn[] default<O1>[]",
		gvn + "\n; END.\n; RUN: opt %s -O1":                                                                                  "gvn[]",
		"; DEFINE: %{p} = gvn\n; DEFINE: %{run} = opt %s -passes=%{p}\n; RUN: %{run}\n; REDEFINE: %{p} = dce\n; RUN: %{run}": "gvn[] dce[]",

		gvn + "-unroll-runtime -unroll-count 4 --enable-pre=false":                   "gvn[-unroll-runtime -unroll-count=4 -enable-pre=false]",
		gvn + "-mtriple aarch64 -mattr=+sve,-neon -vector-library=SVML":              "gvn[-mtriple=aarch64 -mattr=+sve,-neon -vector-library=SVML]",
		gvn + "-o 1 -info-output-file=2 -pass-remarks-output 3 -ir-dump-directory=4": "gvn[]",
		gvn + "-load=1 -load-pass-plugin x.so @more -mtriple=@more -no-such-flag":    "gvn[]",
		gvn + "-time-trace -save-stats -print-changed=dot-cfg -view-slp-tree -help":  "gvn[]",

		"; RUN: opt %s -passes=dot-cfg":                            unsafe,
		"; RUN: opt %s -passes='gvn,function(view-cfg)'":           unsafe,
		"; RUN: opt %s -passes=insert-gcov-profiling":              unsafe,
		"; RUN: opt %s -passes='memprof-use<profile-filename=%t>'": unsafe,
		"; RUN: opt %s -S":                                         "names no pipeline",
		"; RUN: llc < %s | FileCheck %s":                           "does not run opt on itself",
		"; RUN: not opt %s -passes=gvn":                            "does not run opt on itself",
		"; RUN: sed s/a/b/ %s | opt -passes=gvn":                   "does not run opt on itself",
		"; CHECK: nothing":                                         "no RUN: line",
	} {
		jobs, reason := lit.Jobs(text, kinds)
		got := []string{reason}
		for _, job := range jobs {
			got = append(got, fmt.Sprintf("%s%v", job.Pipeline, job.Flags))
		}
		if got := strings.TrimSpace(strings.Join(got, " ")); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestADirectoryIsCheckedFileByFile(t *testing.T) {
	toolchain, kinds := llvm22(t)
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
	files, err := lit.Find([]string{dir})
	if err != nil {
		t.Fatal(err)
	}
	opt := llvm.NewOptimizer(toolchain, llvm.Options{})
	suite := lit.Suite{Flags: kinds, WithFlags: func(flags []string) step.Optimizer { return opt.With(t.Context(), flags, time.Minute) }}
	suite.Optimizer, suite.Tolerance = opt, check.DefaultTolerance
	report, err := suite.Check(t.Context(), files)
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
