package premise

import (
	"weighbridge/internal/derive"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/ir"
)

// calling says what calls are taken to do.
type calling bool

const (
	allReturn calling = false // once, unless they are marked noreturn
	mayLeave  calling = true  // exit, unwind or longjmp, unless an attribute rules that out
)

// network is the flow through one function when its weights are taken for counts.
type network struct {
	*body
	*linear.System
	given   [][]uint64
	calling calling
	arms    [][]linear.Var // by site
	calls   map[string][]linear.Var
}

// flow reads the weights as counts. It returns nil if no flow has them.
func (b *body) flow(weights [][]uint64, entry uint64, calls calling) *Reading {
	n := &network{
		body: b, System: linear.New(), given: weights, calling: calls,
		arms: make([][]linear.Var, len(b.sites)), calls: map[string][]linear.Var{},
	}
	n.arms[0] = []linear.Var{n.Bounded(entry, entry)}
	_, graph := b.open(weights)
	starts, arriving := make([]linear.Var, len(b.Blocks)), make([][]linear.Var, len(b.Blocks))
	arriving[0] = n.arms[0]
	for _, block := range b.Blocks {
		if graph.Reachable(block) {
			starts[block.Index] = n.Var()
		}
		for i, edge := range n.cross(block, starts[block.Index]) {
			succ := block.Succs()[i].Index
			arriving[succ] = append(arriving[succ], edge)
		}
	}
	for i, start := range starts {
		n.Equate(start, arriving[i]...)
	}
	if !n.Propagate() {
		return nil
	}
	reading := &Reading{Known: &derive.Known{}, calls: map[string]derive.Interval{}}
	for _, arms := range n.arms {
		for _, arm := range arms {
			reading.Known.Counts = append(reading.Known.Counts, n.interval(arm))
		}
	}
	for callee, counts := range n.calls {
		for _, count := range counts {
			reading.calls[callee] = reading.calls[callee].Plus(n.interval(count))
		}
	}
	return reading
}

// cross follows the count that enters a block, and returns those of its edges.
func (n *network) cross(block *ir.Block, count linear.Var) (edges []linear.Var) {
	for _, in := range block.Instrs {
		if name := in.CalleeName(); name != "" {
			n.calls[name] = append(n.calls[name], count)
		}
		if in.Call != nil && count != linear.Zero {
			count = n.past(in, count)
		}
		switch i := n.place[in]; {
		case i > 0:
			n.arms[i] = n.split(count, n.sites[i].Arms, n.given[i])
			edges = n.arms[i]
		case !in.Op.IsTerminator():
		case len(in.Blocks) == 0:
			edges = nil
		case in.Op == ir.OpInvoke && n.calling == allReturn && in.Meta.Get("prof") == nil:
			edges = []linear.Var{count, linear.Zero}
		case len(in.Blocks) == 1:
			edges = []linear.Var{count}
		default:
			edges = n.split(count, len(in.Blocks), nil)
		}
	}
	return edges
}

// past returns how often control gets past a call that is made count times.
func (n *network) past(call *ir.Instr, count linear.Var) linear.Var {
	switch {
	case n.calling == mayLeave && derive.ReturnsTwice(call):
		return n.Sum(count, n.Var())
	case n.calling == mayLeave && derive.MayFail(n.module, call), derive.NeverReturns(n.module, call):
		return n.split(count, 2, nil)[0]
	}
	return count
}

// split divides a count into parts, which are the weights if there are any.
func (n *network) split(count linear.Var, parts int, weights []uint64) []linear.Var {
	arms := make([]linear.Var, parts)
	for i := range arms {
		if weights == nil {
			arms[i] = n.Var()
		} else {
			arms[i] = n.Bounded(weights[i], weights[i])
		}
	}
	n.Equate(count, arms...)
	return arms
}

func (n *network) interval(v linear.Var) derive.Interval {
	low, high := n.Interval(v)
	if high == linear.Inf {
		return derive.Interval{Low: uint64(low), High: derive.Unbounded}
	}
	return derive.Interval{Low: uint64(low), High: uint64(high)}
}
