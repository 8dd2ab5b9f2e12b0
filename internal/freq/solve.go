package freq

import (
	"container/heap"
	"maps"
	"slices"

	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
)

// chain is a graph whose nodes pass on what enters them in proportion to the
// weights of their edges. Every weight is positive. Node 0 is the entry.
type chain struct {
	succs   [][]int
	weights [][]uint64
}

// number is the arithmetic that solving needs. It has no subtraction, so
// rounding errors stay small however nearly a loop is endless.
type number[T any] interface {
	add(T) T
	mul(T) T
	div(T) T
	isZero() bool
}

// endlessTrips is how often a loop that cannot be left is taken to run, as in LLVM.
const endlessTrips = 4096

// solution is how much passes through each node of a chain.
type solution[T any] struct {
	flow    []T
	endless [][]int // the cycles that flow enters and cannot leave
	rough   bool    // a part was too dense to solve, and was approximated
}

// solve solves the flow equations, one strongly connected component at a time.
func solve[T number[T]](c chain, entry uint64, from func(uint64) T) solution[T] {
	s := solution[T]{flow: make([]T, len(c.succs))}
	s.flow[0] = from(entry)
	place := slices.Repeat([]int{-1}, len(c.succs)) // in the current component
	for _, nodes := range slices.Backward(cfg.SCCs(c.succs)) {
		if !slices.ContainsFunc(nodes, func(v int) bool { return !s.flow[v].isZero() }) {
			continue
		}
		for i, v := range nodes {
			place[v] = i
		}
		if cfg.Cyclic(c.succs, nodes) {
			sys := newSystem(c, nodes, place, s.flow, from)
			for i, flow := range sys.solve() {
				s.flow[nodes[i]] = flow
			}
			s.rough = s.rough || sys.rough
			if sys.endless {
				s.endless = append(s.endless, nodes)
			}
		}
		for _, v := range nodes {
			pass(c, v, place, s.flow, from)
		}
		for _, v := range nodes {
			place[v] = -1
		}
	}
	return s
}

// pass adds v's flow to those of its successors that lie outside its component.
func pass[T number[T]](c chain, v int, place []int, flow []T, from func(uint64) T) {
	if succs := c.succs[v]; len(succs) == 1 && place[succs[0]] < 0 {
		flow[succs[0]] = flow[succs[0]].add(flow[v])
	} else if len(succs) > 1 {
		unit := flow[v].div(from(profile.Sum(c.weights[v])))
		for i, succ := range succs {
			if place[succ] < 0 {
				flow[succ] = flow[succ].add(unit.mul(from(c.weights[v][i])))
			}
		}
	}
}

// system holds the equations of one component. It is solved by taking out one
// node after another and joining its edges in to its edges out, the node that
// makes the fewest new edges first. On structured code that adds next to none.
type system[T number[T]] struct {
	nodes   []equation[T]
	from    func(uint64) T
	endless bool
	rough   bool
}

// equation describes one node. Its edge to itself is left out: it is what the others lack to 1.
type equation[T any] struct {
	in     map[int]struct{}
	out    map[int]T // probabilities
	leave  T         // the probability of leaving the component
	inflow T         // from outside the component
	// Once the node is taken out, its flow is inflow plus these shares of the nodes that were left.
	shares []share[T]
	gone   bool
}

type share[T any] struct {
	of   int
	part T
}

func newSystem[T number[T]](c chain, nodes, place []int, inflow []T, from func(uint64) T) *system[T] {
	s := &system[T]{nodes: make([]equation[T], len(nodes)), from: from}
	for i, v := range nodes {
		s.nodes[i] = equation[T]{in: map[int]struct{}{}, out: map[int]T{}, inflow: inflow[v]}
	}
	for i, v := range nodes {
		total := from(profile.Sum(c.weights[v]))
		for k, succ := range c.succs[v] {
			s.connect(i, place[succ], from(c.weights[v][k]).div(total))
		}
	}
	return s
}

// connect adds to the probability of an edge. A negative target is outside the component.
func (s *system[T]) connect(from, to int, p T) {
	switch node := &s.nodes[from]; {
	case to < 0:
		node.leave = node.leave.add(p)
	case to != from:
		node.out[to] = node.out[to].add(p)
		s.nodes[to].in[from] = struct{}{}
	}
}

// cost is the number of edges that taking out v would touch.
func (s *system[T]) cost(v int) int { return len(s.nodes[v].in) * len(s.nodes[v].out) }

func (s *system[T]) solve() []T {
	// Node 0 heads the component, and stays until last.
	queue := make(candidates, 0, len(s.nodes))
	budget := 1 << 22
	for v := 1; v < len(s.nodes); v++ {
		queue = append(queue, candidate{v, s.cost(v)})
		budget += 16 * len(s.nodes[v].out)
	}
	heap.Init(&queue)
	var order []int
	for len(queue) > 0 && budget > 0 {
		next := heap.Pop(&queue).(candidate)
		if s.nodes[next.node].gone || next.cost != s.cost(next.node) {
			continue
		}
		budget -= next.cost
		order = append(order, next.node)
		for _, v := range s.takeOut(next.node) {
			if v != 0 {
				heap.Push(&queue, candidate{v, s.cost(v)})
			}
		}
	}
	flow := make([]T, len(s.nodes))
	if s.rough = len(order) < len(s.nodes)-1; s.rough {
		s.iterate(flow)
	} else {
		s.takeOut(0)
		order = append(order, 0)
	}
	for _, v := range slices.Backward(order) {
		flow[v] = s.nodes[v].inflow
		for _, share := range s.nodes[v].shares {
			flow[v] = flow[v].add(flow[share.of].mul(share.part))
		}
	}
	return flow
}

// away returns v's successors, in order, and the probability of going anywhere but to v itself.
func (s *system[T]) away(v int) ([]int, T) {
	succs, away := slices.Sorted(maps.Keys(s.nodes[v].out)), s.nodes[v].leave
	for _, w := range succs {
		away = away.add(s.nodes[v].out[w])
	}
	return succs, away
}

// takeOut removes v and returns its neighbours.
func (s *system[T]) takeOut(v int) []int {
	node := &s.nodes[v]
	succs, away := s.away(v)
	if away.isZero() {
		s.endless, away = true, s.from(1).div(s.from(endlessTrips))
	}
	node.inflow, node.gone = node.inflow.div(away), true
	for _, w := range succs {
		s.nodes[w].inflow = s.nodes[w].inflow.add(node.inflow.mul(node.out[w]))
		delete(s.nodes[w].in, v)
	}
	preds := slices.Sorted(maps.Keys(node.in))
	for _, u := range preds {
		part := s.nodes[u].out[v].div(away)
		delete(s.nodes[u].out, v)
		node.shares = append(node.shares, share[T]{u, part})
		s.connect(u, -1, part.mul(node.leave))
		for _, w := range succs {
			s.connect(u, w, part.mul(node.out[w]))
		}
	}
	node.in, node.out = nil, nil
	return append(preds, succs...)
}

// iterate approximates the flow through the nodes that are left, which are too
// densely connected to take out. Flow spreads quickly in such a graph, and
// rescaling after each sweep, so that as much leaves as enters, finds its level.
func (s *system[T]) iterate(flow []T) {
	const sweeps = 64
	var left []int
	var entering T
	away := make([]T, len(s.nodes))
	incoming := make([][]share[T], len(s.nodes))
	for v, node := range s.nodes {
		if node.gone {
			continue
		}
		var succs []int
		succs, away[v] = s.away(v)
		for _, w := range succs {
			incoming[w] = append(incoming[w], share[T]{v, node.out[w]})
		}
		left, entering, flow[v] = append(left, v), entering.add(node.inflow), s.from(1)
	}
	for range sweeps {
		var leaving T
		for _, v := range left {
			sum := s.nodes[v].inflow
			for _, edge := range incoming[v] {
				sum = sum.add(flow[edge.of].mul(edge.part))
			}
			flow[v] = sum.div(away[v])
			leaving = leaving.add(flow[v].mul(s.nodes[v].leave))
		}
		if leaving.isZero() {
			s.endless, leaving = true, flow[0].div(s.from(endlessTrips))
		}
		level := entering.div(leaving)
		for _, v := range left {
			flow[v] = flow[v].mul(level)
		}
	}
}

// candidates is a heap of nodes, the cheapest first. An entry is stale if the node's cost has changed.
type candidates []candidate

type candidate struct{ node, cost int }

func (c candidates) Len() int           { return len(c) }
func (c candidates) Less(i, j int) bool { return c[i].cost < c[j].cost }
func (c candidates) Swap(i, j int)      { c[i], c[j] = c[j], c[i] }
func (c *candidates) Push(x any)        { *c = append(*c, x.(candidate)) }
func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}
