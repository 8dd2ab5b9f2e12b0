package equate

import (
	"slices"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// boundGuards gives each new test of a call's target or length the count that the call's value profile has for it.
//
//	call void %p()    ; @f 900 times    =>            %is = icmp eq ptr %p, @f
//	                                                  br i1 %is, label %direct, label %rest    ; 900 to %direct
//	                                          direct: call void @f()
//	                                          rest:   call void %p()
func (r *Relation) boundGuards() {
	m := r.Match
	if m.Root.Known == nil || len(m.Root.Known.Calls) == 0 || m.Root.Name != m.After.Name || len(m.Frames) > 1 {
		return
	}
	for _, rest := range m.After.Code {
		if origin := m.At(m.After.Point(rest)).Origin; rest.Call != nil && origin != match.Nowhere {
			if known := m.Root.Known.Calls[m.At(origin).Instr.Index]; known != nil {
				r.boundGuardsOf(rest, m.At(origin), known)
			}
		}
	}
}

func (r *Relation) boundGuardsOf(rest *ir.Instr, origin *match.Place, known *bound.Call) {
	m, e := r.Match, r.eq
	guards := m.After.Guards(rest, known.Kind)
	guards = guards[:max(len(guards)-len(m.Root.Guards(origin.Instr, known.Kind)), 0)]
	made := func(g code.Guard) bool { return r.specializes(g, origin, known.Kind) }
	if !slices.ContainsFunc(guards, func(g code.Guard) bool { return !made(g) }) && r.unguardedCopies(origin, known.Kind) == 1 {
		taken := map[uint64]bool{}
		for _, g := range slices.Backward(guards) {
			values, only := code.ValuesOf(m.After.Module, g.Against)
			// A run counts every function of a library under one value.
			if _, listed := known.Values[values[0]]; only && !taken[values[0]] && (listed || len(values) == 1) {
				count := known.At(values[0])
				e.equate(rule.ProfiledValue, e.System.Bounded(count.Low, count.High), r.Counts(m.After).Of(m.After.Body, g.Site)[g.Arm])
				e.Facts[g.Site] = Fact{Rule: rule.ProfiledValue, Call: profile.CallSite(origin.Instr, known.Kind)}
			}
			taken[values[0]] = true
		}
	}
}

// specializes reports whether a guard is new, and leads to a new call that has its constant for target or length.
func (r *Relation) specializes(g code.Guard, origin *match.Place, kind profile.ValueKind) bool {
	m := r.Match
	if site := m.At(m.After.Point(g.Site)); site.Same && m.CameFromSite(site) {
		return false
	}
	return slices.ContainsFunc(g.Site.Blocks[g.Arm].Instrs, func(in *ir.Instr) bool {
		from, subject := m.At(m.After.Point(in)).Origin, profile.Subject(in, kind)
		return subject != nil && ir.SameValue(subject, g.Against) && (from == match.Nowhere || m.At(from) == origin)
	})
}

// unguardedCopies counts the images of a call that still have a variable target or length.
func (r *Relation) unguardedCopies(origin *match.Place, kind profile.ValueKind) (copies int) {
	for p := origin.Image; p != match.Nowhere; p = r.Match.At(p).Image {
		if profile.CanHave(r.Match.At(p).Instr, kind) {
			copies++
		}
	}
	return copies
}
