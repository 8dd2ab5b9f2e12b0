package interp

import (
	"math/bits"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

// The upper half of an address names its object (memory.go). This file chooses the lower half,
// so that a program which hashes, truncates or tests it sees what a linker and malloc would give:
//
//	0x00000021_00400000  @first        symbols lie one after another
//	0x00000800_100002a0  malloc(24)    so do heap blocks, with glibc's spacing
//	0x00000802_100002c0  malloc(24)
//	0x00004801_7fefffe0  alloca        and the stack grows down
//
// Made-up calls leave the lower half at zero, since their pointers may have to fit 16 bits.

const (
	// usualAlign is the least that an object keeps. A system does not vary the bits below it either.
	usualAlign = 16

	firstSymbolStart = 0x0040_0000
	firstHeapStart   = 0x1000_02a0
	firstStackEnd    = 0x7ff0_0000

	// By these many ids the heap begins above the globals, and the stack above the heap. So pointers of
	// two kinds keep their order when a pass removes an alloca. Larger programs fill the gaps, and overlap.
	heapGap  objectID = 2 << 10
	stackGap objectID = 18 << 10
)

// alignDown also leaves room above the start for the largest object.
func alignDown(start, align uint64) uint32 {
	return uint32(start & maxObjectSize &^ mask(bits.Len64(max(align, usualAlign)-1)))
}

// takeRoom returns the next start from a cursor that rises, and moves the cursor past the object.
func takeRoom(cursor *uint64, size, align uint64) uint32 {
	start := alignDown(*cursor+max(align, usualAlign)-1, align)
	*cursor = uint64(start) + size
	return start
}

// startOf returns the lower half of the address of an object that is being created.
func (m *machine) startOf(id objectID, size, align uint64) uint32 {
	const header, leastBlock = 8, 32 // of malloc
	isHeap := id%2 == 0
	switch p := m.program; {
	case p.madeUp, id < firstHeapID:
		return 0
	case !isHeap && id < m.stackBottom:
		return p.symbols.start(id)
	case p.scattering != 0:
		return alignDown(p.scattering.Bits(uint64(id)), align)
	case isHeap:
		return takeRoom(&m.heapEnd, max(size+header, leastBlock), align)
	case id == m.firstStack:
		return alignDown(firstStackEnd-size, align)
	}
	return alignDown(uint64(m.objects[id-2].start)-max(size, 1), align)
}

// footprint returns the room that a function or a global asks for.
func footprint(module *ir.Module, layout *ir.Layout, name string) (size, align uint64) {
	const functionSize, widestVector = 48, 64
	g := module.Global(name)
	if g == nil || !g.IsVariable() || g.Init == nil {
		return functionSize, usualAlign
	}
	size, align = max(uint64(layout.Size(g.Elem)), 1), max(engine.AlignOf(g, layout), 1)
	if size > usualAlign {
		// A pass may raise the alignment for the sake of vectors, and the variable should not have to move then.
		align = max(align, widestVector)
	}
	return size, align
}

// labelOffset returns how far a block lies from the start of its function. The first version that
// is asked about numbers its blocks in order, and later ones add theirs, so distances stay small.
func (s *symbols) labelOffset(f *ir.Function, block string) uint64 {
	if err := f.Load(); err != nil {
		stop(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.labels[f.Name] == nil {
		s.labels[f.Name] = map[string]uint64{}
	}
	offsets := s.labels[f.Name]
	number := func(name string) {
		if offsets[name] == 0 {
			offsets[name] = uint64(len(offsets) + 1)
		}
	}
	if offsets[block] == 0 {
		for _, b := range f.Blocks {
			number(b.Name)
		}
		number(block) // a stub has lost its blocks
	}
	return offsets[block]
}

// subtractsAddresses reports whether an instruction finds the distance between two pointers.
func subtractsAddresses(in *ir.Instr) bool {
	isAddress := func(v ir.Value) bool {
		def, _ := v.(*ir.Instr)
		if c, isConst := v.(*ir.Const); isConst {
			def = c.Expr
		}
		return def != nil && (def.Op == ir.OpPtrToInt || def.Op == ir.OpPtrToAddr)
	}
	return in.Op == ir.OpSub && in.Typ.IsInt(64) && isAddress(in.Args[0]) && isAddress(in.Args[1])
}

// distance lowers such an instruction. Between two objects the answer is far larger than in compiled code, so the run notes that.
func (l *lowerer) distance(x, y operand) operand {
	return l.produce(op{code: opDistance, a: l.inRegister(x), b: y.reg, imm: y.imm})
}
