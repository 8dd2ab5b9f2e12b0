package runs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/measure/carry"
	"weighbridge/internal/step"
)

// analysedStep is a step with what its text says about the counts that it can have changed. It holds no parsed code.
type analysedStep struct {
	*step.Step
	edits []edit
	// whole is set if versions from before and after the step cannot be mixed in
	// one module, or if the step's reach is unknown. It then gets a run to itself.
	whole bool

	updates     []update // once it is counted
	misbehavior string   // see measure.Step
}

// edit is one definition before and after a step.
type edit struct {
	name          string
	change        step.Change
	before, after *carry.Layout // either may be nil
	link          *carry.Link
	kills         bool     // nothing can call the function after it
	callees       []callee // the functions that it may now call more or less often
}

type callee struct {
	name   string
	layout *carry.Layout
}

func (e edit) calls(name string) bool {
	return slices.ContainsFunc(e.callees, func(c callee) bool { return c.name == name })
}

// analyser follows the versions as they are recorded, far ahead of the counter.
type analyser struct {
	everyStep bool
	current   map[string]*outline
	// shared is how much more text may stay parsed until the observer gets it. The rest is parsed twice, which spares much memory.
	shared int
}

func (a *analyser) outlineOf(name string) *carry.Outline {
	if o := a.current[name]; o != nil {
		return o.Outline
	}
	return nil
}

func (a *analyser) analyse(recorded *step.Step) (*analysedStep, error) {
	s := &analysedStep{Step: recorded, whole: a.everyStep || changesGlobals(recorded)}
	outlines := make([]*outline, len(s.Changes))
	for i, change := range s.Changes {
		e, before := edit{name: nameOf(change), change: change, kills: true}, a.current[nameOf(change)]
		var shifted []string
		if change.After != nil {
			f, release, err := a.parse(change, before)
			if err != nil {
				return nil, err
			}
			followed := carry.Follow(carry.Edit{After: f, Origins: s.OriginsOf(change), Before: a.outlineOf, KeepsPaths: change.Origins != nil && !s.OnLoop})
			outlines[i], shifted = newOutline(followed.Outline), followed.Shifted
			outlines[i].release = release
			s.whole = s.whole || slices.ContainsFunc(followed.Redirected, func(name string) bool { return a.current[name] != nil })
			e.after, e.link, e.kills = followed.Layout, followed.Link, f.IsStub()
		}
		if before != nil {
			e.before = before.Layout
		}
		s.whole = a.examine(s.Step, &e, before, outlines[i], shifted) || s.whole
		s.edits = append(s.edits, e)
	}
	for i, e := range s.edits {
		if old := a.current[e.name]; old != nil {
			old.release()
		}
		if a.current[e.name] = outlines[i]; outlines[i] == nil {
			delete(a.current, e.name)
		}
	}
	return s, nil
}

func nameOf(change step.Change) string { return cmp.Or(change.After, change.Before).Name }

func (a *analyser) parse(change step.Change, before *outline) (parsed *ir.Function, release func(), err error) {
	if a.shared -= change.After.TextSize(); a.shared >= 0 {
		return change.After, func() {}, change.Load()
	}
	var like ir.Likeness
	if a.shared = 0; before != nil {
		like = change.LikenessTo(before.IR)
	}
	return change.After.Parsed(like)
}

// changesGlobals reports whether a step did more than add or remove globals. Those of LLVM, such as the list of constructors, count either way.
func changesGlobals(s *step.Step) bool {
	return slices.ContainsFunc(ir.Diff(s.Before, s.After).Globals, func(name string) bool {
		return s.Before.Global(name) != nil && s.After.Global(name) != nil || strings.HasPrefix(name, "llvm.")
	})
}

// examine gives an edit its callees, and reports whether its step needs a run to itself.
func (a *analyser) examine(s *step.Step, e *edit, before, after *outline, shifted []string) (whole bool) {
	switch {
	case before == nil:
		return true
	case e.kills:
		// What still runs cannot be deleted, unless its body moves to a library or to an alias.
		return after == nil && !before.Layout.Idle() && (s.After.Func(e.name) != nil || s.After.Global(e.name) != nil)
	case convention(before.IR) != convention(after.IR):
		return true
	case s.Function == "" && !ir.SameBody(before.IR, after.IR):
		return true // a module pass may change code in a way that is only right beside its new callers
	case len(shifted) == 0 && e.change.Origins != nil:
		return false
	}
	names, lost := a.recounted(e, before, after, shifted)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if o := a.current[name]; o != nil && !o.Layout.Idle() {
			e.callees = append(e.callees, callee{name, o.Layout})
		}
	}
	return lost && e.change.Origins == nil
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
