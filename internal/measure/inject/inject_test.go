package inject_test

import (
	"regexp"
	"slices"
	"testing"

	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/inject"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

func injected(t *testing.T, text string) *inject.Result {
	t.Helper()
	result, err := inject.Profile(t.Context(), testkit.Parse(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// claims returns the weights of a function's sites, the entry first.
func claims(m *ir.Module, name string) (weights [][]uint64) {
	for _, site := range profile.Sites(m.Func(name)) {
		weights = append(weights, profile.ClaimOf(site).Weights)
	}
	return weights
}

const facts = `
target datalayout = "e-p:32:32"
@table = internal constant [2 x ptr] [ptr @counted, ptr null]
declare i32 @input()
define void @counted() {
  ret void
}
define internal void @leaf(i32 %k) {
  %three = icmp eq i32 %k, 3
  %s = select i1 %three, i32 1, i32 2
  ret void
}
define void @f(i32 %x, ptr %p) {
entry:
  %rare = icmp eq i32 %x, 123456
  %first = select i1 %rare, i32 1, i32 2
  %same = icmp ne i32 %x, 123456
  %second = select i1 %same, i32 1, i32 2
  %never = select i1 false, i32 1, i32 2
  %big = icmp sgt i32 %x, 10
  br i1 %big, label %implied, label %loop
implied:
  %positive = icmp sgt i32 %x, 0
  %third = select i1 %positive, i32 1, i32 2
  store i32 7, ptr %p
  %loaded = load i32, ptr %p
  %seven = icmp eq i32 %loaded, 7
  br i1 %seven, label %loop, label %end
loop:
  %i = phi i32 [ 0, %entry ], [ 0, %implied ], [ %next, %loop ]
  call void @leaf(i32 %i)
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %pick
pick:
  %v = call i32 @input()
  switch i32 %v, label %dead [ i32 900, label %end
                               i32 -5, label %end ]
dead:
  unreachable
end:
  ret void
}
`

func TestWeightsObeyTheFacts(t *testing.T) {
	m := injected(t, facts).Module
	w := claims(m, "f")
	calls := w[0][0]
	for fact, holds := range map[string]bool{
		"a rare value is tried":          w[1][0] > 0 && w[1][1] > 0 && w[1][0] != w[1][1],
		"equal conditions agree":         slices.Equal(w[2], []uint64{w[1][1], w[1][0]}),
		"a constant is constant":         slices.Equal(w[3], []uint64{0, calls}),
		"one condition implies another":  w[4][0] > 0 && slices.Equal(w[5], []uint64{w[4][0], 0}),
		"a load sees the store":          slices.Equal(w[6], []uint64{w[4][0], 0}),
		"the trip count is eight":        slices.Equal(w[7], []uint64{7 * calls, calls}),
		"unreachable is not reached":     w[8][0] == 0 && w[8][1] > 0 && w[8][2] > 0,
		"a callee runs as it is called":  claims(m, "leaf")[0][0] == 8*calls,
		"a callee sees its own argument": slices.Equal(claims(m, "leaf")[1], []uint64{calls, 7 * calls}),
	} {
		if !holds {
			t.Errorf("not so: %s; the weights are %v", fact, w)
		}
	}
	if again := injected(t, facts).Module; again.String() != m.String() {
		t.Error("a second injection gives other weights")
	}
}

func TestProfiledAndEndlessFunctionsGetNone(t *testing.T) {
	result := injected(t, `
define void @has() !prof !{!"function_entry_count", i64 5} {
  ret void
}
define void @spins() {
  br label %again
again:
  br label %again
}
define void @recurses() {
  call void @recurses()
  ret void
}`)
	if len(result.Injected) != 0 || !result.Failed["spins"] || !result.Failed["recurses"] || claims(result.Module, "has")[0][0] != 5 {
		t.Errorf("injected %v, failed %v", result.Injected, result.Failed)
	}
}

func TestInjectedProfilesNeverContradictThemselves(t *testing.T) {
	for i, c := range testkit.Cases(t) {
		if i%4 != 0 {
			continue
		}
		path := c.Path
		text := regexp.MustCompile(`,? !prof !\d+`).ReplaceAllString(testkit.ReadFile(t, path), "")
		result := injected(t, regexp.MustCompile(`define internal`).ReplaceAllString(text, "define"))
		p, err := premise.Read(result.Module, premise.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if len(result.Injected) == 0 || len(p.Contradictions) > 0 {
			t.Errorf("%s: %d functions got a profile, with contradictions %v", path, len(result.Injected), p.Contradictions)
		}
	}
}

func TestTheCallsAddUpToTheProfile(t *testing.T) {
	result := injected(t, facts)
	module, sum := interp.NewLoader().Load(result.Module), make([]uint64, 18)
	for _, call := range result.Calls {
		outcome := module.Replay(call.Input, 2*call.Outcome.Steps)
		if !outcome.Agrees(call.Outcome) {
			t.Fatalf("%+v is replayed as %+v", call, outcome)
		}
		for slot, n := range outcome.Counts["f"] {
			sum[slot] += n * call.Repeats
		}
	}
	if want := slices.Concat(claims(result.Module, "f")...); !slices.Equal(sum, want) {
		t.Errorf("the calls give %v, and the weights are %v", sum, want)
	}
}

func TestAConstantExpressionIsAnOperand(t *testing.T) {
	result := injected(t, testkit.ReadFile(t, "internal/measure/inject/testdata/constant-expression.ll"))
	if len(result.Injected) == 0 || len(result.Failed) > 0 {
		t.Errorf("injected %v, failed %v", result.Injected, result.Failed)
	}
}
