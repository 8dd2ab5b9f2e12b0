package record

import (
	"slices"
	"testing"

	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

// loop-sink moves %costly into %rare only if the block frequencies say that it is colder than the preheader.
const sinkable = `
declare void @use(i32)
declare i1 @flip()
define void @f(i32 %x) !prof !0 {
entry:
  %dead = add i32 %x, 1
  %costly = mul i32 %x, %x
  br label %loop
loop:
  %c = call i1 @flip()
  br i1 %c, label %rare, label %latch, !prof !1
rare:
  call void @use(i32 %costly)
  br label %latch
latch:
  %again = call i1 @flip()
  br i1 %again, label %loop, label %done, !prof !1
done:
  ret void
}
!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 9, i32 1}
`

func TestLaterPassesDecideOnFedWeights(t *testing.T) {
	// dce keeps the graph, and so would keep the frequencies that were computed before it.
	const pipeline = "function(require<block-freq>,dce,loop-sink)"
	for _, release := range []string{newest, older} {
		for _, feed := range []bool{false, true} {
			var steps []*step.Step
			last, err := optimizer(t, release, Plugin).Record(t.Context(), testkit.Parse(t, sinkable), step.Request{
				Pipeline: pipeline,
				Feed: func(s *step.Step) ([]step.Weights, error) {
					steps = append(steps, s)
					f := s.After.Func("f")
					if err := f.Load(); err != nil || !feed || s.Pass != "dce" {
						return nil, err
					}
					sites := profile.Sites(f)
					return []step.Weights{
						{Site: sites[0], Claim: profile.Claim{Kind: profile.Weights, Weights: []uint64{1 << 40}}},
						{Site: sites[1], Claim: profile.Claim{Kind: profile.Weights, Weights: []uint64{1, 4000000000}}},
					}, nil
				},
			})
			if err == nil {
				err = last.LoadAll()
			}
			if err != nil {
				t.Fatal(err)
			}
			if sunk := len(last.Func("f").Blocks[0].Instrs) == 1; sunk != feed {
				t.Fatalf("LLVM %s: fed %v, but sunk %v", release, feed, sunk)
			}
			if !feed {
				continue
			}
			before := steps[1].Before.Func("f")
			if err := before.Load(); err != nil {
				t.Fatal(err)
			}
			got := slices.Concat(profile.EntryClaim(before).Weights, profile.ClaimOf(profile.Sites(before)[1]).Weights)
			if !slices.Equal(got, []uint64{1 << 40, 1, 4000000000}) {
				t.Errorf("LLVM %s: the next step begins with %v", release, got)
			}
		}
	}
}

func TestDumpsCannotFeed(t *testing.T) {
	request := step.Request{Pipeline: "dce", Feed: func(*step.Step) ([]step.Weights, error) { return nil, nil }}
	_, err := optimizer(t, newest, Dumps).Record(t.Context(), testkit.Parse(t, sinkable), request)
	testkit.WantError(t, err, "takes the recorder plugin")
}
