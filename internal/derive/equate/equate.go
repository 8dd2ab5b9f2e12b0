// Package equate is the third stage of derive. How often each path of a walk is taken is
// an unknown, and the counts before the step and after it are both sums of those unknowns.
// Calls tie the functions together. Each equation carries the rules that it rests on.
package equate

import (
	"fmt"
	"strings"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Equations is the linear system of one step, and what its variables stand for.
type Equations struct {
	Sides     *code.Sides
	System    *linear.System
	Accounts  map[string]*Account // of the functions whose code or calls changed
	Names     []string            // of the accounts, in order
	PremiseOf map[linear.Var]profile.Site
	Facts     map[*ir.Instr]Fact // by site after the step
	Transfers []Transfer
	Entries   map[Transfer]linear.Var // how many calls each transfer takes along
	Walked    []string                // the functions for which a walk was tried

	options  Options
	pending  []func()
	pointed  pointed
	taken    map[*ir.Module]map[string]bool // see AddressTaken
	moved    map[Transfer][]linear.Var
	movedBy  map[Transfer]rule.Set
	absorbed map[Transfer]bool
	thunks   []func() // they tie each thunk's entry, once all calls are booked
}

// Options adjust Write.
type Options struct {
	Distrusted map[string]bool // the functions, by their names after the step, that flow alone is to bound
	Exhaustive bool            // write all that the code says, even where it is unchanged
	// Closed says that other modules never ran this one's copy of a function that a step deletes.
	// That holds where the counts are those of one module's code, and not of a whole program.
	Closed bool
}

// Write returns the equations of a step. It has each function matched and walked
// when it finds that it needs to: only a walk tells which calls go elsewhere now.
func Write(sides *code.Sides, options Options) *Equations {
	e := &Equations{
		Sides: sides, System: linear.New(), Accounts: map[string]*Account{}, PremiseOf: map[linear.Var]profile.Site{},
		Facts: map[*ir.Instr]Fact{}, Entries: map[Transfer]linear.Var{}, options: options,
		moved: map[Transfer][]linear.Var{}, movedBy: map[Transfer]rule.Set{}, absorbed: map[Transfer]bool{},
		taken: map[*ir.Module]map[string]bool{},
	}
	for _, change := range sides.Step.Changes {
		if change.After != nil {
			e.relateChange(change)
		}
	}
	e.followConstructors()
	e.catchUp()
	for _, change := range sides.Step.Changes {
		deleted := change.Before != nil && (!code.Defines(sides.Step.After, change.Before.Name) || sides.Emptied(change.Before.Name))
		if !deleted || !sides.Premises.MayRun(change.Before.Name) {
			continue
		}
		if before := sides.Before(change.Before.Name); before != nil {
			e.followDeleted(before)
			e.catchUp()
		}
	}
	for _, change := range sides.Step.Changes {
		if change.Before == nil && change.After != nil {
			e.enterNew(change.After.Name)
			e.catchUp()
		}
	}
	e.shareIndirect()
	for _, t := range e.Transfers {
		e.equate(e.movedBy[t], e.Entries[t], e.moved[t]...)
	}
	for _, name := range e.Names {
		e.close(e.Accounts[name])
	}
	for _, tie := range e.thunks {
		tie()
	}
	return e
}

// equate says that, by some rules, total is the sum of the parts.
func (e *Equations) equate(by rule.Set, total linear.Var, parts ...linear.Var) {
	defer e.System.Under(e.System.Rules | by)()
	e.System.Equate(total, parts...)
}

// AllRules returns every rule that has been used for the step.
func (e *Equations) AllRules() rule.Set {
	all := e.System.AllRules()
	for _, a := range e.Accounts {
		all |= a.fromRules
		for _, part := range a.parts {
			all |= part.all
		}
	}
	return all
}

// later queues work under the current rules, so that following calls from function to function needs no recursion.
func (e *Equations) later(work func()) {
	rules := e.System.Rules
	e.pending = append(e.pending, func() {
		defer e.System.Under(rules)()
		work()
	})
}

func (e *Equations) catchUp() {
	for ; len(e.pending) > 0; e.pending = e.pending[1:] {
		e.pending[0]()
	}
}

// relateChange relates the runs of a function after the step to its own before it.
func (e *Equations) relateChange(change step.Change) {
	name := change.After.Name
	a := e.account(name)
	if !e.Sides.Premises.MayRun(name) {
		return
	}
	before, after := e.Sides.Before(name), e.Sides.After(name)
	if before == nil || after == nil || e.becameThunk(before, after) || e.splitCoroutine(before, after) {
		return
	}
	m := match.New(e.Sides, before, after, e.Sides.Lineage.Origins(name), change.Origins == nil)
	if m.Elides = e.elidesFrame(before, after); !e.options.Exhaustive && !m.Elides {
		a.From = m.Unchanged()
	}
	if a.From == nil {
		e.relate(m, e.System.Var())
	} else {
		a.fromRules = m.AllRules()
	}
}

// String gives the variables of each function's slots after the step, and then the equations.
func (e *Equations) String() string {
	var text strings.Builder
	for _, name := range e.Names {
		fmt.Fprintf(&text, "@%s: %v\n", name, e.Accounts[name].After)
	}
	return text.String() + e.System.String()
}
