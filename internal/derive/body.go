package derive

import (
	"weighbridge/internal/cfg"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// body is a loaded definition with its analyses, each made when first needed.
type body struct {
	*ir.Function
	instrs []*ir.Instr // by Index
	sites  []profile.Site
	siteAt []int32 // for each instruction, its place in sites, or 0

	known    *Known // the premises, in a body of Before
	ran      []bool // by block: the premises allow that it ran
	returned []bool // by block: the premises show that its calls returned

	edges  *cfg.Graph
	tree   *cfg.Tree
	forest *cfg.Forest
}

func newBody(f *ir.Function) *body {
	b := &body{Function: f, sites: profile.Sites(f), instrs: make([]*ir.Instr, 0, f.NumInstrs())}
	for _, block := range f.Blocks {
		b.instrs = append(b.instrs, block.Instrs...)
	}
	b.siteAt = make([]int32, len(b.instrs))
	for i, site := range b.sites[1:] {
		b.siteAt[site.Instr.Index] = int32(i + 1)
	}
	return b
}

// assume sets the premises, and finds the blocks that they let run.
func (b *body) assume(known *Known) {
	b.known = known
	b.ran = b.reachable(func(slot int) bool { return known.At(slot).High > 0 })
}

// reachable returns, by block, whether it can be reached over the slots that are open.
func (b *body) reachable(open func(slot int) bool) []bool {
	reached := make([]bool, len(b.Blocks))
	if !open(0) {
		return reached
	}
	reached[0] = true
	for stack := []*ir.Block{b.Blocks[0]}; len(stack) > 0; {
		term := stack[len(stack)-1].Term()
		stack = stack[:len(stack)-1]
		for i, succ := range term.Blocks {
			if !reached[succ.Index] && (!b.isSite(term) || open(b.slot(term)+i)) {
				reached[succ.Index], stack = true, append(stack, succ)
			}
		}
	}
	return reached
}

func (b *body) mayRun(block *ir.Block) bool { return b.ran[block.Index] }

func (b *body) isSite(in *ir.Instr) bool { return b.siteAt[in.Index] != 0 }

func (b *body) site(in *ir.Instr) profile.Site { return b.sites[b.siteAt[in.Index]] }

func (b *body) slot(in *ir.Instr) int { return b.sites[b.siteAt[in.Index]].Slot }

func (b *body) slots() int { return profile.Slots(b.sites) }

func (b *body) graph() *cfg.Graph {
	if b.edges == nil {
		b.edges = cfg.New(b.Function)
	}
	return b.edges
}

func (b *body) dominators() *cfg.Tree {
	if b.tree == nil {
		b.tree = b.graph().Dominators()
	}
	return b.tree
}

func (b *body) loops() *cfg.Forest {
	if b.forest == nil {
		b.forest = b.graph().Loops(b.dominators())
	}
	return b.forest
}
