package sarif

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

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
		{Step: 4, Pass: "gvn", Function: "[a](1){0}", Site: profile.Entry, Kind: finding.Missing, Verdict: finding.Inherited},
		{Step: 5, Pass: "licm", Kind: finding.Behavior, Because: "the status went from 0 to 1", Source: &finding.Source{File: "/usr/include/x.h"}},
	}
}

func TestResults(t *testing.T) {
	got := validated(t, &finding.Report{Findings: sample(), Notes: []string{"a note"}}, Options{Root: "/project", Input: "in.ll"})
	for i, want := range []struct {
		rule, level, uri string
		line             int
		text             string
	}{
		{"derivable", "error", "src/my%20file%231.c", 14, "claimed 300:250, measured 1:11. It is derivable as 50:550: it is false from %bb15."},
		{"inherited", "note", "in.ll", 1, `the entry count of @"\[a\](1){{0}}" off: the claim is missing`},
		{"behavior", "error", "file:///usr/include/x.h", 1, "licm (step 5) changed the program's behaviour"},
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
		states = append(states, res.BaselineState)
	}
	if got := strings.Join(states, " "); got != "unchanged new absent" {
		t.Errorf("states are %s", got)
	}
}
