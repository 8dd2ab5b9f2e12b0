package match

import (
	"slices"
	"strings"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// Ordering says how much is taken for granted about the order of side effects.
// A function is walked again under the next one when its two sides meet different effects.
type Ordering uint8

// The orderings, boldest first.
const (
	AllEffects     Ordering = iota // stores and calls that the step seems to have left in place keep their order
	VisibleEffects                 // only volatile accesses and calls that have side effects do
)

// anyPlain is the class of all the effects that a pass may rewrite at will: a new store can do the work of any.
const anyPlain = "*"

// anyIndirect is the class of the calls through a pointer.
const anyIndirect = "call "

// effectClass names the instructions that a pass could merge with in, or is "" if in has no effect.
func effectClass(in *ir.Instr) string {
	switch {
	case code.IsRealCall(in), code.Suspends(in), code.EndsCoroutine(in):
		return "call " + in.CalleeName()
	case in.Op == ir.OpStore && code.IsVolatile(in):
		return "volatile store"
	case in.Op == ir.OpStore:
		return in.Args[0].Type().String()
	case in.Op == ir.OpLoad && code.IsVolatile(in):
		return "volatile load"
	}
	return ""
}

// FindAnchors marks the side effects that both sides must meet in the same order, and the calls that may not return.
func (m *Match) FindAnchors(ordering Ordering) {
	m.Ordering = ordering
	unsettled := m.unsettledClasses()
	failing := make(map[string]bool)
	for _, f := range m.Frames {
		for _, in := range f.Code {
			b, class := m.At(f.Point(in)), effectClass(in)
			b.Anchor, b.Fails, b.Effect = false, false, 0
			if expanded := b.Jumps || f.Inner[in] != nil; expanded {
				continue
			}
			if class != "" && !unsettled[class] {
				b.Effect = m.anchoredBy(b, unsettled)
				b.Anchor = b.Effect != 0
			}
			if in.Call != nil && !f.Dead && f.MayRun(in.Block) {
				fails, returnsBy := m.Sides.MayFail(f.Body, in)
				b.Fails, b.Effect = fails, b.Effect|returnsBy
				failing[class] = failing[class] || fails
			}
		}
	}
	for _, in := range m.After.Code {
		a := m.At(m.After.Point(in))
		a.Anchor, a.Fails, a.Effect = false, false, 0
		if a.Origin != Nowhere {
			b := m.At(a.Origin)
			a.Anchor, a.Fails, a.Effect = b.Anchor, b.Fails, b.Effect
		}
		if in.Call == nil || a.Anchor || a.Fails {
			continue
		}
		// A call that is no anchor may stand for any other of its callee.
		if a.Origin == Nowhere || failing[effectClass(m.At(a.Origin).Instr)] {
			a.Fails, a.Effect = m.Sides.MayFail(m.After.Body, in)
		}
	}
}

// anchoredBy returns the rule that makes a side effect of a settled class an anchor, if any does.
// One without an image is in an inlined body, and so was found to be unreachable.
func (m *Match) anchoredBy(b *Place, unsettled map[string]bool) rule.Set {
	mayBeElsewhere := b.Images == 0 && (m.Guessed || m.Outlined || b.Frame == m.Root)
	switch {
	case b.Frame.Dead || mayBeElsewhere:
	case code.IsVolatile(b.Instr):
		return rule.EffectOrder
	case b.Instr.Call != nil && !m.Sides.Removable(m.Sides.Step.Before, b.Instr):
		// What has no image may also have been inlined in its turn.
		name := code.Resolve(m.Sides.Step.Before, b.Instr.CalleeName())
		external := name != "" && !code.Defines(m.Sides.Step.Before, name)
		if b.Images > 0 || external && b.Frame.Traced {
			return rule.EffectOrder
		}
	case m.Ordering == VisibleEffects || unsettled[anyPlain]:
	case m.LoopChangeAt(b.Frame.Point(b.Instr)).Shared:
	case m.keepsPlace(b):
		return rule.StoreOrder
	}
	return 0
}

// keepsPlace reports whether a plain store or a dispensable call seems to run whenever it did.
//
//	      br i1 %c, label %a, label %b    =>    %v = select i1 %c, i32 1, i32 %old
//	a:    store i32 1, ptr %p                   store i32 %v, ptr %p       ; no: it now always runs
//	loop: store i32 %i, ptr %p            =>    exit: store i32 %i, ptr %p ; no: it left its loop
func (m *Match) keepsPlace(b *Place) bool {
	inlined := b.Frame != m.Root
	switch {
	case b.Instr.Call != nil:
		// In the function's own code, such a call may be dead in one copy of its block, or on most trips of its loop.
		return b.Images == 1 && inlined
	case b.Images == 0:
		return b.Frame.Traced
	case inlined:
		return true
	}
	kept := false
	for p := b.Image; p != Nowhere; p = m.At(p).Image {
		value, isInstr := m.At(p).Instr.Args[0].(*ir.Instr)
		if isInstr && value.Op == ir.OpSelect && !m.came(b.Frame, b.Instr.Args[0], value) {
			return false
		}
		kept = kept || m.At(p).Same
	}
	return m.stillInLoop(b) || kept && b.Images > 1
}

// unsettledClasses returns the classes of which the step made or deleted a
// member. Any that is left may have been moved to stand for several.
func (m *Match) unsettledClasses() map[string]bool {
	unsettled := make(map[string]bool)
	for _, in := range m.Root.Code {
		b, inner := m.At(m.Root.Point(in)), m.Root.Inner[in]
		inlined := inner != nil && !inner.Dead
		if deleted := b.Images == 0 && !b.Jumps && !inlined; deleted && m.Root.CFG().Reachable(in.Block) {
			unsettled[effectClass(in)] = true
		}
	}
	if m.Guessed {
		// Several passes may have copied a call and then inlined some of the copies.
		for _, f := range m.Frames[1:] {
			unsettled[effectClass(f.Call)] = true
		}
	}
	for _, in := range m.After.Code {
		a, class := m.At(m.After.Point(in)), effectClass(in)
		if a.Origin == Nowhere {
			unsettled[class] = true
			m.unsettleReplaced(in, unsettled)
		} else if was := effectClass(m.At(a.Origin).Instr); was != class && in.Call == nil {
			unsettled[class], unsettled[was] = true, true
		}
	}
	return unsettled
}

// unsettleReplaced adds the classes whose work a new instruction may do, although their members are still there.
//
//	loop:  store i32 %v, ptr %p    =>    vector:  call void @llvm.masked.store(...)    ; %loop is the fallback
//	call void %p()                 =>    direct:  call void @f()                       ; and so is the call of %p
func (m *Match) unsettleReplaced(in *ir.Instr, unsettled map[string]bool) {
	// After a vector loop, one store of a reduction stands for those of all trips.
	isReduction := strings.HasPrefix(in.CalleeName(), "llvm.vector.reduce.")
	if len(m.Frames) == 1 && (isReduction || code.Writes(m.After.Module, in)) {
		unsettled[anyPlain] = true
	}
	if !code.IsRealCall(in) {
		return
	}
	unsettled[anyIndirect] = true
	isVector := func(v ir.Value) bool { return v.Type().Kind == ir.VectorKind }
	if !isVector(in) && !slices.ContainsFunc(in.CallArgs(), isVector) {
		return
	}
	for _, scalar := range m.Root.Code { // it may be the vector variant of any call in a loop
		if code.IsRealCall(scalar) && m.Root.Loops().Of(scalar.Block) != nil {
			unsettled[effectClass(scalar)] = true
		}
	}
}

// Stayed reports whether an instruction still shares its block with something that cannot move.
func (m *Match) Stayed(b *Place) bool {
	a := m.At(b.Image)
	if m.counterpart(a.Instr.Block) == b.Instr.Block {
		return true
	}
	const nearest = 64
	at, block := a.Instr.Position(), a.Instr.Block.Instrs
	return !m.shallower(b, a) && slices.ContainsFunc(block[max(at-nearest, 0):min(at+nearest, len(block))], func(in *ir.Instr) bool {
		other := m.At(m.After.Point(in))
		if other == a || !other.Same || m.At(other.Origin).Instr.Block != b.Instr.Block {
			return false
		}
		hasEffects := code.IsRealCall(in) && !m.Sides.Removable(m.Sides.Step.After, in)
		return in.Op == ir.OpPhi || in.Op == ir.OpStore || hasEffects
	})
}
