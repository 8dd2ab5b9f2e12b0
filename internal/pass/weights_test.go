package pass_test

import (
	"testing"

	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

func TestDerivableCasesLeaveNothingOff(t *testing.T) {
	for name, pipeline := range map[string]string{
		"loop-rotate-multi-exit":           "loop-rotate",
		"loop-rotate-clean-constant-start": "loop-rotate",
		"globalopt-load-in-other-function": "globalopt",
		"globalopt-store-in-callee":        "globalopt",
		"globalopt-then-jump-threading":    "globalopt,jump-threading",
		"simplifycfg-thread-known-value":   "jump-threading",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := testkit.Module(t, "testdata/cases/"+name+".ll")
			after := optimize(t, m, pipeline)
			if after.String() == m.String() {
				t.Fatal("nothing changed")
			}
			if off := testkit.Truth(t, write(t, after)).Off(); len(off) > 0 {
				t.Errorf("off: %v in\n%s", off, after)
			}
		})
	}
}

func TestWeights(t *testing.T) {
	for _, c := range []struct {
		file, pipeline string
		kind           profile.SiteKind
		want           [][]uint64
	}{
		{"internal/pass/testdata/guard-settled-on-arrival.ll", "loop-rotate", profile.Branch, [][]uint64{{10, 70}, {40, 10}, {40, 0}, {70, 10}}},
		{"internal/pass/testdata/store-on-every-path-that-ran.ll", "globalopt", profile.Select, [][]uint64{{0, 1}, {1, 0}}},
		{"internal/pass/testdata/ratios-only.ll", "loop-rotate", profile.Branch, [][]uint64{nil, {8, 1}, {1, 1}}},
		{"testdata/cases/globalopt-store-midway.ll", "globalopt", profile.Select, [][]uint64{nil}},
		{"testdata/cases/globalopt-then-jump-threading.ll", "globalopt,jump-threading", profile.Branch, [][]uint64{{90, 10}, {90, 0}, {0, 10}}},
		{"testdata/cases/loop-rotate-multi-exit-guard.ll", "loop-rotate", profile.Branch, [][]uint64{{100, 0}, {50, 100}, {50, 50}}},
	} {
		after := optimize(t, testkit.Module(t, c.file), c.pipeline)
		if got := weights(after.Func("f"), c.kind); !sameWeights(got, c.want) {
			t.Errorf("%s: got %v, want %v in\n%s", c.file, got, c.want, after.Func("f"))
		}
	}
}
