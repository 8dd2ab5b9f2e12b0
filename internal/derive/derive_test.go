package derive_test

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync"
	"testing"

	"weighbridge/internal/derive"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

var llvm22 = sync.OnceValues(func() (*toolchain.Toolchain, error) { return toolchain.Find(context.Background(), "opt-22") })

func measure(t *testing.T, m *ir.Module) profile.ModuleCounts {
	t.Helper()
	results, err := interp.New(engine.Options{}).Run(t.Context(), []*ir.Module{m})
	if err != nil || results[0].Err != nil {
		t.Fatal(err, results[0].Err)
	}
	return results[0].Counts
}

func mustDerive(t *testing.T, s *step.Step, premises derive.Premises) *derive.Result {
	t.Helper()
	result, err := derive.Step(s, premises)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestPremisesCarriedThroughAPipelineHoldAtItsEnd(t *testing.T) {
	exact, all := 0, 0
	for _, seed := range []int{2, 3, 4, 9} {
		m := testkit.Module(t, testkit.Csmith(t, seed))
		counts := measure(t, m)
		exits, err := derive.FindExits(m, derive.Measured(counts, nil))
		if err != nil {
			t.Fatal(err)
		}
		last, premises := carry(t, m, "default<O2>", derive.Measured(counts, exits))
		for name, measured := range measure(t, last) {
			for slot, n := range measured {
				known := premises.Of(name).At(slot)
				if !known.Contains(n) {
					t.Errorf("seed %d: slot %d of @%s ran %d times, not %v", seed, slot, name, n, known)
				}
				if all++; known.Exact() {
					exact++
				}
			}
		}
	}
	if 2*exact <= all {
		t.Errorf("only %d of %d counts are still exact", exact, all)
	}
}

func TestRatiosAloneGiveExactShares(t *testing.T) {
	open := derive.Interval{High: derive.Unbounded}
	known := &derive.Known{
		Counts: []derive.Interval{{Low: 1, High: derive.Unbounded}, open, open, open, open},
		Ratios: map[int][]uint64{1: {3, 2}, 3: {7, 3}},
	}
	m := testkit.Module(t, "testdata/cases/simplifycfg-thread-known-value.ll")
	_, premises := carry(t, m, "simplifycfg", derive.Premises{}.With(map[string]*derive.Known{"f": known}))
	if got := premises.Of("f").Ratios; !slices.Equal(got[1], []uint64{3, 2}) || !slices.Equal(got[3], []uint64{1, 3}) {
		t.Errorf("the ratios are %v, want 3:2 and 1:3", got)
	}
}

// edit returns the step between two versions of @f, whose origins are left to be guessed.
func edit(t *testing.T, before, after string) *step.Step {
	t.Helper()
	s := &step.Step{Index: 1, Before: testkit.Parse(t, before), After: testkit.Parse(t, after)}
	s.Changes = []step.Change{{Before: s.Before.Func("f"), After: s.After.Func("f")}}
	return s
}

const guardedCall = `declare void @other()
define void @f(i1 %c, i32 %x) {
entry:
  br i1 %c, label %yes, label %exit
yes:
  call void @other()
  NEW
  br label %exit
exit:
  ret void
}`

func TestACallThatMayNotReturnLeaks(t *testing.T) {
	s := edit(t, strings.Replace(guardedCall, "NEW", "", 1), strings.Replace(guardedCall, "NEW", "%pick = select i1 %c, i32 %x, i32 0", 1))
	pick := profile.Sites(s.After.Func("f"))[2]
	counts := profile.ModuleCounts{"f": {10, 7, 3}}
	if b := mustDerive(t, s, derive.Measured(counts, nil)).Bounds(pick); b.Runs() || b.Counts[0] != (derive.Interval{High: 7}) || !b.Narrow(0.05) {
		t.Errorf("past an unknown call the bounds are %v, want (0 to 7):0", b.Counts)
	}
	if b := mustDerive(t, s, derive.Measured(counts, derive.AssumeReturns())).Bounds(pick); !slices.Equal(b.Ratio(), []uint64{7, 0}) || !b.Runs() {
		t.Errorf("past a call that returns the bounds are %v, want 7:0", b.Counts)
	}
}

func TestContradictoryPremisesBoundNothing(t *testing.T) {
	s := edit(t, strings.Replace(guardedCall, "NEW", "", 1), strings.Replace(guardedCall, "NEW", "%pick = select i1 %c, i32 %x, i32 0", 1))
	result := mustDerive(t, s, derive.Measured(profile.ModuleCounts{"f": {10, 70, 3}}, derive.AssumeReturns()))
	if b := result.Bounds(profile.Sites(s.After.Func("f"))[2]); result.Limit("f") != derive.Contradictory || b.Narrow(0.5) || b.Runs() {
		t.Errorf("the limit is %q and the bounds are %v", result.Limit("f"), b.Counts)
	}
}

func TestAFunctionThatCannotBeFollowedLeavesTheOthersAlone(t *testing.T) {
	const text = `define void @NAME(i32 %x) {
entry:
  %low = icmp ult i32 %x, 5
  br i1 %low, label %yes, label %exit
yes:
  %lower = icmp ult i32 %x, 9
  NEW
  br i1 %lower, label %exit, label %no
no:
  br label %exit
exit:
  ret void
}
`
	var before, after strings.Builder
	names := []string{"f", "g", "h"}
	for _, name := range names {
		before.WriteString(strings.NewReplacer("NAME", name, "NEW", "").Replace(text))
		after.WriteString(strings.NewReplacer("NAME", name, "NEW", "%pick = select i1 %low, i32 %x, i32 0").Replace(text))
	}
	s := edit(t, before.String(), after.String())
	for _, name := range names[1:] {
		s.Changes = append(s.Changes, step.Change{Before: s.Before.Func(name), After: s.After.Func(name)})
	}
	// No number is below 5 and not below 9.
	result := mustDerive(t, s, derive.Measured(profile.ModuleCounts{"f": {10, 7, 3, 7, 0}, "g": {10, 7, 3, 4, 3}, "h": {10, 7, 3, 7, 0}}, nil))
	for _, name := range names {
		bounds, fits := result.Bounds(profile.Sites(s.After.Func(name))[2]), name != "g"
		if bounds.Narrow(0.05) != fits || (result.Limit(name) == "") != fits {
			t.Errorf("@%s has the limit %q and the bounds %v", name, result.Limit(name), bounds.Counts)
		}
	}
}

func TestAGlobalThatOthersCanWriteIsNoFact(t *testing.T) {
	const text = `@g = LINKAGE global TYPE
declare void @other(ptr)
define i32 @main() {
  call void @f()
  ret i32 0
}
define internal void @f() {
  BODY
  ret void
}`
	before := strings.NewReplacer("TYPE", "i32 0", "BODY", "store i32 4, ptr @g\n call void @other(ptr ARG)\n %v = load i32, ptr @g").Replace(text)
	after := strings.NewReplacer("TYPE", "i1 false", "BODY", "store i1 true, ptr @g\n call void @other(ptr ARG)\n %b = load i1, ptr @g\n %v = select i1 %b, i32 4, i32 0").Replace(text)
	for _, c := range []struct {
		linkage, arg string
		narrow       bool
	}{{"internal", "null", true}, {"", "null", false}, {"internal", "@g", false}} {
		fill := strings.NewReplacer("LINKAGE", c.linkage, "ARG", c.arg)
		s := edit(t, fill.Replace(before), fill.Replace(after))
		result := mustDerive(t, s, derive.Measured(profile.ModuleCounts{"main": {1}, "f": {1}}, derive.AssumeReturns()))
		if b := result.Bounds(profile.Sites(s.After.Func("f"))[1]); b.Narrow(0.05) != c.narrow {
			t.Errorf("%+v: the bounds are %v", c, b.Counts)
		}
	}
}

// withOrigins says that each instruction of After is its namesake in Before, or the terminator of its block's.
func withOrigins(s *step.Step) *step.Step {
	key := func(in *ir.Instr) string { return in.Block.Name + " " + in.Name }
	index := make(map[string]int32)
	for in := range s.Changes[0].Before.Instrs() {
		index[key(in)] = int32(in.Index)
	}
	for in := range s.Changes[0].After.Instrs() {
		origin := step.Origin{}
		if i, found := index[key(in)]; found {
			origin = step.Origin{Func: "f", Index: i, Same: true}
		}
		s.Changes[0].Origins.Add(origin, 1)
	}
	return s
}

func TestHugeFunctionsAreSolved(t *testing.T) {
	const blocks, cases = 100_000, 50_000
	var chain, fan, targets strings.Builder
	chainCounts, fanCounts := profile.Counts{9}, profile.Counts{cases, 0}
	for i := range blocks / 2 {
		fmt.Fprintf(&chain, "b%d:\n %%c%d = icmp eq i32 %%x, %d\n br i1 %%c%d, label %%t%d, label %%b%d\nt%d:\n br label %%b%d\n", i, i, i, i, i, i+1, i, i+1)
		chainCounts = append(chainCounts, 0, 9)
	}
	fmt.Fprintf(&chain, "b%d:\n", blocks/2)
	fan.WriteString("entry:\n switch i32 %x, label %join [\n")
	for i := range cases {
		fmt.Fprintf(&fan, "i32 %d, label %%t%d\n", i, i)
		fmt.Fprintf(&targets, "t%d:\n br label %%join\n", i)
		fanCounts = append(fanCounts, 1)
	}
	for body, c := range map[string]struct {
		counts profile.Counts
		want   derive.Interval
	}{
		chain.String(): {chainCounts, derive.Exactly(9)},
		fan.String() + "]\n" + targets.String() + "join:\n": {fanCounts, derive.Exactly(cases)},
	} {
		head := "define void @f(i32 %x, i1 %p) {\n" + body
		s := withOrigins(edit(t, head+"ret void\n}", head+"%new = select i1 %p, i32 1, i32 2\nret void\n}"))
		result, sites := mustDerive(t, s, derive.Measured(profile.ModuleCounts{"f": c.counts}, nil)), profile.Sites(s.After.Func("f"))
		if _, kept := result.Source(sites[1]); !kept || result.Limit("f") != "" || result.Bounds(sites[len(sites)-1]).Total != c.want {
			t.Errorf("the limit is %q, and the new select runs %v times", result.Limit("f"), result.Bounds(sites[len(sites)-1]).Total)
		}
	}
}

// Every case of the switch runs through the same long block, which takes more work than is allowed.
func TestAFunctionPastTheLimitIsTooLarge(t *testing.T) {
	var text strings.Builder
	counts := profile.Counts{2001, 1}
	text.WriteString("define void @f(i32 %x, i1 %p) {\nentry:\n switch i32 %x, label %join [\n")
	for i := range 2000 {
		fmt.Fprintf(&text, "i32 %d, label %%join\n", i)
		counts = append(counts, 1)
	}
	text.WriteString("]\njoin:\n")
	for i := range 1000 {
		fmt.Fprintf(&text, "%%v%d = add i32 %%x, %d\n", i, i)
	}
	s := withOrigins(edit(t, text.String()+"ret void\n}", text.String()+"%new = select i1 %p, i32 1, i32 2\nret void\n}"))
	result, sites := mustDerive(t, s, derive.Measured(profile.ModuleCounts{"f": counts}, nil)), profile.Sites(s.After.Func("f"))
	if result.Limit("f") != derive.TooLarge || !result.Bounds(sites[1]).Contains(counts[1:]) || !strings.Contains(result.Explain(sites[2]), "too large") {
		t.Errorf("the limit is %q: %s", result.Limit("f"), result.Explain(sites[2]))
	}
}

func TestWidthAndDistance(t *testing.T) {
	share := func(low, high int64) derive.Share {
		return derive.Share{Low: big.NewRat(low, 100), High: big.NewRat(high, 100)}
	}
	b := derive.Bounds{
		Counts: []derive.Interval{{Low: 20, High: 25}, {Low: 75, High: 80}}, Total: derive.Exactly(100),
		Shares: []derive.Share{share(20, 25), share(75, 80)},
	}
	if b.Narrow(0.05) || !b.Narrow(0.051) {
		t.Errorf("the width is %v, which is not narrower than itself", b.Width())
	}
	if inside, outside := b.Distance([]uint64{22, 78}), b.Distance([]uint64{1, 1}); inside != 0 || outside != 0.25 {
		t.Errorf("the distances are %v and %v, want 0 and 0.25", inside, outside)
	}
	if got := b.Ratio(); !slices.Equal(got, []uint64{225_000, 775_000}) {
		t.Errorf("the middle is %v", got)
	}
	entry := derive.Bounds{Counts: []derive.Interval{{Low: 50, High: 80}}, Total: derive.Interval{Low: 50, High: 80}}
	if got := entry.Distance([]uint64{100}); got != 0.2 {
		t.Errorf("an entry count of 100 is %v from 80, want 0.2", got)
	}
}

// follow runs a pipeline under LLVM, and returns its last module.
func follow(t *testing.T, m *ir.Module, pipeline string, recorder record.Recorder, visit func(*step.Step)) *ir.Module {
	t.Helper()
	llvm, err := llvm22()
	if err != nil {
		t.Fatal(err)
	}
	last, err := record.New(llvm, record.Options{Recorder: recorder}).Record(t.Context(), m, step.Request{
		Pipeline: pipeline,
		Step: func(s *step.Step) error {
			visit(s)
			return nil
		},
	})
	if err != nil || last.LoadAll() != nil {
		t.Fatal(err)
	}
	return last
}

func carry(t *testing.T, m *ir.Module, pipeline string, premises derive.Premises) (*ir.Module, derive.Premises) {
	t.Helper()
	last := follow(t, m, pipeline, record.Plugin, func(s *step.Step) { premises = mustDerive(t, s, premises).Next() })
	return last, premises
}
