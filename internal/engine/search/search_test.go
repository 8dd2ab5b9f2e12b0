package search_test

import (
	"reflect"
	"slices"
	"testing"

	"weighbridge/internal/engine/interp"
	"weighbridge/internal/engine/search"
	"weighbridge/internal/testkit"
)

// No guess gets through these tests: the constants are in a callee, or worked out from other inputs.
const locks = `
declare i32 @input()
declare i32 @strcmp(ptr, ptr)
@word = constant [7 x i8] c"sesame\00"

define i1 @is(i32 %x, i32 %key) {
  %same = icmp eq i32 %x, %key
  %s = select i1 %same, i1 true, i1 false
  ret i1 %s
}

define void @f(ptr %p, i32 %n) {
entry:
  %q = load ptr, ptr %p
  %tag = load i32, ptr %q
  %first = call i1 @is(i32 %tag, i32 918273)
  br i1 %first, label %second, label %end
second:
  %v = call i32 @input()
  %sum = add i32 %tag, 5555
  %matches = icmp eq i32 %v, %sum
  br i1 %matches, label %third, label %end
third:
  %at = getelementptr i8, ptr %p, i64 64
  %order = call i32 @strcmp(ptr %at, ptr @word)
  %equal = icmp eq i32 %order, 0
  br i1 %equal, label %loop, label %end
loop:
  %i = phi i32 [ 0, %third ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}`

func TestASearchGetsDeepAndVariesTripCounts(t *testing.T) {
	m := testkit.Parse(t, locks)
	for seed := range uint64(5) {
		options := search.Options{Seed: seed, Patience: 1000, Targets: m.Func("f").Blocks[3:4]}
		result := search.Inputs(t.Context(), interp.NewLoader().Load(m), "f", options)
		var repeats []uint64
		for _, trial := range result.Trials {
			if counts := trial.Outcome.Counts["f"]; counts[8] > 0 {
				repeats = append(repeats, counts[7])
			}
		}
		if len(repeats) < 10 || slices.Min(repeats) > 0 || slices.Max(repeats) < 64 {
			t.Errorf("seed %d: the loop repeats %v times", seed, repeats)
		}
		if again := search.Inputs(t.Context(), interp.NewLoader().Load(m), "f", options); !reflect.DeepEqual(again.Trials, result.Trials) {
			t.Errorf("seed %d: a second search finds other calls", seed)
		}
	}
}

func TestTheBudgetEndsASearch(t *testing.T) {
	m := testkit.Parse(t, "define void @f() {\n br label %l\nl:\n br label %l\n}")
	result := search.Inputs(t.Context(), interp.NewLoader().Load(m), "f", search.Options{Budget: 50_000})
	if len(result.Trials) > 0 || result.Endings[interp.OutOfFuel] == 0 || result.Steps > 51_000 || result.Err == nil {
		t.Errorf("%+v", result)
	}
}
