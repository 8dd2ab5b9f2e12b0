package verify

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

// flowChecker checks what depends on the control-flow graph.
type flowChecker struct {
	*checker
	graph *cfg.Graph
	dom   *cfg.Tree
	// Scratch for one phi, by block: edges less entries, and the entry's value.
	balance []int
	value   []ir.Value
	entries map[*ir.Block]int // see entryEdges
	thrown  *ir.Type          // of the first landingpad or resume
}

func (c *checker) controlFlow() {
	n := len(c.f.Blocks)
	g := cfg.New(c.f)
	fc := &flowChecker{checker: c, graph: g, dom: g.Dominators(), balance: make([]int, n), value: make([]ir.Value, n)}
	for _, p := range slices.Compact(slices.Clone(g.Preds(c.f.Blocks[0]))) {
		c.failAt(p.Term(), "nothing may branch to the entry block")
	}
	for _, b := range c.f.Blocks {
		phis := len(b.Phis())
		for i, in := range b.Instrs {
			switch {
			case i < phis:
				fc.phi(in)
			case in.Op == ir.OpPhi:
				c.failAt(in, "a phi must come before the other instructions of its block")
			case in.Op.IsPad() && i != phis:
				c.failAt(in, "%s must be the first instruction after the phis", in.Op)
			case in.Call != nil && in.Call.Marker == "musttail":
				fc.mustTail(in, b.Instrs[i+1:])
			}
			fc.exceptions(in)
			fc.dominance(in)
		}
	}
}

func (c *flowChecker) phi(in *ir.Instr) {
	preds := c.graph.Preds(in.Block)
	for _, p := range preds {
		c.balance[p.Index]++
	}
	for i, from := range in.Blocks {
		first := c.value[from.Index]
		switch c.balance[from.Index]--; {
		case c.balance[from.Index] == -1 && first == nil:
			c.failAt(in, "the phi has a value for %s, which is not a predecessor", from.Ref())
		case c.balance[from.Index] == -1:
			c.failAt(in, "the phi has more values for %s than there are edges from it", from.Ref())
		case first != nil && differ(first, in.Args[i]):
			c.failAt(in, "the phi has two different values for %s", from.Ref())
		}
		c.value[from.Index] = in.Args[i]
	}
	for _, p := range preds {
		if c.balance[p.Index] > 0 {
			c.failAt(in, "the phi lacks a value for an edge from %s", p.Ref())
		}
		c.balance[p.Index] = 0
	}
	for _, from := range in.Blocks {
		c.balance[from.Index], c.value[from.Index] = 0, nil
	}
}

// differ reports whether two values are certainly not one. LLVM folds constants
// as it reads them, so only the plain ones are compared.
func differ(a, b ir.Value) bool {
	x, ok := a.(*ir.Const)
	y, ok2 := b.(*ir.Const)
	if !ok || !ok2 {
		return a != b
	}
	plain := x.Kind == y.Kind && (x.Kind == ir.IntConst || x.Kind == ir.GlobalConst && x.Name != y.Name)
	return plain && !ir.SameValue(x, y)
}

func (c *flowChecker) dominance(in *ir.Instr) {
	for i, arg := range in.Args {
		def, ok := arg.(*ir.Instr)
		if !ok {
			continue
		}
		at := in.Block
		if in.Op == ir.OpPhi {
			at = in.Blocks[i]
		}
		if c.graph.Reachable(at) && !c.available(def, in, at) {
			c.failAt(in, "%s, defined in %s, does not dominate this use", ir.Ref(def), def.Block.Ref())
		}
	}
}

// available reports whether def has run whenever user reads it, which happens in block at.
func (c *flowChecker) available(def, user *ir.Instr, at *ir.Block) bool {
	if def.Op == ir.OpInvoke {
		normal := def.Blocks[0]
		if user.Op == ir.OpPhi && user.Block == normal && at == def.Block {
			return true
		}
		return c.dom.StrictlyDominates(def.Block, normal) && c.dom.Dominates(normal, at) && c.entryEdges(normal) == 1
	}
	if def.Block == at {
		return user.Op == ir.OpPhi || def.Index < user.Index
	}
	return c.dom.Dominates(def.Block, at)
}

// entryEdges counts the edges by which b can be reached for the first time.
func (c *flowChecker) entryEdges(b *ir.Block) int {
	preds := c.graph.Preds(b)
	if len(preds) == 1 {
		return 1
	}
	if c.entries == nil {
		c.entries = make(map[*ir.Block]int)
	}
	if c.entries[b] == 0 {
		for _, p := range preds {
			if c.graph.Reachable(p) && !c.dom.Dominates(b, p) {
				c.entries[b]++
			}
		}
	}
	return c.entries[b]
}

func (c *flowChecker) mustTail(call *ir.Instr, rest []*ir.Instr) {
	if len(rest) > 0 && rest[0].Op == ir.OpBitCast {
		rest = rest[1:]
	}
	if len(rest) == 0 || rest[0].Op != ir.OpRet {
		c.failAt(call, "a musttail call must be followed by ret")
	}
}

func (c *flowChecker) exceptions(in *ir.Instr) {
	if in.Op.IsPad() || in.Op == ir.OpResume {
		if c.f.Personality() == nil {
			c.failAt(in, "%s needs a function with a personality", in.Op)
		}
	}
	switch in.Op {
	case ir.OpInvoke:
		handler := in.Blocks[1]
		if first := handler.FirstNonPhi(); !first.Op.IsPad() && first.Op != ir.OpUnknown {
			c.failAt(in, "the invoke unwinds to %s, which does not begin with a landingpad", handler.Ref())
		}
	case ir.OpLandingPad:
		c.landingPad(in)
		c.throws(in, in.Typ)
	case ir.OpResume:
		c.throws(in, in.Args[0].Type())
	}
}

func (c *flowChecker) landingPad(in *ir.Instr) {
	if len(in.Args) == 0 && !in.Flags.Has("cleanup") {
		c.failAt(in, "a landingpad needs a clause or cleanup")
	}
	for _, p := range c.graph.Preds(in.Block) {
		if term := p.Term(); term.Op != ir.OpUnknown && (term.Op != ir.OpInvoke || term.Blocks[0] == in.Block) {
			c.failAt(in, "the landingpad is reached from %s, not by unwinding", p.Ref())
		}
	}
}

func (c *flowChecker) throws(in *ir.Instr, t *ir.Type) {
	if c.thrown == nil {
		c.thrown = t
	} else if !c.thrown.Equal(t) {
		c.failAt(in, "the exception has type %s here and %s earlier in the function", t, c.thrown)
	}
}
