// Package inline replaces calls by copies of their callees, callees first.
//
// It decides as LLVM 22 does on x86-64. It differs in what it does to the
// profile: a copy takes its own executions away from the callee, arm by arm.
package inline

import (
	"maps"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Host is the pass manager.
type Host struct {
	// Edit opens an editor on a definition.
	Edit func(*ir.Function) *edit.Editor
	// Addressed holds, by function, the blocks whose address is taken.
	Addressed map[string]map[string]bool
	// Commit publishes what was done to one caller, and returns the module to go on with.
	Commit func(Result) (*ir.Module, error)
	// Await returns once the weights of a caller that was committed are final.
	Await func(name string)
}

// Result is what inlining into one caller did.
type Result struct {
	After *ir.Module
	// Changes begins with the caller. The callees that lost executions, or were deleted, follow.
	Changes []step.Change
	// Estimates holds how often the arms of copied sites are thought to run, where that is a guess.
	Estimates map[*ir.Instr][]float64
}

// inliner is one run of the pass.
type inliner struct {
	Options
	host    Host
	m       *ir.Module
	layout  *ir.Layout
	summary *profile.Summary
	symbols *symbols
	bodies  map[string]*body
	traits  map[traitsKey]traits
	agree   map[[2]ir.Words]bool // see compatible
	// instrCost and callPenalty are the units of cost.
	instrCost, callPenalty int
}

// Run inlines throughout m, whose bodies must be loaded. It does not edit m.
func Run(m *ir.Module, options Options, host Host) error {
	r := &inliner{
		Options: options, host: host, m: m, layout: ir.NewLayout(m.DataLayout), summary: profile.ReadSummary(m),
		symbols: newSymbols(m), bodies: make(map[string]*body), traits: make(map[traitsKey]traits),
		agree:     make(map[[2]ir.Words]bool),
		instrCost: or(options.InstrCost, 5), callPenalty: or(options.CallPenalty, 25),
	}
	for _, name := range r.symbols.bottomUp {
		if f := r.m.Func(name); f != nil {
			if err := r.visit(f); err != nil {
				return err
			}
		}
	}
	return nil
}

// definition returns the function that a call names, if it has a body and the call's type.
func (r *inliner) definition(call *ir.Instr) *ir.Function {
	if call.Op != ir.OpCall && call.Op != ir.OpInvoke {
		return nil
	}
	if f := r.m.Func(call.CalleeName()); f != nil && f.Defined && call.Elem.Equal(f.Type()) {
		return f
	}
	return nil
}

// candidate reports whether a call deserves a decision.
func (r *inliner) candidate(call *ir.Instr) bool {
	return r.definition(call) != nil && (!r.OnlyMandatory || r.traitsOf(call).mandatory)
}

// visit decides about each call in f, and then about the calls that inlining brought in.
func (r *inliner) visit(f *ir.Function) error {
	if !slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return slices.ContainsFunc(b.Instrs, r.candidate) }) {
		return nil
	}
	e := r.host.Edit(f)
	c := newCaller(r, r.body(f), e)
	for i := 0; i < len(c.queue); i++ {
		site := c.queue[i]
		if callee := r.definition(site.call); callee != nil {
			c.consider(site, r.body(callee))
		}
	}
	if len(c.callees) == 0 {
		return nil
	}
	m, err := r.host.Commit(c.finish())
	r.m = m
	return err
}

// finish tidies the caller, and settles accounts with its callees.
func (c *caller) finish() Result {
	c.joinSeams()
	c.e.RemoveUnreachable()
	change := c.e.Finish()
	result := Result{After: c.m.Fork(), Changes: []step.Change{change}, Estimates: c.estimates}
	maps.DeleteFunc(result.Estimates, func(in *ir.Instr, _ []float64) bool { return in.Block == nil })
	result.After.SetFunc(change.After)
	for _, declaration := range c.declarations {
		result.After.SetFunc(declaration)
	}
	c.symbols.count(change.Before, -1)
	c.symbols.count(change.After, 1)
	c.symbols.noteCalls(change.After)
	delete(c.bodies, change.After.Name)

	// Deleting one callee can free another.
	for again := true; again; {
		again = false
		for _, callee := range c.callees {
			if f := result.After.Func(callee.f.Name); f != nil && c.symbols.dead(f, 0) {
				c.symbols.remove(f)
				result.After.RemoveFunc(f.Name)
				result.Changes, again = append(result.Changes, step.Change{Before: f}), true
				delete(c.bodies, f.Name)
			}
		}
	}
	for _, callee := range c.callees {
		if result.After.Func(callee.f.Name) == nil {
			continue
		}
		if change := callee.settle(); change.After != nil {
			result.After.SetFunc(change.After)
			result.Changes = append(result.Changes, change)
		}
	}
	return result
}
