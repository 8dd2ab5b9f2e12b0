package verify

import "weighbridge/internal/ir"

// structure checks that the body is a graph of whole blocks whose operands are
// its own. The other checks run only if it is.
func (c *checker) structure() bool {
	before := len(c.faults)
	c.quiet = true
	defer func() { c.quiet = false }()
	if len(c.f.Blocks) == 0 {
		c.fail("a definition needs at least one block")
	}
	instrs := make([]*ir.Instr, 0, c.f.NumInstrs())
	for i, b := range c.f.Blocks {
		numbered := b.Index == i && b.Func == c.f
		for _, in := range b.Instrs {
			numbered = numbered && in.Index == len(instrs) && in.Block == b
			instrs = append(instrs, in)
		}
		if !numbered {
			c.failIn(b, "the function was edited and not renumbered")
			return false
		}
		c.terminated(b)
	}
	for _, in := range instrs {
		c.ownOperands(in, instrs)
		if !hasItsOperands(in) {
			c.failAt(in, "%s cannot have %d operands and %d labels", in.Op, len(in.Args), len(in.Blocks))
		}
	}
	return len(c.faults) == before
}

func (c *checker) terminated(b *ir.Block) {
	if len(b.Instrs) == 0 {
		c.failIn(b, "the block is empty")
		return
	}
	if last := b.Term(); !last.Op.IsTerminator() && last.Op != ir.OpUnknown {
		c.failAt(last, "the block does not end in a terminator")
	}
	for _, in := range b.Instrs[:len(b.Instrs)-1] {
		if in.Op.IsTerminator() {
			c.failAt(in, "%s stands in the middle of the block", in.Op)
		}
	}
}

func (c *checker) ownOperands(in *ir.Instr, instrs []*ir.Instr) {
	for i, arg := range in.Args {
		switch v := arg.(type) {
		case nil:
			c.failAt(in, "operand %d of %s is missing", i, in.Op)
		case *ir.Instr:
			if !holds(instrs, v.Index, v) {
				c.failAt(in, "%s uses %s, which is not in the function", in.Op, ir.Ref(v))
			}
		case *ir.Param:
			if !holds(c.f.Params, v.Index, v) {
				c.failAt(in, "%s uses %s, a parameter of another function", in.Op, ir.Ref(v))
			}
		}
	}
	for _, b := range in.Blocks {
		if b == nil || !holds(c.f.Blocks, b.Index, b) {
			c.failAt(in, "%s names a block that is not in the function", in.Op)
		}
	}
}

func holds[T comparable](list []T, i int, item T) bool {
	return i >= 0 && i < len(list) && list[i] == item
}

// hasItsOperands reports whether the numbers of operands and labels suit the opcode.
func hasItsOperands(in *ir.Instr) bool {
	args, labels := len(in.Args), len(in.Blocks)
	switch in.Op {
	case ir.OpRet, ir.OpAlloca:
		return args <= 1 && labels == 0
	case ir.OpBr:
		return args <= 1 && labels == args+1
	case ir.OpSwitch:
		return args >= 1 && labels == args
	case ir.OpPhi:
		return labels == args
	case ir.OpIndirectBr:
		return args == 1
	case ir.OpCall, ir.OpInvoke, ir.OpCallBr:
		return in.Call != nil && args > len(in.Call.ArgAttrs) && (in.Op != ir.OpInvoke || labels == 2)
	case ir.OpGEP:
		return args >= 1
	case ir.OpResume, ir.OpFNeg, ir.OpFreeze, ir.OpLoad, ir.OpExtractValue, ir.OpVAArg:
		return args == 1
	case ir.OpICmp, ir.OpFCmp, ir.OpStore, ir.OpAtomicRMW, ir.OpExtractElement, ir.OpInsertValue:
		return args == 2
	case ir.OpSelect, ir.OpCmpXchg, ir.OpInsertElement, ir.OpShuffleVector:
		return args == 3
	}
	return (!in.Op.IsBinary() || args == 2) && (!in.Op.IsCast() || args == 1)
}
