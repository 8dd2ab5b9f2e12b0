package check_test

import (
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/check/waiver"
	"weighbridge/internal/finding"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

func faultText(t *testing.T, name string) string {
	return testkit.ReadFile(t, "testdata/faults/"+name+".ll")
}

// towards compares an input with a given module, and runs no pass.
func towards(t *testing.T, after string) setup {
	options := interpreted(t, "")
	options.Optimizer = step.Given{After: testkit.Parse(t, after)}
	return options
}

func TestWithoutARunTheDerivableCasesAreConfirmed(t *testing.T) {
	for _, c := range testkit.Cases(t) {
		if c.Class != "derivable" {
			continue
		}
		report := noRun(t, testkit.Module(t, c.Path), interpreted(t, c.Passes))
		if len(report.Findings) == 0 {
			t.Errorf("%s has no finding", c.Name)
		}
		for _, f := range report.Findings {
			if !f.Accuses() || !f.Confirmed || len(f.Rules) == 0 {
				t.Errorf("%s: %%%s is %s, confirmed %t, by rules %v", c.Name, f.Block, f.Verdict, f.Confirmed, f.Rules)
			}
		}
	}
}

// unreachedSwap has a branch whose weights the step swaps, behind a loop of TRIPS trips.
const unreachedSwap = `define void @f(i32 %x, ptr %p) !prof !{!"function_entry_count", i64 1} {
entry:
  br label %spin
spin:
  %i = phi i32 [0, %entry], [%j, %spin]
  %j = add i32 %i, 1
  %done = icmp ugt i32 %j, TRIPS
  br i1 %done, label %test, label %spin, !prof !{!"branch_weights", i32 1, i32 TRIPS}
test:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %store, label %exit, !prof !{!"branch_weights", i32 1, i32 0}
store:
  store volatile i32 1, ptr %p
  br label %exit
exit:
  ret void
}
`

func TestAnAssumedRuleAloneAccusesNobody(t *testing.T) {
	for trips, want := range map[string]finding.Verdict{"100": finding.Derivable, "2000000000": finding.Undetermined} {
		before := strings.ReplaceAll(unreachedSwap, "TRIPS", trips)
		report := noRun(t, testkit.Parse(t, before), towards(t, strings.Replace(before, "i32 1, i32 0}", "i32 0, i32 1}", 1)))
		if len(report.Findings) != 1 || report.Findings[0].Verdict != want || report.Findings[0].Confirmed != (want == finding.Derivable) {
			t.Errorf("behind %s trips: %q, want one that is %s", trips, verdicts(report), want)
		}
	}
}

func TestMostUndeterminedCasesHaveATwinAndNoDerivableOneHas(t *testing.T) {
	undetermined, without := 0, []string{}
	for _, c := range testkit.Cases(t) {
		report := mustCheck(t, testkit.Module(t, c.Path), interpreted(t, c.Passes))
		hasTwin := slices.ContainsFunc(report.Findings, func(f *finding.Finding) bool { return f.Twin })
		if c.Class != "undetermined" {
			if hasTwin {
				t.Errorf("%s is %s, but has a twin", c.Name, c.Class)
			}
		} else if undetermined++; !hasTwin {
			without = append(without, c.Name)
		}
	}
	if 5*len(without) > undetermined {
		t.Errorf("more than a fifth of %d undetermined cases have no twin: %v", undetermined, without)
	}
}

func TestAStepIsBlamedForWhatAWrongInputCannotExplain(t *testing.T) {
	// The input claims 700:1000 for 1000:1000, and the latch never goes back.
	for weights, want := range map[string]bool{"i32 -300, i32 1000": true, "i32 200, i32 1000": false} {
		after := strings.Replace(faultText(t, "noisy-rotate.after"), "i32 -300, i32 1000", weights, 1)
		report := mustCheck(t, testkit.Parse(t, faultText(t, "noisy-rotate")), towards(t, after))
		if blamed := slices.ContainsFunc(report.Findings, func(f *finding.Finding) bool { return f.Step > 0 && f.IsBug() }); blamed != want {
			t.Errorf("with %s the step is blamed: %t\n%q", weights, blamed, verdicts(report))
		}
	}
}

// waivers returns the names of the waivers of a report's findings, with "none" for a bug.
func waivers(report *finding.Report) (names []string) {
	for _, f := range report.Findings {
		if i := slices.IndexFunc(waiver.Table(), func(w waiver.Waiver) bool { return w.Reason == f.Waived }); i >= 0 {
			names = append(names, waiver.Table()[i].Name)
		} else if f.IsBug() {
			names = append(names, "none")
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

const twoArms = `define void @f(i1 %c, ptr %p) !prof !{!"function_entry_count", i64 100} {
entry:
  br i1 CONDITION, label %a, label OTHER, !prof !{!"branch_weights", i32 100, i32 0}
a:
  store volatile i32 1, ptr %p
  ret void
b:
  ret void
}
`

func TestWeightsThatCannotMatterAreWaived(t *testing.T) {
	for _, c := range []struct{ condition, other, want string }{
		{"%c", "%a", "same-destination"}, {"true", "%b", "constant-condition"}, {"%c", "%b", "none"},
	} {
		before := strings.NewReplacer("CONDITION", c.condition, "OTHER", c.other).Replace(twoArms)
		swapped := strings.Replace(before, "i32 100, i32 0", "i32 0, i32 100", 1)
		expectLines(t, waivers(noRun(t, testkit.Parse(t, before), towards(t, swapped))), c.want)
	}
}

func TestOnlyTheInlinerWithoutASummaryIsWaived(t *testing.T) {
	text := strings.Replace(misleadingCaller, "i32 10, i32 90", "i32 60, i32 40", 1)
	text = strings.Replace(text, "define void @callee()", "define weak_odr void @callee()", 1)
	for pipeline, want := range map[string][]string{
		"cgscc(inline)": {"no-profile-summary"}, "require<profile-summary>,cgscc(inline)": nil,
	} {
		expectLines(t, waivers(mustCheck(t, testkit.Parse(t, text), interpreted(t, pipeline))), want...)
	}
	dropped := mustCheck(t, testkit.Module(t, "testdata/cases/always-inline-entry-count.ll"), interpreted(t, "always-inline"))
	expectLines(t, waivers(dropped), "none")
}

// unrolledTwice is the loop of unroll-keeps-frequency with two bodies, the first of which ends in FIRST.
const unrolledTwice = `@v = global i32 0
@n = global i32 10
define i32 @main() !prof !{!"function_entry_count", i64 1} {
e:
  br label %l
l:
  %i = phi i32 [0, %e], [%j.1, %l.1]
  store volatile i32 %i, ptr @v
  %j = add nuw nsw i32 %i, 1
  %n = load volatile i32, ptr @n
  %c = icmp ult i32 %j, %n
  FIRST
l.1:
  store volatile i32 %j, ptr @v
  %j.1 = add nuw nsw i32 %j, 1
  %n.1 = load volatile i32, ptr @n
  %c.1 = icmp ult i32 %j.1, %n.1
  br i1 %c.1, label %l, label %x, !prof !{!"branch_weights", i32 9, i32 1}
x:
  ret i32 0
}
`

func TestACopiedLatchIsWaivedOnlyIfTheBodyKeepsItsFrequency(t *testing.T) {
	for first, want := range map[string]bool{
		`br i1 %c, label %l.1, label %x, !prof !{!"branch_weights", i32 9, i32 1}`: true,
		"br label %l.1": false,
	} {
		after := strings.Replace(unrolledTwice, "FIRST", first, 1)
		report := mustCheck(t, testkit.Parse(t, faultText(t, "unroll-keeps-frequency")), towards(t, after))
		if waived := slices.Contains(waivers(report), "latch-probability"); waived != want || len(report.Findings) == 0 {
			t.Errorf("after %q, waived is %t: %q", first, waived, verdicts(report))
		}
	}
}

func TestTheManualListsTheWaivers(t *testing.T) {
	page := testkit.ReadFile(t, "docs/evidence.md")
	for _, w := range waiver.Table() {
		if row := "| `" + w.Name + "` | " + w.Reason + " | " + w.Source + " |"; !strings.Contains(page, row) {
			t.Errorf("docs/evidence.md lacks the row\n%s", row)
		}
	}
}
