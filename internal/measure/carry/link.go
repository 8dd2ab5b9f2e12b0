package carry

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Edit is what a step did to one function.
type Edit struct {
	After   *ir.Function // loaded
	Origins step.Origins
	// Before returns the outline that a function had before the step, or nil.
	Before func(function string) *Outline
	// KeepsPaths says that a branch whose condition was rewritten goes as it did, if no branch came or went.
	// That does not hold for a pass on a loop, which may leave a loop without effects on its first trip.
	KeepsPaths bool
}

// Change is an Edit, worked out.
type Change struct {
	*Outline
	Link *Link
	// Shifted names the callees of the calls that were not carried, on either side, and that may run. An indirect one has no name.
	Shifted []string
	// Redirected names the new callees of the calls that may have gone to another function before.
	Redirected []string
}

type linker struct {
	Edit
	old, now *Outline
	from     []int32 // by Index: that of its origin in old, or none
	same     []bool  // by Index: it is that very one
	images   []uint8 // by Index in old: how many came from it, up to 2
	matches  []match // by node of now

	trustsPaths bool // see KeepsPaths
}

// match is the node that one came from.
type match struct {
	origin  *node
	outline *Outline // that has it
	arms    []int32  // by arm, the origin's; nil if they are in the same order
	mapped  bool     // the arms are known
	sure    bool     // it is known from the condition, which is as it was
}

func (m *match) slotOf(arm int32) int32 {
	if m.arms != nil {
		arm = m.arms[arm]
	}
	return m.origin.slot + arm
}

// Follow outlines a function after a step.
func Follow(e Edit) Change {
	l := &linker{Edit: e, old: e.Before(e.After.Name), now: newOutline(e.After)}
	if l.old == nil || e.Origins.Len() != e.After.NumInstrs() {
		return l.unlinked()
	}
	l.readOrigins()
	l.matchNodes()
	l.now.Layout.marks[0], l.now.armIDs[0] = l.old.Layout.marks[0], l.old.armIDs[0]
	l.trustsPaths = l.KeepsPaths && l.keepsBranches()
	l.now.spread(l)
	return l.link()
}

func (l *linker) readOrigins() {
	l.from, l.same = slices.Repeat([]int32{none}, l.After.NumInstrs()), make([]bool, l.After.NumInstrs())
	l.images = make([]uint8, l.old.IR.NumInstrs())
	for _, stretch := range l.Origins {
		first := int(stretch.Index)
		if stretch.Func != l.After.Name || stretch.Via != nil || first+stretch.End-stretch.Start > len(l.images) {
			continue
		}
		for i := stretch.Start; i < stretch.End; i++ {
			from := first + i - stretch.Start
			l.from[i], l.same[i], l.images[from] = int32(from), stretch.Same, min(l.images[from]+1, 2)
		}
	}
}

// unlinked is for a function that is new or a stub, or whose origins are of no use.
func (l *linker) unlinked() Change {
	all := func(int) bool { return true }
	change := Change{Outline: l.now}
	if l.old != nil {
		l.now.Layout.marks[0], change.Link, change.Shifted = l.old.Layout.marks[0], l.now.entryLink(), l.old.liveCallees(all)
	}
	l.now.spread(nil)
	change.Shifted = append(change.Shifted, l.now.liveCallees(all)...)
	return change
}

func (o *Outline) liveCallees(chosen func(node int) bool) (names []string) {
	for i := range o.nodes {
		if n := &o.nodes[i]; n.live && n.Call != nil && chosen(i) && !n.CallsIntrinsic() {
			names = append(names, n.CalleeName())
		}
	}
	return names
}

// matchNodes gives each node the cold marks of its origin, and the IDs of its arms if it is the only one from there.
func (l *linker) matchNodes() {
	l.matches = make([]match, len(l.now.nodes))
	for i := range l.now.nodes {
		n, m := &l.now.nodes[i], &l.matches[i]
		*m = l.matchOf(n)
		if l.inheritMarks(n, m); m.mapped && l.isOnlyImage(n.Instr) {
			for arm := range n.arms {
				l.now.armIDs[n.slot+arm] = l.old.armIDs[m.slotOf(arm)]
			}
		}
	}
}

func (l *linker) isOnlyImage(in *ir.Instr) bool {
	return l.from[in.Index] != none && l.images[l.from[in.Index]] == 1
}

func (l *linker) matchOf(n *node) match {
	m, index := match{outline: l.old}, l.from[n.Index]
	if index == none {
		origin := l.Origins.At(n.Index)
		if m.outline, index = l.Before(origin.Func), origin.Index; m.outline == nil {
			return match{}
		}
	}
	if m.origin = m.outline.node(int(index)); m.origin == nil || m.origin.arms != n.arms || n.arms > 0 && m.origin.Op != n.Op {
		return match{}
	}
	if n.arms > 0 {
		l.mapArms(n, &m)
	}
	return m
}

// inheritMarks may be wrong without harm, except that it costs runs.
func (l *linker) inheritMarks(n *node, m *match) {
	marks := l.now.Layout.marks
	switch {
	case n.Op == ir.OpBr && ir.AsInt(n.Args[0]) != nil:
		marks[n.slot+int32(ir.AsInt(n.Args[0]).Bits)] = cold
	case n.isBranch() && m.mapped:
		for arm := range n.arms {
			marks[n.slot+arm] = min(m.outline.Layout.marks[m.slotOf(arm)], cold)
		}
	case n.Op == ir.OpInvoke && n.item != 0 && l.now.kindOf(n.item) == profile.EdgeValues && !l.mayUnwind(n, m):
		marks[n.item] = cold
	}
}

// mayUnwind asks the invoke that one came from or else, for a call that was inlined, the invoke that it came through.
func (l *linker) mayUnwind(n *node, m *match) bool {
	origin, outline := m.origin, m.outline
	if via := l.Origins.At(n.Index).Via; via != nil && (origin == nil || origin.Op != ir.OpInvoke) {
		origin, outline = l.old.node(int(via[0].Index)), l.old
	}
	return origin == nil || origin.Op != ir.OpInvoke || origin.item == 0 || outline.Layout.marks[origin.item] == unmarked
}

// revive is for a site that may run now, though it came from one that did not. Then any of its arms may.
func (l *linker) revive(n *node) {
	if m := &l.matches[l.now.nodeAt[n.Index]-1]; m.origin != nil && !m.origin.live && !ir.IsConst(n.Args[0]) {
		clear(l.now.Layout.marks[n.slot : n.slot+n.arms])
	}
}

// keepsBranches reports whether the step added, copied and removed no terminator that is a site.
func (l *linker) keepsBranches() bool {
	for i := range l.now.nodes {
		if n := &l.now.nodes[i]; n.isBranch() && (l.matches[i].origin == nil || !l.isOnlyImage(n.Instr)) {
			return false
		}
	}
	return l.now.branches == l.old.branches
}

// entryLink carries the entry count alone, which is the callers' doing.
func (o *Outline) entryLink() *Link {
	link := &Link{from: slices.Repeat([]int32{none}, len(o.Layout.marks)), Sites: slices.Repeat([]int32{none}, o.sites)}
	link.from[0], link.Sites[0] = 0, 0
	return link
}

func (l *linker) link() Change {
	link := l.now.entryLink()
	var compared []int
	carriedNow, carriedOld := make([]bool, len(l.now.nodes)), make([]bool, len(l.old.nodes))
	for i := range l.now.nodes {
		n, m := &l.now.nodes[i], &l.matches[i]
		if m.origin == nil || !l.isOnlyImage(n.Instr) || n.arms > 0 && !m.mapped {
			continue
		}
		switch {
		case !n.live && !m.origin.live, n.live == m.origin.live && l.carries(n, m):
			link.carry(n, m, l)
			carriedNow[i], carriedOld[l.old.nodeAt[m.origin.Index]-1] = true, true
		case n.isBranch():
			compared = append(compared, i)
		}
	}
	if compared != nil {
		link.compared = l.armsToCompare(compared, carriedNow)
	}
	if link.isIdentity(l.old.Layout, l.now.Layout) {
		link.from = nil
	}
	shifted := l.old.liveCallees(func(i int) bool { return !carriedOld[i] })
	return Change{l.now, link, append(shifted, l.now.liveCallees(func(i int) bool { return !carriedNow[i] })...), l.now.liveCallees(l.isRedirected)}
}

// isRedirected reports whether a call has a new callee. Finding out where a pointer leads changes
// no count, unless an intrinsic gave the pointer: coro-elide then picks another part of the coroutine.
func (l *linker) isRedirected(node int) bool {
	origin := l.matches[node].origin
	if origin == nil || origin.Call == nil || origin.CalleeName() == l.now.nodes[node].CalleeName() {
		return false
	}
	pointer, isInstr := origin.Callee().(*ir.Instr)
	return origin.CalleeName() != "" || isInstr && pointer.CallsIntrinsic()
}

// armsToCompare returns those arms of some nodes that something carried rests on. The others may well differ, as those of a rotated latch do.
func (l *linker) armsToCompare(nodes []int, carried []bool) (arms []pair) {
	const unseen, leads, leadsNowhere = 0, 1, 2
	blocks := make([]int8, len(l.After.Blocks))
	for i := range l.now.nodes {
		if n := &l.now.nodes[i]; carried[i] && n.live && n.arms+n.item+n.loadItem > 0 {
			blocks[n.Block.Index] = leads
		}
	}
	var leadsToCarried func(b *ir.Block) bool
	leadsToCarried = func(b *ir.Block) bool {
		if blocks[b.Index] == unseen {
			if blocks[b.Index] = leadsNowhere; l.now.branchOf(b) == nil && slices.ContainsFunc(b.Succs(), leadsToCarried) {
				blocks[b.Index] = leads
			}
		}
		return blocks[b.Index] == leads
	}
	for _, i := range nodes {
		n := &l.now.nodes[i]
		for arm := range n.arms {
			if leadsToCarried(n.Blocks[arm]) {
				arms = append(arms, pair{l.matches[i].slotOf(arm), n.slot + arm})
			}
		}
	}
	return arms
}

// carries reports whether a node runs as its origin did, if the arms that lead to it do.
func (l *linker) carries(n *node, m *match) bool {
	switch {
	case n.restarted:
		return false
	case n.isBranch(): // no pass moves one across a call
		return n.place.arms == m.origin.place.arms && (m.sure || l.trustsPaths && l.same[n.Index])
	case n.arms > 0:
		return n.place == m.origin.place && m.sure
	}
	return n.place == m.origin.place && n.CalleeName() == m.origin.CalleeName()
}

func (link *Link) carry(n *node, m *match, l *linker) {
	for arm := range n.arms {
		link.from[n.slot+arm] = m.slotOf(arm)
	}
	if n.arms > 0 && m.arms == nil {
		link.Sites[n.site] = m.origin.site
	}
	for _, p := range []pair{{m.origin.item, n.item}, {m.origin.loadItem, n.loadItem}} {
		if p.before == 0 || p.after == 0 {
			continue
		}
		kind := l.now.kindOf(p.after)
		if kind == l.old.kindOf(p.before) && (kind != profile.SizeValues || l.sameValue(profile.Length(n.Instr), profile.Length(m.origin.Instr))) {
			link.from[p.after] = p.before
		}
	}
}

func (link *Link) isIdentity(before, after *Layout) bool {
	for item, from := range link.from {
		if int(from) != item {
			return false
		}
	}
	return before.slots == after.slots && slices.Equal(before.marks, after.marks)
}
