package match

import (
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Subjects returns the values that the tests of a site's condition are about.
func (m *Match) Subjects(site *Place) []symbolic.Term {
	if site.Instr.Op == ir.OpSwitch {
		tested := m.Term(site.Frame, site.Instr.Args[0]) // which makes the table
		base, _ := m.Table.Offset(tested)
		return []symbolic.Term{base}
	}
	var subjects []symbolic.Term
	if site.Instr.Op != ir.OpIndirectBr {
		for _, test := range m.tests(site) {
			subjects = append(subjects, m.Subject(test))
		}
	}
	return subjects
}

// Point numbers an instruction or a parameter of one frame.
type Point int32

// The points that are no instruction.
const (
	Nowhere  Point = -1 - iota
	Returned       // the function has returned
	Gone           // it has been left some other way
	Never          // no run gets here
)

// Frame is one copy of a body. The code before a step has a frame for the
// function, and one inside it for each call that the step inlined or deleted.
type Frame struct {
	*code.Body
	Parent *Frame
	Call   *ir.Instr // in parent
	Inner  map[*ir.Instr]*Frame
	Traced bool  // some instruction after the step came from it
	Dead   bool  // it is, or is inside, a call that may simply have been deleted
	Base   Point // of its first instruction; the parameters follow the last
	First  int   // where its slots start among the match's
}

// Point returns the point of an instruction of the frame.
func (f *Frame) Point(in *ir.Instr) Point { return f.Base + Point(in.Index) }

// Param returns the point of a parameter of the frame.
func (f *Frame) Param(p *ir.Param) Point { return f.Base + Point(len(f.Code)+p.Index) }

// loopDepth counts the loops around a block, in its frame and those outside it.
func (f *Frame) loopDepth(block *ir.Block) (depth int) {
	for ; f != nil; f = f.Parent {
		if loop := f.Loops().Of(block); loop != nil {
			depth += loop.Depth
		}
		if f.Parent != nil {
			block = f.Call.Block
		}
	}
	return depth
}

// Lift returns the instruction of outer during which in, of f, runs, or nil if f is not inside outer.
func (f *Frame) Lift(in *ir.Instr, outer *Frame) *ir.Instr {
	for ; f != outer; f, in = f.Parent, f.Call {
		if f.Parent == nil {
			return nil
		}
	}
	return in
}

// Place is what a match knows about a point. An instruction after the step is an image of its origin.
type Place struct {
	Instr  *ir.Instr // nil for a parameter
	Frame  *Frame
	Pair   *Pair // after the step: how the site follows its origin, if it can be trusted to
	Origin Point // after the step: an instruction of the same kind that it came from
	Image  Point // before the step: one instruction that came from it; after: the next of the same origin
	Images int32
	Same   bool // it is its origin, not a copy
	Paired bool // before the step: some image has a pair
	Anchor bool // it and its images run in the same order among all anchors
	Fails  bool // it is a call that may not return
	Jumps  bool // it is a call of its own function that became a jump to the start

	Rules  rule.Set // those that a run relies on when it gets here
	Effect rule.Set // likewise, for Anchor and for a call that does not fail
}

// ReturnsTwice reports whether the instruction is a call that is not expanded, and may return more often than it is made.
func (p *Place) ReturnsTwice() bool {
	return p.Frame.ReturnsTwice(p.Instr) && p.Frame.Inner[p.Instr] == nil
}

// Ran reports whether the premises allow that a terminator or select took an arm.
func (m *Match) Ran(p Point, arm int) bool {
	f, in := m.At(p).Frame, m.At(p).Instr
	return f == m.After || !f.IsSite(in) || f.Known.At(f.Slot(in)+arm).High > 0
}

// Side is 0 for a point before the step and 1 for one after it.
func (m *Match) Side(p Point) int {
	if m.IsAfter(p) {
		return 1
	}
	return 0
}

// SiteAt returns the site at a point.
func (m *Match) SiteAt(p Point) profile.Site { return m.At(p).Frame.Site(m.At(p).Instr) }

// inlines reports whether some instruction after the step came from a callee.
func (m *Match) inlines() bool { return len(m.Frames) > 1 && m.Frames[1].Traced }
