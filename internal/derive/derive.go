// Package derive works out what the counts after a step must be, given only the
// counts before it. It runs nothing and knows no pass by name.
//
// Origins are checked (trust.go), and then the code before and after the step is
// walked in lockstep (walk.go). How often each path of that walk is taken is an
// unknown; the counts before the step and after it are both sums of those
// unknowns (equations.go). Calls tie the functions together (calls.go).
// docs/verdicts.md lists what all this takes for granted.
package derive

import (
	"maps"
	"sort"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// inputs is what every attempt at one step shares.
type inputs struct {
	step       *step.Step
	premises   Premises
	changes    map[string]step.Change // by the name after the step
	lineage    *step.Lineage
	bodies     map[bodyKey]*body
	callTraits map[callKey]callTraits
	sizes      *ir.Layout
	walked     []string // the functions that the first attempt walked
	guessing   bool     // the optimiser gave no origins
	probing    bool     // the step changed nothing, and only holds the premises against the facts
	err        error    // the first body that could not be parsed
}

type bodyKey struct {
	module *ir.Module
	name   string
}

// deriver builds the equations of one step.
type deriver struct {
	*inputs
	distrusted map[string]bool // by the name after the step
	system     *linear.System
	sums       map[string]linear.Var
	premiseOf  map[linear.Var]profile.Site
	notes      map[*ir.Instr]note // by site after the step

	accounts     map[string]*account
	names        []string // of the accounts, in order
	dropped      map[string]*flows
	lostIndirect bool
	pending      []func()

	transfers []transfer
	moved     map[transfer][]linear.Var
	entries   map[transfer]linear.Var
	absorbed  map[transfer]bool
	thunks    []func() // they tie each thunk's entry, once all calls are booked
}

// Step derives the bounds after s from premises on s.Before. It fails only if a function cannot be parsed.
func Step(s *step.Step, premises Premises) (*Result, error) { return deriveStep(s, premises, false) }

// Probe is Step for a step that leaves the code as it is. It takes no shortcut and never
// distrusts the origins, so a function's Limit is Contradictory if its premises do not fit its facts.
func Probe(s *step.Step, premises Premises) (*Result, error) { return deriveStep(s, premises, true) }

func deriveStep(s *step.Step, premises Premises, probing bool) (*Result, error) {
	in := &inputs{
		probing: probing,
		step:    s, premises: premises, changes: make(map[string]step.Change, len(s.Changes)),
		lineage: s.Lineage(), bodies: map[bodyKey]*body{}, callTraits: map[callKey]callTraits{},
	}
	for _, change := range s.Changes {
		if change.After != nil {
			in.changes[change.After.Name] = change
			in.guessing = in.guessing || change.Origins == nil
		}
	}
	d, solved := in.attempt(nil)
	if !solved && !probing {
		d, solved = in.distrust()
	}
	if in.err != nil {
		return nil, in.err
	}
	return newResult(d, solved), nil
}

// attempt builds and solves the equations. Only flow bounds the distrusted functions.
func (in *inputs) attempt(distrusted map[string]bool) (d *deriver, solved bool) {
	d = &deriver{
		inputs: in, distrusted: distrusted, system: linear.New(), sums: map[string]linear.Var{}, premiseOf: map[linear.Var]profile.Site{},
		notes: map[*ir.Instr]note{}, accounts: map[string]*account{}, dropped: map[string]*flows{},
		moved: map[transfer][]linear.Var{}, entries: map[transfer]linear.Var{}, absorbed: map[transfer]bool{},
	}
	return d, d.solve()
}

// distrust deals with equations that have no solution. Something taken for granted about some function
// is false, and nothing says what, so that function is found by halving and nothing about it is believed.
func (in *inputs) distrust() (d *deriver, solved bool) {
	const mostSought = 4
	suspects, culprits := in.walked, map[string]bool{}
	trusting := func(n int) (*deriver, bool) {
		distrusted := maps.Clone(culprits)
		for _, name := range suspects[n:] {
			distrusted[name] = true
		}
		return in.attempt(distrusted)
	}
	if d, solved = trusting(0); !solved || len(suspects) == 1 {
		return d, solved
	}
	for len(suspects) > 1 && len(culprits) < mostSought {
		first := sort.Search(len(suspects)-1, func(i int) bool {
			_, solved := trusting(i + 1)
			return !solved
		})
		culprits[suspects[first]], suspects = true, suspects[first+1:]
		if rest, solved := trusting(len(suspects)); solved {
			return rest, true
		}
	}
	return trusting(0)
}

func (in *inputs) body(m *ir.Module, name string) *body {
	b, found := in.bodies[bodyKey{m, name}]
	if found {
		return b
	}
	if f := m.Func(name); f != nil && f.Defined {
		if err := f.Load(); err == nil {
			b = newBody(m, f)
		} else if in.err == nil {
			in.err = err
		}
	}
	in.bodies[bodyKey{m, name}] = b
	return b
}

// before returns a definition of the module before the step, with its premises, or nil.
func (in *inputs) before(name string) *body {
	b := in.body(in.step.Before, name)
	if b != nil && b.ran == nil {
		b.assume(in.premises.Of(name))
	}
	return b
}

// after returns a definition of the module after the step, or nil.
func (in *inputs) after(name string) *body { return in.body(in.step.After, name) }

func (in *inputs) layout() *ir.Layout {
	if in.sizes == nil {
		in.sizes = ir.NewLayout(in.step.Before.DataLayout)
	}
	return in.sizes
}

// later queues work, so that following calls from function to function needs no recursion.
func (d *deriver) later(work func()) { d.pending = append(d.pending, work) }

func (d *deriver) catchUp() {
	for ; len(d.pending) > 0; d.pending = d.pending[1:] {
		d.pending[0]()
	}
}

// solve builds and propagates the equations, and reports whether they have a solution.
func (d *deriver) solve() bool {
	for _, change := range d.step.Changes {
		if change.After != nil {
			d.relateChange(change)
		}
	}
	d.followConstructors()
	d.catchUp()
	for _, change := range d.step.Changes {
		if change.Before == nil || defines(d.step.After, change.Before.Name) || !d.premises.mayRun(change.Before.Name) {
			continue
		}
		if before := d.before(change.Before.Name); before != nil {
			d.followDeleted(before)
			d.catchUp()
		}
	}
	for _, t := range d.transfers {
		d.system.Equate(d.entries[t], d.moved[t]...)
	}
	for _, name := range d.names {
		d.close(d.accounts[name])
	}
	for _, tie := range d.thunks {
		tie()
	}
	return d.err == nil && d.system.Propagate() && (!d.boundLoads() || d.system.Propagate())
}

// relateChange relates the runs of a function after the step to its own before it.
func (d *deriver) relateChange(change step.Change) {
	name := change.After.Name
	a := d.account(name)
	if !d.premises.mayRun(name) {
		return
	}
	before, after := d.before(name), d.after(name)
	if before == nil || after == nil || d.becameThunk(before, after) {
		return
	}
	u := d.newUnit(before, after, d.lineage.Origins(name), change.Origins == nil)
	if !d.probing {
		a.from = u.untouched()
	}
	if a.from == nil {
		d.relate(u, d.system.Var())
	}
}
