package runs

import (
	"maps"
	"slices"
	"strings"

	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/step"
)

// analysedStep is a step with what its text says about the counts that it can have changed.
type analysedStep struct {
	*step.Step
	edits []edit
	// whole is set if versions from before and after the step cannot be mixed in
	// one module, or if the step's reach is unknown. It then gets a run to itself.
	whole bool
}

// edit is one definition before and after a step. Either version may be nil.
type edit struct {
	name          string
	before, after *version
	change        step.Change
	restructured  bool     // its own counts may have changed
	callees       []string // the functions that it may now call more or less often
}

// kills reports whether nothing can call the function after the edit.
func (e edit) kills() bool { return e.after == nil || e.after.IR.IsStub() }

// analyser follows the versions through a window, ahead of the counter.
type analyser struct {
	states *measure.Timeline[state]
	ahead  map[string]*version
}

func (a *analyser) version(name string) *version {
	if v, edited := a.ahead[name]; edited {
		return v
	}
	if state := a.states.Current(name); state != nil {
		return state.version
	}
	return nil
}

func (c *counter) analyse(window []*parsedStep) []*analysedStep {
	a := &analyser{states: &c.states, ahead: map[string]*version{}}
	steps := make([]*analysedStep, len(window))
	for i, parsed := range window {
		s := &analysedStep{Step: parsed.Step, whole: c.EveryStep || changesGlobals(parsed.Step)}
		// A module pass may change a function in a way that is only right beside its new callers.
		s.whole = s.whole || s.Function == ""
		for j, change := range s.Changes {
			f := change.After
			if f == nil {
				f = change.Before
			}
			e := edit{name: f.Name, before: a.version(f.Name), after: parsed.versions[j], change: change}
			s.whole = a.examine(&e) || s.whole
			s.edits = append(s.edits, e)
		}
		for _, e := range s.edits {
			a.ahead[e.name] = e.after
		}
		steps[i] = s
	}
	return steps
}

// changesGlobals reports whether a step did more than add or remove globals.
func changesGlobals(s *step.Step) bool {
	return slices.ContainsFunc(ir.Diff(s.Before, s.After).Globals, func(name string) bool {
		return s.Before.Global(name) != nil && s.After.Global(name) != nil
	})
}

// examine fills in an edit, and reports whether its step needs a run to itself.
func (a *analyser) examine(e *edit) (whole bool) {
	if e.before == nil || e.kills() {
		e.restructured = true
		// What still runs cannot be deleted, unless its body moves to a library or to an alias.
		return e.before == nil || e.before.IR.Linkage() == "available_externally"
	}
	e.restructured = e.before.skeleton.hash != e.after.skeleton.hash
	if convention(e.before.IR) != convention(e.after.IR) {
		e.restructured = true
		return true
	}
	if !e.restructured {
		return false
	}
	inlined := inlinedFunctions(e.change, e.name)
	lost := a.lostCalls(e, inlined)
	if len(lost) > 0 && e.change.Origins == nil {
		whole = true
	}
	maps.Copy(lost, inlined)
	for name := range e.after.calls {
		if callee := a.version(name); callee != nil && derive.Dispensable(callee.IR.Attrs()) {
			a.addWithCallees(lost, name) // such a call can be hoisted or sunk
		}
	}
	e.callees = slices.Sorted(maps.Keys(lost))
	return whole
}

// convention is all that a caller and its callee must agree on.
func convention(f *ir.Function) string {
	var text strings.Builder
	for word := range f.Prefix.All() {
		if strings.HasSuffix(word, "cc") || word == "zeroext" || word == "signext" {
			text.WriteString(word)
		}
	}
	text.WriteString(f.Type().String())
	for _, p := range f.Params {
		for _, attr := range []string{"byval", "sret", "inreg", "nest"} {
			if p.Attrs.Has(attr) {
				text.WriteString(attr)
			}
		}
		text.WriteByte(',')
	}
	return text.String()
}

func inlinedFunctions(change step.Change, into string) map[string]bool {
	inlined := map[string]bool{}
	previous := ""
	for _, origin := range change.Origins {
		if origin.Func != previous && origin.Func != "" && (origin.Func != into || len(origin.Via) > 0) {
			inlined[origin.Func], previous = true, origin.Func
		}
		for _, call := range origin.Via[min(1, len(origin.Via)):] {
			inlined[call.Func] = true
		}
	}
	return inlined
}

// lostCalls returns the defined functions that an edit may have taken calls from:
// those with fewer calls in the text, and those that inlined code should have brought calls of.
func (a *analyser) lostCalls(e *edit, inlined map[string]bool) map[string]bool {
	lost := map[string]bool{}
	expected := maps.Clone(e.before.calls)
	for changed := true; changed; {
		changed = false
		for _, name := range slices.Sorted(maps.Keys(expected)) {
			callee := a.version(name)
			if lost[name] || callee == nil || e.after.calls[name] >= expected[name] {
				continue
			}
			lost[name], changed = true, true
			switch {
			case name == e.name:
			case inlined[name]:
				// Any call of the callee may be among those inlined, so assume the most.
				for inner, n := range callee.calls {
					expected[inner] += n * expected[name]
				}
			case isRemovable(callee.IR):
				delete(lost, name)
				a.addWithCallees(lost, name)
			}
		}
	}
	return lost
}

func (a *analyser) addWithCallees(set map[string]bool, root string) {
	seen := map[string]bool{}
	for stack := []string{root}; len(stack) > 0; {
		name := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if v := a.version(name); v != nil && !seen[name] {
			seen[name], set[name] = true, true
			stack = slices.AppendSeq(stack, maps.Keys(v.calls))
		}
	}
}

// isRemovable reports whether a call may be dead although it runs.
func isRemovable(f *ir.Function) bool {
	attrs := f.Attrs()
	return derive.Dispensable(attrs) || attrs.Has("willreturn") && attrs.Has("memory")
}
