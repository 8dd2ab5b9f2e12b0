package freq_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/testkit"
)

// graph returns a module whose @f has these edges. A block without weights makes no claim.
func graph(t *testing.T, entry uint64, succs [][]int, weights [][]uint64) (*ir.Module, *ir.Function) {
	var s strings.Builder
	fmt.Fprintf(&s, "define void @f(i32 %%x) !prof !{!\"function_entry_count\", i64 %d} {\n", entry)
	for b, targets := range succs {
		if fmt.Fprintf(&s, "b%d:\n", b); len(targets) == 0 {
			s.WriteString(" ret void\n")
			continue
		}
		fmt.Fprintf(&s, " switch i32 %%x, label %%b%d [", targets[0])
		for i, target := range targets[1:] {
			fmt.Fprintf(&s, " i32 %d, label %%b%d", i, target)
		}
		if s.WriteString(" ]"); b < len(weights) && weights[b] != nil {
			s.WriteString(`, !prof !{!"branch_weights"`)
			for _, w := range weights[b] {
				fmt.Fprintf(&s, ", i32 %d", w)
			}
			s.WriteString("}")
		}
		s.WriteString("\n")
	}
	m := testkit.Parse(t, s.String()+"}\n")
	return m, m.Func("f")
}

func spell(counts []*big.Rat) string {
	words := slices.Repeat([]string{"?"}, len(counts))
	for i, count := range counts {
		if count != nil {
			words[i] = count.RatString()
		}
	}
	return strings.Join(words, " ")
}

// tangle returns a graph in which any block but the entry can follow any other, and its profile after some random walks.
func tangle(rng *rand.Rand, blocks int, walks uint64) (succs [][]int, weights [][]uint64, ran []uint64) {
	succs, weights, ran = make([][]int, blocks), make([][]uint64, blocks), make([]uint64, blocks)
	for b := range blocks - 1 {
		succs[b] = []int{b + 1, 1 + rng.IntN(blocks-1), 1 + rng.IntN(blocks-1)}
		weights[b] = make([]uint64, 3)
	}
	for range walks {
		for b := 0; ; {
			if ran[b]++; succs[b] == nil {
				break
			}
			arm := rng.IntN(3)
			weights[b][arm]++
			b = succs[b][arm]
		}
	}
	return succs, weights, ran
}

func TestCountsOfAnExactProfileAreTheMeasuredOnes(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		walks := rapid.Uint64Range(1, 30).Draw(r, "walks")
		succs, weights, ran := tangle(rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0)), rapid.IntRange(2, 40).Draw(r, "blocks"), walks)
		m, f := graph(t, walks, succs, weights)
		if got := freq.Branches(m, f).Counts(walks); !slices.Equal(got, ran) {
			r.Fatalf("counts %v, ran %v", got, ran)
		}
		claimed := freq.Claimed(f)
		if want := append([]uint64{walks}, slices.Concat(weights...)...); !claimed.Exact || "["+spell(claimed.Slots)+"]" != fmt.Sprint(want) {
			r.Fatalf("slots %s, ran %v", spell(claimed.Slots), want)
		}
	})
}

// Whatever the unknown sites do, the counts that were called settled stay.
func TestSettledCountsDoNotDependOnUnknownSites(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		n := rapid.IntRange(3, 10).Draw(r, "blocks")
		succs, weights, partial := make([][]int, n), make([][]uint64, n), make([][]uint64, n)
		for b := range n - 1 {
			succs[b] = []int{b + 1, rapid.IntRange(1, n-1).Draw(r, "target")}
			weights[b] = []uint64{rapid.Uint64Range(1, 9).Draw(r, "on"), rapid.Uint64Range(0, 2).Draw(r, "away")}
			if rapid.IntRange(0, 3).Draw(r, "known") > 0 {
				partial[b] = weights[b]
			}
		}
		_, whole := graph(t, 10, succs, weights)
		_, part := graph(t, 10, succs, partial)
		want := freq.Claimed(whole).Slots
		for i, got := range freq.Claimed(part).Slots {
			if got != nil && got.Cmp(want[i]) != 0 {
				r.Fatalf("slot %d is %v, but can be %v", i, got, want[i])
			}
		}
	})
}

func TestClaimed(t *testing.T) {
	for name, c := range map[string]struct {
		succs   [][]int
		weights [][]uint64
		want    string
	}{
		"fractions":            {[][]int{{1, 2}, {1, 2}, {}}, [][]uint64{{1, 2}, {2, 3}}, "10 50/9 10"},
		"unknown until a join": {[][]int{{1, 2}, {2}, {3, 4}, {}, {}}, [][]uint64{2: {1, 4}}, "10 ? 10 2 8"},
		"unknown but not run":  {[][]int{{1, 3}, {2, 3}, {}, {}}, [][]uint64{{0, 1}}, "10 0 0 10"},
		"unknown trips":        {[][]int{{1}, {1, 2}, {}}, nil, "10 ? 10"},
		"never left":           {[][]int{{1}, {1, 2}, {}}, [][]uint64{1: {70, 0}}, "10 ? 0"},
		"zeros are even":       {[][]int{{1, 2}, {}, {}}, [][]uint64{{0, 0}}, "10 5 5"},
	} {
		_, f := graph(t, 10, c.succs, c.weights)
		if got := spell(freq.Claimed(f).Blocks); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestCountsAtTheExtremes(t *testing.T) {
	m, f := graph(t, 1, [][]int{{1}, {1, 2}, {}}, [][]uint64{1: {70, 0}})
	if got := freq.Branches(m, f).Counts(1); !slices.Equal(got, []uint64{1, 70, 0}) {
		t.Errorf("a loop left by exit: %v", got)
	}
	m, f = graph(t, 1, [][]int{{1, 2}, {}, {}}, [][]uint64{{1, 2}})
	if got := freq.Branches(m, f).Counts(1<<64 - 4); got[1] != (1<<64-4)/3 || got[2] != (1<<64-4)/3*2 {
		t.Errorf("huge counts: %v", got)
	}
}

func TestIrreducibleLoop(t *testing.T) {
	m := testkit.Module(t, testkit.Path(t, "testdata/cases/irreducible.ll"))
	got := freq.Branches(m, m.Func("f")).Blocks(freq.Current).String()
	for _, want := range []string{" a: float = 10.0,", "count = 1000\n - b: float = 1.0,", "count = 100\n - c: float = 10.4, int = 18014398509481984, count = 1040\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

// The legacy figures are those of opt-16.
func TestScales(t *testing.T) {
	m := testkit.Module(t, testkit.Path(t, "testdata/cases/cold-call.ll"))
	f := m.Func("insert")
	for scale, want := range map[freq.Scale][2]uint64{freq.Current: {1 << 54, 9002696048640}, freq.Legacy: {16008, 8}} {
		blocks := freq.Branches(m, f).Blocks(scale)
		if got := [2]uint64{blocks.Frequency(f.Blocks[0]), blocks.Frequency(f.Blocks[1])}; got != want {
			t.Errorf("%s: got %v, want %v", scale, got, want)
		}
	}
}

func TestHugeFunctions(t *testing.T) {
	const n = 50_000
	ladder, fan := make([][]int, n+1), make([][]int, n+1)
	fan[0] = []int{1, 2}
	for b := range n {
		ladder[b] = []int{b + 1, n}
		if b > 1 {
			fan[1], fan[b] = append(fan[1], b), []int{1, n}
		}
	}
	for _, succs := range [][][]int{ladder, fan} {
		weights := slices.Repeat([][]uint64{{1000, 3}}, n)
		weights[1] = slices.Repeat([]uint64{7}, len(succs[1]))
		m, f := graph(t, 1000, succs, weights)
		if got := freq.Round(freq.Claimed(f).Blocks[n]); got != 1000 {
			t.Errorf("the exit runs %d times", got)
		}
		blocks := freq.Branches(m, f).Blocks(freq.Current)
		if ratio := float64(blocks.Frequency(f.Blocks[n])) / float64(blocks.Frequency(f.Blocks[0])); math.Abs(ratio-1) > 1e-6 {
			t.Errorf("the exit is %g times as frequent as the entry", ratio)
		}
	}
}

func TestDenseTangleIsApproximated(t *testing.T) {
	succs, weights, ran := tangle(rand.New(rand.NewPCG(5, 6)), 3000, 200)
	_, f := graph(t, 200, succs, weights)
	for b, count := range freq.Claimed(f).Blocks {
		if got, _ := count.Float64(); math.Abs(got-float64(ran[b])) > 1e-3*float64(ran[b]) {
			t.Fatalf("block %d: %g, ran %d", b, got, ran[b])
		}
	}
}
