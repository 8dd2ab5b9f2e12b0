package counted

import (
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// tape is a pipeline without its code: a variable for each count of each version of a function,
// and the equations that derive writes between them. They assume no count, so they hold for any workload.
//
//	head: br %go, %body, %out    h0 : h1    =>    guard: br ...    g0 : g1       h0 = g0 + l0
//	                                              latch: br ...    l0 : l1       h1 = g1 + l1
type tape struct {
	chain    *linear.Chain
	idle     map[string]bool // the stubs
	premises derive.Premises

	first, current map[string]*version
	changes        [][]change // by step
}

// version is what is kept of one version of a function.
type version struct {
	vars   []linear.Var // by slot
	slots  []int32      // where each site's begin, and then their end
	claims []profile.Claim
}

func (v *version) of(site int) []linear.Var { return v.vars[v.slots[site]:v.slots[site+1]] }

// change is a function whose counts or claims a step changed.
type change struct {
	name  string
	after *version // nil if it is gone
	same  []int32  // see measure.Update
}

func newTape(input *ir.Module, idle map[string]bool) *tape {
	t := &tape{chain: linear.NewChain(), idle: map[string]bool{}, first: map[string]*version{}, current: map[string]*version{}}
	unknown := &derive.Known{}
	t.premises = derive.Lookup(func(name string) *derive.Known {
		if t.idle[name] {
			return nil
		}
		return unknown
	}, derive.AssumeReturns())
	for _, f := range input.Funcs() {
		if !f.Defined {
			continue
		}
		t.idle[f.Name] = idle[f.Name] && f.IsStub()
		v := t.newVersion(f, func(int) linear.Var { return t.chain.Var() })
		t.first[f.Name], t.current[f.Name] = v, v
	}
	return t
}

func (t *tape) newVersion(f *ir.Function, varOf func(slot int) linear.Var) *version {
	read := measure.NewVersion(f)
	v := &version{vars: make([]linear.Var, profile.Slots(read.Sites)), claims: read.Claims}
	for _, site := range read.Sites {
		v.slots = append(v.slots, int32(site.Slot))
	}
	v.slots = append(v.slots, int32(len(v.vars)))
	for slot := range v.vars {
		if !t.idle[f.Name] {
			v.vars[slot] = varOf(slot)
		}
	}
	return v
}

// add writes the equations of the next step.
func (t *tape) add(s *step.Step) error {
	sides := code.NewSides(s, t.premises)
	eq := equate.Write(sides, equate.Options{Closed: true})
	var joint *linear.Joint
	if slices.ContainsFunc(eq.Names, func(name string) bool { return !t.onlyMoves(eq.Accounts[name], sides) }) {
		joint = t.chain.Join(eq.System)
		for _, name := range eq.Names {
			for slot, own := range eq.Accounts[name].Before {
				if v := t.current[name]; v != nil && !t.idle[name] && slot < len(v.vars) {
					joint.Share(own, v.vars[slot])
				}
			}
		}
	}
	var changes []change
	for _, c := range s.Changes {
		if c.After == nil || sides.Emptied(c.After.Name) {
			changes = append(changes, change{name: c.Before.Name})
		}
	}
	for _, name := range eq.Names {
		if after := sides.After(name); after != nil {
			if c, changed := t.follow(eq.Accounts[name], after.Function, joint); changed {
				changes = append(changes, c)
			}
		}
	}
	if joint != nil {
		joint.Finish()
	}
	for _, c := range changes {
		t.current[c.name] = c.after
	}
	t.changes = append(t.changes, changes)
	return sides.Err
}

// onlyMoves reports whether a function has the counts that it had, in any order, so that no equation is needed.
func (t *tape) onlyMoves(a *equate.Account, sides *code.Sides) bool {
	before, after := t.current[a.Name], sides.After(a.Name)
	if t.idle[a.Name] {
		return true
	}
	if before == nil || after == nil || after.NumSlots() != len(before.vars) {
		return false
	}
	for slot := range before.vars {
		if a.SourceOf(slot) < 0 {
			return false
		}
	}
	return true
}

// follow gives variables to a function after a step.
func (t *tape) follow(a *equate.Account, f *ir.Function, joint *linear.Joint) (c change, changed bool) {
	before := t.current[f.Name]
	sourceOf := func(slot int) int {
		if source := a.SourceOf(slot); before != nil && source < len(before.vars) {
			return source
		}
		return -1
	}
	after := t.newVersion(f, func(slot int) linear.Var {
		switch source := sourceOf(slot); {
		case source >= 0:
			return before.vars[source]
		case a.After != nil:
			return joint.Of(a.After[slot])
		}
		return t.chain.Var()
	})
	if before != nil && slices.Equal(before.vars, after.vars) && slices.Equal(before.slots, after.slots) &&
		slices.EqualFunc(before.claims, after.claims, profile.Claim.Equal) {
		return change{}, false
	}
	c = change{name: f.Name, after: after, same: slices.Repeat([]int32{-1}, len(after.claims))}
	for i := range c.same {
		if before == nil || t.idle[f.Name] {
			break
		}
		was, isFirstArm := slices.BinarySearch(before.slots, int32(sourceOf(int(after.slots[i]))))
		if isFirstArm && slices.Equal(before.of(was), after.of(i)) {
			if c.same[i] = int32(was); before.claims[was].Equal(after.claims[i]) {
				after.claims[i] = before.claims[was] // most are, and so take no room
			}
		}
	}
	return c, true
}
