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
		scattered := e.linker.mode
		scattered.scattering = s
		programs[i] = (&linker{mode: scattered}).link([]*ir.Module{m})[0]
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

// reversesStack reports whether an instruction asks which of two pointers is lower, in a run where the stack
// seems to lie the other way round. Inlining changes the order of allocas, so no count may depend on it.
func (l *lowerer) reversesStack(in *ir.Instr) bool {
	return l.scattering%2 == 1 && in.Op == ir.OpICmp && in.Pred != ir.EQ && in.Pred != ir.NE && in.Args[0].Type().Kind == ir.PointerKind
}

// swappedOnStack returns y if both point into allocas, and not into the same one. Otherwise it returns x.
func (l *lowerer) swappedOnStack(x, y operand) operand {
	return l.produceBy(func(m *machine) uint64 {
		isAlloca := func(id objectID) bool { return int(id) < len(m.objects) && m.objects[id].state == onStack }
		if a, b := idOf(m.get(x)), idOf(m.get(y)); a != b && isAlloca(a) && isAlloca(b) {
			return m.get(y)
		}
		return m.get(x)
	})
}
