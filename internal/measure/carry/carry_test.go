package carry_test

import (
	"context"
	"slices"
	"testing"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/measure/carry"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

const looping = `@g = global i32 0
define void @work(i32 %n) noinline {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %seen = load volatile i32, ptr @g
  %low = and i32 %seen, 3
  %most = icmp ne i32 %low, 0
  br i1 %most, label %a, label %latch
a:
  %big = icmp ugt i32 %seen, 20
  br i1 %big, label %b, label %latch
b:
  store volatile i32 %seen, ptr @g
  br label %latch
latch:
  %more.seen = add i32 %seen, 1
  store volatile i32 %more.seen, ptr @g
  %next = add nsw i32 %i, 1
  br label %head
exit:
  ret void
}
define i32 @main() {
  call void @work(i32 0)
  call void @work(i32 7)
  call void @work(i32 30)
  ret i32 0
}`

// history is each version of @work under a pipeline of opt, with the counts that a run of it gives.
type history struct {
	versions []*carry.Version
	measured []profile.Counts
}

func measure(ctx context.Context, t *testing.T, m *ir.Module) profile.Counts {
	t.Helper()
	results, err := interp.New(engine.Options{}).Run(ctx, []*ir.Module{m})
	if err != nil || results[0].Err != nil {
		t.Fatal(err, results)
	}
	return results[0].Counts["work"]
}

func recorded(t *testing.T, pipeline string) (h history) {
	t.Helper()
	llvm, err := toolchain.Find(t.Context(), "opt-22")
	if err != nil {
		t.Fatal(err)
	}
	var outline *carry.Outline
	_, err = record.New(llvm, record.Options{Recorder: record.Plugin}).Record(t.Context(), testkit.Parse(t, looping), step.Request{
		Pipeline: pipeline,
		Start: func(m *ir.Module) error {
			if err := m.Func("work").Load(); err != nil {
				return err
			}
			counts := measure(t.Context(), t, m)
			outline = carry.Of(m.Func("work"), carry.Counts{Sites: counts})
			h = history{[]*carry.Version{{Layout: outline.Layout}}, []profile.Counts{counts}}
			return nil
		},
		Step: func(s *step.Step) error {
			if s.Function != "work" {
				return nil
			}
			change, counts := s.Changes[0], measure(t.Context(), t, s.After)
			if err := change.Load(); err != nil {
				return err
			}
			followed := carry.Follow(carry.Edit{
				After: change.After, Origins: s.OriginsOf(change), KeepsPaths: !s.OnLoop,
				Before: func(name string) *carry.Outline { return map[string]*carry.Outline{"work": outline}[name] },
			})
			outline = followed.Outline
			h.versions, h.measured = append(h.versions, &carry.Version{Layout: followed.Layout, Link: followed.Link}), append(h.measured, counts)
			return nil
		},
	})
	if err != nil || len(h.versions) < 2 {
		t.Fatalf("%d versions, and the error %v", len(h.versions), err)
	}
	return h
}

// owed returns the versions that must be run so that all have counts. The first is not among them.
func (h history) owed() (versions []int) {
	var debt carry.Debt
	for i, v := range h.versions[1:] {
		if debt.Advance(v.Link, v.Layout) {
			versions = append(versions, i)
		}
		debt.Want()
	}
	if debt.End() {
		versions = append(versions, len(h.versions)-1)
	}
	return versions
}

// solve runs the first version and some others.
func (h history) solve(run []int) (consistent bool) {
	for _, i := range append(run, 0) {
		h.versions[i].Run, h.versions[i].Counts = true, carry.Counts{Sites: h.measured[i]}
	}
	return carry.Solve(h.versions, func(a, b profile.CallCount) bool { return a.Runs == b.Runs })
}

func TestCarriedCountsAreThoseOfARun(t *testing.T) {
	for name, c := range map[string]struct {
		pipeline string
		runs     int
	}{
		"swapped arms need no run":          {"instcombine", 0},
		"a later version stands in":         {"loop(loop-rotate),instcombine", 1},
		"a dropped count has to be run":     {"loop(loop-rotate),loop-unroll<runtime;partial;O3>", 2},
		"a whole pipeline needs only a few": {"default<O2>", 5},
	} {
		t.Run(name, func(t *testing.T) {
			h := recorded(t, c.pipeline)
			runs := h.owed()
			if len(runs) != c.runs || !h.solve(runs) {
				t.Fatalf("of %d versions, %v are run; want %d, and runs that agree", len(h.versions), runs, c.runs)
			}
			for i, v := range h.versions {
				if !v.Known || !slices.Equal(v.Counts.Sites, h.measured[i]) {
					t.Errorf("version %d gets %v, and a run gives %v", i, v.Counts.Sites, h.measured[i])
				}
			}
		})
	}
}

func TestNothingIsCarriedPastASiteThatRanDifferently(t *testing.T) {
	h := recorded(t, "loop(loop-rotate),instcombine")
	last := h.measured[2]
	for slot := 1; slot < len(last); slot++ {
		last[slot] *= 2 // as if rotation had changed the number of trips
	}
	if h.solve([]int{2}); profile.Sum(h.versions[1].Counts.Sites) != profile.Sum(last) {
		t.Errorf("the rotated version gets %v, from the input's %v and not the later %v", h.versions[1].Counts.Sites, h.measured[0], last)
	}
}

func TestRunsThatDisagreeOnTheEntryCountAreRefused(t *testing.T) {
	h := recorded(t, "loop-rotate")
	if h.measured[1][0]++; h.solve([]int{1}) {
		t.Error("the runs are taken to be consistent")
	}
}
