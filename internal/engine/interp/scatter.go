package interp

import (
	"context"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

// Scatter moves each object by itself, in the upper half of its address and in the lower, and soils fresh memory.
func (e *interpreter) Scatter(ctx context.Context, m *ir.Module, scatterings []engine.Scattering) ([]engine.Result, error) {
	programs := make([]*program, len(scatterings))
	for i, s := range scatterings {
		// Lowered code holds the addresses of globals, so it serves this run alone.
		programs[i] = (&linker{mode: mode{strict: e.options.Strict, scattering: s}}).link([]*ir.Module{m})[0]
	}
	return e.runAll(ctx, programs)
}

// idShift returns the even number of ids by which the heap or the stack moves.
func (p *program) idShift(first objectID) objectID {
	return 2 * objectID(p.scattering.Bits(uint64(first))%512)
}

// soil fills an object that the program has not written yet, so that a read of it shows.
func (m *machine) soil(id objectID) {
	data, dirt := m.objects[id].data, max(byte(m.program.scattering.Bits(uint64(id))>>32), 1)
	for i := range data {
		data[i] = dirt
	}
}
