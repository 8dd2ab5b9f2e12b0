// Package claims gets the counts after each step from the input's profile alone.
//
// The premises are the input's claims, carried from step to step as bounds and
// never read again from later weights.
package claims

import (
	"context"
	"errors"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/inject"
	"weighbridge/internal/premise"
)

// Source is a module with the reading of its profile.
type Source struct {
	module    *ir.Module
	reading   *premise.Profile
	notes     []string
	tolerance float64
	guessed   bool
}

// Read reads a module's profile. Claims may miss the facts of the code by the tolerance.
func Read(m *ir.Module, tolerance float64) (*Source, error) {
	return read(m, premise.Options{Tolerance: tolerance})
}

func read(m *ir.Module, options premise.Options) (*Source, error) {
	if err := m.LoadAll(); err != nil {
		return nil, err
	}
	reading, err := premise.Read(m, options)
	if err != nil {
		return nil, err
	}
	return &Source{module: m, reading: reading, tolerance: options.Tolerance}, nil
}

// ReadMixed is Read for a module in which some functions had a profile, and the others were given one.
func ReadMixed(made *inject.Result, tolerance float64) (*Source, error) {
	options := premise.Options{Tolerance: tolerance, Unrelated: made.Injected}
	s, err := read(made.Module, options)
	if err != nil {
		return nil, err
	}
	// A made-up profile that does not fit is not the input's fault.
	s.reading.Contradictions = slices.DeleteFunc(s.reading.Contradictions, func(c premise.Contradiction) bool {
		name := c.Site.Func.Name
		if made.Injected[name] {
			made.Failed[name] = true
		}
		return made.Injected[name]
	})
	s.notes, s.guessed = made.Notes(), made.Guessed
	return s, nil
}

// Empty reports whether no function has an entry count or measured weights.
func (s *Source) Empty() bool { return len(s.reading.Functions)+len(s.reading.Contradictions) == 0 }

// errIdleReached says that a step sent the program into a function that was not recorded.
var errIdleReached = errors.New("a function that never ran was reached")

// Follow is part of measure.Source.
func (s *Source) Follow(ctx context.Context, request measure.Request, observer measure.Observer) (measure.Summary, error) {
	idle := map[string]bool{}
	for name, reading := range s.reading.Functions {
		if reading.Known == nil && !request.EveryStep {
			idle[name] = true
		}
	}
	summary, err := s.newCarrier(idle).run(ctx, request, observer)
	if errors.Is(err, errIdleReached) {
		return s.newCarrier(nil).run(ctx, request, observer)
	}
	return summary, err
}
