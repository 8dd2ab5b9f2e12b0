package record

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

func describe(s *step.Step) string {
	changed := ir.Diff(s.Before, s.After)
	return fmt.Sprintln(s.Pass, s.Pipeline, s.Function, slices.Sorted(slices.Values(changed.Funcs)), slices.Sorted(slices.Values(changed.Globals)))
}

// The dumps are opt's own account of each step, so they test the plugin's text as well.
func TestBothRecordersGiveTheSameSteps(t *testing.T) {
	for _, release := range []string{newest, older} {
		m := compiled(t, release)
		request := step.Request{Pipeline: "default<O3>"}
		plugin, _ := record(t, optimizer(t, release, Plugin), m, request)
		dumps, _ := record(t, optimizer(t, release, Dumps), m, request)
		if len(plugin) != len(dumps) {
			t.Errorf("LLVM %s: %d steps from the plugin, %d from dumps", release, len(plugin), len(dumps))
		}
		passes := map[string]bool{}
		for i := range min(len(plugin), len(dumps)) {
			if describe(plugin[i]) != describe(dumps[i]) || !maps.Equal(contents(plugin[i].After), contents(dumps[i].After)) {
				t.Fatalf("LLVM %s, step %d:\nplugin: %sdumps: %s", release, i+1, describe(plugin[i]), describe(dumps[i]))
			}
			passes[plugin[i].Pass] = true
		}
		for _, trap := range []string{"inline", "argpromotion", "globalopt", "loop-deletion", "loop-unroll-full", "lcssa"} {
			if !passes[trap] {
				t.Errorf("LLVM %s: no step of %s", release, trap)
			}
		}
	}
}

func TestRecordingLeavesThePipelineAlone(t *testing.T) {
	check := func(release, path, pipeline string) {
		steps, last := record(t, optimizer(t, release, Plugin), testkit.Module(t, path), step.Request{Pipeline: pipeline})
		if last.String() != testkit.Run(t, "opt-"+release, "-S", "-passes="+pipeline, path) {
			t.Errorf("LLVM %s, %s: the last module is not plain opt's", release, path)
		}
		reached, want := contents(steps[len(steps)-1].After), contents(last)
		for _, f := range last.Funcs() {
			if reached[f.Name] != want[f.Name] {
				t.Errorf("LLVM %s, %s: the steps do not end in opt's @%s", release, path, f.Name)
			}
		}
	}
	check(newest, testkit.Csmith(t, 7), "default<O2>")
	for _, release := range []string{newest, older} {
		debug := compiled(t, release, "-g")
		check(release, testkit.WriteFile(t, "debug.ll", debug.String()), "default<O3>")
	}
}

func TestEveryStepIsAProgram(t *testing.T) {
	m := compiled(t, newest, "-g")
	const never = "_ZL5neverPii"
	want := testkit.Lli(t, newest, m)
	steps, last := record(t, optimizer(t, newest, Plugin), m, step.Request{Pipeline: "default<O3>", Skip: map[string]bool{never: true}})
	for i, s := range steps {
		if err := verify.Module(s.After); err != nil {
			t.Fatalf("after %s: %v", describe(s), err)
		}
		if f := definition(s.After, never); f != nil && f.NumInstrs() != 1 {
			t.Fatalf("after %s: a skipped function has a body", describe(s))
		}
		if text := s.After.String(); strings.Contains(text, `"weighbridge"`) || !strings.Contains(text, "!DILocation(line: 28,") {
			t.Fatalf("after %s: a tag shows, or the user's locations do not", describe(s))
		}
		if i%16 == 0 || i == len(steps)-1 || s.Pass == "argpromotion" {
			if got := testkit.Lli(t, newest, s.After); got != want {
				t.Fatalf("after %s: the program prints %q, not %q", describe(s), got, want)
			}
		}
	}
	if plain, err := optimizer(t, newest, Plugin).Optimize(t.Context(), m, "default<O3>"); err != nil || plain.String() != last.String() {
		t.Errorf("skipping changed the last module (%v)", err)
	}
}

func TestNumbersThatShiftAndNamesThatMove(t *testing.T) {
	m := testkit.Module(t, "internal/llvm/record/testdata/unnamed.ll")
	const pipeline = "globaldce,function(instcombine),mergefunc,function(simplifycfg)"
	for _, recorder := range []Recorder{Plugin, Dumps} {
		o := New(find(t, older), Options{Recorder: recorder, Flags: []string{"-mergefunc-use-aliases"}})
		steps, last := record(t, o, m, step.Request{Pipeline: pipeline})
		for _, s := range steps {
			if got := testkit.Lli(t, older, s.After); got != "8\n" || !strings.Contains(s.After.String(), "the user's own") {
				t.Errorf("%s, after %s: it prints %q, or has lost its annotation", recorder, describe(s), got)
			}
		}
		if end := steps[len(steps)-1].After; end.Func("twin.b") != nil || end.Global("twin.b") == nil {
			t.Errorf("%s: @twin.b did not become an alias", recorder)
		}
		if plain, err := o.Optimize(t.Context(), m, pipeline); err != nil || plain.String() != last.String() {
			t.Errorf("%s: the last module is not plain opt's (%v)", recorder, err)
		}
	}
}

func TestPipelineReplaysTheStep(t *testing.T) {
	for _, release := range []string{newest, older} {
		o := optimizer(t, release, Plugin)
		steps, _ := record(t, o, compiled(t, release), step.Request{Pipeline: "default<O2>"})
		tried := map[string]bool{}
		for _, s := range steps {
			// A replay runs a pass on every loop and SCC, and the step on only one.
			if tried[s.Pipeline] || len(s.Changes) == 0 || s.Changes[0].After == nil {
				continue
			}
			tried[s.Pipeline] = true
			again, _ := record(t, o, s.Before, step.Request{Pipeline: s.Pipeline})
			want := s.Changes[0].After
			if !slices.ContainsFunc(again, func(r *step.Step) bool {
				return r.Pass == s.Pass && r.After.Func(want.Name) != nil && slices.Equal(operations(r.After.Func(want.Name)), operations(want))
			}) {
				t.Errorf("LLVM %s: %s does not replay step %d on @%s", release, s.Pipeline, s.Index, want.Name)
			}
		}
		if want := "require<globals-aa>,require<profile-summary>,function(loop(indvars))"; !tried[want] {
			t.Errorf("LLVM %s: no step is %s", release, want)
		}
	}
}

// operations lists what a function does. Names are left out: their suffixes depend on the earlier passes.
func operations(f *ir.Function) []string {
	var list []string
	for in := range f.Instrs() {
		list = append(list, fmt.Sprint(in.Block.Index, in.Op, in.Typ, in.Pred))
	}
	return list
}

func TestBarePassNamesGetTheirAdaptors(t *testing.T) {
	for _, recorder := range []Recorder{Plugin, Dumps} {
		steps, _ := record(t, optimizer(t, older, recorder), sample(t, "loop-rotate-multi-exit"), step.Request{Pipeline: "loop-rotate"})
		if s := steps[len(steps)-1]; s.Pass != "loop-rotate" || s.Pipeline != "function(loop(loop-rotate))" {
			t.Errorf("%s: got %s", recorder, describe(s))
		}
	}
}

func TestInliningChangesTheCalleeEvenFromASkippedCaller(t *testing.T) {
	for _, skip := range []map[string]bool{nil, {"main": true}} {
		m := testkit.Parse(t, strings.ReplaceAll(sample(t, "inline-two-call-sites").String(), "define internal", "define"))
		m = profile.Annotate(m, profile.ModuleCounts{"sign": {200, 100, 100}, "main": {1, 99, 1}}) // the inliner wants a summary
		steps, last := record(t, optimizer(t, newest, Plugin), m, step.Request{Pipeline: "require<profile-summary>,cgscc(inline)", Skip: skip})
		s, want := steps[len(steps)-1], contents(last)
		outside := 0
		for _, change := range s.Changes {
			if f := change.After; f != nil && f.Name != s.Function && contents(s.After)[f.Name] == want[f.Name] {
				outside++
			}
		}
		if s.Pass != "inline" || s.Function != "main" || outside == 0 {
			t.Errorf("skipping %v: got %s", skip, describe(s))
		}
	}
}

func TestObserverEndsTheRecording(t *testing.T) {
	enough := errors.New("enough")
	for _, recorder := range []Recorder{Plugin, Dumps} {
		o, m := optimizer(t, newest, recorder), sample(t, "inline-two-call-sites")
		request := step.Request{Pipeline: "default<O2>", Step: func(*step.Step) error { return enough }}
		if _, err := o.Record(t.Context(), m, request); !errors.Is(err, enough) {
			t.Errorf("%s: got %v", recorder, err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		request.Step = func(*step.Step) error { cancel(); return nil }
		if _, err := o.Record(ctx, m, request); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", recorder, err)
		}
		cancel()
	}
}

// InstCombine looks at whether the phi has any metadata when it gives the new add a location.
func TestATagDoesNotCostALocation(t *testing.T) {
	path := testkit.Path(t, "internal/llvm/record/testdata/unlocated.ll")
	_, last := record(t, optimizer(t, older, Plugin), testkit.Module(t, path), step.Request{Pipeline: "instcombine"})
	if want := testkit.Run(t, "opt-"+older, "-S", "-passes=instcombine", path); last.String() != want || !strings.Contains(want, ", 1, !dbg") {
		t.Errorf("got\n%v\nwant\n%s", last, want)
	}
}
