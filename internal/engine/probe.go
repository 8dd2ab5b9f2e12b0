package engine

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"weighbridge/internal/ir"
)

// Scatterer is an Engine that can vary what it otherwise holds still.
type Scatterer interface {
	// Scatter runs a module once for each scattering.
	Scatter(ctx context.Context, m *ir.Module, scatterings []Scattering) ([]Result, error)
}

// Scattering says where one run puts the program's objects, and how far ahead its clock is. Zero moves nothing.
type Scattering uint64

// Bits returns random bits for one purpose. Scatterings 1 and 2 differ in all
// of them, as do 3 and 4 and so on, so a test of a single bit goes both ways.
func (s Scattering) Bits(purpose uint64) uint64 {
	if s == 0 {
		return 0
	}
	var source rand.PCG
	source.Seed(uint64(s+1)/2, purpose)
	if s%2 == 0 {
		return ^source.Uint64()
	}
	return source.Uint64()
}

// Delay returns the seconds by which the clock is ahead: up to two years.
func (s Scattering) Delay() uint64 { return s.Bits(0) % (1 << 26) }

// A sensitive program gets at least two probes, and up to closeLookRuns if they fit into closeLookTime.
const (
	closeLookRuns = 12
	closeLookTime = 250 * time.Millisecond
)

// Probe runs a module again so that a program whose counts depend on chance, the clock or its addresses
// shows it. A test of those may come out the same by chance, so there may be more runs than were asked for.
func Probe(ctx context.Context, e Engine, m *ir.Module, runs int) ([]Result, error) {
	scatterer, ok := e.(Scatterer)
	if !ok {
		return e.Run(ctx, slices.Repeat([]*ir.Module{m}, runs))
	}
	scatterings := make([]Scattering, max(runs, closeLookRuns))
	for i := range scatterings {
		scatterings[i] = Scattering(i + 1)
	}
	results, err := scatterer.Scatter(ctx, m, scatterings[:runs])
	if err != nil || !slices.ContainsFunc(results, func(r Result) bool { return r.Sensitive }) {
		return results, err
	}
	affordable := int(min(closeLookTime/(results[0].Elapsed+1), closeLookRuns))
	more, err := scatterer.Scatter(ctx, m, scatterings[runs:max(runs, affordable, 2)])
	return append(results, more...), err
}

// ReadsAddress reports whether an instruction uses an address as a number, other than to find a distance.
func ReadsAddress(in *ir.Instr) (reads bool) {
	if in.Op == ir.OpSub {
		return false
	}
	note := func(def *ir.Instr) {
		reads = reads || def != nil && (def.Op == ir.OpPtrToInt || def.Op == ir.OpPtrToAddr)
	}
	for _, arg := range in.Args {
		switch arg := arg.(type) {
		case *ir.Instr:
			note(arg)
		case *ir.Const:
			if arg.Kind == ir.ExprConst {
				arg.Walk(func(c *ir.Const) { note(c.Expr) })
			}
		}
	}
	return reads
}
