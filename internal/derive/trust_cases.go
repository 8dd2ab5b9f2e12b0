package derive

import (
	"slices"

	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// This file checks the origins of switches and selects.

func (u *unit) switchArms(b, a *place) []arms {
	was, is := b.in.Args, a.in.Args
	if symbolic.Width(is[0].Type()) > 0 && (u.code(b.frame, was[0]) == u.code(u.after, is[0]) || u.kept(b.frame, was[0], is[0]) && was[0].Type().Equal(is[0].Type())) {
		return armsByValue(was[1:], is[1:])
	}
	if _, isConst := is[0].(*ir.Const); isConst || len(was) != len(is) {
		return nil
	}
	sameCases := slices.EqualFunc(was[1:], is[1:], ir.SameValue)
	if b.frame == u.root && u.leadsAlike(b.in, a.in, false) && (sameCases || u.sameEdges) || sameCases && (a.same || u.came(b.frame, was[0], is[0])) {
		return positional(len(was))
	}
	return nil
}

// armsByValue pairs the arms of two switches on one value.
func armsByValue(before, after []ir.Value) []arms {
	armOf := make(map[uint64]int, len(after))
	for i, c := range after {
		armOf[caseValue(c)] = i + 1
	}
	list := []arms{{0, 0}}
	for i, c := range before {
		list = append(list, arms{i + 1, armOf[caseValue(c)]})
		delete(armOf, caseValue(c))
	}
	for i, c := range after {
		if _, isNew := armOf[caseValue(c)]; isNew {
			list = append(list, arms{0, i + 1})
		}
	}
	return list
}

func caseValue(v ir.Value) uint64 {
	if c := ir.AsInt(v); c != nil {
		return c.Bits
	}
	return 0
}

// selectPolarity compares two selects. Their arms lead nowhere, and may give
// equal values, so only the condition can tell.
func (u *unit) selectPolarity(b, a *place) polarity {
	if p := u.byCode(b, a); p != unrelated {
		return p
	}
	before, after := u.sameComparison(b, a)
	if after != nil && !before.Args[0].Type().IsInt(1) && (u.kept(b.frame, before, after) || b.frame != u.root || !u.sameEdges && b.images > 1) {
		return straight
	}
	// Otherwise the condition may have been replaced by an equal one.
	was, is := b.in.Args, a.in.Args
	if _, isConst := is[0].(*ir.Const); isConst || !a.same || a.in.Typ.IsInt(1) || ir.SameValue(is[1], is[2]) {
		return unrelated
	}
	for _, x := range u.tests(b) {
		for _, y := range u.tests(a) {
			if u.subject(x) == u.subject(y) {
				return unrelated
			}
		}
	}
	switch {
	case u.kept(b.frame, was[1], is[1]) && u.kept(b.frame, was[2], is[2]):
		return straight
	case u.kept(b.frame, was[1], is[2]) && u.kept(b.frame, was[2], is[1]):
		return crossed
	}
	return unrelated
}

func (u *unit) subject(test symbolic.Term) symbolic.Term {
	subject, _ := u.table.Test(test)
	return subject
}
