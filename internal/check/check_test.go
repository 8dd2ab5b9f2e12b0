package check_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/auto"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/measure/runs"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

func llvm22(ctx context.Context) (*toolchain.Toolchain, error) { return toolchain.Find(ctx, "opt-22") }

// setup is a check with the engine that runs its program.
type setup struct {
	check.Options
	Engine engine.Engine
}

func (s setup) run(t *testing.T, m *ir.Module) (*finding.Report, error) {
	t.Helper()
	source, err := runs.Open(t.Context(), m, s.Engine)
	if err != nil {
		t.Fatal(err)
	}
	return check.Run(t.Context(), source, s.Options)
}

func optionsFor(t *testing.T, pipeline, engineName string, recorder record.Recorder) setup {
	t.Helper()
	llvm, err := llvm22(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	runner, err := auto.Open(t.Context(), engineName, llvm22, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = runner.Close() })
	return setup{Engine: runner, Options: check.Options{
		Optimizer: record.New(llvm, record.Options{Recorder: recorder}), Pipeline: pipeline,
		Tolerance: check.DefaultTolerance,
	}}
}

func interpreted(t *testing.T, pipeline string) setup {
	t.Helper()
	return optionsFor(t, pipeline, "interp", record.Plugin)
}

func mustCheck(t *testing.T, m *ir.Module, options setup) *finding.Report {
	t.Helper()
	report, err := options.run(t, m)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func fromC(t *testing.T, path string, flags ...string) *ir.Module {
	t.Helper()
	m, err := load.Module(t.Context(), []string{testkit.Path(t, path)}, load.Options{
		Toolchain: func() (*toolchain.Toolchain, error) { return llvm22(t.Context()) },
		CFlags:    flags,
	})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// lines spells findings without their step numbers, which depend on what was recorded.
func lines(findings []*finding.Finding) []string {
	var all []string
	for _, f := range findings {
		all = append(all, fmt.Sprintf("%s @%s %%%s %s %s %v %v", f.Pass, f.Function, f.Block, f.Site, f.Kind, f.Claimed, f.Measured))
	}
	return all
}

func expectLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func TestFindingsAreTheSitesThatTruthLists(t *testing.T) {
	for i, c := range testkit.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			truth := testkit.Truth(t, testkit.WriteFile(t, "after.ll", testkit.Opt(t, c.Path, c.Passes)))
			var want []string
			for _, site := range truth.Off() {
				want = append(want, fmt.Sprint(site.Function, " ", site.Block, " ", site.Site, site.Measured))
			}
			slices.Sort(want)
			if c.Class == "clean" != (len(want) == 0) {
				t.Fatalf("the case is %s, but truth lists %v", c.Class, want)
			}
			ways := []setup{interpreted(t, c.Passes), optionsFor(t, c.Passes, "interp", record.Dumps)}
			if i%4 == 0 {
				ways = append(ways, optionsFor(t, c.Passes, "native", record.Plugin))
			}
			for _, options := range ways {
				report := mustCheck(t, testkit.Module(t, c.Path), options)
				var got []string
				for _, f := range report.Findings {
					if f.Site.Basic() { // truth knows no other
						got = append(got, fmt.Sprint(f.Function, " ", f.Block, " ", f.Site, f.Measured))
					}
				}
				slices.Sort(got)
				expectLines(t, got, want...)
				if result := (finding.Tally{Sites: len(truth.Sites), Off: len(want)}); report.Result != result {
					t.Errorf("the result is %+v, want %+v", report.Result, result)
				}
			}
		})
	}
}

func TestDeadCallPutsAnUntouchedFunctionOff(t *testing.T) {
	report := mustCheck(t, testkit.Module(t, "testdata/cases/dead-call.ll"), interpreted(t, "instcombine"))
	expectLines(t, lines(report.Findings),
		"instcombine @p %entry entry wrong [2] [1]", "instcombine @p %entry branch wrong [1 1] [1 0]")
}

func TestEachPassIsBlamedForItsOwnFault(t *testing.T) {
	m := testkit.Module(t, "testdata/cases/globalopt-then-jump-threading.ll")
	var passes []string
	for _, f := range mustCheck(t, m, interpreted(t, "globalopt,jump-threading")).Findings {
		passes = append(passes, f.Pass+" "+string(f.Kind))
	}
	expectLines(t, slices.Compact(passes), "globalopt unknown", "jump-threading wrong")
}

func TestAFaultIsReportedOnceWhereverItIsCopied(t *testing.T) {
	// The rotated function is inlined twice, its blocks are merged, and a branch becomes a select.
	text := strings.Replace(testkit.ReadFile(t, "examples/drain.ll"), "i32 @main()", "internal i32 @drain() alwaysinline", 1)
	text = strings.Replace(text, `"function_entry_count", i64 1}`, `"function_entry_count", i64 2}`, 1) + `
define i32 @main() !prof !{!"function_entry_count", i64 1} {
  call i32 @drain()
  call i32 @drain()
  ret i32 0
}`
	for _, recorder := range []record.Recorder{record.Plugin, record.Dumps} {
		options := optionsFor(t, "function(loop-rotate),cgscc(inline),function(instcombine,loop-simplify)", "interp", recorder)
		report := mustCheck(t, testkit.Parse(t, text), options)
		expectLines(t, lines(report.Findings),
			"loop-rotate @drain %round branch wrong [4 5] [2 18]", "loop-rotate @drain %next branch wrong [0 4] [6 0]")
		if report.Result.Off != 4 {
			t.Errorf("%d sites are off at the end, want the 4 copies", report.Result.Off)
		}
	}
}

func TestShortcutsGiveTheFindingsOfRunningEveryStep(t *testing.T) {
	type input struct {
		module           *ir.Module
		pipeline, engine string
		reference        string // the engine of --every-step
	}
	calls := fromC(t, "internal/check/testdata/calls.c")
	inputs := map[string]input{
		"calls -O2": {calls, "default<O2>", "interp", "interp"}, "calls -O3": {calls, "default<O3>", "interp", "interp"},
		"calls native": {calls, "default<O3>", "native", "interp"},
		"coroutine":    {fromC(t, "internal/check/testdata/elided.cpp", "-std=c++20"), "default<O2>", "native", "native"},
	}
	for _, seed := range []int{2, 5, 7, 12} {
		inputs[fmt.Sprint("csmith ", seed)] = input{testkit.Module(t, testkit.Csmith(t, seed)), "default<O2>", "interp", "interp"}
	}
	for name, in := range inputs {
		t.Run(name, func(t *testing.T) {
			fast := mustCheck(t, in.module, optionsFor(t, in.pipeline, in.engine, record.Plugin))
			options := optionsFor(t, in.pipeline, in.reference, record.Plugin)
			options.EveryStep = true
			slow := mustCheck(t, in.module, options)
			expectLines(t, lines(fast.Findings), lines(slow.Findings)...)
			if fast.Result != slow.Result || fast.Runs >= slow.Runs {
				t.Errorf("with shortcuts: %+v in %d runs; without: %+v in %d", fast.Result, fast.Runs, slow.Result, slow.Runs)
			}
			if in.module == calls {
				for _, pass := range []string{"inline", "tailcallelim", "argpromotion"} {
					if in.pipeline == "default<O3>" && !slices.ContainsFunc(fast.Steps, func(s finding.StepSummary) bool { return s.Pass == pass }) {
						t.Errorf("%s made no step, so the program no longer tests it", pass)
					}
				}
			}
		})
	}
}

func TestNarrowingKeepsJustTheChosenFindings(t *testing.T) {
	m := fromC(t, "internal/check/testdata/calls.c")
	all := mustCheck(t, m, interpreted(t, "default<O2>"))
	for _, chosen := range all.Findings {
		if first := slices.IndexFunc(all.Findings, func(f *finding.Finding) bool { return f.Pass == chosen.Pass }); all.Findings[first] != chosen {
			continue
		}
		for _, narrow := range []func(*setup){
			func(o *setup) { o.Pass = chosen.Pass },
			func(o *setup) { o.Function = regexp.MustCompile("^" + chosen.Function + "$") },
		} {
			options := interpreted(t, "default<O2>")
			narrow(&options)
			want := slices.DeleteFunc(slices.Clone(all.Findings), func(f *finding.Finding) bool {
				return options.Pass != "" && f.Pass != chosen.Pass || options.Function != nil && f.Function != chosen.Function
			})
			got := mustCheck(t, m, options)
			expectLines(t, lines(got.Findings), lines(want)...)
			if !slices.ContainsFunc(got.Findings, func(f *finding.Finding) bool { return f.ID == chosen.ID }) || got.Result != all.Result {
				t.Errorf("narrowing to %s changed an ID, or the result to %+v", lines([]*finding.Finding{chosen}), got.Result)
			}
		}
	}
}

func TestResultOnARealProgramEqualsTruth(t *testing.T) {
	path := testkit.Program(t, "images.c")
	truth := testkit.Truth(t, testkit.WriteFile(t, "after.ll", testkit.Opt(t, path, "default<O2>")))
	report := mustCheck(t, testkit.Module(t, path), optionsFor(t, "default<O2>", "auto", record.Plugin))
	if want := (finding.Tally{Sites: len(truth.Sites), Off: len(truth.Off())}); report.Result != want || report.Input.Off != 0 {
		t.Errorf("the result is %+v, want %+v; the input has %d off", report.Result, want, report.Input.Off)
	}
}

func TestProfilesOfOtherScalesAreNoFault(t *testing.T) {
	drain := testkit.ReadFile(t, "examples/drain.ll")
	for name, edits := range map[string][]string{
		"50 runs":  {"i64 1}", "i64 50}", "i32 4, i32 9", "i32 200, i32 450"},
		"plus one": {"i32 4, i32 9", "i32 5, i32 10", "i32 1, i32 3", "i32 2, i32 4", "i32 9, i32 1}", "i32 10, i32 2}"},
		"a hint":   {"i32 4, i32 9", `!"expected", i32 2000, i32 1`},
	} {
		t.Run(name, func(t *testing.T) {
			m := testkit.Parse(t, strings.NewReplacer(edits...).Replace(drain))
			expectLines(t, lines(mustCheck(t, m, interpreted(t, "instcombine,loop-simplify")).Findings))
		})
	}
}

func TestAWrongInputIsBlamedOnStepZero(t *testing.T) {
	m := testkit.Parse(t, strings.Replace(testkit.ReadFile(t, "examples/drain.ll"), "i32 9, i32 1}", "i32 1, i32 9}", 1))
	expectLines(t, lines(mustCheck(t, m, interpreted(t, "instcombine")).Findings), "input @main %rest branch wrong [1 9] [9 1]")
}

func TestToleranceAndMinCount(t *testing.T) {
	m := testkit.Module(t, "examples/drain.ll")
	options := interpreted(t, "loop-rotate")
	options.Tolerance = 0.5
	expectLines(t, lines(mustCheck(t, m, options).Findings), "loop-rotate @main %next branch wrong [0 4] [3 0]")
	options.Tolerance, options.MinCount = check.DefaultTolerance, 4
	expectLines(t, lines(mustCheck(t, m, options).Findings), "loop-rotate @main %round branch wrong [4 5] [1 9]")
}

func TestMeasuringLowersExpect(t *testing.T) {
	m := testkit.Parse(t, `@n = global i1 false
define i32 @main() {
  %n = load volatile i1, ptr @n
  %likely = call i1 @llvm.expect.i1(i1 %n, i1 true)
  br i1 %likely, label %a, label %b
a:
  ret i32 1
b:
  ret i32 0
}`)
	measured, err := runs.Measure(t.Context(), m, interpreted(t, "").Engine)
	if err != nil {
		t.Fatal(err)
	}
	if after := testkit.Opt(t, testkit.WriteFile(t, "m.ll", measured.Module.String()), "lower-expect"); !strings.Contains(after, `"branch_weights", i32 0, i32 1}`) {
		t.Errorf("the measured weights were lost:\n%s", after)
	}
}

func TestUnmarkedHintsOfAnOlderLLVMAreNoFinding(t *testing.T) {
	text := strings.Replace(testkit.ReadFile(t, "examples/drain.ll"), "  br i1 %again,",
		"  %hint = call i1 @llvm.expect.i1(i1 %again, i1 false)\n  br i1 %hint,", 1) + "declare i1 @llvm.expect.i1(i1, i1)\n"
	older, err := toolchain.Find(t.Context(), "opt-16")
	if err != nil {
		t.Fatal(err)
	}
	options := interpreted(t, "lower-expect,instcombine")
	options.Optimizer = record.New(older, record.Options{Recorder: record.Dumps})
	report := mustCheck(t, testkit.Parse(t, text), options)
	if expectLines(t, lines(report.Findings)); len(report.Steps) == 0 {
		t.Error("the hint was not lowered")
	}
}

// scripted is an optimiser whose steps each replace one piece of the module's text.
type scripted struct {
	step.Optimizer
	edits [][2]string
	fail  error
}

func (s scripted) Version() string { return "scripted" }

func (s scripted) Record(ctx context.Context, m *ir.Module, request step.Request) (*ir.Module, error) {
	if err := request.Start(m); err != nil {
		return nil, err
	}
	for i, edit := range s.edits {
		old := m.Func("main")
		next, err := m.Extend(strings.Replace(old.String(), edit[0], edit[1], 1))
		if err != nil {
			return nil, err
		}
		changes := []step.Change{{Before: old, After: next.Func("main")}}
		if err := request.Step(&step.Step{Index: i + 1, Pass: fmt.Sprint("edit", i+1), Before: m, After: next, Changes: changes}); err != nil {
			return nil, err
		}
		m = next
	}
	return m, errors.Join(s.fail, ctx.Err())
}

func TestAMiscompileIsPinnedOnItsStep(t *testing.T) {
	// None of these edits changes the function's shape, so no shortcut would run them.
	harmless := [2]string{"  br label %poll", "  %unused = add i32 1, 2\n  br label %poll"}
	for because, edit := range map[string][2]string{
		"exit status changed from 0 to 7": {"ret i32 0", "ret i32 7"},
		"trapped":                         {"ptr @done", "ptr null"},
	} {
		options := interpreted(t, "")
		options.Optimizer = scripted{edits: [][2]string{harmless, {"1, 2", "1, 3"}, edit, {"1, 3", "1, 4"}, {"1, 4", "1, 5"}}}
		report := mustCheck(t, testkit.Module(t, "examples/drain.ll"), options)
		if len(report.Findings) != 1 || len(report.Steps) != 3 {
			t.Fatalf("%d steps, and the findings %v", len(report.Steps), lines(report.Findings))
		}
		if f := report.Findings[0]; f.Kind != finding.Behavior || f.Pass != "edit3" || !strings.Contains(f.Because, because) {
			t.Errorf("the finding is %+v", f)
		}
	}
}

func TestFindingsSoFarOutliveAFailedOptimiser(t *testing.T) {
	crash := errors.New("crash")
	options := interpreted(t, "")
	options.Optimizer = scripted{edits: [][2]string{{", !prof !3", ""}}, fail: crash}
	report, err := options.run(t, testkit.Module(t, "examples/drain.ll"))
	if !errors.Is(err, crash) || !report.Partial {
		t.Fatalf("the error is %v", err)
	}
	expectLines(t, lines(report.Findings), "edit1 @main %rest branch missing [] [9 1]")
}

func TestNoPassIsBlamedForUnstableSites(t *testing.T) {
	for _, c := range []struct{ file, engine string }{{"chance.c", "native"}, {"addresses.c", "native"}, {"addresses.c", "interp"}} {
		t.Run(c.file+" "+c.engine, func(t *testing.T) {
			report := mustCheck(t, fromC(t, "internal/check/testdata/"+c.file), optionsFor(t, "default<O2>", c.engine, record.Plugin))
			var unstable, blamed []string
			for _, place := range report.Unstable {
				unstable = append(unstable, place.Function)
			}
			for _, f := range report.Findings {
				blamed = append(blamed, f.Function)
			}
			if got := [][]string{slices.Compact(unstable), slices.Compact(blamed)}; !reflect.DeepEqual(got, [][]string{{"fickle"}, {"steady"}}) {
				t.Errorf("unstable and blamed are %v: %v", got, lines(report.Findings))
			}
		})
	}
}

func TestFreeRoundingIsNoChangeOfBehavior(t *testing.T) {
	const text = `@format = constant [3 x i8] c"%g\00"
declare i32 @printf(ptr, ...)
define i32 @main() {
  %x = call double @llvm.fmuladd.f64(double 0.1, double 10.0, double -1.0)
  call i32 (ptr, ...) @printf(ptr @format, double %x)
  ret i32 0
}`
	report := mustCheck(t, testkit.Parse(t, text), interpreted(t, "function(instcombine),cgscc(function-attrs)"))
	if len(report.Findings) > 0 || report.Partial || len(report.Notes) != 1 || !strings.Contains(report.Notes[0], "taken for rounding") {
		t.Errorf("got %q with the notes %q", lines(report.Findings), report.Notes)
	}
}
