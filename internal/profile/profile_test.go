package profile_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

func TestClaimsAreReadInEveryForm(t *testing.T) {
	for node, want := range map[string]profile.Claim{
		`!{!"branch_weights", i32 -1, i64 7}`:             {Kind: profile.Weights, Weights: []uint64{4294967295, 7}},
		`!{!"branch_weights", !"expected", i32 1, i32 9}`: {Kind: profile.Expected, Weights: []uint64{1, 9}},
		`!{!"unknown", !"globalopt"}`:                     {Kind: profile.Unknown},
		`!{!"unknown"}`:                                   {Kind: profile.Unknown},
		`!{!"branch_weights", i32 5}`:                     {},
		`!{!"VP", i32 0, i64 5, i64 9}`:                   {},
	} {
		f := testkit.Parse(t, "define i8 @f(i1 %c) {\n  %s = select i1 %c, i8 1, i8 2, !prof "+node+"\n  ret i8 %s\n}").Func("f")
		if got := profile.ClaimOf(profile.Sites(f)[1]); !reflect.DeepEqual(got, want) {
			t.Errorf("%s reads as %v", node, got)
		}
	}
	for node, want := range map[string]profile.Claim{
		`!{!"function_entry_count", i64 3, i64 77}`:   {Kind: profile.Weights, Weights: []uint64{3}},
		`!{!"synthetic_function_entry_count", i64 4}`: {Kind: profile.Expected, Weights: []uint64{4}},
		`!{!"function_entry_count", i64 -1}`:          {Kind: profile.Unknown},
	} {
		f := testkit.Parse(t, "define void @f() !prof "+node+" {\n  ret void\n}").Func("f")
		if got := profile.EntryClaim(f); !reflect.DeepEqual(got, want) {
			t.Errorf("%s reads as %v", node, got)
		}
	}
}

func TestError(t *testing.T) {
	for _, c := range []struct {
		weights, counts []uint64
		want            float64
	}{
		{[]uint64{300, 250}, []uint64{1, 11}, 300.0/550 - 1.0/12},
		{[]uint64{0, 0}, []uint64{9, 1}, 0.4},
		{[]uint64{1, 0}, []uint64{0, 0}, 0},
		{[]uint64{101}, []uint64{1}, 100.0 / 101},
	} {
		if got := profile.Error(profile.Claim{Kind: profile.Weights, Weights: c.weights}, c.counts); math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%v against %v has the error %v, want %v", c.weights, c.counts, got, c.want)
		}
	}
	if profile.Exceeds(profile.Error(profile.Claim{Weights: []uint64{55, 45}}, []uint64{1, 1}), 0.05) {
		t.Error("an error of exactly the tolerance is off")
	}
}

func TestFittedWeightsKeepTheirRatio(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := rapid.SliceOfN(rapid.Uint64(), 2, 5).Draw(t, "counts")
		fitted := profile.Fit(counts)
		for i, weight := range fitted {
			if weight > math.MaxUint32 || (weight == 0) != (counts[i] == 0) {
				t.Fatalf("%d became %d", counts[i], weight)
			}
		}
		if err := profile.Error(profile.Claim{Weights: fitted}, counts); err > 1e-8 {
			t.Fatalf("the error is %v", err)
		}
	})
}

func TestLLVMTellsHotFromColdByTheSummary(t *testing.T) {
	m := testkit.Parse(t, "define void @often() {\n  ret void\n}\ndefine void @once() {\n  ret void\n}\n")
	counts := profile.ModuleCounts{"often": {5_000_000}, "once": {1}}
	annotated := profile.Annotate(profile.Annotate(m, profile.ModuleCounts{"once": {9}}), counts)
	if summary := profile.ReadSummary(testkit.Parse(t, annotated.String())); summary.HotCount() != 5_000_000 || summary.TotalCount != 5_000_001 {
		t.Errorf("the summary is %+v", summary)
	}
	printed := testkit.Run(t, "sh", "-c", `"$0" -disable-output -passes=print-profile-summary "$1" 2>&1`,
		testkit.Tool(t, "opt"), testkit.WriteFile(t, "annotated.ll", annotated.String()))
	if !strings.Contains(printed, "often :hot entry") || !strings.Contains(printed, "once :cold entry") {
		t.Errorf("LLVM says:\n%s", printed)
	}
}

func TestHintsAreNoProfile(t *testing.T) {
	for weights, want := range map[string]bool{
		`i32 2000, i32 1`: false, `i32 1, i32 1048575`: false, `i32 1, i32 1023`: false, `!"expected", i32 9, i32 1`: false, `i32 9, i32 1`: true,
	} {
		m := testkit.Parse(t, "define i8 @f(i1 %c) {\n  %s = select i1 %c, i8 1, i8 2, !prof !{!\"branch_weights\", "+weights+"}\n  ret i8 %s\n}")
		if profile.Present(m) != want {
			t.Errorf("Present is not %v with the weights %s", want, weights)
		}
	}
}
