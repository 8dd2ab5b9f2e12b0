package reduce

import (
	"strings"
	"testing"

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
