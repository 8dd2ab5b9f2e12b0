package cfg

import "slices"

// SCCs returns the strongly connected components of a graph given as the
// successors of each node. A component comes after every component that it
// can reach, so a call graph yields callees before their callers.
func SCCs(succs [][]int) [][]int {
	const unseen, finished = 0, -1
	var components [][]int
	var open []int
	var stack []cursor
	pool := make([]int, 0, len(succs))
	number := make([]int, len(succs)) // one more than the node's position in open
	low := make([]int, len(succs))
	enter := func(v int) {
		open = append(open, v)
		number[v], low[v] = len(open), len(open)
		stack = append(stack, cursor{node: v})
	}
	for root := range succs {
		if number[root] == unseen {
			enter(root)
		}
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			v := top.node
			if top.edge < len(succs[v]) {
				next := succs[v][top.edge]
				if number[next] == unseen {
					enter(next) // the edge is looked at again on the way back
					continue
				}
				if number[next] != finished {
					low[v] = min(low[v], low[next])
				}
				top.edge++
				continue
			}
			stack = stack[:len(stack)-1]
			if low[v] == number[v] {
				start := len(pool)
				pool, open = append(pool, open[number[v]-1:]...), open[:number[v]-1]
				components = append(components, slices.Clip(pool[start:]))
				for _, member := range pool[start:] {
					number[member] = finished
				}
			}
		}
	}
	return components
}

// Cyclic reports whether a component found by [SCCs] holds a cycle.
func Cyclic(succs [][]int, component []int) bool {
	return len(component) > 1 || slices.Contains(succs[component[0]], component[0])
}
