package freq

import (
	"math"
	"math/bits"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

// In a reducible graph the flow equations can be solved loop by loop, innermost
// first: send one unit of mass from the header, see how much returns, and from
// then on treat the loop as one block. This file does so with LLVM's rounding,
// which decides the frequency of every block behind an edge of weight 0.

// mass is a fraction of fullMass.
type mass uint64

const fullMass mass = math.MaxUint64

func (m mass) plus(n mass) mass { return m + min(n, fullMass-m) }

func (m mass) wide() wide {
	if m == fullMass {
		return wideOf(1)
	}
	return newWide(uint64(m)+1, -64)
}

// outlet is a block that mass goes to, and its weight or mass.
type outlet struct {
	to     *ir.Block
	amount uint64
}

// loopMass describes one trip through a loop.
type loopMass struct {
	entering  mass // of one trip through the enclosing loop
	returning mass
	exits     []outlet
}

type massFlow struct {
	*Probabilities
	blocks []mass // of one trip through the innermost loop
	nests  []loopMass
}

// reducibleFlow returns how often each block runs for one entry of the function.
func (p *Probabilities) reducibleFlow() []wide {
	m := massFlow{Probabilities: p, blocks: make([]mass, len(p.edges)), nests: make([]loopMass, len(p.loops.Loops))}
	for _, l := range slices.Backward(p.loops.Loops) {
		m.trip(l, l.Blocks)
	}
	m.trip(nil, p.loops.Order)

	headers := make([]wide, len(m.nests))
	for i, l := range p.loops.Loops {
		trips := wideOf(endlessTrips)
		if leaving := fullMass - m.nests[i].returning; leaving > 0 {
			trips = wideOf(1).div(leaving.wide())
		}
		if headers[i] = trips; l.Parent != nil {
			headers[i] = headers[l.Parent.Index].mul(trips)
		}
		headers[i] = headers[i].mul(m.nests[i].entering.wide())
	}
	flow := make([]wide, len(m.blocks))
	for _, b := range p.loops.Order {
		flow[b.Index] = m.blocks[b.Index].wide()
		if l := p.loops.Of(b); l != nil {
			flow[b.Index] = flow[b.Index].mul(headers[l.Index])
		}
	}
	return flow
}

// trip sends all the mass once through l, or through the function if l is nil.
func (m *massFlow) trip(l *cfg.Loop, blocks []*ir.Block) {
	m.blocks[blocks[0].Index] = fullMass
	var outlets []outlet
	for i := 0; i < len(blocks); i++ {
		b := blocks[i]
		if inner := m.loops.Of(b); inner != l {
			nest := &m.nests[inner.Index]
			m.distribute(l, nest.entering, nest.exits)
			nest.exits = nil
			i += len(inner.Blocks) - 1
			continue
		}
		outlets = outlets[:0]
		for k, succ := range b.Succs() {
			outlets = append(outlets, outlet{succ, uint64(m.edges[b.Index][k])})
		}
		m.distribute(l, m.blocks[b.Index], outlets)
	}
}

// distribute shares mass among outlets by weight. Each takes its share of what is left, so none is lost.
func (m *massFlow) distribute(l *cfg.Loop, left mass, outlets []outlet) {
	outlets, total := m.merge(outlets)
	for _, o := range outlets {
		taken := mass(Ratio(o.amount, total).Of(uint64(left)))
		left, total = left-taken, total-o.amount
		switch inner := m.loops.Of(o.to); {
		case l != nil && o.to == l.Header:
			m.nests[l.Index].returning = m.nests[l.Index].returning.plus(taken)
		case l != nil && !l.Contains(o.to):
			m.nests[l.Index].exits = append(m.nests[l.Index].exits, outlet{o.to, uint64(taken)})
		case inner != l:
			m.nests[inner.Index].entering = m.nests[inner.Index].entering.plus(taken)
		default:
			m.blocks[o.to.Index] = m.blocks[o.to.Index].plus(taken)
		}
	}
}

// merge leaves one outlet for each block, with positive weights
// whose total, which it returns, fits in 32 bits.
func (m *massFlow) merge(outlets []outlet) (merged []outlet, total uint64) {
	place := m.graph.Rank
	if len(outlets) > 128 {
		// The order decides who gets what rounding leaves, which is all that an edge
		// of weight 0 gets. For so many outlets LLVM's order is that of its hash table.
		buckets := 1 << bits.Len(1<<bits.Len(uint(2*len(outlets)))*4/3+1)
		place = func(b *ir.Block) int { return m.graph.Rank(b)*37%buckets*len(m.blocks) + m.graph.Rank(b) }
	}
	slices.SortFunc(outlets, func(a, b outlet) int { return place(a.to) - place(b.to) })
	merged = outlets[:0]
	var carries uint64
	for _, o := range outlets {
		o.amount = max(o.amount, 1)
		var carry uint64
		total, carry = bits.Add64(total, o.amount, 0)
		carries += carry
		if n := len(merged) - 1; n >= 0 && merged[n].to == o.to {
			merged[n].amount = uint64(mass(merged[n].amount).plus(mass(o.amount)))
		} else {
			merged = append(merged, o)
		}
	}
	shift := bits.Len64(total) - 31
	if carries > 0 {
		shift = 33
	} else if total <= math.MaxUint32 {
		return merged, total
	}
	total = 0
	for i, o := range merged {
		merged[i].amount = max(1, o.amount>>shift+o.amount>>(shift-1)&1)
		total += merged[i].amount
	}
	return merged, total
}
