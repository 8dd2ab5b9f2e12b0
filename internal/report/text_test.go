package report

import (
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
	"weighbridge/internal/repair"
	"weighbridge/internal/report/baseline"
)

func branch(id string, verdict finding.Verdict, misplaced float64) *finding.Finding {
	return &finding.Finding{
		ID: id, Step: 1, Pass: "loop-rotate", Function: "main", Block: "guard", Site: profile.Branch, Kind: finding.Wrong,
		Claimed: []uint64{300, 250}, Measured: []uint64{1, 11}, Derived: []uint64{50, 550}, Misplaced: misplaced, Verdict: verdict,
		Because: "the condition is false", Text: "br i1 %c, label %body, label %exit", Arms: []string{"%body", "%exit"},
	}
}

func reportOf(findings ...*finding.Finding) *finding.Report {
	return &finding.Report{Engine: "interp", Steps: make([]finding.StepSummary, 1), Findings: findings, Result: finding.Tally{Sites: 6, Off: len(findings)}}
}

func text(t *testing.T, r *finding.Report, options TextOptions) string {
	t.Helper()
	var out strings.Builder
	if err := Text(&out, r, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantInOrder(t *testing.T, got string, parts ...string) {
	t.Helper()
	rest := got
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing, or comes too early, in:\n%s", part, got)
		}
	}
}

func TestAFindingReadsLikeADiagnostic(t *testing.T) {
	f := branch("3fa9c1", finding.Derivable, 5.5)
	f.Source = &finding.Source{File: "demo.c", Line: 14}
	f.Because = "the condition is false whenever %guard is reached from %rest, 550 of 600 times"
	const want = `pass         derivable  impossible  inherited  undetermined    misplaced
loop-rotate          1           0          0             1          7.5

loop-rotate (step 1) put 2 sites off in @main

  %guard: br i1 %c, label %body, label %exit          demo.c:14
                claimed   measured
    -> %body     54.55%      8.33%   (1)
    -> %exit     45.45%     91.67%   (11)
    derivable as 50:550: the condition is false whenever %guard is reached
    from %rest, 550 of 600 times [3fa9c1]

  reduce it: reduce 3fa9c1

1 finding not shown, being inherited, undetermined or waived; --all shows them.
2 findings in 1 step; 2 of 6 sites off at the end.
`
	options := TextOptions{Reduce: func(f *finding.Finding) string { return "reduce " + f.ID }}
	if got := text(t, reportOf(branch("guess", finding.Undetermined, 2), f), options); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestBehaviourComesFirstAndGuessesLast(t *testing.T) {
	miscompile := &finding.Finding{Step: 2, Pass: "gvn", Kind: finding.Behavior, Because: "the status went from 0 to 1"}
	r := reportOf(branch("guess", finding.Undetermined, 99), branch("small", finding.Derivable, 1), branch("large", finding.Impossible, 9), miscompile)
	wantInOrder(t, text(t, r, TextOptions{All: true}), "gvn (step 2) changed the program's behaviour", "from 0 to 1", "[large]", "[small]", "[guess]")
	top := text(t, r, TextOptions{Top: 2})
	wantInOrder(t, top, "[large]", "1 more finding not shown", "1 finding not shown, being inherited")
	if strings.Contains(top, "[small]") {
		t.Errorf("the top 2 are:\n%s", top)
	}
}

func TestWithoutARunTheBoundsStandBesideTheClaim(t *testing.T) {
	f := branch("id", finding.Impossible, 1)
	f.Measured, f.Derived, f.Bounds = nil, nil, []finding.Range{{Low: 0, High: 0.25}, {Low: 0.75, High: 1}}
	r := reportOf(f)
	r.Engine = ""
	wantInOrder(t, text(t, r, TextOptions{}), "claimed    derived", "54.55%  0.00% to 25.00%\n", "45.45%  75.00% to 100.00%\n", "nothing was run.")
}

func TestAnEntryShowsCountsAndAMissingClaimItsKind(t *testing.T) {
	f := branch("id", finding.Derivable, 1)
	f.Site, f.Kind, f.Arms, f.Claimed, f.Measured, f.Derived = profile.Entry, finding.Missing, []string{"calls"}, nil, []uint64{12}, []uint64{12}
	wantInOrder(t, text(t, reportOf(f), TextOptions{}), "-> calls    missing         12\n", "derivable as 12:")
}

func TestALargeSwitchShowsTheArmsThatMatter(t *testing.T) {
	const arms = 1000
	f := branch("id", finding.Derivable, 1)
	f.Site, f.Arms, f.Claimed, f.Measured = profile.Switch, make([]string, arms), make([]uint64, arms), make([]uint64, arms)
	f.Arms[700], f.Claimed[700], f.Arms[900], f.Measured[900], f.Derived = "%claimed", 5, "%taken", 5, f.Measured
	wantInOrder(t, text(t, reportOf(f), TextOptions{}), "%claimed    100.00%", "%taken        0.00%", "and 992 more arms", "derivable: ")
}

func TestNamesCannotDriveTheTerminal(t *testing.T) {
	const name = "\x1b[2J"
	f := branch("id", finding.Derivable, 1)
	f.File, f.Pass, f.Function, f.Block, f.Text, f.Because, f.Arms[0], f.Source = name, name, name, name, name, name, name, &finding.Source{File: name}
	r := reportOf(f)
	r.Notes, r.Unstable = []string{name}, []finding.Place{{Function: name, Block: name, Instruction: name}}
	r.Files = &finding.Files{Skipped: []finding.Skip{{File: name, Detail: name}}, Notes: []string{name}}
	var out strings.Builder
	out.WriteString(text(t, r, TextOptions{All: true, Reduce: func(*finding.Finding) string { return name }}))
	out.WriteString(text(t, reportOf(), TextOptions{Baseline: baseline.Of(r.Findings).Compare(nil)}))
	repaired := &repair.Result{Changes: []repair.Change{{Finding: f}}, Contradictions: r.Findings, Notes: r.Notes}
	if err := RepairText(&out, repaired, 0); err != nil || strings.Contains(out.String(), "\x1b") {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestABaselineLeavesTheAddedAndTheRemoved(t *testing.T) {
	known, added, fixed := branch("known", finding.Derivable, 1), branch("added", finding.Derivable, 1), branch("fixed", finding.Derivable, 1)
	added.Pass, fixed.Pass = "gvn", "licm"
	r := reportOf(known, added)
	got := text(t, r, TextOptions{Baseline: baseline.Of([]*finding.Finding{known, fixed}).Compare(r.Findings)})
	wantInOrder(t, got, "[added]", "2 findings in 1 step", "licm: derivable, wrong branch in @main, measured 1:11", "1 added, 1 removed, 1 known.")
	if strings.Contains(got, "loop-rotate") {
		t.Errorf("a known finding shows:\n%s", got)
	}
}

func TestWhatLimitedTheCheckIsSaid(t *testing.T) {
	r := reportOf()
	r.Partial, r.Unsound, r.Unstable = true, 2, slices.Repeat([]finding.Place{{Function: "f", Block: "b"}}, 7)
	r.Files = &finding.Files{Checked: 1, Skipped: []finding.Skip{{File: "a.ll", Reason: "rare"}, {Reason: "usual"}, {Reason: "usual"}}}
	wantInOrder(t, text(t, r, TextOptions{}), "7 sites differ between runs", "@f %b", "and 2 more", "Checked 1 file and skipped 3.",
		"2  usual", "1  rare", "--all names the skipped files.", "2 sites fell outside", "No findings in 1 step so far; the check ended early.")
	wantInOrder(t, text(t, r, TextOptions{All: true}), "1  rare\n         a.ll\n")
}

func TestRepairListsTheLargestChanges(t *testing.T) {
	result := &repair.Result{Steps: 3, Sites: 6, Changes: []repair.Change{
		{Finding: branch("small", finding.Derivable, 1), Written: []uint64{50, 550}},
		{Finding: branch("large", finding.Impossible, 9), Written: []uint64{1, 3}, Moved: true},
	}}
	const want = `pass         derived  moved into bounds
loop-rotate        1                  1

@main %guard, off since loop-rotate (step 1)
  br i1 %c, label %body, label %exit
    300:250 -> 1:3, moved into its bounds: the condition is false

1 more change not shown; --top 0 shows them.
Changed 2 of 6 sites after 3 steps; the program was not run.
`
	var got strings.Builder
	if err := RepairText(&got, result, 1); err != nil || got.String() != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &got, want)
	}
}
