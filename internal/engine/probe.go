package engine

import (
	"context"
	"slices"

	"weighbridge/internal/ir"
)

// Scatterer is an Engine that can vary what it otherwise holds still.
type Scatterer interface {
	// Scatter runs a module several times, each time at other addresses.
	Scatter(ctx context.Context, m *ir.Module, runs int) ([]Result, error)
}

// Probe runs a module again so that a program whose counts depend on chance,
// the clock or its addresses shows it.
func Probe(ctx context.Context, e Engine, m *ir.Module, runs int) ([]Result, error) {
	if scatterer, ok := e.(Scatterer); ok {
		return scatterer.Scatter(ctx, m, runs)
	}
	return e.Run(ctx, slices.Repeat([]*ir.Module{m}, runs))
}
