package match

import (
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// Pair says that whenever a site after the step runs in the place of its origin, the two take arms that go together.
type Pair struct {
	Arms    []Arms
	Crossed bool // true and false are exchanged
}

// Arms is an arm of a site before the step, and one after it.
type Arms struct{ Before, After int }

// PairSites finds the pair of each site after the step that has one.
// It reports whether the match is good enough for the sides to be walked together.
func (m *Match) PairSites() bool {
	if m.interchanged() {
		m.Rules |= rule.InterchangedLoops
		return false
	}
	if m.Promoted || m.Elides {
		return false
	}
	for _, site := range m.After.Sites[1:] {
		m.pairOf(m.After.Point(site.Instr))
	}
	return !m.Guessed || m.credible()
}

// polarity says how two conditions relate.
type polarity uint8

const (
	unrelated polarity = iota
	straight
	crossed
)

func (p polarity) arms() []Arms {
	switch p {
	case straight:
		return []Arms{{0, 0}, {1, 1}}
	case crossed:
		return []Arms{{0, 1}, {1, 0}}
	}
	return nil
}

// Positional pairs each of n arms with itself.
func Positional(n int) []Arms {
	list := make([]Arms, n)
	for i := range list {
		list[i] = Arms{i, i}
	}
	return list
}

// pairOf checks the origin of a site after the step, and returns their pair or nil.
func (m *Match) pairOf(p Point) *Pair {
	a := m.At(p)
	if a.Pair != nil || !m.CameFromSite(a) {
		return a.Pair
	}
	b := m.At(a.Origin)
	list, by := m.matchArms(b, a)
	a.Rules |= by
	if list != nil {
		a.Pair = &Pair{Arms: list, Crossed: a.Instr.Op != ir.OpSwitch && list[0].After == 1}
		b.Paired, b.Rules = true, b.Rules|by
	}
	return a.Pair
}

// matchArms returns the arms that go together in a site before the step, b, and its
// image, a, or nil if they cannot be trusted to. It names the rule that decided, if one did.
func (m *Match) matchArms(b, a *Place) ([]Arms, rule.Set) {
	switch {
	case a.Instr.Op == ir.OpSelect:
		return m.selectArms(b, a)
	case m.hoisted(b, a):
		return nil, rule.HoistedTest
	case m.mayStandForTwo(b):
		return nil, rule.MergedTest
	case m.repeats(b, a):
		return nil, rule.RepeatedTest
	case a.Instr.Op == ir.OpBr:
		return m.branchArms(b, a)
	case a.Instr.Op == ir.OpSwitch:
		return m.switchArms(b, a)
	case len(a.Instr.Blocks) == len(b.Instr.Blocks):
		return Positional(len(a.Instr.Blocks)), rule.SameCases
	}
	return nil, 0
}

// branchArms compares two branches: by their conditions if it can, otherwise by where they lead.
//
//	%c = icmp ult i32 %x, 5         =>    %c = icmp uge i32 %x, 5
//	br i1 %c, label %a, label %b          br i1 %c, label %b, label %a       crossed, by condition
//	br i1 %c, label %a, label %b    =>    br i1 %new, label %a, label %b     straight, by successors
func (m *Match) branchArms(b, a *Place) ([]Arms, rule.Set) {
	byCode, ownCopy := m.byCode(b, a), !a.Same && b.Frame == m.Root
	if byCode != unrelated && !ownCopy {
		return byCode.arms(), rule.SameCondition
	}
	bySuccessors, crosses := m.bySuccessors(b, a)
	_, isConst := a.Instr.Args[0].(*ir.Const)
	switch {
	case ownCopy && m.shallower(b, a) && bySuccessors == unrelated && m.stillInLoop(b):
		return nil, rule.HoistedTest // it may only choose between versions of the loop
	case byCode != unrelated:
		return byCode.arms(), rule.SameCondition
	case isConst:
		return nil, 0
	case m.widened(b, a):
		return nil, rule.WidenedCondition
	case !m.exitsAlike(b, a):
		return nil, rule.ChangedExit
	case m.Guessed && m.armsRejoin(b):
		return nil, 0
	case bySuccessors != unrelated:
		return bySuccessors.arms(), rule.SameSuccessors
	}
	if _, after := m.SameComparison(b, a); after != nil && !crosses {
		return straight.arms(), rule.SamePredicate
	}
	return nil, 0
}

// came reports whether an operand after the step is, or came from, one before it.
func (m *Match) came(f *Frame, before, after ir.Value) bool {
	switch after := after.(type) {
	case *ir.Instr:
		was, isInstr := before.(*ir.Instr)
		return isInstr && m.At(m.After.Point(after)).Origin == f.Point(was)
	case *ir.Param:
		was, isParam := before.(*ir.Param)
		keepsParams := f == m.Root && !m.Recurses && len(f.Params) == len(m.After.Params)
		return isParam && keepsParams && was.Index == after.Index
	}
	return ir.SameValue(before, after)
}

// kept reports whether an operand after the step is the very one that it was.
func (m *Match) kept(f *Frame, before, after ir.Value) bool {
	in, isInstr := after.(*ir.Instr)
	return m.came(f, before, after) && (!isInstr || m.At(m.After.Point(in)).Same)
}

// SameComparison returns the conditions of two sites if one is the other, or a copy of it, with the same predicate.
func (m *Match) SameComparison(b, a *Place) (before, after *ir.Instr) {
	before, _ = b.Instr.Args[0].(*ir.Instr)
	after, _ = a.Instr.Args[0].(*ir.Instr)
	if before == nil || after == nil {
		return nil, nil
	}
	if samePredicate := after.Pred != "" && after.Pred == before.Pred; !samePredicate || !m.came(b.Frame, before, after) {
		return nil, nil
	}
	return before, after
}

// byCode compares the conditions of two sites as they are written.
func (m *Match) byCode(b, a *Place) polarity {
	if before, after := m.SameComparison(b, a); after != nil && m.kept(b.Frame, before, after) {
		keepsOperands := m.kept(b.Frame, before.Args[0], after.Args[0]) && m.kept(b.Frame, before.Args[1], after.Args[1])
		if keepsOperands && !before.Args[0].Type().IsInt(1) { // an i1 may have been inverted in place
			return straight
		}
	}
	switch m.Term(b.Frame, b.Instr.Args[0]) {
	case m.Term(m.After, a.Instr.Args[0]):
		return straight
	case m.Term(m.After, a.Instr.Args[0]).Not():
		return crossed
	}
	return unrelated
}

// MovedAhead reports whether a site after the step stands for a test that every trip of a loop made, and not for one trip of an unrolled loop.
func (m *Match) MovedAhead(a *Place) bool {
	if !m.CameFromSite(a) || a.Instr.Op == ir.OpSelect {
		return false
	}
	b := m.At(a.Origin)
	return m.hoisted(b, a) && m.byCode(b, a) != unrelated && (b.Images == 1 || m.stillInLoop(b))
}

// shallower reports whether fewer loops are around an image, a, than around its origin, b.
func (m *Match) shallower(b, a *Place) bool {
	return m.After.loopDepth(a.Instr.Block) < b.Frame.loopDepth(b.Instr.Block)
}

// stillInLoop reports whether some image of b is in as many loops as b was.
func (m *Match) stillInLoop(b *Place) bool {
	for p := b.Image; p != Nowhere; p = m.At(p).Image {
		if !m.shallower(b, m.At(p)) {
			return true
		}
	}
	return false
}

// tests returns the tests of which a site's condition is made.
func (m *Match) tests(p *Place) []symbolic.Term {
	condition := m.Term(p.Frame, p.Instr.Args[0])
	return symbolic.NewFacts(m.Table).Open(condition)
}
