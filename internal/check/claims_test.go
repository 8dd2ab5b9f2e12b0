package check_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/claims"
	"weighbridge/internal/measure/inject"
	"weighbridge/internal/measure/runs"
	"weighbridge/internal/pass"
	"weighbridge/internal/profile"
	"weighbridge/internal/repair"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

func through(options setup, pipeline string) setup {
	options.Pipeline = pipeline
	return options
}

func noRun(t *testing.T, m *ir.Module, options setup) *finding.Report {
	t.Helper()
	source, err := claims.Read(m, options.Tolerance)
	if err != nil {
		t.Fatal(err)
	}
	report, err := check.Run(t.Context(), source, options.Options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func expectFindings(t *testing.T, report *finding.Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range report.Findings {
		derived := slices.Clone(f.Derived)
		if f.Site != profile.Entry {
			profile.LowestTerms(derived)
		}
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s @%s %s %s %s", f.Pass, f.Function, f.Site, f.Verdict, profile.Ratio(derived))))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("findings %q, want %q", got, want)
	}
}

// expectNoWolf fails unless a run confirms each finding, and what was derived for it.
func expectNoWolf(t *testing.T, unrun, run *finding.Report) {
	t.Helper()
	for _, f := range unrun.NotSeenIn(run) {
		t.Errorf("no run confirms that %s put %%%s of @%s off (%s %v: %s)", f.Pass, f.Block, f.Function, f.Verdict, f.Derived, f.Because)
	}
}

func caseText(t *testing.T, name string) string {
	return testkit.ReadFile(t, "testdata/cases/"+name+".ll")
}

// reweighed returns IR in which each site's weights went through change.
func reweighed(text string, change func(weight, sum uint64) uint64) string {
	return regexp.MustCompile(`"branch_weights"[^}]*`).ReplaceAllStringFunc(text, func(node string) string {
		var weights []uint64
		for _, word := range strings.Split(node, ", i32 ")[1:] {
			weight, _ := strconv.ParseUint(word, 10, 64)
			weights = append(weights, weight)
		}
		node = `"branch_weights"`
		for _, weight := range weights {
			node += fmt.Sprint(", i32 ", change(weight, max(profile.Sum(weights), 1)))
		}
		return node
	})
}

func withoutEntryCounts(text string) string {
	return regexp.MustCompile(`(?m)^(define.*) !prof !\d+`).ReplaceAllString(text, "$1")
}

func rounded(text string) string {
	return reweighed(text, func(weight, sum uint64) uint64 { return max((weight*10000+sum/2)/sum, min(weight, 1)) })
}

func plusOne(text string) string {
	return reweighed(text, func(weight, _ uint64) uint64 { return weight + 1 })
}

func TestCasesAndTheirTwinsConfirmEveryFinding(t *testing.T) {
	options := interpreted(t, "")
	derivable, found := 0, 0
	for _, c := range testkit.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			m, options := testkit.Module(t, c.Path), through(options, c.Passes)
			report := noRun(t, m, options)
			if c.Class == "derivable" {
				derivable, found = derivable+1, found+min(len(report.Findings), 1)
			}
			if len(report.Findings) == 0 {
				return
			}
			expectNoWolf(t, report, mustCheck(t, m, options))
			if c.Twin != "" {
				expectNoWolf(t, report, mustCheck(t, testkit.Module(t, c.Twin), options))
			}
		})
	}
	if found*5 < derivable*4 {
		t.Errorf("%d of %d derivable cases have a finding", found, derivable)
	}
}

func TestARunConfirmsEveryFindingInRandomPrograms(t *testing.T) {
	options, findings := interpreted(t, "default<O2>"), 0
	for _, seed := range []int{1, 5, 9, 36} {
		text := testkit.ReadFile(t, testkit.Csmith(t, seed))
		for _, variant := range []string{text, withoutEntryCounts(text)} {
			m := testkit.Parse(t, variant)
			report := noRun(t, m, options)
			findings += len(report.Findings)
			expectNoWolf(t, report, mustCheck(t, m, options))
		}
	}
	if findings == 0 {
		t.Error("there was no finding to confirm")
	}
}

func TestEveryFormOfAProfileShowsTheFaultAndNoOther(t *testing.T) {
	options := interpreted(t, "")
	for name, form := range map[string]func(string) string{
		"no entry counts": withoutEntryCounts,
		"rounded":         rounded,
		"both":            func(text string) string { return rounded(withoutEntryCounts(text)) },
		"scaled":          func(text string) string { return reweighed(text, func(w, _ uint64) uint64 { return w * 977 }) },
		"plus one":        plusOne,
		"merged runs": func(text string) string {
			text = regexp.MustCompile(`entry_count", i64 \d+`).ReplaceAllString(text, "${0}0")
			return reweighed(text, func(w, _ uint64) uint64 { return w * 10 })
		},
		"no main, other target": func(text string) string {
			text = regexp.MustCompile(`(?m)^target .*`).ReplaceAllString(text, "")
			return "target triple = \"riscv32-unknown-elf\"\n" + strings.ReplaceAll(text, "@main", "@start")
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := noRun(t, testkit.Parse(t, form(caseText(t, "simplifycfg-thread-known-value"))), through(options, "simplifycfg"))
			if len(report.Findings) != 1 || report.Findings[0].Verdict != finding.Derivable ||
				profile.Error(profile.Claim{Weights: report.Findings[0].Derived}, []uint64{10, 30}) > 0.001 {
				t.Errorf("want one finding, derivable as 10:30; got %d", len(report.Findings))
			}
			clean := testkit.Parse(t, form(caseText(t, "loop-rotate-clean-constant-start")))
			expectFindings(t, noRun(t, clean, through(options, "loop-rotate")))
		})
	}
}

func TestCountsOfUnrelatedFunctionsAreNotMixed(t *testing.T) {
	// Without entry counts, nothing says how many of an external callee's calls come from this caller.
	m := testkit.Parse(t, withoutEntryCounts(strings.ReplaceAll(caseText(t, "inline-constant-argument"), "define internal", "define")))
	expectFindings(t, noRun(t, m, interpreted(t, "inline")))
}

func TestHintsAreNeitherFindingsNorPremises(t *testing.T) {
	options := interpreted(t, "simplifycfg")
	for _, hint := range []string{`"branch_weights", !"expected", i32 2000, i32 1`, `"branch_weights", i32 2000, i32 1`} {
		text := regexp.MustCompile(`"branch_weights"[^}]*`).ReplaceAllString(caseText(t, "simplifycfg-thread-known-value"), hint)
		expectFindings(t, noRun(t, testkit.Parse(t, text), options))
	}
}

func TestAFaultIsReportedOnceAndFiltersApply(t *testing.T) {
	m := testkit.Parse(t, caseText(t, "loop-rotate-multi-exit"))
	options := interpreted(t, "function(loop-rotate,instcombine<no-verify-fixpoint>),inline,function(simplifycfg)")
	report := noRun(t, m, options)
	rotated := slices.DeleteFunc(slices.Clone(report.Findings), func(f *finding.Finding) bool { return !slices.Equal(f.Derived, []uint64{30, 10}) })
	if len(rotated) != 1 || rotated[0].Pass != "loop-rotate" {
		t.Fatalf("the latch is reported %d times", len(rotated))
	}
	if !slices.ContainsFunc(mustCheck(t, m, options).Findings, func(f *finding.Finding) bool { return f.ID == rotated[0].ID }) {
		t.Error("a run gives the finding another ID")
	}
	for name, narrow := range map[string]func(*setup){
		"pass":      func(o *setup) { o.Pass = "gvn" },
		"function":  func(o *setup) { o.Function = regexp.MustCompile("^absent$") },
		"min-count": func(o *setup) { o.MinCount = 1000 },
		"tolerance": func(o *setup) { o.Tolerance = 0.9 },
	} {
		narrowed := through(options, "loop-rotate")
		narrow(&narrowed)
		if n := len(noRun(t, m, narrowed).Findings); n > 0 {
			t.Errorf("--%s leaves %d findings", name, n)
		}
	}
}

func TestGivenOutputAndBuiltInPasses(t *testing.T) {
	path := testkit.Path(t, "testdata/cases/simplifycfg-thread-known-value.ll")
	options := given(testkit.Parse(t, testkit.Opt(t, path, "simplifycfg")))
	report := noRun(t, testkit.Module(t, path), options)
	if len(report.Findings) != 1 || !slices.Equal(report.Findings[0].Derived, []uint64{10, 30}) {
		t.Errorf("want one finding, derivable as 10:30; got %d", len(report.Findings))
	}
	options.Optimizer, options.Pipeline = pass.NewOptimizer(pass.Options{}), "loop-rotate"
	report = noRun(t, testkit.Parse(t, caseText(t, "loop-rotate-multi-exit")), options)
	if expectFindings(t, report); len(report.Steps) == 0 {
		t.Error("the built-in pass made no step")
	}
}

const testedTwice = `
declare void @work()
define void @f(i32 %x) !prof !0 {
entry:
  %c = icmp eq i32 %x, 0
  br i1 %c, label %a, label %join, !prof !1
a:
  call void @work() nounwind willreturn
  br label %join
join:
  br i1 %c, label %b, label %end, !prof !2
b:
  call void @work()
  br label %end
end:
  ret void
}
!0 = !{!"function_entry_count", i64 100}
!1 = !{!"branch_weights", i32 90, i32 10}
!2 = !{!"branch_weights", i32 20, i32 80}
`

func TestAContradictoryFunctionIsReportedAndLeftAlone(t *testing.T) {
	m, options := testkit.Parse(t, testedTwice), interpreted(t, "jump-threading,simplifycfg")
	expectFindings(t, noRun(t, m, options), "input @f branch impossible")
	result, err := repair.Repair(t.Context(), m, repair.Options{Options: options.Options})
	if err != nil || len(result.Changes) != 0 || len(result.Contradictions) != 1 {
		t.Errorf("repair gives %+v, %v", result, err)
	}
}

func TestInjectionShowsFaultsOfUnprofiledCode(t *testing.T) {
	options := interpreted(t, "simplifycfg")
	bare := func(name string) *ir.Module {
		text := regexp.MustCompile(`,? !prof !\d+`).ReplaceAllString(caseText(t, name), "")
		return testkit.Parse(t, strings.ReplaceAll(text, "define internal", "define"))
	}
	if source, err := claims.Read(bare("simplifycfg-thread-known-value"), options.Tolerance); err != nil || !source.Empty() {
		t.Errorf("without injection there is a profile, or the error %v", err)
	}
	for name, want := range map[string]int{"simplifycfg-thread-known-value": 1, "simplifycfg-clean-diamond-to-select": 0} {
		made, err := inject.Profile(t.Context(), bare(name))
		if err != nil {
			t.Fatal(err)
		}
		if report, err := check.Run(t.Context(), runs.OfCalls(made), options.Options); err != nil || len(report.Findings) != want {
			t.Errorf("%s: want %d findings; got %+v, %v", name, want, report, err)
		}
	}
}

// given is the check of one step, to the given module.
func given(after *ir.Module) setup {
	return setup{Engine: interp.New(engine.Options{}), Options: check.Options{Tolerance: check.DefaultTolerance, Optimizer: step.Given{After: after}}}
}
