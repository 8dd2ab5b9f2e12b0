package derive

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
)

// body is a loaded definition with its analyses, each made when first needed.
type body struct {
	*ir.Function
	module *ir.Module
	instrs []*ir.Instr // by Index
	sites  []profile.Site
	siteAt []int32 // for each instruction, its place in sites, or 0

	known    *Known // the premises, in a body of Before
	ran      []bool // by block: the premises allow that it ran
	returned []bool // by block: the premises show that its calls returned

	edges  *cfg.Graph
	tree   *cfg.Tree
	forest *cfg.Forest

	calls   map[string][]*ir.Instr
	phis    ir.PhiIndex
	weights []uint8 // by instruction: the size of its term, or 0 if it is a leaf
}

func newBody(m *ir.Module, f *ir.Function) *body {
	b := &body{Function: f, module: m, sites: profile.Sites(f), instrs: make([]*ir.Instr, 0, f.NumInstrs())}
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

func (b *body) siteAtSlot(slot int) profile.Site { return b.sites[profile.IndexOfSlot(b.sites, slot)] }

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

// callsOf returns the direct calls of the named function.
func (b *body) callsOf(name string) []*ir.Instr {
	if b.calls == nil {
		b.calls = make(map[string][]*ir.Instr)
		for _, in := range b.instrs {
			if in.Call != nil {
				b.calls[in.CalleeName()] = append(b.calls[in.CalleeName()], in)
			}
		}
	}
	return b.calls[name]
}

func isRealCall(in *ir.Instr) bool { return in.Call != nil && !in.CallsIntrinsic() }

// pure reports whether an instruction's result depends on its operands alone.
func pure(in *ir.Instr) bool {
	return in.Op.IsBinary() || in.Op.IsCast() || in.Op >= ir.OpFNeg && in.Op <= ir.OpSelect || in.Op == ir.OpGEP ||
		in.Op == ir.OpPhi && len(in.Args) == 1
}

// expands reports whether an instruction is described by its operands. Those
// that would make too large a term are not, which keeps terms shallow.
func (b *body) expands(in *ir.Instr) bool {
	const mostValue, mostCondition = 40, 250
	if b.weights == nil {
		b.weights = make([]uint8, len(b.instrs))
		for _, block := range b.graph().RPO {
			for _, in := range block.Instrs {
				if !pure(in) || in.Typ.Kind == ir.VectorKind {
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

// invariant reports whether a value is the same on every trip of a loop.
func (b *body) invariant(v ir.Value, loop *cfg.Loop) bool {
	in, isInstr := v.(*ir.Instr)
	if !isInstr || !loop.Contains(in.Block) {
		return true
	}
	return b.expands(in) && !slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return !b.invariant(arg, loop) })
}

// leavesLoop reports whether a terminator can leave the innermost loop around it.
func (b *body) leavesLoop(term *ir.Instr) bool {
	loop := b.loops().Of(term.Block)
	return loop != nil && slices.ContainsFunc(term.Blocks, func(succ *ir.Block) bool { return !loop.Contains(succ) })
}

// leavesOf returns the instructions from which the term of a value is computed.
func leavesOf(b *body, v ir.Value) (leaves []*ir.Instr) {
	for stack := []ir.Value{v}; len(stack) > 0; {
		in, isInstr := stack[len(stack)-1].(*ir.Instr)
		if stack = stack[:len(stack)-1]; isInstr && b.expands(in) {
			stack = append(stack, in.Args...)
		} else if isInstr {
			leaves = append(leaves, in)
		}
	}
	return leaves
}
