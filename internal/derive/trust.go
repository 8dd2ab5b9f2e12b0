package derive

import (
	"slices"

	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

// pair says that whenever a site after the step runs in the place of its
// origin, the two take arms that go together.
type pair struct {
	before, after point
	arms          []arms
	crossed       bool // true and false are exchanged
}

type arms struct{ before, after int }

// polarity says how two conditions relate.
type polarity uint8

const (
	unrelated polarity = iota
	straight
	crossed
)

func (p polarity) arms() []arms {
	switch p {
	case straight:
		return []arms{{0, 0}, {1, 1}}
	case crossed:
		return []arms{{0, 1}, {1, 0}}
	}
	return nil
}

func positional(n int) []arms {
	list := make([]arms, n)
	for i := range list {
		list[i] = arms{i, i}
	}
	return list
}

// trust checks the origin of a site after the step, and returns their pair or nil.
func (u *unit) trust(p point) *pair {
	a := u.at(p)
	if a.pair != nil || !u.cameFromSite(a) {
		return a.pair
	}
	b := u.at(a.origin)
	var list []arms
	switch {
	case a.in.Op == ir.OpSelect:
		list = u.selectPolarity(b, a).arms()
	case u.hoisted(b, a) || u.mayStandForTwo(b) || u.repeats(b, a):
	case a.in.Op == ir.OpBr:
		list = u.branchPolarity(b, a).arms()
	case a.in.Op == ir.OpSwitch:
		list = u.switchArms(b, a)
	case len(a.in.Blocks) == len(b.in.Blocks):
		list = positional(len(a.in.Blocks))
	}
	if list != nil {
		a.pair = &pair{before: a.origin, after: p, arms: list, crossed: a.in.Op != ir.OpSwitch && list[0].after == 1}
		b.paired = true
	}
	return a.pair
}

// came reports whether an operand after the step is, or came from, one before it.
func (u *unit) came(f *frame, before, after ir.Value) bool {
	switch after := after.(type) {
	case *ir.Instr:
		was, isInstr := before.(*ir.Instr)
		return isInstr && u.at(u.after.point(after)).origin == f.point(was)
	case *ir.Param:
		was, isParam := before.(*ir.Param)
		return isParam && f == u.root && was.Index == after.Index && !u.recurses && len(f.Params) == len(u.after.Params)
	}
	return ir.SameValue(before, after)
}

// kept reports whether an operand after the step is the very one that it was.
func (u *unit) kept(f *frame, before, after ir.Value) bool {
	in, isInstr := after.(*ir.Instr)
	return u.came(f, before, after) && (!isInstr || u.at(u.after.point(in)).same)
}

// sameComparison returns the conditions of two sites if one is the other, or a copy of it, with the same predicate.
func (u *unit) sameComparison(b, a *place) (before, after *ir.Instr) {
	before, _ = b.in.Args[0].(*ir.Instr)
	after, _ = a.in.Args[0].(*ir.Instr)
	if before == nil || after == nil || after.Pred == "" || after.Pred != before.Pred || !u.came(b.frame, before, after) {
		return nil, nil
	}
	return before, after
}

// byCode compares the conditions of two sites as they are written.
func (u *unit) byCode(b, a *place) polarity {
	if before, after := u.sameComparison(b, a); after != nil && u.kept(b.frame, before, after) &&
		u.kept(b.frame, before.Args[0], after.Args[0]) && u.kept(b.frame, before.Args[1], after.Args[1]) && !before.Args[0].Type().IsInt(1) {
		return straight
	}
	switch u.code(b.frame, b.in.Args[0]) {
	case u.code(u.after, a.in.Args[0]):
		return straight
	case u.code(u.after, a.in.Args[0]).Not():
		return crossed
	}
	return unrelated
}

// hoisted reports whether a test that was the same on every trip of a loop is now made outside it.
func (u *unit) hoisted(b, a *place) bool {
	if u.sameEdges {
		return false
	}
	loop := b.frame.loops().Of(b.in.Block)
	return loop != nil && u.shallower(b, a) && b.frame.invariant(b.in.Args[0], loop)
}

// repeats reports whether a copy tests the very value that its origin, which is still there, tests.
// It may be a new test that borrowed the origin, and the value ties the two without a pair.
func (u *unit) repeats(b, a *place) bool {
	if a.same || b.frame != u.root {
		return false
	}
	const mostCompared = 64
	for p, n := b.image, 0; p != nowhere && n < mostCompared; p, n = u.at(p).image, n+1 {
		if original := u.at(p); original.same {
			return original.in.Args[0] == a.in.Args[0]
		}
	}
	return false
}

func (u *unit) shallower(b, a *place) bool {
	return u.after.loopDepth(a.in.Block) < b.frame.loopDepth(b.in.Block)
}

func (u *unit) stillInLoop(b *place) bool {
	for p := b.image; p != nowhere; p = u.at(p).image {
		if !u.shallower(b, u.at(p)) {
			return true
		}
	}
	return false
}

func (u *unit) branchPolarity(b, a *place) polarity {
	byCode := u.byCode(b, a)
	if byCode != unrelated && (a.same || b.frame != u.root) {
		return byCode
	}
	bySuccessors, disagree := u.bySuccessors(b, a)
	if !a.same && b.frame == u.root && u.shallower(b, a) && bySuccessors == unrelated && u.stillInLoop(b) {
		return unrelated // it may only choose between versions of the loop
	}
	if byCode != unrelated {
		return byCode
	}
	if _, isConst := a.in.Args[0].(*ir.Const); isConst || u.widened(b, a) || !u.exitsAlike(b, a) {
		return unrelated
	}
	if _, after := u.sameComparison(b, a); bySuccessors == unrelated && after != nil && !disagree {
		return straight
	}
	return bySuccessors
}

// tests returns the tests of which a site's condition is made.
func (u *unit) tests(p *place) []symbolic.Term {
	condition := u.code(p.frame, p.in.Args[0])
	return symbolic.NewFacts(u.table).Open(condition)
}

// widened reports whether a condition now tests all that it did, and more.
func (u *unit) widened(b, a *place) bool {
	before, after := u.tests(b), u.tests(a)
	return len(after) > len(before) && !slices.ContainsFunc(before, func(t symbolic.Term) bool { return !slices.Contains(after, t) })
}

// exitsAlike reports whether a branch with a rewritten condition, if it leaves a
// loop, does so on the same trip. A loop's trips are a pass's to change.
func (u *unit) exitsAlike(b, a *place) bool {
	if !b.frame.leavesLoop(b.in) {
		return true
	}
	loop := b.frame.loops().Of(b.in.Block)
	before, after := u.sameComparison(b, a)
	now := u.after.loops().Of(a.in.Block)
	if now == nil || !a.same && b.frame == u.root || u.shallower(b, a) || u.shapeAt(a.origin).reshaped || len(now.Children) != len(loop.Children) {
		return after != nil && u.sameLimits(b.frame, loop, before, after)
	}
	return !u.after.invariant(a.in.Args[0], now) || b.frame.invariant(b.in.Args[0], loop) || after != nil && u.kept(b.frame, before, after)
}

// sameLimits reports whether the operands of a comparison that do not change in a loop are what they were.
func (u *unit) sameLimits(f *frame, loop *cfg.Loop, before, after *ir.Instr) bool {
	for i, operand := range before.Args {
		if f.invariant(operand, loop) && u.code(f, operand) != u.code(u.after, after.Args[i]) {
			return false
		}
	}
	return true
}

// bySuccessors compares two branches by where their arms lead, and also reports whether any arm leads where the other did.
func (u *unit) bySuccessors(b, a *place) (p polarity, crosses bool) {
	if b.frame == u.root && b.in.Blocks[0] != b.in.Blocks[1] {
		if u.leadsAlike(b.in, a.in, false) {
			return straight, false
		}
		if u.leadsAlike(b.in, a.in, true) {
			return crossed, true
		}
	}
	was := [2]point{u.landmark(b.frame, b.in.Blocks[0]), u.landmark(b.frame, b.in.Blocks[1])}
	is := [2]point{u.landmark(u.after, a.in.Blocks[0]), u.landmark(u.after, a.in.Blocks[1])}
	switch {
	case was[0] == was[1]:
		return unrelated, false
	case was[0] != nowhere && was[1] != nowhere && was == is:
		return straight, false
	case was[0] != nowhere && was[1] != nowhere && was == [2]point{is[1], is[0]}:
		return crossed, true
	}
	return unrelated, was[0] != nowhere && was[0] == is[1] || was[1] != nowhere && was[1] == is[0]
}

// landmark returns the first store, call, decision or return from the start of
// a block that both sides have, as its point before the step.
func (u *unit) landmark(f *frame, block *ir.Block) point {
	const mostBlocks = 8
	for range mostBlocks {
		for _, in := range block.Instrs {
			if in.Op != ir.OpStore && !isRealCall(in) && (!in.Op.IsTerminator() || in.Op == ir.OpBr && len(in.Blocks) == 1) {
				continue
			}
			switch p := u.at(f.point(in)); {
			case in.Op == ir.OpRet && f.parent == nil:
				return returned
			case p.origin != nowhere:
				return p.origin
			case p.images > 0:
				return f.point(in)
			case in.Op.IsTerminator():
				return nowhere
			}
		}
		block = block.Succs()[0]
	}
	return nowhere
}
