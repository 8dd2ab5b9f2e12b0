package freq

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

// level says how readily a block runs, next to its neighbours. The values are LLVM's.
type level int32

const (
	heatUnknown level = -1
	heatNever   level = 0 // it ends in unreachable
	heatOnce    level = 1 // it never returns, or handles an exception
	heatCold    level = 0xffff
	heatUsual   level = 0xfffff

	guessedTrips = 31 // a loop goes on 31 times as readily as it ends
)

// heat is the static estimate of which blocks are rarely run. It starts from the
// blocks that show it themselves, and spreads to those that must lead to them.
type heat struct {
	graph     *cfg.Graph
	dom, post *cfg.Tree
	loops     *cfg.Forest
	blocks    []level
	// A region is a natural loop, or a cycle that is none. The loops come first.
	regions []region
	tangles []int // by block: the region of its strongly connected component, or -1

	waitingBlocks  []*ir.Block
	waitingRegions []*ir.Block // a block of each
	settled        []int       // by block: how many of its first successors are known to have a level
}

type region struct {
	level   level
	blocks  []int // of a tangle
	exits   []*ir.Block
	settled int // as in heat
}

func newHeat(m *ir.Module, g *cfg.Graph, dom *cfg.Tree, loops *cfg.Forest) *heat {
	h := &heat{graph: g, dom: dom, loops: loops, blocks: slices.Repeat([]level{heatUnknown}, len(g.Blocks))}
	h.regions = slices.Repeat([]region{{level: heatUnknown}}, len(loops.Loops))
	if loops.Irreducible {
		h.findTangles()
	}
	for _, b := range g.RPO {
		if own := ownLevel(m, b); own != heatUnknown {
			if h.post == nil {
				h.post, h.settled = g.PostDominators(), make([]int, len(g.Blocks))
			}
			h.spread(b, own)
		}
	}
	for len(h.waitingBlocks)+len(h.waitingRegions) > 0 {
		for len(h.waitingRegions) > 0 {
			h.settleRegion(pop(&h.waitingRegions))
		}
		for len(h.waitingBlocks) > 0 {
			if b := pop(&h.waitingBlocks); h.blocks[b.Index] == heatUnknown {
				h.spread(b, h.hottest(b, b.Succs(), &h.settled[b.Index]))
			}
		}
	}
	return h
}

func pop(stack *[]*ir.Block) *ir.Block {
	top := (*stack)[len(*stack)-1]
	*stack = (*stack)[:len(*stack)-1]
	return top
}

func (h *heat) findTangles() {
	h.tangles = slices.Repeat([]int{-1}, len(h.blocks))
	for _, blocks := range cfg.SCCs(h.graph.Edges()) {
		if len(blocks) > 1 && h.graph.Reachable(h.graph.Blocks[blocks[0]]) {
			for _, v := range blocks {
				h.tangles[v] = len(h.regions)
			}
			h.regions = append(h.regions, region{level: heatUnknown, blocks: blocks})
		}
	}
}

// ownLevel returns the level that a block's own instructions show.
func ownLevel(m *ir.Module, b *ir.Block) level {
	calls := func(attribute string) bool {
		return slices.ContainsFunc(b.Instrs, func(in *ir.Instr) bool { return in.Op == ir.OpCall && m.CallHas(in, attribute) })
	}
	n := len(b.Instrs)
	deoptimizes := n > 1 && b.Term().Op == ir.OpRet && ir.IntrinsicFamily(b.Instrs[n-2].CalleeName()) == "deoptimize"
	switch ends := b.Term().Op == ir.OpUnreachable || deoptimizes; {
	case ends && !calls("noreturn"):
		return heatNever
	case ends, b.FirstNonPhi().Op.IsPad():
		return heatOnce
	case calls("cold"):
		return heatCold
	}
	return heatUnknown
}

// regionOf returns the innermost loop around b, or failing that its tangle, or -1.
func (h *heat) regionOf(b *ir.Block) int {
	if l := h.loops.Of(b); l != nil {
		return l.Index
	}
	if h.tangles != nil {
		return h.tangles[b.Index]
	}
	return -1
}

// enters reports whether going from one block to another enters a region.
func (h *heat) enters(from, to *ir.Block) bool {
	if l := h.loops.Of(to); l != nil {
		return !l.Contains(from)
	}
	return h.regionOf(to) >= 0 && h.regionOf(to) != h.regionOf(from)
}

func (h *heat) leaves(from, to *ir.Block) bool { return h.enters(to, from) }

func (h *heat) ofEdge(from, to *ir.Block) level {
	if h.enters(from, to) {
		return h.regions[h.regionOf(to)].level
	}
	return h.blocks[to.Index]
}

// hottest returns the highest level among the edges to targets, if all have one.
// The first *settled of them are known to.
func (h *heat) hottest(from *ir.Block, targets []*ir.Block, settled *int) level {
	for ; *settled < len(targets); *settled++ {
		if h.ofEdge(from, targets[*settled]) == heatUnknown {
			return heatUnknown
		}
	}
	highest := heatUnknown
	for _, to := range targets {
		highest = max(highest, h.ofEdge(from, to))
	}
	return highest
}

// spread gives a level to b, and to the blocks above it that run exactly when it does. A level, once given, stays.
func (h *heat) spread(b *ir.Block, value level) {
	if value == heatUnknown || !h.graph.Reachable(b) {
		return
	}
	patience := 1024 // for blocks in other loops, which would make a long row of loops quadratic
	for above := b; above != nil && patience > 0 && h.post.Dominates(b, above); above = h.dom.Parent(above) {
		switch {
		case h.leaves(above, b):
			h.waitingRegions, patience = append(h.waitingRegions, above), patience-1
		case h.enters(above, b):
			patience--
		case h.blocks[above.Index] != heatUnknown:
			return
		default:
			h.blocks[above.Index] = value
			for _, p := range slices.Backward(h.graph.Preds(above)) {
				if h.leaves(p, above) {
					h.waitingRegions = append(h.waitingRegions, p)
				} else {
					h.waitingBlocks = append(h.waitingBlocks, p)
				}
			}
		}
	}
}

// settleRegion gives the region around b the level of its hottest exit.
func (h *heat) settleRegion(b *ir.Block) {
	r, l := &h.regions[h.regionOf(b)], h.loops.Of(b)
	if r.level != heatUnknown {
		return
	}
	if r.exits == nil {
		r.exits = h.exits(r, l)
	}
	if r.level = h.hottest(b, r.exits, &r.settled); r.level == heatUnknown {
		return
	}
	r.level = max(r.level, heatOnce) // a loop that is never left can still be entered once
	if l != nil {
		h.waitingBlocks = append(h.waitingBlocks, h.graph.Preds(l.Header)...)
	}
	for _, v := range r.blocks {
		member := h.graph.Blocks[v]
		if slices.ContainsFunc(h.graph.Preds(member), func(p *ir.Block) bool { return h.tangles[p.Index] != h.tangles[v] }) {
			h.waitingBlocks = append(h.waitingBlocks, member)
		}
	}
}

func (h *heat) exits(r *region, l *cfg.Loop) (exits []*ir.Block) {
	if l != nil {
		for _, edge := range l.Exits() {
			exits = append(exits, edge.To)
		}
	}
	for _, v := range r.blocks {
		for _, succ := range h.graph.Blocks[v].Succs() {
			if h.tangles[succ.Index] != h.tangles[v] {
				exits = append(exits, succ)
			}
		}
	}
	return exits
}

// weights returns a weight for each edge out of b, or nil if nothing is known about any.
func (h *heat) weights(b *ir.Block) []uint64 {
	weights := make([]uint64, len(b.Succs()))
	known, positive := false, false
	for i, succ := range b.Succs() {
		value := h.ofEdge(b, succ)
		divisor := level(1)
		if h.leaves(b, succ) {
			divisor *= guessedTrips
		}
		if disarms(b, succ, h.loops.Of(b)) {
			divisor *= 2
		}
		known = known || value != heatUnknown || divisor > 1
		if value == heatUnknown {
			value = heatUsual
		}
		if value != heatNever {
			weights[i], positive = uint64(max(heatOnce, value/divisor)), true
		}
	}
	if !known || !positive {
		return nil
	}
	return narrow(weights, 1)
}
