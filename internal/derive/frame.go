package derive

import "weighbridge/internal/ir"

// point numbers an instruction or a parameter of one frame.
type point int32

// The points that are no instruction.
const (
	nowhere  point = -1 - iota
	returned       // the function has returned
	gone           // it has been left some other way
	never          // no run gets here
)

// frame is one copy of a body. The code before a step has a frame for the
// function, and one inside it for each call that the step inlined or deleted.
type frame struct {
	*body
	parent *frame
	call   *ir.Instr // in parent
	inner  map[*ir.Instr]*frame
	traced bool  // some instruction after the step came from it
	dead   bool  // it is, or is inside, a call that may simply have been deleted
	base   point // of its first instruction; the parameters follow the last
	first  int   // where its slots start among the unit's
}

func (f *frame) point(in *ir.Instr) point { return f.base + point(in.Index) }

func (f *frame) param(p *ir.Param) point { return f.base + point(len(f.instrs)+p.Index) }

// loopDepth counts the loops around a block, in its frame and those outside it.
func (f *frame) loopDepth(block *ir.Block) (depth int) {
	for ; f != nil; f = f.parent {
		if loop := f.loops().Of(block); loop != nil {
			depth += loop.Depth
		}
		if f.parent != nil {
			block = f.call.Block
		}
	}
	return depth
}

// lift returns the instruction of outer during which in, of f, runs, or nil if f is not inside outer.
func (f *frame) lift(in *ir.Instr, outer *frame) *ir.Instr {
	for ; f != outer; f, in = f.parent, f.call {
		if f.parent == nil {
			return nil
		}
	}
	return in
}

// place is what a unit knows about a point.
type place struct {
	in     *ir.Instr // nil for a parameter
	frame  *frame
	pair   *pair // after the step: how the site follows its origin, if it can be trusted to
	origin point // after the step: an instruction of the same kind that it came from
	image  point // before the step: one instruction that came from it; after: the next of the same origin
	images int32
	same   bool // it is its origin, not a copy
	paired bool // before the step: some image has a pair
	anchor bool // it and its images run in the same order among all anchors
	fails  bool // it is a call that may not return
	jumps  bool // it is a call of its own function that became a jump to the start
}
