package check_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"weighbridge/internal/finding"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

func TestBoundsHoldWhereInliningMakesAnExceptionLand(t *testing.T) {
	options := optionsFor(t, "default<O2>", "native", record.Plugin)
	options.Audit = true
	report := mustCheck(t, fromC(t, "internal/check/testdata/pads.cpp"), options)
	if sum := reach(report, anyPass); report.Unsound > 0 || sum.Unsolved > 0 || sum.Tested == 0 {
		t.Errorf("%+v; outside their bounds: %+v", sum, report.Audit.Outside)
	}
}

func TestBoundsHoldWhereAVectorLoopHidesAnInvariantTest(t *testing.T) {
	audited(t, fromC(t, "internal/check/testdata/invariant.c"), "default<O2>")
}

func TestBoundsHoldWhereALoopIsCopiedOrCodeOutlined(t *testing.T) {
	// This profile has no ProfileSummary, with which partial-inliner would leave the hot calls alone.
	m := testkit.Parse(t, testkit.Run(t, testkit.Path(t, "tools/profiled-ir"), testkit.Path(t, "internal/check/testdata/kernels.c")))
	for _, pipeline := range []string{
		"function(loop(loop-rotate),loop(loop-rotate),loop-unroll)",
		"function(loop-mssa(licm),loop(loop-rotate),loop(indvars),loop-mssa(simple-loop-unswitch<nontrivial>))",
		"partial-inliner",
		"default<O3>",
	} {
		t.Run(pipeline, func(t *testing.T) {
			if sum := reach(audited(t, m, pipeline), anyPass); sum.Unsolved > 0 {
				t.Errorf("some functions could not be followed: %+v", sum)
			}
		})
	}
}

// randomPipeline puts passes in an order that no standard pipeline has, so that each meets unusual input.
func randomPipeline(random *rand.Rand) string {
	wrapped := map[string]string{
		"%s": "globalopt ipsccp cgscc(inline) cgscc(argpromotion) cgscc(function-attrs) mergefunc partial-inliner hotcoldsplit",
		"function(%s)": "instcombine<no-verify-fixpoint> simplifycfg simplifycfg<hoist-common-insts;sink-common-insts;switch-to-lookup> " +
			"gvn gvn-hoist gvn-sink sccp jump-threading dfa-jump-threading correlated-propagation tailcallelim lower-switch " +
			"loop-unroll loop-vectorize loop-distribute irce callsite-splitting flatten-cfg fix-irreducible",
		"function(loop(%s))":      "loop-rotate indvars loop-deletion loop-idiom loop-unroll-full loop-simplifycfg loop-bound-split",
		"function(loop-mssa(%s))": "licm simple-loop-unswitch<nontrivial>",
	}
	wrappers := []string{"%s", "function(%s)", "function(%s)", "function(loop(%s))", "function(loop(%s))", "function(loop-mssa(%s))"}
	passes := make([]string, 12)
	for i := range passes {
		wrapper := wrappers[random.IntN(len(wrappers))]
		choices := strings.Fields(wrapped[wrapper])
		passes[i] = strings.Replace(wrapper, "%s", choices[random.IntN(len(choices))], 1)
	}
	return strings.Join(passes, ",")
}

func TestBoundsHoldOverRandomPipelines(t *testing.T) {
	m, random := fromC(t, "internal/check/testdata/kernels.c"), rand.New(rand.NewPCG(1, 1))
	for range 16 {
		pipeline := randomPipeline(random)
		t.Run(pipeline, func(t *testing.T) { audited(t, m, pipeline) })
	}
}

func TestBoundsHoldBetweenFilesThatAreAWholePipelineApart(t *testing.T) {
	for _, seed := range []int{2, 3, 9} {
		path := testkit.Csmith(t, seed)
		options := interpreted(t, "")
		options.Optimizer, options.Audit = step.Given{After: testkit.Parse(t, testkit.Opt(t, path, "default<O2>"))}, true
		if report := mustCheck(t, testkit.Module(t, path), options); report.Unsound > 0 || reach(report, anyPass).Tested == 0 {
			t.Errorf("seed %d: %+v", seed, report.Audit)
		}
	}
}

func TestBoundsHoldOverEveryStepOfRandomPrograms(t *testing.T) {
	var sum finding.Reach
	for seed, pipeline := range map[int]string{1: "default<O2>", 5: "default<O2>", 8: "default<O3>", 12: "default<O2>", 7: "default<O2>"} {
		report := audited(t, testkit.Module(t, testkit.Csmith(t, seed)), pipeline)
		sum = sum.Plus(reach(report, func(pass string) bool { return pass != "inline" }))
	}
	if 2*sum.Narrow <= sum.Changed {
		t.Errorf("only %d of %d changed sites have narrow bounds", sum.Narrow, sum.Changed)
	}
}
