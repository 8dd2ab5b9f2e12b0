package match

import (
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// This file checks the origins of switches and selects.

// switchArms compares two switches: case by case if they test one value, otherwise arm by arm.
//
//	switch i32 %x, label %d [ 1: %a, 2: %b ]    =>    switch i32 %x, label %d [ 2: %b ]    ; 1 goes with the default
func (m *Match) switchArms(b, a *Place) ([]Arms, rule.Set) {
	was, is := b.Instr.Args, a.Instr.Args
	if symbolic.Width(is[0].Type()) > 0 {
		keptValue := m.kept(b.Frame, was[0], is[0]) && was[0].Type().Equal(is[0].Type())
		if m.Term(b.Frame, was[0]) == m.Term(m.After, is[0]) || keptValue {
			return armsByValue(was[1:], is[1:]), rule.SameCondition
		}
	}
	if _, isConst := is[0].(*ir.Const); isConst || len(was) != len(is) {
		return nil, 0
	}
	sameCases := slices.EqualFunc(was[1:], is[1:], ir.SameValue)
	sameTargets := b.Frame == m.Root && m.leadsAlike(b.Instr, a.Instr, false)
	descends := a.Same || m.came(b.Frame, was[0], is[0])
	if sameCases && (sameTargets || descends) || sameTargets && m.SameEdges {
		return Positional(len(was)), rule.SameCases
	}
	return nil, 0
}

// selectArms compares two selects. Their arms lead nowhere, and may give equal values, so the condition comes first.
//
//	%v = select i1 %old, i32 %x, i32 %y    =>    %v = select i1 %new, i32 %y, i32 %x    crossed, by operands
func (m *Match) selectArms(b, a *Place) ([]Arms, rule.Set) {
	if p := m.byCode(b, a); p != unrelated {
		return p.arms(), rule.SameCondition
	}
	if m.ShareSubject(b, a) && b.Frame == m.Root && m.SameEdges {
		return nil, 0 // the limit may have moved past a value for which both arms give the same
	}
	mayTie := m.mayTie(b) || m.mayTie(a)
	if before, after := m.SameComparison(b, a); after != nil && !before.Args[0].Type().IsInt(1) && (!m.Guessed || !mayTie) {
		inlined, duplicated := b.Frame != m.Root, !m.SameEdges && b.Images > 1
		if m.kept(b.Frame, before, after) || inlined || duplicated {
			return straight.arms(), rule.SamePredicate
		}
	}
	was, is := b.Instr.Args, a.Instr.Args
	_, isConst := is[0].(*ir.Const)
	valuesTell := !a.Instr.Typ.IsInt(1) && !ir.SameValue(is[1], is[2])
	switch {
	case isConst || !a.Same || !valuesTell || mayTie || m.ShareSubject(b, a):
	case m.kept(b.Frame, was[1], is[1]) && m.kept(b.Frame, was[2], is[2]):
		return straight.arms(), rule.SameOperands
	case m.kept(b.Frame, was[1], is[2]) && m.kept(b.Frame, was[2], is[1]):
		return crossed.arms(), rule.SameOperands
	}
	return nil, 0
}

// mayTie reports whether a select's condition can tell when its two values are equal. A pass may then pick either.
//
//	%q = udiv i32 %k, 30
//	%c = icmp ult i32 %k, 30                 =>    %c = icmp ule i32 %q, 1    ; the same result
//	%v = select i1 %c, i32 %q, i32 1               %v = select i1 %c, i32 %q, i32 1
func (m *Match) mayTie(site *Place) bool {
	f, operands := site.Frame, site.Instr.Args
	first, second := m.Term(f, operands[1]), m.Term(f, operands[2])
	base, offset := m.Table.Offset(first)
	if other, otherOffset := m.Table.Offset(second); base == other && offset != otherOffset {
		return false
	}
	tested := code.InputsOf(f.Body, operands[0])
	values := append(code.InputsOf(f.Body, operands[1]), code.InputsOf(f.Body, operands[2])...)
	return slices.ContainsFunc(values, func(v ir.Value) bool { return slices.Contains(tested, v) })
}

// ShareSubject reports whether two sites test something about one value.
func (m *Match) ShareSubject(p, q *Place) bool {
	subjects := m.Subjects(p)
	return slices.ContainsFunc(m.Subjects(q), func(subject symbolic.Term) bool { return slices.Contains(subjects, subject) })
}

// armsByValue pairs the arms of two switches on one value.
func armsByValue(before, after []ir.Value) []Arms {
	armOf := make(map[uint64]int, len(after))
	for i, c := range after {
		armOf[code.CaseValue(c)] = i + 1
	}
	list := []Arms{{0, 0}}
	for i, c := range before {
		list = append(list, Arms{i + 1, armOf[code.CaseValue(c)]})
		delete(armOf, code.CaseValue(c))
	}
	for i, c := range after {
		if _, isNew := armOf[code.CaseValue(c)]; isNew {
			list = append(list, Arms{0, i + 1})
		}
	}
	return list
}

// Subject returns the value that a test is about.
func (m *Match) Subject(test symbolic.Term) symbolic.Term {
	subject, _ := m.Table.Test(test)
	return subject
}
