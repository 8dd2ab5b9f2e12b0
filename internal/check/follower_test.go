package check_test

import (
	"fmt"
	"regexp"
	"testing"

	"weighbridge/internal/testkit"
)

func TestAnUnrelatedSiteWithTheSameCountsIsNoExcuse(t *testing.T) {
	const text = `@x = global i32 0
@y = global i64 0
define i32 @main() !prof !{!"function_entry_count", i64 1} {
entry:
  %%x = load volatile i32, ptr @x
  %%y = load volatile i64, ptr @y
  %s
  ret i32 0
}`
	before := testkit.Parse(t, fmt.Sprintf(text, "%c = icmp eq i32 %x, 0\n %old = select i1 %c, i32 1, i32 2"))
	after := testkit.Parse(t, fmt.Sprintf(text, "%d = trunc i64 %y to i1\n %e = xor i1 %d, true\n %new = select i1 %e, i64 3, i64 4"))
	expectLines(t, lines(mustCheck(t, before, given(after)).Findings),
		"input @main %entry select missing [] [1 0]", "after @main %entry select missing [] [1 0]")
}

func TestWithAndWithoutARunTheScopeLeavesTheTotalsAlone(t *testing.T) {
	m, options := testkit.Parse(t, caseText(t, "simplifycfg-thread-known-value")), interpreted(t, "simplifycfg")
	options.Function = regexp.MustCompile("^absent$")
	run, unrun := mustCheck(t, m, options), noRun(t, m, options)
	if run.Result.Off != 1 || unrun.Result != run.Result {
		t.Errorf("the results are %+v with a run and %+v without, want 1 off in both", run.Result, unrun.Result)
	}
	expectLines(t, run.Notes, "No function matches ^absent$.")
	expectLines(t, unrun.Notes, run.Notes...)
}
