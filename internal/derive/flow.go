package derive

import (
	"encoding/binary"
	"slices"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/ir"
)

// counts has a variable for each slot of a function.
type counts []linear.Var

func (c counts) of(b *body, site *ir.Instr) []linear.Var {
	return c[b.slot(site):][:b.site(site).Arms]
}

// sum returns a variable for a sum. Equal sums get one variable, so that
// equality shows without solving anything.
func (d *deriver) sum(parts ...linear.Var) linear.Var {
	if len(parts) == 1 {
		return parts[0]
	}
	parts = slices.DeleteFunc(slices.Clone(parts), func(v linear.Var) bool { return v == linear.Zero })
	if len(parts) <= 1 {
		return d.system.Sum(parts...)
	}
	slices.Sort(parts)
	key := make([]byte, 0, 64)
	for _, part := range parts {
		key = binary.AppendUvarint(key, uint64(part))
	}
	total, found := d.sums[string(key)]
	if !found {
		total = d.system.Sum(parts...)
		d.sums[string(key)] = total
	}
	return total
}

// unknowns returns new variables for the slots of a function. Arms that its premises close are 0.
func (d *deriver) unknowns(b *body) counts {
	c := make(counts, b.slots())
	for slot := range c {
		if b.ran == nil || b.known.At(slot).High > 0 {
			c[slot] = d.system.Var()
		}
	}
	d.system.Gate(c[0], c[1:])
	return c
}

// flows has variables for how often the parts of a function run.
type flows struct {
	blocks []linear.Var
	edges  [][]linear.Var // by block and successor
	calls  map[*ir.Instr]linear.Var
	leaks  [][]linear.Var // by block: the runs that end in it
	opened []bool         // by block: a run may come back to it through longjmp
}

// flow adds the equations which say that what enters a block leaves it, or
// ends in one of its calls for which fails returns true.
func (d *deriver) flow(b *body, c counts, fails func(*ir.Instr) bool) *flows {
	n := len(b.Blocks)
	f := &flows{make([]linear.Var, n), make([][]linear.Var, n), map[*ir.Instr]linear.Var{}, make([][]linear.Var, n), make([]bool, n)}
	arriving := make([][]linear.Var, n)
	for _, block := range b.Blocks {
		if !b.graph().Reachable(block) {
			d.flowThrough(f, b, block, c, fails)
		}
	}
	for _, block := range b.graph().RPO {
		switch {
		case block.Index == 0:
			f.blocks[0] = c[0]
		case len(arriving[block.Index]) == len(b.graph().Preds(block)):
			f.blocks[block.Index], arriving[block.Index] = d.sum(arriving[block.Index]...), nil
		default:
			f.blocks[block.Index] = d.system.Var()
		}
		d.flowThrough(f, b, block, c, fails)
		for i, succ := range block.Succs() {
			arriving[succ.Index] = append(arriving[succ.Index], f.edges[block.Index][i])
		}
	}
	for i, parts := range arriving {
		if parts != nil {
			d.system.Equate(f.blocks[i], parts...)
		}
	}
	return f
}

func (d *deriver) flowThrough(f *flows, b *body, block *ir.Block, c counts, fails func(*ir.Instr) bool) {
	running := f.blocks[block.Index]
	split := func(ways int) []linear.Var {
		parts := make([]linear.Var, ways+1)
		for i := range parts {
			parts[i] = d.system.Var()
		}
		d.system.Equate(running, parts...)
		f.leaks[block.Index] = append(f.leaks[block.Index], parts[ways])
		return parts[:ways]
	}
	for _, in := range block.Instrs {
		if in.Call != nil {
			f.calls[in] = running
		}
		switch {
		case b.isSite(in):
			arms := c.of(b, in)
			d.system.Equate(running, d.sum(arms...))
			if condition := ir.AsInt(in.Args[0]); condition != nil && in.Op != ir.OpSwitch {
				d.system.Equate(linear.Zero, arms[condition.Bits])
			}
			f.edges[block.Index] = arms
		case in.Op == ir.OpBr:
			f.edges[block.Index] = []linear.Var{running}
		case ReturnsTwice(in) && running != linear.Zero:
			running, f.opened[block.Index] = d.system.Var(), true
			f.edges[block.Index] = []linear.Var{running, d.system.Var()}
		case in.Op == ir.OpInvoke && !fails(in):
			f.edges[block.Index] = []linear.Var{running, linear.Zero}
		case in.Op != ir.OpPhi && len(in.Blocks) > 0:
			f.edges[block.Index] = split(len(in.Blocks))
		case in.Call != nil && running != linear.Zero && fails(in):
			running = split(1)[0]
		}
	}
}

// flowBefore adds the flow of a part of the runs of a function before the step.
func (d *deriver) flowBefore(b *body, c counts) *flows {
	return d.flow(b, c, func(call *ir.Instr) bool { return d.mayFail(d.step.Before, call) && !b.provenToReturn(call) })
}

// flowAfter adds the flow of runs after the step about which nothing else is known.
func (d *deriver) flowAfter(b *body, c counts) *flows {
	return d.flow(b, c, func(call *ir.Instr) bool { return d.mayFail(d.step.After, call) })
}
