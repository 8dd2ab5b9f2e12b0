package pass_test

import (
	"context"
	"math/big"
	"slices"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/pass"
	"weighbridge/internal/profile"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func optimize(t failer, m *ir.Module, pipeline string) *ir.Module {
	t.Helper()
	after, err := pass.NewOptimizer(pass.Options{VerifyEach: true}).Optimize(context.Background(), m, pipeline)
	if err != nil {
		t.Fatalf("%s: %v", pipeline, err)
	}
	return after
}

func interpret(t failer, m *ir.Module) engine.Result {
	t.Helper()
	runner := interp.New(engine.Options{})
	defer runner.Close()
	results, err := runner.Run(context.Background(), []*ir.Module{m})
	if err == nil {
		err = results[0].Err
	}
	if err != nil {
		t.Fatalf("%v in\n%s", err, m)
	}
	return results[0]
}

// weights returns the weights of a function's sites of one kind, in order; nil stands for a site without.
func weights(f *ir.Function, kind profile.SiteKind) (all [][]uint64) {
	for _, site := range profile.Sites(f) {
		if site.Kind == kind {
			all = append(all, profile.ClaimOf(site).Weights)
		}
	}
	return all
}

func sameWeights(a, b [][]uint64) bool { return slices.EqualFunc(a, b, slices.Equal) }

// requireSameEffects checks that the weights conserve flow: by them, stores run as often as before.
func requireSameEffects(t failer, before, after *ir.Function) {
	t.Helper()
	stores := func(f *ir.Function) float64 {
		counts, sum := freq.Claimed(f), new(big.Rat)
		for in := range f.Instrs() {
			if in.Op != ir.OpStore {
				continue
			}
			if counts.Blocks[in.Block.Index] == nil {
				t.Fatalf("the weights leave the count of %%%s open in\n%s\nwhich was\n%s", in.Block.Name, f, before)
			}
			sum.Add(sum, counts.Blocks[in.Block.Index])
		}
		total, _ := sum.Float64()
		return total
	}
	if want, got := stores(before), stores(after); got < want*0.99 || got > want*1.01 {
		t.Fatalf("by their weights, %g stores run in\n%s\nbut %g in\n%s", want, before, got, after)
	}
}
