package counted

import (
	"runtime"
	"slices"

	"weighbridge/internal/bug"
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

// keptArm is an arm of a site that a step left in place with its claim, though no equation says that it keeps its count.
type keptArm struct{ before, after linear.Var }

// change is a function whose counts or claims a step changed.
type change struct {
	name  string
	after *version // nil if it is gone
	same  []int32  // see measure.Update
	kept  []keptArm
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

// addAll writes the equations of some steps side by side, and adds them in order.
func (t *tape) addAll(steps []*step.Step) error {
	written := make([]*equate.Equations, len(steps))
	var group bug.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range steps {
		group.Go(func() error {
			written[i] = equate.Write(code.NewSides(s, t.premises), equate.Options{Closed: true})
			return written[i].Sides.Err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, eq := range written {
		t.add(eq)
	}
	return nil
}

func (t *tape) add(eq *equate.Equations) {
	sides, s := eq.Sides, eq.Sides.Step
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
				c.kept = t.keptArms(c, sides)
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
}

func (t *tape) keptArms(c change, sides *code.Sides) (kept []keptArm) {
	before := t.current[c.name]
	isCallee := sides.Step.Function != c.name // whose counts change just where its code does not
	if before == nil || isCallee || t.idle[c.name] || sides.Before(c.name) == nil || sides.Before(c.name).NumSlots() != len(before.vars) {
		return nil
	}
	for i, site := range sides.After(c.name).Sites {
		if i == 0 || c.same[i] >= 0 {
			continue
		}
		sources := sides.Lineage.Sources(site)
		if len(sources) != 1 || sources[0].Relation != step.Kept || sources[0].Site.Func.Name != c.name || sources[0].Site.Arms != site.Arms {
			continue
		}
		was := profile.IndexOfSlot(sides.Before(c.name).Sites, sources[0].Site.Slot)
		arms, weights := slices.Clone(before.of(was)), slices.Clone(before.claims[was].Weights)
		if !slices.Equal(weights, c.after.claims[i].Weights) {
			slices.Reverse(arms)
			slices.Reverse(weights)
		}
		if weights == nil || !slices.Equal(weights, c.after.claims[i].Weights) {
			continue
		}
		for arm := range site.Arms {
			kept = append(kept, keptArm{arms[arm], c.after.of(i)[arm]})
		}
	}
	return kept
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
