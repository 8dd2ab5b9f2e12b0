package carry

import (
	"hash/maphash"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Outline is a loaded definition, as the next step is compared with it. It is immutable once it is returned.
type Outline struct {
	IR     *ir.Function
	Layout *Layout

	nodes    []node
	nodeAt   []int32  // by the Index of an instruction: one more than its position in nodes, or 0
	armIDs   []uint64 // by slot; an arm keeps its ID from version to version
	sites    int
	branches int // the sites that are terminators
}

// node is a site or a call.
type node struct {
	*ir.Instr
	site, slot, arms int32 // zero for a call
	item, loadItem   int32 // of a counted call, and of its vtable load; 0 if none
	live             bool
	restarted        bool // it is the first in a loop that may start elsewhere than in the version before
	place            place
}

func (n *node) isBranch() bool { return n.arms > 0 && n.Op != ir.OpSelect }

// place is equal for two points that are reached as often.
type place struct {
	arms  uint64 // the sum of the IDs of the arms that lead there
	calls uint64 // a hash of the calls on the way from those, which may not return
}

func newOutline(f *ir.Function) *Outline {
	o := &Outline{IR: f, Layout: &Layout{slots: 1}, nodeAt: make([]int32, f.NumInstrs()), sites: 1}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if in.Call != nil {
				o.addCall(in)
			} else if _, arms := profile.SiteOf(in); arms > 0 {
				o.add(node{Instr: in, site: int32(o.sites), slot: int32(o.Layout.slots), arms: int32(arms)})
				o.sites, o.Layout.slots = o.sites+1, o.Layout.slots+arms
			}
		}
	}
	for i := range o.nodes {
		n := &o.nodes[i]
		for _, item := range []*int32{&n.item, &n.loadItem} {
			if *item > 0 {
				*item += int32(o.Layout.slots) - 1
			}
		}
		if n.isBranch() {
			o.branches++
		}
	}
	o.Layout.marks, o.armIDs = make([]mark, o.Layout.slots+len(o.Layout.calls)), make([]uint64, o.Layout.slots)
	return o
}

func (o *Outline) add(n node) {
	o.nodes = append(o.nodes, n)
	o.nodeAt[n.Index] = int32(len(o.nodes))
}

// addCall numbers the items from 1, since the slots that come before them are not all known yet.
func (o *Outline) addCall(call *ir.Instr) {
	n := node{Instr: call}
	for in, kind := range profile.CountedAt(call, profile.Instrumented) {
		if o.Layout.calls = append(o.Layout.calls, countedCall{in.Index, kind}); in == call {
			n.item = int32(len(o.Layout.calls))
		} else {
			n.loadItem = int32(len(o.Layout.calls))
		}
	}
	if n.item+n.loadItem > 0 || !call.CallsIntrinsic() {
		o.add(n)
	}
}

// node returns nil for an instruction that is none.
func (o *Outline) node(index int) *node {
	if index < 0 || index >= len(o.nodeAt) || o.nodeAt[index] == 0 {
		return nil
	}
	return &o.nodes[o.nodeAt[index]-1]
}

func (o *Outline) kindOf(item int32) profile.ValueKind {
	return o.Layout.calls[int(item)-o.Layout.slots].kind
}

// Of returns the outline of a version whose counts are known.
func Of(f *ir.Function, counts Counts) *Outline {
	o := newOutline(f)
	for item := range o.Layout.marks {
		if o.Layout.isCold(item, counts) {
			o.Layout.marks[item] = cold
		}
	}
	o.spread(nil)
	return o
}

func (l *Layout) isCold(item int, counts Counts) bool {
	if item < l.slots {
		return counts.Sites == nil || counts.Sites[item] == 0
	}
	call := l.calls[item-l.slots]
	for edge := range counts.Calls[call.index].Values {
		if edge > 0 {
			return false
		}
	}
	return call.kind == profile.EdgeValues
}

// Calls yields each call that is not of an intrinsic, by its callee's name, which is empty if it is indirect; and whether it may run.
func (o *Outline) Calls(yield func(callee string, live bool) bool) {
	for i := range o.nodes {
		if n := &o.nodes[i]; n.Call != nil && !n.CallsIntrinsic() && !yield(n.CalleeName(), n.live) {
			return
		}
	}
}

var nameSeed = maphash.MakeSeed()

func hashOfCallee(call *ir.Instr) uint64 { return maphash.String(nameSeed, call.CalleeName()) }
