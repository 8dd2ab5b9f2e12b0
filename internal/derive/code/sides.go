// Package code reads each side of a step by itself: its bodies, their premises, and what their calls may do.
package code

import (
	"weighbridge/internal/derive/bound"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Sides is the code before and after a step. It loads each body when first asked.
type Sides struct {
	Step     *step.Step
	Premises Premises
	Changes  map[string]step.Change // by the name after the step
	Lineage  *step.Lineage
	Guessing bool  // the optimiser gave no origins for some function that has code
	Err      error // of the first body that could not be parsed

	before, after map[string]*Body
	traits        map[callKey]callTraits
	sizes         *ir.Layout
}

// NewSides returns the sides of a step, with premises on the one before it.
func NewSides(s *step.Step, premises Premises) *Sides {
	sides := &Sides{
		Step: s, Premises: premises, Changes: make(map[string]step.Change, len(s.Changes)), Lineage: s.Lineage(),
		before: map[string]*Body{}, after: map[string]*Body{}, traits: map[callKey]callTraits{},
	}
	for _, change := range s.Changes {
		if change.After != nil {
			sides.Changes[change.After.Name] = change
			sides.Guessing = sides.Guessing || change.Origins == nil && !sides.isStub(change.After.Name)
		}
	}
	return sides
}

func (s *Sides) isStub(name string) bool {
	after := s.load(s.after, s.Step.After, name)
	return after != nil && after.IsStub()
}

func (s *Sides) load(bodies map[string]*Body, m *ir.Module, name string) *Body {
	b, found := bodies[name]
	if found {
		return b
	}
	if f := m.Func(name); f != nil && f.Defined {
		if err := f.Load(); err == nil {
			b = NewBody(m, f)
			b.exits = s.Premises.Exits
		} else if s.Err == nil {
			s.Err = err
		}
	}
	bodies[name] = b
	return b
}

// Known returns the premises of a definition before the step, or nil if there is none or it never ran.
func (s *Sides) Known(name string) *bound.Known {
	if before := s.Before(name); before != nil {
		return before.Known
	}
	return nil
}

// Before returns a definition of the module before the step, with its premises, or nil.
func (s *Sides) Before(name string) *Body {
	b := s.load(s.before, s.Step.Before, name)
	if b != nil && b.Ran == nil {
		b.Assume(s.Premises.Of(name))
	}
	return b
}

// After returns a definition of the module after the step, or nil.
func (s *Sides) After(name string) *Body {
	if s.Emptied(name) {
		return nil
	}
	return s.load(s.after, s.Step.After, name)
}

// Emptied reports whether the step took away a function's code and profile. The inliner
// does that to one which this module no longer calls, and deletes it some steps later.
func (s *Sides) Emptied(name string) bool {
	change := s.Changes[name]
	if change.Before == nil || !change.Before.Defined {
		return false
	}
	after := s.load(s.after, s.Step.After, name)
	if after == nil || !after.IsStub() || profile.EntryClaim(after.Function).Weights != nil {
		return false
	}
	before := s.Before(name)
	return before != nil && !before.IsStub()
}

// Layout returns the sizes of types.
func (s *Sides) Layout() *ir.Layout {
	if s.sizes == nil {
		s.sizes = ir.NewLayout(s.Step.Before.DataLayout)
	}
	return s.sizes
}

// Defines reports whether a module has a body for the named function.
func Defines(m *ir.Module, name string) bool {
	f := m.Func(name)
	return f != nil && f.Defined
}
