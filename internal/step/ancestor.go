package step

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// ancestor is a definition before a step, indexed for Lineage.
type ancestor struct {
	instrs   []*ir.Instr // by Index
	sites    []profile.Site
	testers  map[*ir.Instr][]profile.Site // by condition; made when first needed
	vanished map[ir.Value][]profile.Site  // the sites that left no trace, by subject; likewise
}

// ancestor returns nil unless the module before the step has a definition of that name which loads.
func (l *Lineage) ancestor(function string) *ancestor {
	a, found := l.before[function]
	if found {
		return a
	}
	if f := l.step.Before.Func(function); f != nil && f.Defined && f.Load() == nil {
		a = &ancestor{instrs: slices.AppendSeq(make([]*ir.Instr, 0, f.NumInstrs()), f.Instrs()), sites: profile.Sites(f)}
	}
	l.before[function] = a
	return a
}

func (a *ancestor) siteOf(in *ir.Instr) (profile.Site, bool) {
	i, found := slices.BinarySearchFunc(a.sites[1:], in.Index, func(s profile.Site, index int) int { return s.Instr.Index - index })
	if !found {
		return profile.Site{}, false
	}
	return a.sites[i+1], true
}

func (a *ancestor) testersOf(condition *ir.Instr) []profile.Site {
	if a.testers == nil {
		a.testers = map[*ir.Instr][]profile.Site{}
		for _, site := range a.sites[1:] {
			if tested, isInstr := site.Instr.Args[0].(*ir.Instr); isInstr {
				a.testers[tested] = append(a.testers[tested], site)
			}
		}
	}
	return a.testers[condition]
}

// subjects returns the values that a condition is about: %x and %y for `(%x + 1 < 9) && !(%y == 0)`.
func subjects(condition ir.Value) (values []ir.Value) {
	const mostVisited = 32
	queue := []ir.Value{condition}
	for next := 0; next < min(len(queue), mostVisited); next++ {
		switch v := queue[next].(type) {
		case *ir.Param:
			values = append(values, v)
		case *ir.Instr:
			if onlyRestates(v) {
				queue = append(queue, v.Args...)
			} else {
				values = append(values, v)
			}
		}
	}
	return values
}

// onlyRestates reports whether an instruction is of a kind that passes rewrite freely within a condition.
func onlyRestates(in *ir.Instr) bool {
	switch {
	case in.Op == ir.OpICmp, in.Op == ir.OpFCmp, in.Op == ir.OpFreeze, in.Op.IsCast():
		return true
	case in.Op == ir.OpSelect:
		return in.Typ.IsInt(1)
	case in.Op.IsBinary():
		return in.Typ.IsInt(1) || ir.AsInt(in.Args[1]) != nil
	}
	return false
}
