package edit

import (
	"slices"

	"weighbridge/internal/ir"
)

// widestScanned is the length up to which a list of predecessors or operands is searched from end to end.
const widestScanned = 32

// places knows where each element of a long list stands, so that editing every way into a wide block takes
// linear time. It follows appends by itself; other changes go through it, or it must be reset.
type places[T comparable] struct {
	of      map[T][]int // may hold repeats and former places
	indexed int
}

// find returns where x stands in the list, in order. A nil receiver searches the list.
func (p *places[T]) find(list []T, x T) (found []int) {
	if p == nil || len(list) <= widestScanned {
		for i := range list {
			if list[i] == x {
				found = append(found, i)
			}
		}
		return found
	}
	if p.of == nil {
		p.of = make(map[T][]int, len(list))
	}
	for ; p.indexed < len(list); p.indexed++ {
		p.of[list[p.indexed]] = append(p.of[list[p.indexed]], p.indexed)
	}
	found = slices.DeleteFunc(p.of[x], func(i int) bool { return i >= len(list) || list[i] != x })
	slices.Sort(found)
	p.of[x] = slices.Compact(found)
	return slices.Clone(p.of[x])
}

func (p *places[T]) set(list []T, i int, x T) {
	if list[i] = x; p != nil && i < p.indexed {
		p.of[x] = append(p.of[x], i)
	}
}

func (p *places[T]) replace(list []T, old, with T) {
	for _, i := range p.find(list, old) {
		p.set(list, i, with)
	}
}

// remove deletes the elements at some places, which are in order. A short list keeps its order; in a long one the last fills the gap.
func (p *places[T]) remove(list []T, at []int) []T {
	for _, i := range slices.Backward(at) {
		if last := len(list) - 1; last < widestScanned {
			list = slices.Delete(list, i, i+1)
			p.reset()
		} else {
			p.set(list, i, list[last])
			list = list[:last]
		}
	}
	if p != nil {
		p.indexed = min(p.indexed, len(list))
	}
	return list
}

func (p *places[T]) reset() {
	if p != nil {
		*p = places[T]{}
	}
}

// placesIn returns those of the list that belongs to an owner, or nil if it has never been long.
func placesIn[K, T comparable](all *map[K]*places[T], owner K, list []T) *places[T] {
	p := (*all)[owner]
	if p == nil && len(list) > widestScanned {
		if p = new(places[T]); *all == nil {
			*all = map[K]*places[T]{}
		}
		(*all)[owner] = p
	}
	return p
}

// wideLists holds the places of all long lists of one function.
type wideLists struct {
	preds    map[*ir.Block]*places[*ir.Block]
	incoming map[*ir.Instr]*places[*ir.Block]
	operands map[*ir.Instr]*places[ir.Value]
}

func (e *Editor) predPlaces(b *ir.Block) *places[*ir.Block] {
	return placesIn(&e.wide.preds, b, e.Preds(b))
}

func (e *Editor) incomingPlaces(phi *ir.Instr) *places[*ir.Block] {
	return placesIn(&e.wide.incoming, phi, phi.Blocks)
}

func (e *Editor) operandPlaces(in *ir.Instr) *places[ir.Value] {
	return placesIn(&e.wide.operands, in, in.Args)
}

// Incoming returns the value that a phi has on the edge from one of its block's predecessors.
func (e *Editor) Incoming(phi *ir.Instr, from *ir.Block) ir.Value {
	return phi.Args[e.incomingPlaces(phi).find(phi.Blocks, from)[0]]
}
