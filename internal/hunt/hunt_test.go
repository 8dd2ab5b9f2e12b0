package hunt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/ir"
	"weighbridge/internal/job"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
	"weighbridge/internal/reduce"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

func newMachine() *Machine { return &Machine{LLVM: &job.LLVM{Opt: "22"}, Jobs: 1} }

func newChecker(t *testing.T) *checker {
	t.Helper()
	x, err := newMachine().newChecker(t.Context(), job.Settings{Tolerance: check.DefaultTolerance})
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func examine(t *testing.T, x *checker, text string, task store.Task) store.Result {
	t.Helper()
	results, _, err := x.do(t.Context(), store.Job{Tasks: []store.Task{task}, Module: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return results[0]
}

func TestShapes(t *testing.T) {
	x := newChecker(t)
	want := map[string]string{
		"gvn-merge-equal-selects":        "kept select",
		"loop-idiom-strlen":              "loop latch, now on a constant",
		"always-inline-entry-count":      "entry",
		"globalopt-store-in-callee":      "new select on a value",
		"simplifycfg-fold-common-dest":   "new logical select on a comparison",
		"loop-rotate-multi-exit":         "loop latch",
		"simplifycfg-thread-known-value": "branch",
	}
	for _, c := range testkit.Cases(t) {
		if shape, listed := want[c.Name]; listed {
			got := examine(t, x, testkit.ReadFile(t, c.Path), store.Task{Pipeline: c.Passes})
			if !slices.ContainsFunc(got.Sightings, func(s store.Sighting) bool { return strings.Contains(s.Example, shape+`",`) }) {
				t.Errorf("%s: got %v, want the shape %q", c.Name, got, shape)
			}
			delete(want, c.Name)
		}
	}
	if len(want) > 0 {
		t.Errorf("there are no such cases: %v", want)
	}
}

// Databases that were written earlier hold these values.
func TestIDsAndSeedsKeepTheirMeaning(t *testing.T) {
	if got := (Signature{"gvn", finding.Missing, finding.Derivable, "kept select"}).ID(); got != "3aabfae43b" {
		t.Errorf("the id is %s", got)
	}
	if got := seedKey(7) + " " + proc.Quote(csmithArgs(7)); got != "csmith1:7 csmith --seed 7 --concise --max-funcs 6 --max-block-depth 5 --max-block-size 5 --max-expr-complexity 4 "+
		"--max-array-dim 2 --max-array-len-per-dim 3 --max-struct-fields 4 --no-checksum --no-argc --no-arrays --no-muls --inline-function" {
		t.Errorf("seed 7 is %s", got)
	}
}

func TestNamesDoNotChangeTheGroup(t *testing.T) {
	x, task := newChecker(t), store.Task{Pipeline: "gvn"}
	text := testkit.ReadFile(t, "testdata/cases/gvn-merge-equal-selects.ll")
	renamed := strings.NewReplacer("@f", `@"other name"`, "%first", "%a", "then", "b").Replace(text)
	if a, b := examine(t, x, text, task).Sightings, examine(t, x, renamed, task).Sightings; len(a) != 1 || len(b) != 1 || a[0].Group != b[0].Group {
		t.Errorf("got %v and %v", a, b)
	}
}

func TestASeedGivesTheSameModuleEachTime(t *testing.T) {
	m := newChecker(t)
	a, errA := m.generate(t.Context(), csmithArgs(3))
	b, errB := m.generate(t.Context(), csmithArgs(3))
	if errA != nil || errB != nil || string(a) != string(b) || !strings.Contains(string(a), "@main(") {
		t.Errorf("the modules differ (%v, %v)", errA, errB)
	}
}

func TestSeeds(t *testing.T) {
	for text, want := range map[string]string{
		"1-1000": "1-1000", "7": "7-7", "5-": "5-4294967295",
		"": "", "-5": "", "9-3": "", "1-2-3": "", "a": "", "1-4294967296": "",
	} {
		var s Seeds
		if err := s.Set(text); (err != nil) != (want == "") || err == nil && s.String() != want {
			t.Errorf("%q: got %v, %v; want %q", text, &s, err, want)
		}
	}
}

const exitsWithOne = "define i32 @main() {\n  ret i32 1\n}\n"

func TestACrashOfOptIsAGroup(t *testing.T) {
	x, task := newChecker(t), store.Task{Pipeline: "function(trigger-crash-function)"}
	got := examine(t, x, exitsWithOne, task)
	if got.Outcome != store.Crashed || len(got.Sightings) != 1 || !strings.Contains(got.Sightings[0].Example, `"pass":"trigger-crash-function","kind":"crash"`) {
		t.Fatalf("got %+v", got)
	}
	task.Target = got.Sightings[0].Group
	files := examine(t, x, exitsWithOne, task).Bundle
	if !strings.Contains(string(files[reduce.BeforeFile]), "function_entry_count") || !strings.Contains(string(files[reduce.ReportFile]), "trigger-crash-function") {
		t.Errorf("the bundle is %s", files)
	}
}

// miscompiler changes the exit status, or fails.
type miscompiler struct {
	step.Optimizer
	after *ir.Module
	err   error
}

func (o miscompiler) Record(ctx context.Context, m *ir.Module, request step.Request) (*ir.Module, error) {
	if o.err != nil {
		return nil, o.err
	}
	return step.Given{After: o.after}.Record(ctx, m, request)
}

func TestOutcomes(t *testing.T) {
	x := newChecker(t)
	opt := x.job.Optimizer
	x.job.Optimizer = miscompiler{Optimizer: opt, after: testkit.Parse(t, strings.Replace(exitsWithOne, "1", "2", 1))}
	if got := examine(t, x, exitsWithOne, store.Task{}); got.Outcome != store.Done || len(got.Sightings) != 1 || !strings.Contains(got.Sightings[0].Example, `"kind":"behavior"`) {
		t.Errorf("a change of behaviour: got %+v", got)
	}
	x.job.Optimizer = miscompiler{Optimizer: opt, err: errors.New("odd")}
	if got := examine(t, x, exitsWithOne, store.Task{}); got.Outcome != store.Failed || got.Detail != "odd" {
		t.Errorf("an error: got %+v", got)
	}
	// A full disk must not mark programs as done.
	x.job.Optimizer = miscompiler{Optimizer: opt, err: fmt.Errorf("clang: No space left on device")}
	if results, _, err := x.do(t.Context(), store.Job{Tasks: []store.Task{{}}, Module: []byte(exitsWithOne)}); err == nil {
		t.Errorf("a full disk: got %+v", results)
	}
}

func TestCorpusIgnoresWhatIsNoProgram(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(
		os.Mkdir(filepath.Join(dir, "folder.c"), 0o755), os.Symlink("nowhere", filepath.Join(dir, "dangling.c")),
		os.WriteFile(filepath.Join(dir, "folder.c", "a.CPP"), nil, 0o644), os.WriteFile(filepath.Join(dir, "a.h"), nil, 0o644),
	)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := readCorpus(dir); err != nil || len(got) != 1 || got[0].name != "folder.c/a.CPP" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAPatchedBuildIsAnotherOptimizer(t *testing.T) {
	tree := t.TempDir()
	name := func(file, text string) string {
		t.Helper()
		path := filepath.Join(tree, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
		got, err := buildName(&toolchain.Toolchain{Opt: filepath.Join(tree, "bin", "opt"), Version: "23.0.0git"})
		if err != nil {
			t.Fatal(err)
		}
		return got
	}
	first, again := name("bin/opt", "one"), name("bin/opt", "one")
	patched, library := name("bin/opt", "two"), name("lib/libLLVMScalarOpts.so.23", "three")
	if first != again || patched == first || library == patched {
		t.Errorf("got %s, %s, %s and %s", first, again, patched, library)
	}
}

func TestOptFlagsReachTheBuiltinPasses(t *testing.T) {
	rotates := func(flags ...string) bool {
		m := &Machine{LLVM: &job.LLVM{Opt: job.Builtin}}
		x, err := m.newChecker(t.Context(), job.Settings{OptFlags: flags})
		if err != nil {
			t.Fatal(err)
		}
		before := testkit.Module(t, "examples/drain.ll")
		after, err := x.job.Optimizer.Optimize(t.Context(), before, "loop-rotate")
		if err != nil {
			t.Fatal(err)
		}
		return strings.Contains(after.String(), ".lr.ph")
	}
	if plain, limited := rotates(), rotates("-rotation-max-header-size=0"); !plain || limited {
		t.Errorf("the loop is rotated without the flag: %v, and with it: %v", plain, limited)
	}
}

func TestWaivedFindingsMakeNoBug(t *testing.T) {
	found := func(pass, waived string) *finding.Finding {
		return &finding.Finding{Step: 1, Pass: pass, Kind: finding.Missing, Verdict: finding.Derivable, Shape: "kept select", Waived: waived}
	}
	result := store.Result{Task: store.Task{Program: "p", Pipeline: "gvn"}, Outcome: store.Done}
	for key, g := range group([]*finding.Finding{found("gvn", "folded"), found("gvn", "folded"), found("sccp", "folded"), found("sccp", "")}) {
		text, _ := json.Marshal(g.example)
		result.Sightings = append(result.Sightings, store.Sighting{Group: key, Findings: g.findings, Example: string(text)})
	}
	db := openStore(t, filepath.Join(t.TempDir(), "hunt.db"))
	campaign, err := db.Begin(t.Context(), "LLVM 22", "", "{}")
	if err := errors.Join(err, db.Add(t.Context(), campaign.ID, []store.Job{{Tasks: []store.Task{result.Task}}})); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		for busy := true; busy; time.Sleep(10 * time.Millisecond) {
			busy, _ = db.HasUnfinished(ctx, campaign.ID)
		}
	}()
	do := func(context.Context, store.Job) ([]store.Result, []byte, error) {
		return []store.Result{result}, nil, nil
	}
	err = db.Serve(ctx, store.Worker{Campaign: campaign.ID, Jobs: 1, Do: do})
	groups, readErr := readGroups(t.Context(), db, campaign.ID)
	if err != nil || readErr != nil || len(groups) != 2 {
		t.Fatal(groups, err, readErr)
	}
	if mixed := groups[0]; mixed.Pass != "sccp" || !mixed.IsBug() || mixed.Count != 1 || mixed.Example.Finding.Waived != "" {
		t.Errorf("the first group is %+v", mixed)
	}
	if waived := groups[1]; waived.ID != "3aabfae43b" || waived.IsBug() || waived.Class() != "waived" || waived.Count != 2 {
		t.Errorf("the second group is %+v", waived)
	}
}
