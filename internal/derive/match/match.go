// Package match is the first stage of derive. It checks the origins of a function after
// a step against the code before it, and finds the sites that decide together, the side
// effects that keep their order, and the calls that were inlined or deleted.
package match

import (
	"fmt"
	"strings"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

// Match relates the code of one function before a step to that of one after it.
type Match struct {
	Sides       *code.Sides
	Root, After *Frame   // the function before the step, and after it
	Frames      []*Frame // Root, and the calls that are expanded in it
	Places      []Place  // by Point
	NumSlots    int      // of all frames
	Table       *symbolic.Table
	Rules       rule.Set // those that bear on all of the function

	Ordering  Ordering // under which the anchors were last found
	Guessed   bool     // the origins are not the optimiser's
	Outlined  bool     // some of its code is now in a function that the step made
	Promoted  bool     // a call through a pointer was inlined for only some of its targets
	Elides    bool     // a coroutine's frame is now on its stack, so that the sides make different calls
	Recurses  bool     // some call of itself became a jump
	SameEdges bool     // it has the blocks and edges that it had

	// These are made when first needed.
	static, plain *Values
	loopChanges   map[loopKey]LoopChange
	deleted       *deletions
}

// New matches target, after the step, with source, before it. origins has one entry for each instruction of target, or none.
func New(sides *code.Sides, source, target *code.Body, origins []step.Origin, guessed bool) *Match {
	m := &Match{Sides: sides, Guessed: guessed}
	if guessed {
		m.Rules = rule.GuessedOrigins
	}
	m.Places = make([]Place, 0, len(source.Code)+len(source.Params)+len(target.Code)+len(target.Params))
	m.After = m.newFrame(target, nil, nil)
	m.Root = m.newFrame(source, nil, nil)
	m.Root.Traced = true
	frames := make([]*Frame, len(origins))
	for i, origin := range origins {
		frames[i] = m.frameOf(origin)
	}
	for i, origin := range origins {
		if f := frames[i]; f != nil && int(origin.Index) < len(f.Code) {
			m.link(Point(i), f.Point(f.Code[origin.Index]), origin.Same && f == m.Root)
		}
	}
	m.Outlined = m.outlines()
	m.expandVanished()
	// A guess takes the one branch that is left of an unrolled loop for the original.
	m.SameEdges = m.keepsEdges() && (!guessed || !m.changesTrips())
	return m
}

// AllRules returns the rules that the match has used anywhere.
func (m *Match) AllRules() rule.Set {
	all := m.Rules
	for i := range m.Places {
		all |= m.Places[i].Rules
	}
	return all
}

// String lists the expanded calls, and what each site after the step was matched with.
func (m *Match) String() string {
	var text strings.Builder
	for _, f := range m.Frames[1:] {
		fmt.Fprintf(&text, "%s expands to @%s [%s]\n", m.Name(f.Parent.Point(f.Call)), f.Name, m.At(f.Parent.Point(f.Call)).Rules)
	}
	for _, site := range m.After.Sites[1:] {
		p := m.After.Point(site.Instr)
		if a := m.At(p); a.Pair != nil {
			fmt.Fprintf(&text, "%s pairs with %s %v [%s]\n", m.Name(p), m.Name(a.Origin), a.Pair.Arms, a.Rules)
		} else {
			fmt.Fprintf(&text, "%s has no pair [%s]\n", m.Name(p), a.Rules)
		}
	}
	return text.String()
}

// Name names a point for a dump: its function, block and opcode, with a prime after the step.
func (m *Match) Name(p Point) string {
	if p < 0 {
		return [...]string{"nowhere", "returned", "gone", "never"}[Nowhere-p]
	}
	in := m.At(p).Instr
	return fmt.Sprintf("%s.%s.%s%s", in.Block.Func.Name, in.Block.Name, in.Op, strings.Repeat("'", m.Side(p)))
}

func (m *Match) newFrame(b *code.Body, parent *Frame, call *ir.Instr) *Frame {
	f := &Frame{Body: b, Parent: parent, Call: call, Base: Point(len(m.Places)), First: m.NumSlots}
	m.NumSlots += b.NumSlots()
	for _, in := range b.Code {
		m.Places = append(m.Places, Place{Instr: in, Frame: f, Origin: Nowhere, Image: Nowhere})
	}
	for range b.Params {
		m.Places = append(m.Places, Place{Frame: f, Origin: Nowhere, Image: Nowhere})
	}
	if m.After != nil {
		m.Frames = append(m.Frames, f)
	}
	if parent != nil {
		if parent.Inner == nil {
			parent.Inner = make(map[*ir.Instr]*Frame)
		}
		parent.Inner[call] = f
	}
	return f
}

// At returns what is known about a point, which must be an instruction or a parameter.
func (m *Match) At(p Point) *Place { return &m.Places[p] }

// CameFromSite reports whether an instruction after the step has a site for its origin.
func (m *Match) CameFromSite(a *Place) bool {
	return a.Origin != Nowhere && m.At(a.Origin).Frame.IsSite(m.At(a.Origin).Instr)
}

// IsAfter reports whether a point is in the code after the step.
func (m *Match) IsAfter(p Point) bool { return p >= 0 && p < m.Root.Base }

// mayCall reports whether a call before the step can have gone to the named function.
func (m *Match) mayCall(call *ir.Instr, callee string) bool {
	name := call.CalleeName()
	return call.Call != nil && (name == callee || name == "" || m.Sides.Step.Before.Func(name) == nil)
}

// frameOf returns the frame that holds an origin, or nil if it names none.
func (m *Match) frameOf(origin step.Origin) *Frame {
	f := m.Root
	for i, via := range origin.Via {
		callee := origin.Func
		if i+1 < len(origin.Via) {
			callee = origin.Via[i+1].Func
		}
		if via.Func != f.Name || int(via.Index) >= len(f.Code) {
			return nil
		}
		call := f.Code[via.Index]
		if !m.mayCall(call, callee) {
			return nil
		}
		inner := f.Inner[call]
		m.Promoted = m.Promoted || inner != nil && inner.Name != callee
		if inner == nil {
			b := m.Sides.Before(callee)
			if b == nil {
				return nil
			}
			inner = m.newFrame(b, f, call)
			inner.Traced = true
			m.At(f.Point(call)).Rules |= rule.InlinedCall
		}
		f = inner
	}
	if f.Name != origin.Func {
		return nil
	}
	return f
}

// link records an origin if it is the same kind of instruction.
func (m *Match) link(after, before Point, same bool) {
	a, b := m.At(after), m.At(before)
	switch {
	case a.Instr.Call != nil && b.Instr.Call != nil:
		if inlined := b.Frame.Inner[b.Instr] != nil; inlined || !m.sameCallee(b.Instr, a.Instr) {
			m.Promoted = m.Promoted || inlined && b.Instr.CalleeName() == "" && a.Instr.CalleeName() == ""
			return
		}
		if a.Instr.CalleeName() != b.Instr.CalleeName() {
			a.Rules |= rule.RedirectedCall
		}
	case a.Instr.Op != b.Instr.Op:
		return
	case !same && (isJump(a.Instr) || isJump(b.Instr)):
		return // a new jump borrows the place of whatever is near
	}
	a.Origin, a.Same, a.Image = before, same, b.Image
	b.Image = after
	b.Images++
}

// sameCallee reports whether two calls can be one: the step may have found
// what a pointer points to, or put another definition in the callee's stead.
func (m *Match) sameCallee(before, after *ir.Instr) bool {
	was, is, s := before.CalleeName(), after.CalleeName(), m.Sides.Step
	if was == is {
		return true
	}
	madeDirect := was == "" && !after.CallsIntrinsic()
	wasAlias := s.Before.Func(was) == nil && s.Before.Global(was) != nil
	redirected := code.Defines(s.Before, was) && code.Defines(s.After, is)
	return madeDirect || wasAlias || redirected
}

func isJump(in *ir.Instr) bool { return in.Op == ir.OpBr && len(in.Blocks) == 1 }
