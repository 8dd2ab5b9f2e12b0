package cfg_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

func function(succs [][]int) *ir.Function {
	f := &ir.Function{}
	for i := range succs {
		f.Blocks = append(f.Blocks, &ir.Block{Index: i, Instrs: []*ir.Instr{{Op: ir.OpIndirectBr}}})
	}
	for i, targets := range succs {
		for _, t := range targets {
			f.Blocks[i].Term().Blocks = append(f.Blocks[i].Term().Blocks, f.Blocks[t])
		}
	}
	return f
}

func anyGraph(t *rapid.T) [][]int {
	n := rapid.IntRange(2, 12).Draw(t, "blocks")
	return rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(1, n-1), 0, 3), n, n).Draw(t, "edges")
}

// reach returns the nodes on the paths from start that avoid one node.
func reach(succs [][]int, start, avoid int) []bool {
	seen := make([]bool, len(succs))
	for work := []int{start}; len(work) > 0; work = work[1:] {
		if v := work[0]; v != avoid && !seen[v] {
			seen[v] = true
			work = append(work, succs[v]...)
		}
	}
	return seen
}

func TestDominatorsMeetTheirDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		succs := anyGraph(t)
		g := cfg.New(function(succs))
		dom := g.Dominators()
		for _, a := range g.Blocks {
			for _, b := range g.Blocks {
				want := reach(succs, 0, -1)[b.Index] && !reach(succs, 0, a.Index)[b.Index]
				if dom.Dominates(a, b) != want {
					t.Fatalf("%d dominates %d: want %v", a.Index, b.Index, want)
				}
			}
		}
	})
}

func TestPostDominatorsLieOnEveryPathOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		succs := anyGraph(t)
		leaves := func(start, avoid int) bool {
			for v, seen := range reach(succs, start, avoid) {
				if seen && len(succs[v]) == 0 {
					return true
				}
			}
			return false
		}
		g := cfg.New(function(succs))
		post := g.PostDominators()
		endless := slices.ContainsFunc(g.Blocks, func(b *ir.Block) bool { return !leaves(b.Index, -1) })
		for _, a := range g.Blocks {
			for _, b := range g.Blocks {
				got, want := post.Dominates(a, b), !leaves(b.Index, a.Index)
				if got != want && (got || !endless) {
					t.Fatalf("%d post-dominates %d: want %v", a.Index, b.Index, want)
				}
			}
		}
	})
}

func TestComponentsAreMutualReachAndCalleesFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		succs := anyGraph(t)
		component := make([]int, len(succs))
		for i, members := range cfg.SCCs(succs) {
			for _, v := range members {
				component[v] = i
			}
		}
		for a := range succs {
			for b, forth := range reach(succs, a, -1) {
				if (forth && reach(succs, b, -1)[a]) != (component[a] == component[b]) || forth && component[b] > component[a] {
					t.Fatalf("components %v misplace %d and %d", component, a, b)
				}
			}
		}
	})
}

func TestLoopsMeetTheirDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		succs := anyGraph(t)
		g := cfg.New(function(succs))
		dom := g.Dominators()
		forest := g.Loops(dom)
		backward := false
		for i, b := range forest.Order {
			for _, s := range b.Succs() {
				if dom.Dominates(s, b) && !slices.Contains(forest.Of(s).Latches, b) {
					t.Fatalf("%d is no latch of %d", b.Index, s.Index)
				}
				backward = backward || !dom.Dominates(s, b) && slices.Index(forest.Order, s) < i
			}
		}
		if backward != forest.Irreducible {
			t.Fatalf("irreducible: %v, want %v", forest.Irreducible, backward)
		}
		for _, l := range forest.Loops {
			for _, b := range g.Blocks {
				seen := reach(succs, b.Index, l.Header.Index)
				want := b == l.Header || g.Reachable(b) && slices.ContainsFunc(l.Latches, func(p *ir.Block) bool { return seen[p.Index] })
				if l.Contains(b) != want || slices.Contains(l.Blocks, b) != want {
					t.Fatalf("loop %d holds %d: want %v", l.Header.Index, b.Index, want)
				}
			}
		}
	})
}

func TestDeepNest(t *testing.T) {
	const depth = 50_000
	succs := make([][]int, 2*depth+2)
	for i := range 2*depth + 1 {
		succs[i] = []int{i + 1}
		if i > depth {
			succs[i] = append(succs[i], 2*depth+1-i)
		}
	}
	g := cfg.New(function(succs))
	if got := g.Loops(g.Dominators()).Of(g.Blocks[depth]).Depth; got != depth {
		t.Errorf("depth %d, want %d", got, depth)
	}
	if !g.PostDominators().Dominates(g.Blocks[2*depth], g.Blocks[0]) {
		t.Error("the last latch does not post-dominate the entry")
	}
}
