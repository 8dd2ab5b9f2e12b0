package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

// audited checks a module with every step derived, and fails if any count lies outside its bounds.
func audited(t *testing.T, m *ir.Module, pipeline string) *finding.Report {
	t.Helper()
	options := optionsFor(t, pipeline, "interp", record.Plugin)
	options.Audit = true
	report := mustCheck(t, m, options)
	if report.Audit == nil {
		t.Fatal("the pipeline changed nothing")
	}
	if report.Unsound != 0 {
		t.Errorf("counts outside their bounds: %+v", report.Audit.Outside)
	}
	return report
}

func reach(report *finding.Report, keep func(pass string) bool) (sum finding.Reach) {
	for pass, r := range report.Audit.Passes {
		if keep(pass) {
			sum = sum.Plus(r)
		}
	}
	return sum
}

func anyPass(string) bool { return true }

func TestVerdictsOnTheCases(t *testing.T) {
	for _, c := range testkit.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			report := audited(t, testkit.Module(t, c.Path), c.Passes)
			for _, f := range report.Findings {
				if f.Because == "" || c.Class == "derivable" && (f.Verdict != finding.Derivable || !slices.Equal(f.Derived, f.Measured)) {
					t.Errorf("%%%s is %s as %v, and ran %v: %s", f.Block, f.Verdict, f.Derived, f.Measured, f.Because)
				}
			}
			if c.Twin == "" {
				return
			}
			twin := audited(t, testkit.Module(t, c.Twin), c.Passes)
			for _, f := range slices.Concat(report.Findings, twin.Findings) {
				// Both modules have the same premises, so the audit of each vouches for the other's bounds.
				if f.Verdict == finding.Derivable && !slices.Equal(f.Derived, f.Measured) {
					t.Errorf("%%%s is derivable as %v, but ran %v", f.Block, f.Derived, f.Measured)
				}
			}
			if sum := reach(report, anyPass); sum.Narrow == sum.Changed {
				t.Error("every site is derivable, although the twin runs differently")
			}
		})
	}
}

func verdicts(report *finding.Report) (all []string) {
	for _, f := range report.Findings {
		all = append(all, fmt.Sprintf("%s %%%s %s %v: %s", f.Pass, f.Block, f.Verdict, f.Derived, f.Because))
	}
	return all
}

func TestAClaimOutsideWideBoundsIsImpossible(t *testing.T) {
	report := mustCheck(t, testkit.Module(t, "testdata/cases/instcombine-nested-select.ll"), interpreted(t, "instcombine"))
	i := slices.IndexFunc(report.Findings, func(f *finding.Finding) bool { return f.Instruction == "outer" })
	if f := report.Findings[i]; f.Verdict != finding.Impossible || f.Bounds[0] != (finding.Range{Low: 0.25, High: 0.5}) {
		t.Errorf("%s within %v, want impossible within 25%% to 50%%", f.Verdict, f.Bounds)
	}
}

// withClaim returns a case with other weights on the first branch of @f.
func withClaim(t *testing.T, name string, claim profile.Claim) *ir.Module {
	m := testkit.Module(t, "testdata/cases/"+name+".ll")
	profile.SetClaim(profile.Sites(m.Func("f"))[1], claim)
	return m
}

func TestAFindingThatRestsOnAnOffSiteIsInherited(t *testing.T) {
	m := withClaim(t, "simplifycfg-thread-known-value", profile.Claim{Kind: profile.Weights, Weights: []uint64{5, 95}})
	findings := mustCheck(t, m, interpreted(t, "simplifycfg")).Findings
	if last := findings[len(findings)-1]; last.Block != "right" || last.Verdict != finding.Inherited || !strings.Contains(last.Because, "%entry of @f") {
		t.Errorf("%%%s is %s: %s", last.Block, last.Verdict, last.Because)
	}
	expectEarlier(t, findings)
}

func TestAHintIsNoPremise(t *testing.T) {
	m := withClaim(t, "simplifycfg-thread-known-value", profile.Claim{Kind: profile.Expected, Weights: []uint64{2000, 1}})
	findings := mustCheck(t, m, interpreted(t, "simplifycfg")).Findings
	if len(findings) != 1 || findings[0].Verdict != finding.Undetermined {
		t.Errorf("got %v, want one undetermined finding", lines(findings))
	}
}

// The caller's weights say that the call is made 10 times, not 60, so the inliner leaves the callee 50 calls too many.
const misleadingCaller = `@sink = global i32 0
define void @callee() alwaysinline !prof !{!"function_entry_count", i64 60} {
  store volatile i32 1, ptr @sink
  ret void
}
define void @f(i32 %k) !prof !{!"function_entry_count", i64 100} {
  %small = icmp ult i32 %k, 60
  br i1 %small, label %call, label %exit, !prof !{!"branch_weights", i32 10, i32 90}
call:
  br label %again
again:
  call void @callee()
  br label %exit
exit:
  ret void
}
define i32 @main() !prof !{!"function_entry_count", i64 1} {
entry:
  br label %drive
drive:
  %k = phi i32 [ 0, %entry ], [ %next, %drive ]
  call void @f(i32 %k) noinline
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %drive, label %done, !prof !{!"branch_weights", i32 99, i32 1}
done:
  ret i32 0
}`

func TestAnEntryCountThatACallersWeightsMisledIsInherited(t *testing.T) {
	// Here the counts give the number of calls in two ways, and one of them passes no site that is off.
	text := strings.Replace(misleadingCaller, "br label %again", `br i1 %small, label %again, label %exit, !prof !{!"branch_weights", i32 1, i32 0}`, 1)
	findings := mustCheck(t, testkit.Parse(t, text), interpreted(t, "always-inline")).Findings
	i := slices.IndexFunc(findings, func(f *finding.Finding) bool { return f.Function == "callee" })
	if i < 0 || findings[i].Verdict != finding.Inherited {
		t.Fatalf("got %q", lines(findings))
	}
	expectEarlier(t, findings)
}

func TestALibrarysCopyMayOrMayNotCallTheModules(t *testing.T) {
	const text = `define linkonce_odr i32 @helper() { ret i32 1 }
define available_externally i32 @getpid() {
  %id = call i32 @helper()
  ret i32 %id
}
define i32 @main() {
  call i32 @getpid()
  ret i32 0
}`
	report := mustCheck(t, testkit.Parse(t, text), optionsFor(t, "elim-avail-extern", "native", record.Plugin))
	if len(report.Findings) != 1 || report.Findings[0].Verdict != finding.Undetermined || report.Unsound > 0 {
		t.Errorf("got %q", verdicts(report))
	}
}

func TestAReasonNamesOnlyTheSitesThatTestTheSameValues(t *testing.T) {
	report := mustCheck(t, testkit.Module(t, "testdata/cases/simplifycfg-fold-common-dest.ll"), interpreted(t, "simplifycfg"))
	expectLines(t, verdicts(report),
		"simplifycfg %entry derivable [25 75]: it runs 100 times, and its condition follows from the branch in %entry (25:75) before the step",
		"simplifycfg %entry derivable [50 50]: it runs 100 times, and its condition follows from "+
			"the branch in %entry (25:75) and the branch in %second (25:50) before the step")
}

// @idle claims 20 calls and has none, so the inliner takes 20 from @inner and @outer that they still get.
const idleCaller = `@sink = global i32 0
define void @inner() alwaysinline !prof !{!"function_entry_count", i64 30} {
  store volatile i32 1, ptr @sink
  ret void
}
define void @outer() alwaysinline !prof !{!"function_entry_count", i64 30} {
  call void @inner() noinline
  ret void
}
define void @idle() !prof !{!"function_entry_count", i64 20} {
  call void @outer()
  ret void
}
define i32 @main() !prof !{!"function_entry_count", i64 1} {
entry:
  br label %drive
drive:
  %k = phi i32 [ 0, %entry ], [ %next, %drive ]
  call void @outer() noinline
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, 30
  br i1 %more, label %drive, label %done, !prof !{!"branch_weights", i32 29, i32 1}
done:
  ret i32 0
}`

func TestAnEntryCountThatAnIdleCallerMisledIsInherited(t *testing.T) {
	options := interpreted(t, "require<profile-summary>,cgscc(inline)")
	findings := mustCheck(t, testkit.Parse(t, idleCaller), options).Findings
	i := slices.IndexFunc(findings, func(f *finding.Finding) bool { return f.Function == "outer" })
	if i < 0 || findings[i].Verdict != finding.Inherited {
		t.Errorf("got %q", lines(findings))
	}
}

func TestAnIdleCallerMisleadsThroughAFunctionThatIsNotRecorded(t *testing.T) {
	// @small never ran, and is too small to take @inner in before @idle takes them both.
	text := strings.NewReplacer(
		"@inner() alwaysinline", "@inner()",
		"  store volatile i32 1, ptr @sink\n", strings.Repeat("  store volatile i32 1, ptr @sink\n", 20),
		"call void @outer()\n", "call void @small()\n",
	).Replace(idleCaller) + `
define void @small() minsize optsize !prof !{!"function_entry_count", i64 0} {
  call void @inner()
  ret void
}`
	findings := mustCheck(t, testkit.Parse(t, text), interpreted(t, "require<profile-summary>,cgscc(inline)")).Findings
	i := slices.IndexFunc(findings, func(f *finding.Finding) bool { return f.Function == "inner" })
	if i < 0 || findings[i].Verdict != finding.Inherited {
		t.Errorf("got %q", lines(findings))
	}
}
