package match

import (
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// This file works out what became of the calls that have no image.

// mostExpanded limits the instructions of callees that are expanded although nothing came from them.
const mostExpanded = 3000

// expandVanished gives a frame to the calls that left nothing behind: they
// were dead, or were inlined and folded away.
//
//	%v = call i32 @pick(i1 true)    =>    ret i32 1    ; walked through @pick before the step
//	ret i32 %v
func (m *Match) expandVanished() {
	inlines, budget := m.inlines(), mostExpanded
	for next := 0; next < len(m.Frames); next++ {
		f := m.Frames[next]
		mayBeMoved := f == m.Root && !inlines // a step that inlines leaves other calls where they are
		for _, in := range f.Code {
			if !m.vanished(f, in) {
				continue
			}
			if mayBeMoved && m.becameJump(in) {
				call := m.At(f.Point(in))
				call.Jumps, call.Rules, m.Recurses = true, rule.TailCall, true
				continue
			}
			callee := m.Sides.Before(m.calleeIn(f, in))
			if callee == nil || len(callee.Code) > budget || f.within(callee) || m.guessesLost(callee.Name) {
				continue
			}
			dead := f.Dead || m.Sides.Removable(m.Sides.Step.Before, in)
			if !dead && mayBeMoved && m.mayHaveMerged(in) {
				continue
			}
			budget -= len(callee.Code)
			m.newFrame(callee, f, in).Dead = dead
			if m.At(f.Point(in)).Rules = rule.VanishedCall; dead {
				m.At(f.Point(in)).Rules |= rule.DispensableCall
			}
		}
	}
}

// vanished reports whether an instruction is a call of a definition that may have run, and of which nothing is left.
func (m *Match) vanished(f *Frame, in *ir.Instr) bool {
	if in.Call == nil || m.At(f.Point(in)).Images > 0 || f.Inner[in] != nil {
		return false
	}
	return f.MayRun(in.Block) && code.Defines(m.Sides.Step.Before, m.calleeIn(f, in))
}

// calleeIn returns the function that a call of a frame enters, if it is named there or was passed to the frame.
func (m *Match) calleeIn(f *Frame, call *ir.Instr) string {
	callee := call.Callee()
	for param, passed := callee.(*ir.Param); passed && f.passes(param); param, passed = callee.(*ir.Param) {
		f, callee = f.Parent, f.Call.Args[param.Index]
	}
	name := call.CalleeName()
	if c, isConst := callee.(*ir.Const); isConst && c.Kind == ir.GlobalConst {
		name = c.Name
	}
	return code.Resolve(m.Sides.Step.Before, name)
}

// outlines reports whether the function now hands a part of its work to one that the step made.
func (m *Match) outlines() bool {
	return slices.ContainsFunc(m.After.Code, func(in *ir.Instr) bool {
		name := in.CalleeName()
		if name == "" || m.At(m.After.Point(in)).Origin != Nowhere {
			return false
		}
		return code.Defines(m.Sides.Step.After, name) && !code.Defines(m.Sides.Step.Before, name)
	})
}

func (f *Frame) within(b *code.Body) bool {
	return f != nil && (f.Body == b || f.Parent.within(b))
}

// guessesLost reports whether a call that seems to have vanished may be one that has no origin.
func (m *Match) guessesLost(callee string) bool {
	for _, in := range m.After.CallsOf(callee) {
		if m.At(m.After.Point(in)).Origin == Nowhere {
			return true
		}
	}
	return false
}

// mayHaveMerged reports whether a call that is left may stand for this one too.
//
//	a:  call void @g()    =>    join:  call void @g()    ; with the origin of either
//	b:  call void @g()
func (m *Match) mayHaveMerged(call *ir.Instr) bool {
	const mostCompared = 32
	others := m.Root.CallsOf(call.CalleeName())
	if len(others) > mostCompared {
		return true
	}
	for _, other := range others {
		tree, left := m.Root.Dominators(), m.At(m.Root.Point(other))
		onOnePath := tree.Dominates(other.Block, call.Block) || tree.Dominates(call.Block, other.Block)
		if left.Images > 0 && (!m.Stayed(left) || !onOnePath) {
			return true
		}
	}
	return false
}

// becameJump reports whether a vanished call is a tail call of its own function, which now begins with a loop.
//
//	call void @f(i32 %less)    =>    entry:  br label %start
//	ret void                         ...     br label %start
func (m *Match) becameJump(call *ir.Instr) bool {
	start := m.After.Blocks[0].Succs()
	if call.CalleeName() != m.Root.Name || call.Op != ir.OpCall {
		return false
	}
	startsWithLoop := len(start) == 1 && m.After.Loops().Of(start[0]) != nil
	if !startsWithLoop || len(m.After.Loops().Loops) <= len(m.Root.Loops().Loops) {
		return false
	}
	const mostBlocks = 8
	rest := code.Following(call)
	for range mostBlocks {
		for _, in := range rest {
			if m.Root.IsSite(in) || in.Op == ir.OpStore || code.IsRealCall(in) {
				return false
			}
		}
		term := rest[len(rest)-1]
		if term.Op != ir.OpBr {
			return term.Op == ir.OpRet
		}
		rest = term.Blocks[0].Instrs
	}
	return false
}
