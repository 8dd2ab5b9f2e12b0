package interp

import (
	"context"
	"math/bits"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

const (
	// usualAlign is the least that a scattered object keeps. A system does not vary the bits below it either.
	usualAlign = 16
	// unmoved is an alignment that leaves an object at the start of its 4 GiB.
	unmoved = 1 << 32
)

// Scatter moves each object by itself, in the upper half of its address and in the lower.
func (e *interpreter) Scatter(ctx context.Context, m *ir.Module, scatterings []engine.Scattering) ([]engine.Result, error) {
	programs := make([]*program, len(scatterings))
	for i, s := range scatterings {
		// Lowered code holds the addresses of globals, so it serves this run alone.
		programs[i] = (&linker{mode: mode{strict: e.options.Strict}}).link([]*ir.Module{m})[0]
		programs[i].scattering = s
	}
	return e.runAll(ctx, programs)
}

// startOf returns the lower half of an object's address. It leaves room for the largest object.
func (p *program) startOf(id objectID, align uint64) uint32 {
	return uint32(p.scattering.Bits(uint64(id)) & maxObjectSize &^ mask(bits.Len64(max(align, usualAlign)-1)))
}

// idShift returns the even number of ids by which the heap and the stack move.
func (p *program) idShift() objectID { return 2 * objectID(p.scattering.Bits(1)%512) }
