package step

import (
	"weighbridge/internal/ir"
)

// OriginsOf returns the optimiser's origins for a change or, if it gave none, guesses them.
func (s *Step) OriginsOf(change Change) Origins {
	if change.Origins != nil || change.After == nil || change.After.Load() != nil {
		return change.Origins
	}
	m := newMatcher(change.After)
	before := change.Before
	if before == nil {
		before = renamedFrom(s, change.After)
	}
	if before != nil && before.Load() == nil {
		old := fingerprint(before)
		m.matchSurvivors(old)
		m.matchCopies(append([]*prints{old}, m.vanishedCallees(s.Before, before)...))
		m.matchTerminators()
	}
	origins := make([]Origin, len(m.from))
	for i, from := range m.from {
		if from != nil {
			owner := from.Block.Func
			origins[i] = Origin{Func: owner.Name, Index: int32(from.Index), Same: m.same[i] && owner == change.Before}
		}
	}
	return Pack(origins)
}

// renamedFrom returns the function that a new one is named after, as f.specialized.1 is after f.
func renamedFrom(s *Step, f *ir.Function) *ir.Function {
	for name := stem(f.Name); name != ""; name = stem(name) {
		if old := s.Before.Func(name); old != nil && old.Defined {
			return old
		}
	}
	return nil
}

// stem removes the last suffix that LLVM gives a copy's name: digits, or a dot and a word.
func stem(name string) string {
	end := len(name)
	for end > 0 && name[end-1] >= '0' && name[end-1] <= '9' {
		end--
	}
	if end < len(name) {
		return name[:len(name)-1]
	}
	for end > 0 && name[end-1] != '.' {
		end--
	}
	return name[:max(end-1, 0)]
}

// vanishedCallees returns the functions that may have been inlined: those that
// lost a call, and their callees in turn.
func (m *matcher) vanishedCallees(module *ir.Module, before *ir.Function) []*prints {
	const most = 64
	var found []*prints
	seen := map[string]bool{before.Name: true}
	add := func(call *ir.Instr) {
		name := call.CalleeName()
		if name == "" || seen[name] || len(found) == most {
			return
		}
		seen[name] = true
		if f := module.Func(name); f != nil && f.Defined && f.Load() == nil {
			found = append(found, fingerprint(f))
		}
	}
	for in := range before.Instrs() {
		if !m.taken[in] {
			add(in)
		}
	}
	for i := 0; i < len(found); i++ {
		for _, in := range found[i].instrs {
			add(in)
		}
	}
	return found
}
