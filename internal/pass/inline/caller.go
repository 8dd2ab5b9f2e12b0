package inline

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/step"
)

// caller is a function into which calls are being inlined.
//
// A call is first cut off from what follows it, so that inlining only rewires
// edges. The cuts, or seams, are joined again at the end.
type caller struct {
	*inliner
	e         *edit.Editor
	original  *body
	attrs     ir.Words
	recursive bool

	queue    []callSite
	waiting  map[*ir.Instr]bool
	isolated map[*ir.Instr]bool
	seams    map[*ir.Block]bool
	copies   map[*ir.Block]bool
	pads     map[*ir.Block]*ir.Block // see splitHandler
	gained   map[string]int          // uses of functions since the last commit

	callees      []*body
	inlined      map[*body]bool
	declarations []*ir.Function
	estimates    map[*ir.Instr][]float64
}

// callSite is a call that awaits a decision.
type callSite struct {
	call      *ir.Instr
	frequency uint64  // on the scale of the caller's blocks before any inlining
	count     float64 // negative if unknown
	deadEnd   bool    // its block ends in unreachable
}

func newCaller(r *inliner, b *body, e *edit.Editor) *caller {
	c := &caller{
		inliner: r, e: e, original: b, attrs: b.attrs,
		waiting: map[*ir.Instr]bool{}, isolated: map[*ir.Instr]bool{},
		seams: map[*ir.Block]bool{}, copies: map[*ir.Block]bool{}, pads: map[*ir.Block]*ir.Block{},
		gained: map[string]int{}, inlined: map[*body]bool{}, estimates: map[*ir.Instr][]float64{},
	}
	for in := range e.Func.Instrs() {
		c.recursive = c.recursive || in.CalleeName() == b.f.Name
		if !r.candidate(in) || !b.graph.Reachable(in.Block) {
			continue
		}
		site := callSite{call: in, frequency: b.blocks().Frequency(in.Block), count: -1, deadEnd: isDeadEnd(in)}
		if flow := b.flow(); flow != nil {
			site.count = flow[in.Block.Index]
		}
		c.enqueue(site)
	}
	return c
}

func isDeadEnd(call *ir.Instr) bool {
	b := call.Block
	if call.Op == ir.OpInvoke {
		b = call.Blocks[0]
	}
	return b.Term().Op == ir.OpUnreachable
}

func (c *caller) enqueue(site callSite) {
	c.queue, c.waiting[site.call] = append(c.queue, site), true
}

// consider decides about one call, and acts on it.
func (c *caller) consider(site callSite, callee *body) {
	defer delete(c.waiting, site.call)
	origin := c.e.Origin(site.call)
	via := append(slices.Clip(origin.Via), step.Call{Func: origin.Func, Index: origin.Index})
	if slices.ContainsFunc(via[1:], func(call step.Call) bool { return call.Func == callee.f.Name }) {
		return // the call came out of a copy of its own callee, and would do so again
	}
	verdict := c.decide(site, callee)
	if !verdict.inline {
		c.remarkMissed(site.call, callee, verdict)
		return
	}
	if reason := c.obstacle(site.call, callee); reason != "" {
		c.remarkFailed(site.call, callee, reason)
		return
	}
	c.remarkInlined(site.call, callee, verdict)
	c.inline(site, callee, via)
	c.mergeAttributes(callee)
	if !c.inlined[callee] {
		c.inlined[callee], c.callees = true, append(c.callees, callee)
	}
	site.call.EachGlobal(func(name string) { c.gained[name]-- })
	if c.symbols.dead(callee.f, c.gained[callee.f.Name]) {
		callee.f.EachGlobal(func(name string) { c.gained[name]-- })
	}
}

// isolate makes a call the last thing that its block does, and returns the seam at which the caller goes on.
func (c *caller) isolate(call *ir.Instr) *ir.Block {
	b := call.Block
	if call.Op == ir.OpInvoke {
		tail := c.e.SplitEdge(b, call.Blocks[0], "")
		c.seams[tail] = true
		return tail
	}
	if !c.isolated[call] {
		// Cutting after every waiting call, from the back, moves each instruction once.
		for i := len(b.Instrs) - 2; i >= 0; i-- {
			if in := b.Instrs[i]; c.waiting[in] {
				c.seams[c.e.SplitBlock(b, i+1, "")], c.isolated[in] = true, true
			}
		}
	}
	return call.Block.Succs()[0]
}

// hoist puts an alloca among those at the start of the caller.
func (c *caller) hoist(alloca *ir.Instr) {
	entry := c.e.Entry()
	if !c.seams[entry] {
		c.seams[c.e.SplitBlock(entry, 0, "")], c.seams[entry] = true, true
	}
	c.e.Insert(entry, len(entry.Instrs)-1, alloca)
}

// joinSeams merges each seam that has one way in into the block before it.
func (c *caller) joinSeams() {
	for _, b := range c.e.Blocks() {
		for !edit.Removed(b) && edit.IsJump(b.Term()) && c.seams[b.Succs()[0]] {
			seam := b.Succs()[0]
			if !c.e.MergeIntoPred(seam) {
				break
			}
			if c.copies[b] && !c.copies[seam] && seam.Name != "" {
				b.Name, b.Unnamed = seam.Name, false
				delete(c.copies, b)
			}
		}
	}
}
