package reduce

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/pass"
	"weighbridge/internal/repair"
	"weighbridge/internal/testkit"
)

func optionsFor(t *testing.T, pipeline string) Options {
	llvm, err := toolchain.Find(t.Context(), testkit.Tool(t, "opt"))
	if err != nil {
		t.Fatal(err)
	}
	return Options{Engine: interp.New(engine.Options{}), Check: check.Options{
		Optimizer: record.New(llvm, record.Options{}), Pipeline: pipeline, Tolerance: check.DefaultTolerance,
	}}
}

func caseModule(t *testing.T, name string) *ir.Module {
	return testkit.Module(t, "testdata/cases/"+name+".ll")
}

// reduced reduces a finding into a directory.
func reduced(t *testing.T, m *ir.Module, options Options) (*Result, string) {
	t.Helper()
	result, err := Run(t.Context(), m, options)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := result.Files.Write(dir, false); err != nil {
		t.Fatal(err)
	}
	return result, dir
}

// confirm asks opt and tools/truth, which know nothing of the reducer, whether before.ll shows a fault.
func confirm(t *testing.T, result *Result, dir string) (after string) {
	t.Helper()
	before := filepath.Join(dir, BeforeFile)
	firstLine, _, _ := strings.Cut(testkit.ReadFile(t, before), "\n")
	after = testkit.Opt(t, before, strings.TrimPrefix(firstLine, "; passes: "))
	if testkit.Truth(t, before).Off() != nil {
		t.Errorf("the profile of before.ll is not exact:\n%s", result.Files[BeforeFile])
	}
	if testkit.Truth(t, testkit.WriteFile(t, AfterFile, after)).Off() == nil {
		t.Errorf("nothing is off after the pass:\n%s", after)
	}
	if goalOf(result.Finding) != goalOf(result.Original) {
		t.Errorf("the finding went from %+v to %+v", goalOf(result.Original), goalOf(result.Finding))
	}
	return after
}

func passesFileCheck(t *testing.T, test, input string) bool {
	t.Helper()
	command := exec.CommandContext(t.Context(), testkit.Tool(t, "FileCheck"), test)
	command.Stdin = strings.NewReader(input)
	out, err := command.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		t.Fatalf("FileCheck: %v\n%s", err, out)
	}
	return err == nil
}

func TestDerivableFindingsGiveTestsThatFailUntilRepaired(t *testing.T) {
	for name, pipeline := range map[string]string{
		"loop-rotate-multi-exit": "loop-rotate", "globalopt-store-in-callee": "globalopt", "always-inline-entry-count": "always-inline",
		"simplifycfg-thread-known-value": "simplifycfg", "instcombine-de-morgan": "instcombine",
	} {
		t.Run(name, func(t *testing.T) {
			options := optionsFor(t, pipeline)
			result, dir := reduced(t, caseModule(t, name), options)
			if result.Finding.Verdict != finding.Derivable || result.Instructions >= result.From {
				t.Fatalf("%s, from %d to %d instructions", result.Finding.Verdict, result.From, result.Instructions)
			}
			test, after := filepath.Join(dir, TestFile), confirm(t, result, dir)
			if passesFileCheck(t, test, after) {
				t.Errorf("opt passes the test:\n%s", result.Files[TestFile])
			}
			if mended := repaired(t, test, result.Pipeline, options); !passesFileCheck(t, test, mended) {
				t.Errorf("the repaired output fails the test:\n%s\n%s", result.Files[TestFile], mended)
			}
		})
	}
}

func repaired(t *testing.T, path, pipeline string, options Options) string {
	options.Check.Pipeline = pipeline
	result, err := repair.Repair(t.Context(), testkit.Module(t, path), repair.Options{Options: options.Check})
	if err != nil {
		t.Fatal(err)
	}
	return result.Module.String()
}

func TestRandomProgramsReduceToAFewLines(t *testing.T) {
	for _, test := range []struct {
		seed, most int
		pass       string
	}{{1, 4, "indvars"}, {3, 12, "inline"}} {
		t.Run(test.pass, func(t *testing.T) {
			options := optionsFor(t, "default<O2>")
			options.Check.Pass = test.pass
			result, dir := reduced(t, testkit.Module(t, testkit.Csmith(t, test.seed)), options)
			if confirm(t, result, dir); result.From < 400 || result.Instructions > test.most || result.Finding.Pass != test.pass {
				t.Errorf("%s, from %d to %d instructions", result.Finding.Pass, result.From, result.Instructions)
			}
			for _, want := range []string{"LLVM 22", result.Pipeline, "| Arm | Claimed | Measured |", "(after.svg)", "define i32 @main("} {
				if !strings.Contains(string(result.Files[ReportFile]), want) {
					t.Errorf("no %q in:\n%s", want, result.Files[ReportFile])
				}
			}
		})
	}
}

func TestAnInheritedFindingKeepsThePassThatItNeeds(t *testing.T) {
	m, options := caseModule(t, "globalopt-then-jump-threading"), optionsFor(t, "globalopt,function(instnamer,jump-threading)")
	options.Check.Pass = "jump-threading"
	result, dir := reduced(t, m, options)
	confirm(t, result, dir)
	if !strings.Contains(result.Pipeline, "globalopt") || strings.Contains(result.Pipeline, "instnamer") || len(result.Notes) == 0 {
		t.Errorf("the pipeline is %s, with the notes %q", result.Pipeline, result.Notes)
	}
}

func TestEachFaultOfAPassReducesToItself(t *testing.T) {
	m, options := testkit.Module(t, "internal/reduce/testdata/two-faults.ll"), optionsFor(t, "instcombine")
	report, err := runCheck(t.Context(), m, options.Engine, options.Check)
	if err != nil || len(report.Findings) != 2 || goalOf(report.Findings[0]) != goalOf(report.Findings[1]) {
		t.Fatal(report, err)
	}
	for _, f := range report.Findings {
		options.Finding = f.ID
		if result, _ := reduced(t, m, options); result.Finding.Instruction != f.Instruction || result.Instructions >= result.From {
			t.Errorf("the finding at %s ends as:\n%s", f.Text, result.Files[AfterFile])
		}
	}
}

func TestTheBuiltInPasses(t *testing.T) {
	options := optionsFor(t, "loop-rotate")
	options.Check.Optimizer = pass.NewOptimizer(pass.Options{})
	result, _ := reduced(t, caseModule(t, "loop-rotate-zero-trip-guard"), options)
	if test := string(result.Files[TestFile]); !strings.HasPrefix(test, "; RUN: weighbridge opt ") || !strings.Contains(test, `= !{!"unknown"`) {
		t.Errorf("the test is:\n%s", test)
	}
}

func TestCancellingKeepsTheBestSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := optionsFor(t, "loop-rotate")
	options.Progress = func(Progress) { cancel() }
	result, err := Run(ctx, caseModule(t, "loop-rotate-multi-exit"), options)
	if err != nil || !result.Stopped || result.Instructions != result.From || result.Files[TestFile] == nil {
		t.Fatalf("%+v, %v", result, err)
	}
}

func TestChoose(t *testing.T) {
	findings := []*finding.Finding{
		{ID: "a0", Verdict: finding.Undetermined, Misplaced: 900},
		{ID: "b1", Step: 1, Verdict: finding.Undetermined, Misplaced: 90},
		{ID: "b2", Step: 2, Verdict: finding.Derivable, Misplaced: 1},
		{ID: "c3", Step: 3, Verdict: finding.Derivable, Misplaced: 9},
	}
	for id, want := range map[string]string{"": "c3", "b1": "b1", "c": "c3", "b": "2 findings have", "a0": "input's own profile", "zzz": "none of the 4"} {
		if f, err := Choose(findings, id); err == nil && f.ID != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want %s", id, f, err, want)
		}
	}
	if _, err := Choose(findings[:1], ""); !errors.Is(err, ErrNoFindings) {
		t.Errorf("got %v", err)
	}
}

func TestWriteLeavesOtherFilesAlone(t *testing.T) {
	dir := filepath.Dir(testkit.WriteFile(t, "notes.txt", "mine"))
	bundle := Bundle{BeforeFile: []byte("new"), AfterPictureFile: nil}
	if err := bundle.Write(dir, false); err == nil || !strings.Contains(err.Error(), "--force") {
		t.Errorf("got %v", err)
	}
	if err := errors.Join(bundle.Write(dir, true), Bundle{BeforeFile: nil}.Write(dir, true)); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 || testkit.ReadFile(t, filepath.Join(dir, "notes.txt")) != "mine" {
		t.Errorf("the directory holds %v", entries)
	}
	if err := (Bundle{"../escape": nil}).Write(dir, true); err == nil {
		t.Error("a file outside the directory was written")
	}
}
