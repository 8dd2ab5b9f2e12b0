package derive

import (
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

// point numbers an instruction or a parameter of one frame.
type point int32

// The points that are no instruction.
const (
	nowhere  point = -1 - iota
	returned       // the function has returned
	gone           // it has been left some other way
	never          // no run gets here
)

// frame is one copy of a body. The code before a step has a frame for the
// function, and one inside it for each call that the step inlined or deleted.
type frame struct {
	*body
	parent *frame
	call   *ir.Instr // in parent
	inner  map[*ir.Instr]*frame
	traced bool  // some instruction after the step came from it
	dead   bool  // it is, or is inside, a call that may simply have been deleted
	base   point // of its first instruction; the parameters follow the last
	first  int   // where its slots start among the unit's
}

func (f *frame) point(in *ir.Instr) point { return f.base + point(in.Index) }

func (f *frame) param(p *ir.Param) point { return f.base + point(len(f.instrs)+p.Index) }

// loopDepth counts the loops around a block, in its frame and those outside it.
func (f *frame) loopDepth(block *ir.Block) (depth int) {
	for ; f != nil; f = f.parent {
		if loop := f.loops().Of(block); loop != nil {
			depth += loop.Depth
		}
		if f.parent != nil {
			block = f.call.Block
		}
	}
	return depth
}

// lift returns the instruction of outer during which in, of f, runs, or nil if f is not inside outer.
func (f *frame) lift(in *ir.Instr, outer *frame) *ir.Instr {
	for ; f != outer; f, in = f.parent, f.call {
		if f.parent == nil {
			return nil
		}
	}
	return in
}

// place is what a unit knows about a point.
type place struct {
	in     *ir.Instr // nil for a parameter
	frame  *frame
	pair   *pair // after the step: how the site follows its origin, if it can be trusted to
	origin point // after the step: an instruction of the same kind that it came from
	image  point // before the step: one instruction that came from it; after: the next of the same origin
	images int32
	same   bool // it is its origin, not a copy
	paired bool // before the step: some image has a pair
	anchor bool // it and its images run in the same order among all anchors
	fails  bool // it is a call that may not return
	jumps  bool // it is a call of its own function that became a jump to the start
}

// unit relates the runs of one function before a step to runs of one after it.
type unit struct {
	*deriver
	root, after   *frame
	frames        []*frame // those before the step
	places        []place
	slots         int
	caution       caution
	guessed       bool // the origins are not the optimiser's
	recurses      bool // some call jumps
	table         *symbolic.Table
	static, plain *values
	shapes        map[loopKey]shape
	deleted       map[[2]*ir.Block]bool // the destinations of the decisions that have no image
	sameEdges     bool
	graph         *product // nil if the function was left as it was, or could not be walked
}

// mostExpanded limits the instructions of callees that are expanded although nothing came from them.
const mostExpanded = 3000

func (d *deriver) newUnit(source, target *body, origins []step.Origin, guessed bool) *unit {
	u := &unit{deriver: d, guessed: guessed}
	u.places = make([]place, 0, len(source.instrs)+len(source.Params)+len(target.instrs)+len(target.Params))
	u.after = u.newFrame(target, nil, nil)
	u.root = u.newFrame(source, nil, nil)
	u.root.traced = true
	frames := make([]*frame, len(origins))
	for i, origin := range origins {
		frames[i] = u.frameOf(origin)
	}
	for i, origin := range origins {
		if f := frames[i]; f != nil && int(origin.Index) < len(f.instrs) {
			u.link(point(i), f.point(f.instrs[origin.Index]), origin.Same && f == u.root)
		}
	}
	u.expandVanished()
	// A guess takes the one branch that is left of an unrolled loop for the original.
	u.sameEdges = u.keepsEdges() && (!guessed || !u.changesTrips())
	return u
}

func (u *unit) newFrame(b *body, parent *frame, call *ir.Instr) *frame {
	f := &frame{body: b, parent: parent, call: call, base: point(len(u.places)), first: u.slots}
	u.slots += b.slots()
	for _, in := range b.instrs {
		u.places = append(u.places, place{in: in, frame: f, origin: nowhere, image: nowhere})
	}
	for range b.Params {
		u.places = append(u.places, place{frame: f, origin: nowhere, image: nowhere})
	}
	if u.after != nil {
		u.frames = append(u.frames, f)
	}
	if parent != nil {
		if parent.inner == nil {
			parent.inner = make(map[*ir.Instr]*frame)
		}
		parent.inner[call] = f
	}
	return f
}

func (u *unit) at(p point) *place { return &u.places[p] }

func (u *unit) isAfter(p point) bool { return p >= 0 && p < u.root.base }

// frameOf returns the frame that holds an origin, or nil if it names none.
func (u *unit) frameOf(origin step.Origin) *frame {
	f := u.root
	for i, via := range origin.Via {
		callee := origin.Func
		if i+1 < len(origin.Via) {
			callee = origin.Via[i+1].Func
		}
		if via.Func != f.Name || int(via.Index) >= len(f.instrs) {
			return nil
		}
		call := f.instrs[via.Index]
		if call.Call == nil || call.CalleeName() != "" && call.CalleeName() != callee && u.step.Before.Func(call.CalleeName()) != nil {
			return nil
		}
		inner := f.inner[call]
		if inner == nil {
			b := u.before(callee)
			if b == nil {
				return nil
			}
			inner = u.newFrame(b, f, call)
			inner.traced = true
		}
		f = inner
	}
	if f.Name != origin.Func {
		return nil
	}
	return f
}

// link records an origin if it is the same kind of instruction.
func (u *unit) link(after, before point, same bool) {
	a, b := u.at(after), u.at(before)
	switch {
	case a.in.Call != nil && b.in.Call != nil:
		if b.frame.inner[b.in] != nil || !u.sameCallee(b.in, a.in) {
			return
		}
	case a.in.Op != b.in.Op:
		return
	case a.in.Op == ir.OpBr && !same && (len(a.in.Blocks) == 1 || len(b.in.Blocks) == 1):
		return // a new jump borrows the place of whatever is near
	}
	a.origin, a.same, a.image = before, same, b.image
	b.image = after
	b.images++
}

// sameCallee reports whether two calls can be one: the step may have found
// what a pointer points to, or put another definition in the callee's stead.
func (u *unit) sameCallee(before, after *ir.Instr) bool {
	was, is := before.CalleeName(), after.CalleeName()
	return was == is || was == "" && !isIntrinsic(after) || u.step.Before.Func(was) == nil && u.step.Before.Global(was) != nil ||
		defines(u.step.Before, was) && defines(u.step.After, is)
}

func defines(m *ir.Module, name string) bool {
	f := m.Func(name)
	return f != nil && f.Defined
}

// expandVanished gives a frame to the calls that left nothing behind: they
// were dead, or were inlined and folded away.
func (u *unit) expandVanished() {
	inlines, budget := len(u.frames) > 1, mostExpanded
	for next := 0; next < len(u.frames); next++ {
		f := u.frames[next]
		for _, in := range f.instrs {
			if in.Call == nil || u.at(f.point(in)).images > 0 || f.inner[in] != nil || !f.mayRun(in.Block) || !defines(u.step.Before, in.CalleeName()) {
				continue
			}
			if f == u.root && !inlines && u.becameJump(in) {
				u.at(f.point(in)).jumps, u.recurses = true, true
				continue
			}
			dead := f.dead || u.removable(u.step.Before, in)
			if callee := u.before(in.CalleeName()); callee != nil && len(callee.instrs) <= budget && !f.within(callee) &&
				!u.guessesLost(in) && (dead || inlines || f != u.root || !u.mayHaveMerged(in)) {
				budget -= len(callee.instrs)
				u.newFrame(callee, f, in).dead = dead
			}
		}
	}
}

func (f *frame) within(b *body) bool {
	return f != nil && (f.body == b || f.parent.within(b))
}

// guessesLost reports whether a call that seems to have vanished may be one that has no origin.
func (u *unit) guessesLost(call *ir.Instr) bool {
	for _, in := range u.after.callsOf(call.CalleeName()) {
		if u.at(u.after.point(in)).origin == nowhere {
			return true
		}
	}
	return false
}

// mayHaveMerged reports whether a call that is left may stand for this one too.
func (u *unit) mayHaveMerged(call *ir.Instr) bool {
	const mostCompared = 32
	others := u.root.callsOf(call.CalleeName())
	if len(others) > mostCompared {
		return true
	}
	for _, other := range others {
		tree, left := u.root.dominators(), u.at(u.root.point(other))
		if left.images > 0 && (!u.stayed(left) || !tree.Dominates(other.Block, call.Block) && !tree.Dominates(call.Block, other.Block)) {
			return true
		}
	}
	return false
}

// becameJump reports whether a vanished call is a tail call of its own function, which now begins with a loop.
func (u *unit) becameJump(call *ir.Instr) bool {
	start := u.after.Blocks[0].Succs()
	if call.CalleeName() != u.root.Name || call.Op != ir.OpCall || len(start) != 1 ||
		u.after.loops().Of(start[0]) == nil || len(u.after.loops().Loops) <= len(u.root.loops().Loops) {
		return false
	}
	const mostBlocks = 8
	rest := call.Block.Instrs[call.Index-call.Block.Instrs[0].Index+1:]
	for range mostBlocks {
		for _, in := range rest {
			if u.root.isSite(in) || in.Op == ir.OpStore || in.Call != nil && !isIntrinsic(in) {
				return false
			}
		}
		term := rest[len(rest)-1]
		if term.Op != ir.OpBr {
			return term.Op == ir.OpRet
		}
		rest = term.Blocks[0].Instrs
	}
	return false
}

// counterpart returns the block before the step whose terminator ends a block after it, or nil.
func (u *unit) counterpart(block *ir.Block) *ir.Block {
	if a := u.at(u.after.point(block.Term())); a.same {
		return u.at(a.origin).in.Block
	}
	return nil
}

// keepsEdges reports whether the function has the blocks and edges that it had.
func (u *unit) keepsEdges() bool {
	if len(u.frames) > 1 && u.frames[1].traced || len(u.after.Blocks) != len(u.root.Blocks) || u.counterpart(u.after.Blocks[0]) != u.root.Blocks[0] {
		return false
	}
	for _, block := range u.after.Blocks {
		was := u.counterpart(block)
		if was == nil || u.at(u.root.point(was.Term())).images != 1 || !u.leadsAlike(was.Term(), block.Term(), false) && !u.leadsAlike(was.Term(), block.Term(), true) {
			return false
		}
	}
	return true
}

// leadsAlike reports whether two terminators lead to the same blocks, in the same order or, if crossed, the other.
func (u *unit) leadsAlike(before, after *ir.Instr, crossed bool) bool {
	if len(before.Blocks) != len(after.Blocks) || crossed && len(after.Blocks) != 2 {
		return false
	}
	for i, succ := range after.Blocks {
		if crossed {
			i = 1 - i
		}
		if u.counterpart(succ) != before.Blocks[i] {
			return false
		}
	}
	return true
}

// untouched returns, for each slot after the step, the slot before it that has
// the same count, or nil unless the step left all decisions and calls in place.
func (u *unit) untouched() []int {
	if !u.sameEdges || len(u.frames) > 1 || u.recurses {
		return nil
	}
	from := make([]int, u.after.slots())
	for _, block := range u.after.Blocks {
		was := u.counterpart(block)
		calls, seen := realCalls(was), 0
		for _, in := range block.Instrs {
			a := u.at(u.after.point(in))
			if isRealCall(in) {
				if seen == len(calls) || a.origin != u.root.point(calls[seen]) || calls[seen].CalleeName() != in.CalleeName() {
					return nil
				}
				seen++
			}
			if !u.after.isSite(in) {
				continue
			}
			p := u.trust(u.after.point(in))
			if p == nil || len(p.arms) != u.after.site(in).Arms || len(p.arms) != u.root.site(u.at(a.origin).in).Arms {
				return nil
			}
			b := u.at(a.origin).in
			if b.Block != was || in.Op == ir.OpSelect && (seen > 0 && calls[seen-1].Index > b.Index || seen < len(calls) && calls[seen].Index < b.Index) {
				return nil
			}
			for _, arms := range p.arms {
				if in.Op != ir.OpSelect && u.counterpart(in.Blocks[arms.after]) != b.Blocks[arms.before] {
					return nil
				}
				from[u.after.slot(in)+arms.after] = u.root.slot(b) + arms.before
			}
		}
		if seen != len(calls) {
			return nil
		}
	}
	return from
}

func realCalls(block *ir.Block) (calls []*ir.Instr) {
	for _, in := range block.Instrs {
		if isRealCall(in) {
			calls = append(calls, in)
		}
	}
	return calls
}
