package measure

import (
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
)

// Blocks says how the counts of a version's sites add up to those of its blocks, so that no engine has to count these.
type Blocks struct {
	*Version
	Graph *cfg.Graph
	ends  []int // by block: the position of the site that ends it, or 0
}

// Arm is one arm of the site at a position. That of the entry is the zero Arm.
type Arm struct{ Site, Arm int }

// Blocks analyses the version.
func (v *Version) Blocks() *Blocks {
	b := &Blocks{Version: v, Graph: cfg.New(v.IR), ends: make([]int, len(v.IR.Blocks))}
	for i, site := range v.Sites {
		if i > 0 && site.Instr.Op.IsTerminator() {
			b.ends[site.Block().Index] = i
		}
	}
	return b
}

// SiteEnding returns the position of the site that is a block's terminator, or 0.
func (b *Blocks) SiteEnding(block *ir.Block) int { return b.ends[block.Index] }

// passesTo returns the block that gets all the runs of one which ends in no site, or nil. Calls are taken to return.
func passesTo(block *ir.Block) *ir.Block {
	if succs := block.Succs(); len(succs) == 1 || block.Term().Op == ir.OpInvoke {
		return succs[0]
	}
	return nil
}

// Runs bounds how often each block runs, by Index, given the bounds of each arm. It returns nil if more
// or less leaves a block than enters it, as where a call exits or throws: no weights describe such a run.
func (b *Blocks) Runs(count func(Arm) derive.Interval) []derive.Interval {
	blocks := b.IR.Blocks
	runs, waiting := make([]derive.Interval, len(blocks)), make([]int, len(blocks))
	leaving := make([]derive.Interval, len(blocks))
	runs[0] = count(Arm{})
	for _, block := range b.Graph.RPO {
		site := b.ends[block.Index]
		if next := passesTo(block); site == 0 && next != nil {
			waiting[next.Index]++
			continue
		}
		for arm, succ := range block.Succs() {
			taken := derive.Interval{High: derive.Unbounded}
			if site > 0 {
				taken = count(Arm{site, arm})
			}
			runs[succ.Index], leaving[block.Index] = runs[succ.Index].Plus(taken), leaving[block.Index].Plus(taken)
		}
	}
	ready := slices.DeleteFunc(slices.Clone(b.Graph.RPO), func(block *ir.Block) bool { return waiting[block.Index] > 0 })
	for i := 0; i < len(ready); i++ {
		v := ready[i].Index
		if b.ends[v] > 0 {
			if runs[v].Low, runs[v].High = max(runs[v].Low, leaving[v].Low), min(runs[v].High, leaving[v].High); runs[v].Low > runs[v].High {
				return nil
			}
		} else if next := passesTo(ready[i]); next != nil {
			runs[next.Index] = runs[next.Index].Plus(runs[v])
			if waiting[next.Index]--; waiting[next.Index] == 0 {
				ready = append(ready, next)
			}
		}
	}
	for v := range runs {
		if waiting[v] > 0 { // a loop that has no way out
			runs[v].High = derive.Unbounded
		}
	}
	return runs
}

// Counted is Runs for the counts of a run.
func (b *Blocks) Counted(counts profile.Counts) []derive.Interval {
	return b.Runs(func(a Arm) derive.Interval { return derive.Exactly(counts.Of(b.Sites[a.Site])[a.Arm]) })
}

// Through returns the arms whose counts add up to a block's: its own if it has some, and otherwise those that lead to it.
func (b *Blocks) Through(block *ir.Block) (arms []Arm, known bool) {
	site := b.ends[block.Index]
	if site == 0 {
		return b.Into(block, nil)
	}
	for arm := range b.Sites[site].Arms {
		arms = append(arms, Arm{site, arm})
	}
	return arms, true
}

// Into returns the arms whose counts add up to the runs that enter a block, other than from one predecessor, which may be nil.
func (b *Blocks) Into(block, except *ir.Block) (arms []Arm, known bool) {
	for work := []*ir.Block{block}; len(work) > 0; work, except = work[1:], nil {
		to := work[0]
		if to.Index == 0 {
			arms = append(arms, Arm{})
		}
		for _, from := range slices.Compact(slices.Clone(b.Graph.Preds(to))) {
			switch site := b.ends[from.Index]; {
			case from == except || !b.Graph.Reachable(from):
			case site > 0:
				for arm, succ := range from.Succs() {
					if succ == to {
						arms = append(arms, Arm{site, arm})
					}
				}
			case passesTo(from) != to || from == block:
				return nil, false
			default:
				work = append(work, from)
			}
		}
	}
	return arms, true
}

// Sum bounds the sum of some arms, which are in the order of Through or Into.
func Sum(arms []Arm, boundsOf func(site int) derive.Bounds) (sum derive.Interval) {
	for len(arms) > 0 {
		bounds, n := boundsOf(arms[0].Site), 1
		part := bounds.Counts[arms[0].Arm]
		for ; n < len(arms) && arms[n].Site == arms[0].Site; n++ {
			part = part.Plus(bounds.Counts[arms[n].Arm])
		}
		if n == len(bounds.Counts) {
			part = bounds.Total
		}
		sum, arms = sum.Plus(part), arms[n:]
	}
	return sum
}
