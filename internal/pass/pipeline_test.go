package pass_test

import (
	"fmt"
	"strings"
	"testing"

	"weighbridge/internal/pass"
)

func TestParse(t *testing.T) {
	for pipeline, want := range map[string]string{
		"":                                      "[]",
		"default<O0>":                           "[]",
		"loop-rotate":                           "[[function(loop(loop-rotate))]]",
		"function(loop(loop-rotate)),globalopt": "[[function(loop(loop-rotate))] [globalopt]]",
		"loop-rotate , lcssa":                   "[[function(loop(loop-rotate)) function(lcssa)]]",
		"function(lcssa),function(verify)":      "[[function(lcssa)] [function(verify)]]",
		"require<profile-summary>,module(cgscc(function<eager-inv>(loop-mssa(loop-rotate<no-header-duplication;prepare-for-lto>),lcssa)))": "[[function(loop(loop-rotate<no-header-duplication;prepare-for-lto>)) function(lcssa)]]",
	} {
		stages, err := pass.Parse(pipeline)
		if got := fmt.Sprint(stages); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", pipeline, got, err, want)
		}
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for pipeline, want := range map[string]string{
		"instcombine":                 `no built-in pass "instcombine"; there are `,
		"function(gvn)":               "jump-threading, lcssa, loop-rotate",
		"function(globalopt)":         "globalopt is a module pass and cannot stand inside function(...)",
		"loop(function(lcssa))":       "function(...) cannot stand inside loop(...)",
		"function(lcssa":              "lacks its closing )",
		"lcssa)":                      `unexpected ")"`,
		"lcssa,,verify":               "name is missing",
		"loop-rotate<fast>":           `no parameter "fast"; it has header-duplication`,
		"loop-rotate<fast":            "lacks its closing >",
		"lcssa<x>":                    "takes no parameters",
		"lcssa(verify)":               "takes no passes",
		"default<O7>":                 "not <O7>",
		"function(default<O2>)":       "cannot stand inside function",
		strings.Repeat("module(", 99): "nested more than",
	} {
		if _, err := pass.Parse(pipeline); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", pipeline, err, want)
		}
	}
}

func TestEveryPassReplaysFromItsOwnPipeline(t *testing.T) {
	for _, p := range pass.Table() {
		stages, err := pass.Parse(pass.Invocation{Pass: p}.String())
		if err != nil || len(stages) != 1 || stages[0][0].Pass.Name != p.Name {
			t.Errorf("%s: got %v, %v", p.Name, stages, err)
		}
	}
}
