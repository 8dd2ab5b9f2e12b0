// Package measure is where the counts of a check come from. A [Source] runs a
// pipeline and tells an [Observer] what is known of the counts after each step.
// Package runs gets them by running the program, and package claims from the input's profile alone.
package measure

import (
	"context"
	"regexp"

	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/symbol"
)

// Source is an input, with a way to know its counts. It can follow any number of pipelines, one at a time.
type Source interface {
	// Follow returns a summary even beside an error.
	Follow(ctx context.Context, request Request, observer Observer) (Summary, error)
}

// Request says what to follow.
type Request struct {
	Optimizer step.Optimizer
	Pipeline  string
	Scope
	Jobs      int  // at least 1
	EveryStep bool // take no shortcut
	Feed      bool // the observer returns weights, so the optimiser must wait for it
	// Recorded, unless nil, is told of steps that may wait long for their counts. Another goroutine calls it.
	Recorded func(steps int)
}

// Scope is what the user asked about. A source may leave the counts outside it unknown.
type Scope struct {
	Function *regexp.Regexp // nil for all
	Pass     string         // empty for all
}

// Watches reports whether a function is in scope, by its symbol or by its name in the source.
func (s Scope) Watches(function string) bool {
	return s.Function == nil || symbol.Matches(s.Function, function)
}

// Covers reports whether a pass is in scope.
func (s Scope) Covers(pass string) bool { return s.Pass == "" || s.Pass == pass }

// Observer is told the counts.
type Observer interface {
	// Begin is told of the input, and again if the source has to start over.
	Begin(*Input)
	// Steps is told of the next steps, which are of no use once it has returned. If the request
	// says Feed there is one, and the weights returned are written into the running pipeline.
	Steps(context.Context, []*Step) ([]step.Weights, error)
	// Blames reports whether there is a finding, which is worth a second look at the input.
	Blames() bool
}

// Input is step 0.
type Input struct {
	Module    *ir.Module
	Functions []*Function // the definitions that can be judged, in order
	Active    int         // how many of them may run
	// Measured says that the counts were observed, and owe nothing to the claims.
	Measured bool
	MadeUp   bool   // they were observed in made-up calls, and not in the program's runs
	Guessed  bool   // the claims were made up without a call, so a pass that departs from them may know better
	Scale    uint64 // how many runs the claims add up, if Measured
	PlusOne  bool   // every weight is a count plus one, as clang's -fprofile-instr-use writes them
	// Contradictions are in the definitions that Functions leaves out because their claims cannot be true.
	Contradictions []premise.Contradiction
}

// Step is a step with the counts after it.
type Step struct {
	*step.Step
	Deriver
	// Refreshed are functions as they were before the step, but in the optimiser's spelling or with counts that were not known.
	Refreshed []*Function
	Updates   []Update
	// Misbehavior, if set, says how the step changed what the program does. It then has no updates, and is the last.
	Misbehavior string
}

// Update is a definition whose code or counts a step changed.
type Update struct {
	Name     string
	Function *Function // nil if it is gone
	// Same gives, for each site, the position of the function's site before the
	// step that is known to have the very same counts, or -1. It is nil if there is none.
	Same []int32
}

// Deriver works out what a pass could have known. The derivers of different steps may be used at the same time.
type Deriver interface {
	// Derive bounds a site after the step, given only the counts before it.
	Derive(f *Function, site int) (Derivation, error)
	// DeriveCalls returns the Result and the Premises that bound the calls of a function.
	DeriveCalls(f *Function) (Derivation, error)
	// Affected names the definitions whose counts the step may have changed.
	Affected() ([]string, error)
}

// Derivation is what follows for one site from the counts before a step.
type Derivation struct {
	Site     profile.Site
	Bounds   derive.Bounds
	Result   *derive.Result
	Premises derive.Premises
	// AssumedCalls, unless 0, says that the premises are not on the scale of the entry counts, but for so many calls of the function.
	AssumedCalls uint64
}

// Summary is what a source has to say at the end.
type Summary struct {
	Last     *ir.Module // nil if the pipeline was not followed to its end
	Engine   string     // empty if the program was not run
	Runs     int
	Unstable []finding.Place
	Notes    []string
}
