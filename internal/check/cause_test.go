package check_test

import (
	"strings"
	"testing"

	"weighbridge/internal/finding"
	"weighbridge/internal/testkit"
)

func TestFindingsOfOneFaultShareACause(t *testing.T) {
	text := caseText(t, "gvn-merge-equal-selects")
	renamed := strings.NewReplacer("@f", "@other", "%first", "%a", "then", "b").Replace(text)
	options := interpreted(t, "gvn")
	run, unrun := mustCheck(t, testkit.Parse(t, text), options).Findings[0], noRun(t, testkit.Parse(t, renamed), options).Findings[0]
	if run.Cause == "" || run.Cause != unrun.Cause || run.CauseInWords() != "gvn: missing claim, kept select" || run.FunctionSize == 0 {
		t.Errorf("got %+v and %+v", run, unrun)
	}
	guardAndLatch := mustCheck(t, testkit.Module(t, "examples/drain.ll"), interpreted(t, "loop-rotate")).Findings
	if guardAndLatch[0].Cause == guardAndLatch[1].Cause || guardAndLatch[0].Cause == run.Cause {
		t.Errorf("got %+v and %+v", guardAndLatch[0], guardAndLatch[1])
	}
}

// expectEarlier holds each inherited finding to name one of an earlier step.
func expectEarlier(t *testing.T, findings []*finding.Finding) {
	t.Helper()
	steps, inherited := map[string]int{}, 0
	for _, f := range findings {
		steps[f.ID] = f.Step
		if step, found := steps[f.InheritedFrom]; f.Verdict == finding.Inherited && (!found || step >= f.Step) {
			t.Errorf("%s is inherited from %q: %s", f.ID, f.InheritedFrom, f.Because)
		}
		if f.InheritedFrom != "" {
			inherited++
		}
	}
	if inherited == 0 {
		t.Error("no finding is inherited")
	}
}
