package reduce

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/measure/runs"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

func TestExpectedWeightsAreARatio(t *testing.T) {
	for _, test := range []struct {
		derived, claimed []uint64
		pass, fail       []string
	}{
		{[]uint64{50, 550}, nil, []string{"50 550", "1 11"}, []string{"550 50", "1 111", "50 550 1"}},
		{[]uint64{3, 1}, []uint64{1, 1}, []string{"3 1", "300 100"}, []string{"1 1", "2 1"}},
		{[]uint64{3, 1}, []uint64{1, 0}, []string{"3 1"}, []string{"1 0"}},
		{[]uint64{3, 1}, []uint64{0, 0}, []string{"3 1"}, []string{"0 0"}},
		{[]uint64{0, 7}, nil, []string{"0 1", "0 -1"}, []string{"0 0", "1 127"}},
		{[]uint64{0, 4, 0, 6}, nil, []string{"0 2 0 3"}, []string{"0 2 1 3", "0 3 0 2"}},
	} {
		checks := ratioChecks(test.derived, test.claimed)
		path := testkit.WriteFile(t, TestFile, "CHECK: !prof [[PROF:![0-9]+]]\n"+strings.Join(checks, "\n")+"\n")
		for want, all := range map[bool][]string{true: test.pass, false: test.fail} {
			for _, weights := range all {
				input := "!prof !3\n!3 = !{!\"branch_weights\", i32 " + strings.ReplaceAll(weights, " ", ", i32 ") + "}\n"
				if passesFileCheck(t, path, input) != want {
					t.Errorf("%q on %s: want %v", checks, weights, want)
				}
			}
		}
	}
}

func TestNamesStayTextInMarkdown(t *testing.T) {
	if got, want := prose("@main goes to %\"<b>`\", 3 times"), "`@main` goes to `` %\"<b>`\" ``, 3 times"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestTestsOfOtherSitesFailUntilRepaired(t *testing.T) {
	for name, c := range map[string]struct {
		site     profile.SiteKind
		pipeline string
	}{
		"merged-targets":       {profile.Targets, "mergefunc"},
		"unswitch-halves-body": {profile.Block, "loop-mssa(simple-loop-unswitch)"},
		"inlined-trips":        {profile.Trips, "always-inline"},
	} {
		t.Run(name, func(t *testing.T) {
			m, options := testkit.Module(t, "testdata/faults/"+name+".ll"), optionsFor(t, c.pipeline)
			source, err := runs.Open(t.Context(), m, options.Engine)
			if err != nil {
				t.Fatal(err)
			}
			report, err := check.Run(t.Context(), source, options.Check)
			if err != nil {
				t.Fatal(err)
			}
			options.Finding = report.Findings[slices.IndexFunc(report.Findings, func(f *finding.Finding) bool { return f.Site == c.site })].ID
			result, dir := reduced(t, m, options)
			test := filepath.Join(dir, TestFile)
			passes := func(module string) bool {
				if c.site == profile.Block {
					printed, _ := exec.CommandContext(t.Context(), testkit.Tool(t, "opt"), "-passes=print<block-freq>", "-disable-output",
						testkit.WriteFile(t, AfterFile, module)).CombinedOutput() // FileCheck sees a failure
					module = string(printed)
				}
				return passesFileCheck(t, test, module)
			}
			if passes(testkit.Opt(t, test, result.Pipeline)) || !passes(repaired(t, test, result.Pipeline, options)) {
				t.Errorf("it should fail under opt, and pass once repaired:\n%s", result.Files[TestFile])
			}
		})
	}
}
