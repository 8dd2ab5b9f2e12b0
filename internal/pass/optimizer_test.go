package pass_test

import (
	"context"
	"errors"
	"testing"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

func TestStepsChainAndReplay(t *testing.T) {
	m := testkit.Module(t, testkit.Csmith(t, 3))
	input := m.String()
	var last *ir.Module
	passes := make(map[string]bool)
	result, err := pass.NewOptimizer(pass.Options{}).Record(t.Context(), m, step.Request{
		Pipeline: "globalopt,jump-threading,loop-rotate",
		Start:    func(m *ir.Module) error { last = m; return nil },
		Step: func(s *step.Step) error {
			if s.Before != last {
				t.Errorf("step %d does not start where the last one ended", s.Index)
			}
			last, passes[s.Pass] = s.After, true
			if changed := ir.Diff(s.Before, s.After).Funcs; len(changed) != len(s.Changes) {
				t.Errorf("step %d changed %v but reports %d changes", s.Index, changed, len(s.Changes))
			}
			replayed := optimize(t, s.Before, s.Pipeline)
			for _, change := range s.Changes {
				checkOrigins(t, change)
				if replayed.Func(change.After.Name).String() != change.After.String() {
					t.Errorf("%s does not replay step %d", s.Pipeline, s.Index)
				}
			}
			return nil
		},
	})
	if err != nil || result != last || !passes["jump-threading"] || !passes["loop-rotate"] {
		t.Errorf("got %v after steps of %v; the result is the last step's: %v", err, passes, result == last)
	}
	if m.String() != input {
		t.Error("the input was edited")
	}
}

// checkOrigins checks that each site of a function pass has an origin, and that no instruction is kept twice.
func checkOrigins(t *testing.T, change step.Change) {
	t.Helper()
	var before []*ir.Instr
	for in := range change.Before.Instrs() {
		before = append(before, in)
	}
	kept := make(map[int32]bool)
	for in := range change.After.Instrs() {
		origin := change.Origins.At(in.Index)
		if in.Op == ir.OpBr && len(in.Blocks) == 2 && origin.Func == "" {
			t.Errorf("%s has no origin", in)
		}
		if origin.Same && (kept[origin.Index] || before[origin.Index].Op != in.Op) {
			t.Errorf("%s is said to be %s", in, before[origin.Index])
		}
		kept[origin.Index] = kept[origin.Index] || origin.Same
	}
}

func TestFedWeightsReachTheNextPass(t *testing.T) {
	m := testkit.Module(t, "testdata/cases/globalopt-then-jump-threading.ll")
	fed := profile.Claim{Kind: profile.Weights, Weights: []uint64{85, 5}}
	result, err := pass.NewOptimizer(pass.Options{}).Record(t.Context(), m, step.Request{
		Pipeline: "globalopt,jump-threading",
		Feed: func(s *step.Step) (weights []step.Weights, err error) {
			for _, site := range profile.Sites(s.After.Func("f")) {
				if site.Kind == profile.Select {
					weights = append(weights, step.Weights{Site: site, Claim: fed})
				}
			}
			return weights, nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := weights(result.Func("f"), profile.Branch), [][]uint64{{90, 10}, {85, 5}, {5, 5}}; !sameWeights(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRecordingEndsAtAnErrorOrCancellation(t *testing.T) {
	m, optimizer := testkit.Module(t, "testdata/cases/loop-rotate-multi-exit.ll"), pass.NewOptimizer(pass.Options{})
	enough := errors.New("enough")
	request := step.Request{Pipeline: "loop-rotate", Step: func(*step.Step) error { return enough }}
	if _, err := optimizer.Record(t.Context(), m, request); !errors.Is(err, enough) {
		t.Errorf("got %v, want the observer's error", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := optimizer.Optimize(ctx, m, "loop-rotate"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want cancellation", err)
	}
}
