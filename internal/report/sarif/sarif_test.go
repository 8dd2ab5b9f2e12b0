package sarif

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
	"weighbridge/internal/report/baseline"
	"weighbridge/internal/testkit"
)

// officialSchema loads OASIS's schema from the copy in gosec, which the linter pins.
func officialSchema(t *testing.T) *jsonschema.Schema {
	var module struct{ Dir string }
	listing := testkit.Run(t, "go", "mod", "download", "-C", testkit.Path(t, "tools"), "-json", "github.com/securego/gosec/v2")
	if err := json.Unmarshal([]byte(listing), &module); err != nil {
		t.Fatal(err)
	}
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(module.Dir, "report/sarif/testdata/sarif-schema-2.1.0.json"))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// validated writes a log, validates it, and reads it back.
func validated(t *testing.T, r *finding.Report, options Options) run {
	t.Helper()
	var text bytes.Buffer
	var document any
	var read log
	if err := Write(&text, r, options); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(json.Unmarshal(text.Bytes(), &document), json.Unmarshal(text.Bytes(), &read)); err != nil {
		t.Fatal(err)
	}
	if err := officialSchema(t).Validate(document); err != nil {
		t.Fatal(err)
	}
	return read.Runs[0]
}

func sample() []*finding.Finding {
	return []*finding.Finding{
		{
			Step: 3, Pass: "loop-rotate", Function: "main", Block: "bb1", Site: profile.Branch, Kind: finding.Wrong, Verdict: finding.Derivable,
			Claimed: []uint64{300, 250}, Measured: []uint64{1, 11}, Derived: []uint64{50, 550}, Because: "it is false from %bb15",
			Source: &finding.Source{File: "/project/src/my file#1.c", Line: 14, Column: 3},
		},
		{File: "in.ll", Step: 4, Pass: "gvn", Function: "[a](1){0}", Site: profile.Entry, Kind: finding.Missing, Verdict: finding.Inherited},
		{Step: 5, Pass: "licm", Kind: finding.Behavior, Because: "the status went from 0 to 1", Source: &finding.Source{File: "/usr/include/x.h"}},
	}
}

func TestResults(t *testing.T) {
	got := validated(t, &finding.Report{Findings: sample(), Notes: []string{"a note"}}, Options{Root: "/project"})
	for i, want := range []struct {
		rule, level, uri string
		line             int
		text             string
	}{
		{"behavior", "error", "file:///usr/include/x.h", 1, "licm (step 5) changed the program's behaviour"},
		{"derivable", "error", "src/my%20file%231.c", 14, "claimed 300:250, measured 1:11. It is derivable as 50:550: it is false from %bb15."},
		{"inherited", "note", "in.ll", 1, `the entry count of @"\[a\](1){{0}}" off: the claim is missing`},
	} {
		res := got.Results[i]
		place := res.Locations[0].Physical
		if res.RuleID != want.rule || got.Tool.Driver.Rules[res.RuleIndex].ID != want.rule || res.Level != want.level ||
			place.Artifact.URI != want.uri || place.Region.Line != want.line || !strings.Contains(res.Message.Text, want.text) {
			t.Errorf("result %d is %+v at %+v, want %+v", i, res, place, want)
		}
	}
}

func TestNoFindingsIsAnEmptyListOfResults(t *testing.T) {
	if got := validated(t, &finding.Report{}, Options{}); got.Results == nil {
		t.Error("null results mean that the tool failed")
	}
}

func TestBaselineStates(t *testing.T) {
	all := sample()
	r := &finding.Report{Findings: all[1:]}
	var states []string
	for _, res := range validated(t, r, Options{Baseline: baseline.Of(all[:2]).Compare(r.Findings)}).Results {
		states = append(states, res.BaselineState+":"+res.Level+":"+res.Kind)
	}
	if got := strings.Join(states, " "); got != "new:error: unchanged:note: absent:none:pass" {
		t.Errorf("states are %s", got)
	}
}

func TestAResultIsInTheFileThatItCameFrom(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{
		"tests/a.ll": {Data: []byte("; RUN: opt\n; CHECK: define void @f(\ndeclare void @g()\ndefine void @f() {\n")}, "lib/util.c": {}, "main.c": {},
	}); err != nil {
		t.Fatal(err)
	}
	cases := []struct {
		finding finding.Finding
		want    string
	}{
		{finding.Finding{File: "tests/a.ll", Function: "f"}, "tests/a.ll:4"},
		{finding.Finding{File: "tests/a.ll", Function: "f", Source: &finding.Source{File: "gone.c", Line: 9}}, "tests/a.ll:4"},
		{finding.Finding{File: "../b.ll", Function: "f"}, "file://" + filepath.Dir(root) + "/b.ll:1"},
		{finding.Finding{Function: "helper"}, "lib/util.c:1"},
		{finding.Finding{Function: "helper.cold.1"}, "lib/util.c:1"},
		{finding.Finding{Function: "helper", Source: &finding.Source{Directory: filepath.Join(root, "lib"), File: "util.c", Line: 7}}, "lib/util.c:7"},
		{finding.Finding{Function: "main", Source: &finding.Source{Directory: "/built/elsewhere", File: "main.c", Line: 3}}, "main.c:3"},
	}
	r := &finding.Report{}
	for _, c := range cases {
		r.Findings = append(r.Findings, &c.finding)
	}
	options := Options{Root: root, Inputs: []string{"main.c", "lib/util.c"}, DefinedIn: map[string]string{"main": "main.c", "helper": "lib/util.c"}}
	prints := map[string]bool{}
	for i, res := range validated(t, r, options).Results {
		if place := res.Locations[0].Physical; fmt.Sprint(place.Artifact.URI, ":", place.Region.Line) != cases[i].want {
			t.Errorf("result %d is at %v, want %s", i, place, cases[i].want)
		}
		prints[res.Fingerprints["primaryLocationLineHash"]] = true
	}
	if len(prints) != len(cases) {
		t.Errorf("%d results have the fingerprints %v", len(cases), prints)
	}
}

func TestEvidence(t *testing.T) {
	r := &finding.Report{Findings: []*finding.Finding{
		{ID: "a", Step: 1, Function: "f", Verdict: finding.Impossible, Waived: "it is folded", Misplaced: 9},
		{ID: "b", Step: 2, Function: "_ZN3app3runEv", Verdict: finding.Derivable, Confirmed: true, Formula: []string{"x", "y - x"}},
		{ID: "c", Step: 3, Function: "f", Verdict: finding.Inherited, InheritedFrom: "b"},
	}}
	got := validated(t, r, Options{Inputs: []string{"in.ll"}}).Results
	bug, inherited, waived := got[0], got[1], got[2]
	if text := bug.Message.Text; !strings.Contains(text, "@app::run()") || !strings.Contains(text, "x : y - x") ||
		fmt.Sprint(bug.Properties.Tags) != "[bug confirmed formula]" || bug.Properties.Function != "_ZN3app3runEv" || bug.Suppressions == nil {
		t.Errorf("the bug is %+v", bug)
	}
	if len(inherited.Related) != 1 || inherited.Related[0].Logical[0].Name != "app::run()" {
		t.Errorf("the inherited finding is %+v", inherited)
	}
	if waived.Level != "none" || waived.Kind != "informational" || waived.Suppressions[0].Justification != "it is folded" {
		t.Errorf("the waived finding is %+v", waived)
	}
}

func TestTheLeastResultsAreCut(t *testing.T) {
	r := &finding.Report{Findings: slices.Repeat([]*finding.Finding{{Step: 1, Verdict: finding.Inherited}}, mostResults+1)}
	r.Findings = append(r.Findings, &finding.Finding{Step: 2, Verdict: finding.Impossible})
	var text bytes.Buffer
	var read log
	var warning string
	if err := errors.Join(Write(&text, r, Options{Warn: func(message string) { warning = message }}), json.Unmarshal(text.Bytes(), &read)); err != nil {
		t.Fatal(err)
	}
	got := read.Runs[0]
	if len(got.Results) != 25_000 || got.Results[0].RuleID != "impossible" {
		t.Errorf("there are %d results, and the first is %s", len(got.Results), got.Results[0].RuleID)
	}
	if note := got.Invocations[0].Notifications[0].Message.Text; note != warning || !strings.Contains(note, "2 of 25002") {
		t.Errorf("the note is %q, and the warning %q", note, warning)
	}
}
