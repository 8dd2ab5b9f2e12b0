package step

import (
	"context"

	"weighbridge/internal/ir"
)

// AfterPass stands for the pass in the one step of Given.
const AfterPass = "after"

// Given is an optimiser whose output is already there: its one step turns any input into After.
type Given struct{ After *ir.Module }

// Version names the file that stands in for an optimiser.
func (g Given) Version() string { return g.After.File }

// Optimize returns the given module.
func (g Given) Optimize(context.Context, *ir.Module, string) (*ir.Module, error) { return g.After, nil }

// Record tells of the one step.
func (g Given) Record(_ context.Context, m *ir.Module, request Request) (*ir.Module, error) {
	if request.Start != nil {
		if err := request.Start(m); err != nil {
			return nil, err
		}
	}
	s := &Step{Index: 1, Pass: AfterPass, Before: m, After: g.After}
	definition := func(f *ir.Function) *ir.Function {
		if f == nil || !f.Defined {
			return nil
		}
		return f
	}
	for _, name := range ir.Diff(m, g.After).Funcs {
		if change := (Change{Before: definition(m.Func(name)), After: definition(g.After.Func(name))}); change.Before != nil || change.After != nil {
			s.Changes = append(s.Changes, change)
		}
	}
	return g.After, request.Step(s)
}
