package repair_test

import (
	"regexp"
	"strings"
	"testing"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/profile"
	"weighbridge/internal/repair"
	"weighbridge/internal/testkit"
)

func optionsFor(t *testing.T, pipeline string) check.Options {
	t.Helper()
	llvm, err := toolchain.Find(t.Context(), "opt-22")
	if err != nil {
		t.Fatal(err)
	}
	return check.Options{Optimizer: record.New(llvm, record.Options{}), Pipeline: pipeline, Tolerance: check.DefaultTolerance}
}

func through(options check.Options, pipeline string) check.Options {
	options.Pipeline = pipeline
	return options
}

func caseText(t *testing.T, name string) string {
	return testkit.ReadFile(t, "testdata/cases/"+name+".ll")
}

func mustRepair(t *testing.T, m *ir.Module, options check.Options, feed bool) *repair.Result {
	t.Helper()
	result, err := repair.Repair(t.Context(), m, repair.Options{Options: options, Feed: feed})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// sitesOff interprets a module's text and counts the sites that are off.
func sitesOff(t *testing.T, written *ir.Module) (off int) {
	t.Helper()
	m, runner := testkit.Parse(t, written.String()), interp.New(engine.Options{})
	defer runner.Close()
	results, err := runner.Run(t.Context(), []*ir.Module{m})
	if err != nil || results[0].Err != nil {
		t.Fatal(err, results)
	}
	for _, f := range m.Funcs() {
		if !f.Defined {
			continue
		}
		for _, site := range profile.Sites(f) {
			claim, counts := profile.ClaimOf(site), results[0].Counts[f.Name].Of(site)
			if claim.Kind != profile.Weights && profile.Sum(counts) > 0 ||
				claim.Kind == profile.Weights && profile.Exceeds(profile.Error(claim, counts), check.DefaultTolerance) {
				off++
			}
		}
	}
	return off
}

func TestDerivableCasesAreRepairedAndCleanOnesLeftAlone(t *testing.T) {
	options, derivable := optionsFor(t, ""), 0
	var left []string
	for _, c := range testkit.Cases(t) {
		if c.Class == "undetermined" {
			continue
		}
		result := mustRepair(t, testkit.Module(t, c.Path), through(options, c.Passes), false)
		if c.Class == "clean" && len(result.Changes) > 0 {
			t.Errorf("%s: %d changes", c.Name, len(result.Changes))
		} else if c.Class == "derivable" {
			if derivable++; sitesOff(t, result.Module) > 0 {
				left = append(left, c.Name)
			}
		}
	}
	if len(left)*5 > derivable {
		t.Errorf("of %d derivable cases, these are still off: %v", derivable, left)
	}
}

func TestFedWeightsReachLaterPasses(t *testing.T) {
	m := testkit.Parse(t, caseText(t, "globalopt-then-jump-threading"))
	result := mustRepair(t, m, optionsFor(t, "globalopt,jump-threading"), true)
	if off := testkit.Truth(t, testkit.WriteFile(t, "fed.ll", result.Module.String())).Off(); len(off) > 0 || len(result.Changes) == 0 {
		t.Errorf("%d changes leave off: %v", len(result.Changes), off)
	}
}

func TestAnImpossibleClaimIsMovedToTheEdgeOfItsBounds(t *testing.T) {
	m := testkit.Parse(t, caseText(t, "chr-merge-biased-branches"))
	moved := 0
	for _, change := range mustRepair(t, m, optionsFor(t, "require<profile-summary>,function(chr)"), false).Changes {
		if !change.Moved {
			continue
		}
		moved++
		claimed, bounds := profile.Shares(change.Claimed)[0], change.Bounds[0]
		if miss := profile.Shares(change.Written)[0] - min(max(claimed, bounds.Low), bounds.High); miss < -1e-5 || miss > 1e-5 {
			t.Errorf("%v became %v within %v", change.Claimed, change.Written, bounds)
		}
	}
	if moved == 0 {
		t.Error("nothing was moved")
	}
}

func TestOnlyWeightsDifferFromOptAndNoRightSiteGoesOff(t *testing.T) {
	source := testkit.WriteFile(t, "program.c", leavingProgram)
	leaving := testkit.WriteFile(t, "leaving.ll", testkit.Run(t, testkit.Path(t, "tools/profiled-ir"), source))
	withDebugInfo := testkit.WriteFile(t, "debug.ll", testkit.Opt(t, testkit.Path(t, "testdata/cases/simplifycfg-thread-known-value.ll"), "debugify"))
	for path, pipeline := range map[string]string{withDebugInfo: "simplifycfg", leaving: "default<O2>", testkit.Csmith(t, 1): "default<O2>"} {
		result := mustRepair(t, testkit.Module(t, path), optionsFor(t, pipeline), false)
		plain, repaired := testkit.Opt(t, path, pipeline), result.Module.String()
		if withoutProfile(plain) != withoutProfile(repaired) {
			t.Errorf("%s: more than !prof differs", path)
		}
		before := testkit.Truth(t, testkit.WriteFile(t, "plain.ll", plain))
		after := testkit.Truth(t, testkit.WriteFile(t, "repaired.ll", repaired))
		for i, site := range after.Sites {
			if site.Off && !before.Sites[i].Off {
				t.Errorf("%s: %+v went off", path, site)
			}
		}
		if len(result.Contradictions) > 0 || path == withDebugInfo && len(after.Off()) >= len(before.Off()) {
			t.Errorf("%s: %d contradictions; %d sites off, from %d", path, len(result.Contradictions), len(after.Off()), len(before.Off()))
		}
	}
}

func withoutProfile(text string) string {
	text = regexp.MustCompile(`,? !prof !\d+|(?m)^!\d+ = !\{!"(branch_weights|function_entry_count|unknown)".*\n`).ReplaceAllString(text, "")
	return strings.TrimSpace(text)
}

// leavingProgram loses flow through longjmp and exit.
const leavingProgram = `
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
static jmp_buf again;
volatile int sink, rounds = 60;
__attribute__((noinline)) void step(int i) {
  if (i % 7 == 3) longjmp(again, 1);
  if (i == rounds) { printf("%d\n", sink); exit(0); }
}
__attribute__((noinline)) void work(int i) {
  for (int j = 0; j < 4; j++) {
    step(i);
    if (j & i) sink += j;
  }
}
int main(void) {
  static volatile int i;
  setjmp(again);
  for (;;) work(i++);
}
`
