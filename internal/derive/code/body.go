package code

import (
	"slices"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
)

// Body is a loaded definition with its analyses, each made when first needed.
type Body struct {
	*ir.Function
	Module *ir.Module
	Code   []*ir.Instr // by Index
	Sites  []profile.Site
	siteAt []int32 // for each instruction, its place in sites, or 0

	Known    *bound.Known // the premises, in a body of Before
	Ran      []bool       // by block: the premises allow that it ran
	returned []bool       // by block: the premises show that its calls returned
	exits    *Exits
	repeats  []bool // by instruction: it may return twice

	edges  *cfg.Graph
	tree   *cfg.Tree
	forest *cfg.Forest

	calls   map[string][]*ir.Instr
	Phis    ir.PhiIndex
	weights []uint8 // by instruction: the size of its term, or 0 if it is a leaf
}

// NewBody indexes a loaded definition of m.
func NewBody(m *ir.Module, f *ir.Function) *Body {
	b := &Body{Function: f, Module: m, Sites: profile.Sites(f), Code: make([]*ir.Instr, 0, f.NumInstrs())}
	for _, block := range f.Blocks {
		b.Code = append(b.Code, block.Instrs...)
	}
	b.siteAt = make([]int32, len(b.Code))
	for i, site := range b.Sites[1:] {
		b.siteAt[site.Instr.Index] = int32(i + 1)
	}
	return b
}

// Assume sets the premises, and finds the blocks that they let run.
func (b *Body) Assume(known *bound.Known) {
	b.Known = known
	b.Ran = b.Reachable(func(slot int) bool { return known.At(slot).High > 0 })
}

// Reachable returns, by block, whether it can be reached over the slots that are open.
func (b *Body) Reachable(open func(slot int) bool) []bool {
	reached := make([]bool, len(b.Blocks))
	if !open(0) {
		return reached
	}
	reached[0] = true
	for stack := []*ir.Block{b.Blocks[0]}; len(stack) > 0; {
		term := stack[len(stack)-1].Term()
		stack = stack[:len(stack)-1]
		for i, succ := range term.Blocks {
			if !reached[succ.Index] && (!b.IsSite(term) || open(b.Slot(term)+i)) {
				reached[succ.Index], stack = true, append(stack, succ)
			}
		}
	}
	return reached
}

// MayRun reports whether the premises allow that a block ran.
func (b *Body) MayRun(block *ir.Block) bool { return b.Ran[block.Index] }

// IsSite reports whether an instruction is a site.
func (b *Body) IsSite(in *ir.Instr) bool { return b.siteAt[in.Index] != 0 }

// Site returns the site that an instruction is.
func (b *Body) Site(in *ir.Instr) profile.Site { return b.Sites[b.siteAt[in.Index]] }

// Slot returns the first slot of a site.
func (b *Body) Slot(in *ir.Instr) int { return b.Sites[b.siteAt[in.Index]].Slot }

// SiteAtSlot returns the site that has a slot.
func (b *Body) SiteAtSlot(slot int) profile.Site { return b.Sites[profile.IndexOfSlot(b.Sites, slot)] }

// NumSlots returns the number of arms of all sites, the entry included.
func (b *Body) NumSlots() int { return profile.Slots(b.Sites) }

// CFG returns the control-flow graph.
func (b *Body) CFG() *cfg.Graph {
	if b.edges == nil {
		b.edges = cfg.New(b.Function)
	}
	return b.edges
}

// Dominators returns the dominator tree.
func (b *Body) Dominators() *cfg.Tree {
	if b.tree == nil {
		b.tree = b.CFG().Dominators()
	}
	return b.tree
}

// Loops returns the natural loops.
func (b *Body) Loops() *cfg.Forest {
	if b.forest == nil {
		b.forest = b.CFG().Loops(b.Dominators())
	}
	return b.forest
}

// CallsOf returns the direct calls of the named function.
func (b *Body) CallsOf(name string) []*ir.Instr {
	if b.calls == nil {
		b.calls = make(map[string][]*ir.Instr)
		for _, in := range b.Code {
			if in.Call != nil {
				b.calls[in.CalleeName()] = append(b.calls[in.CalleeName()], in)
			}
		}
	}
	return b.calls[name]
}

// IsRealCall reports whether an instruction calls something other than an intrinsic.
func IsRealCall(in *ir.Instr) bool { return in.Call != nil && !in.CallsIntrinsic() }

// Pure reports whether an instruction's result depends on its operands alone.
func Pure(in *ir.Instr) bool {
	switch {
	case in.Op.IsBinary(), in.Op.IsCast(), in.Op >= ir.OpFNeg && in.Op <= ir.OpSelect, in.Op == ir.OpGEP:
		return true
	}
	return in.Op == ir.OpPhi && len(in.Args) == 1
}

// Expands reports whether an instruction is described by its operands. Those
// that would make too large a term are not, which keeps terms shallow.
func (b *Body) Expands(in *ir.Instr) bool {
	const mostValue, mostCondition = 40, 250
	if b.weights == nil {
		b.weights = make([]uint8, len(b.Code))
		for _, block := range b.CFG().RPO {
			for _, in := range block.Instrs {
				if !Pure(in) || in.Typ.Kind == ir.VectorKind {
					continue
				}
				weight := 1
				for _, arg := range in.Args {
					if operand, isInstr := arg.(*ir.Instr); isInstr {
						weight += int(b.weights[operand.Index])
					}
				}
				if weight <= mostValue || weight <= mostCondition && in.Typ.IsInt(1) {
					b.weights[in.Index] = uint8(weight)
				}
			}
		}
	}
	return b.weights[in.Index] > 0
}

// Invariant reports whether a value is the same on every trip of a loop.
func (b *Body) Invariant(v ir.Value, loop *cfg.Loop) bool {
	if c, isConst := v.(*ir.Const); isConst {
		return c.Kind != ir.UndefConst && c.Kind != ir.PoisonConst // each use may see another value
	}
	in, isInstr := v.(*ir.Instr)
	if !isInstr || !loop.Contains(in.Block) {
		return true
	}
	return b.Expands(in) && !slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return !b.Invariant(arg, loop) })
}

// LeavesLoop reports whether a terminator can leave the innermost loop around it.
func (b *Body) LeavesLoop(term *ir.Instr) bool {
	loop := b.Loops().Of(term.Block)
	return loop != nil && slices.ContainsFunc(term.Blocks, func(succ *ir.Block) bool { return !loop.Contains(succ) })
}

// InputsOf returns the instructions and parameters from which the term of a value is computed.
func InputsOf(b *Body, v ir.Value) (inputs []ir.Value) {
	for stack := []ir.Value{v}; len(stack) > 0; {
		v, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if in, isInstr := v.(*ir.Instr); isInstr && b.Expands(in) {
			stack = append(stack, in.Args...)
		} else if _, isConst := v.(*ir.Const); !isConst {
			inputs = append(inputs, v)
		}
	}
	return inputs
}

// LeavesOf returns the instructions among the InputsOf a value.
func LeavesOf(b *Body, v ir.Value) (leaves []*ir.Instr) {
	for _, input := range InputsOf(b, v) {
		if in, isInstr := input.(*ir.Instr); isInstr {
			leaves = append(leaves, in)
		}
	}
	return leaves
}
