package carve

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/profile"
)

// maxNeighbours is how many predecessors, and how many successors, of one block are kept.
const maxNeighbours = 4

// region is the part of a function that is kept. A block inside it keeps its
// code. A block on its border keeps only the choice of where to go next.
type region struct {
	graph          *cfg.Graph
	dom            *cfg.Tree
	ran            []bool
	inside, border map[*ir.Block]bool
}

func newRegion(part Part, size int) *region {
	r := &region{graph: cfg.New(part.Func), ran: profile.BlocksRun(part.Func, part.Counts), inside: map[*ir.Block]bool{}, border: map[*ir.Block]bool{}}
	r.dom = r.graph.Dominators()
	var blocks []*ir.Block
	add := func(candidates []*ir.Block, limit int) {
		for _, b := range candidates {
			if !r.inside[b] && len(blocks) < limit && r.usable(b) {
				r.inside[b], blocks = true, append(blocks, b)
			}
		}
	}
	add(part.Seeds, len(part.Seeds))
	for i, limit := 0, len(blocks)+size; i < len(blocks); i++ {
		add(r.neighbours(blocks[i]), limit)
	}
	for _, b := range blocks {
		for _, next := range r.neighbours(b) {
			r.border[next] = !r.inside[next]
		}
	}
	entry := part.Func.Blocks[0]
	r.border[entry] = !r.inside[entry]
	return r
}

// usable leaves out exception handlers, which nothing reaches once calls are gone.
func (r *region) usable(b *ir.Block) bool {
	return r.graph.Reachable(b) && edit.Pad(b) == nil
}

func (r *region) kept(b *ir.Block) bool { return r.inside[b] || r.border[b] }

// neighbours returns some of a block's predecessors and successors, first those that ran.
func (r *region) neighbours(b *ir.Block) (all []*ir.Block) {
	for _, side := range [][]*ir.Block{r.graph.Preds(b), b.Succs()} {
		end := len(all) + maxNeighbours
		for _, ran := range []bool{true, false} {
			for _, next := range side {
				if len(all) < end && r.ran[next.Index] == ran && r.usable(next) && !slices.Contains(all, next) {
					all = append(all, next)
				}
			}
		}
	}
	return all
}

// onward returns the kept blocks that follow a border block, directly or past
// blocks that are left out, and whether the way may also end there. Every new
// path is thus part of an old one, which keeps definitions above their uses.
// A loop survives only if its header is inside.
func (r *region) onward(from *ir.Block) (targets []*ir.Block, mayEnd bool) {
	seen := map[*ir.Block]bool{}
	for work := []*ir.Block{from}; len(work) > 0; work = work[1:] {
		b := work[0]
		mayEnd = mayEnd || len(b.Succs()) == 0
		for _, next := range b.Succs() {
			switch {
			case seen[next] || !r.usable(next) || r.inside[next] && b != from:
			case !r.inside[next] && r.graph.Rank(next) <= r.graph.Rank(b):
				mayEnd = true
			case r.kept(next):
				seen[next], targets = true, append(targets, next)
			default:
				seen[next], work = true, append(work, next)
			}
		}
	}
	leavesRegion := slices.ContainsFunc(r.graph.Preds(from), func(pred *ir.Block) bool { return r.inside[pred] })
	return targets, mayEnd && leavesRegion || len(targets) == 0
}

// keptAbove returns b if it is kept, and otherwise the nearest kept block that dominates it.
func (r *region) keptAbove(b *ir.Block) *ir.Block {
	for b != nil && !r.kept(b) {
		b = r.dom.Parent(b)
	}
	return b
}
