// Package search finds inputs that make a function take many different paths.
//
// It works as a fuzzer does. It keeps the calls that reached something new, and
// changes their choices: mostly those that decided a site with an arm that no call has taken.
package search

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
)

// Options limit and aim a search. A zero limit means the default.
type Options struct {
	Seed    uint64
	Globals interp.Globals
	// Budget is the operations of all calls together. Time never counts, so a search is repeatable.
	Budget int64
	// Fuel is the operations of one call. The default is half the budget.
	Fuel int64
	// Patience is how many calls in a row may reach nothing new before the search ends early.
	// Each site that has an arm left adds a little.
	Patience int
	// Surplus, if set, is how many operations the search goes on for once valid calls have taken every arm in sight.
	// While some arm is left, it goes on for at least ten times that after the last call that reached something new.
	Surplus int64
	// Trials is how many to return. Those that reach something new are returned beyond it.
	Trials int
	// Alike is how many calls to return, beside those, that have the counts of an earlier one.
	// Another version of the code may tell them apart.
	Alike int
	// Targets are blocks of any function of the module. Calls that come near them
	// are preferred, and the search has ten times the patience until all have run.
	Targets []*ir.Block
	// Numbers are values worth trying beside those in the code, such as trip counts.
	Numbers []int64
}

// Default limits.
const (
	DefaultBudget   = 2_000_000
	DefaultPatience = 200
	DefaultTrials   = 300
)

const (
	firstFuel        = 4_000 // of one call; it grows while calls run out
	callOverhead     = 100   // operations charged for each call beside its own
	triesPerOpenSite = 20    // calls by which each adds to the patience
	freshCalls       = 8     // before the first mutation
	mostAlike        = 12    // trials with the same counts
)

// Result is what a search found.
type Result struct {
	// Trials are valid calls in the order in which they were found. Only Options.Alike of them repeat earlier counts.
	Trials []interp.Trial
	// Endings counts all calls that were made.
	Endings map[interp.Ending]int
	// Err is why the last call that was not valid ended.
	Err   error
	Steps int64
}

// Search is the search for the calls of one function.
type Search struct {
	Options
	Result
	allowance Options // of trials, for each call of More
	calls     int
	module    *interp.Callable
	function  string
	random    *rand.Rand
	coverage  *coverage
	aim       aim
	parents   []*parent
	distinct  map[uint64]int  // how many trials have each hash of the counts
	fuel      int64           // the most that one call gets
	wasted    int64           // by calls that got it and ran out
	starved   int             // calls that more fuel would have taken further
	futile    int64           // spent since lastNew by the other calls that were not valid
	choices   []interp.Choice // of the call that is being made
	hasInputs bool            // some call has made a choice

	lastNew, lastArm int64 // the Steps when a call last reached anything new, and when a valid one last took a new arm
}

// parent is a call that is worth changing.
type parent struct {
	interp.Trial
	comparisons []interp.Comparison
	distance    int                 // from the targets
	owns        bool                // its trial and comparisons, which were the interpreter's at first
	inOrder     []interp.Comparison // by when they were made; nil until needed
}

func (p *parent) kept() *parent {
	if !p.owns {
		p.Trial, p.comparisons, p.owns = p.Clone(), slices.Clone(p.comparisons), true
	}
	return p
}

// Inputs searches for calls of a function. If ctx ends, it returns what it has.
func Inputs(ctx context.Context, module *interp.Callable, function string, options Options) Result {
	s := New(module, function, options)
	s.run(ctx)
	return s.Result
}

// New returns a search that has made no call.
func New(module *interp.Callable, function string, options Options) *Search {
	options.Budget, options.Patience = cmp.Or(options.Budget, DefaultBudget), cmp.Or(options.Patience, DefaultPatience)
	options.Trials, options.Fuel = cmp.Or(options.Trials, DefaultTrials), cmp.Or(options.Fuel, options.Budget/2)
	return &Search{
		Options: options, allowance: options, Result: Result{Endings: map[interp.Ending]int{}}, module: module, function: function,
		random: rand.New(rand.NewPCG(options.Seed, 0)), coverage: newCoverage(module.Module()), aim: newAim(options.Targets),
		distinct: map[uint64]int{}, fuel: firstFuel,
	}
}

// More goes on from the calls so far, with a further budget, and returns the trials that are new.
func (s *Search) More(ctx context.Context, budget int64, patience int, targets []*ir.Block) []interp.Trial {
	if !slices.Equal(targets, s.Targets) {
		s.Targets, s.aim = targets, newAim(targets)
		for _, p := range s.parents {
			p.distance = s.aim.note(p.Outcome, s.coverage)
		}
	}
	known := len(s.Result.Trials)
	s.Budget, s.Patience = s.Steps+budget, patience
	s.run(ctx)
	s.Options.Trials, s.Alike = len(s.distinct)+s.allowance.Trials, len(s.Result.Trials)-len(s.distinct)+s.allowance.Alike
	return s.Result.Trials[known:]
}

func (s *Search) run(ctx context.Context) {
	for quiet := 0; s.Steps < s.Budget && quiet < s.patience() && !s.sated() && ctx.Err() == nil; s.calls++ {
		input := interp.Input{Function: s.function, Globals: s.Globals, Seed: s.random.Uint64()}
		var aimedAt *reached
		if s.calls >= freshCalls && len(s.parents) > 0 && s.random.IntN(5) > 0 {
			input.Choices, aimedAt = s.mutation()
		}
		if quiet++; s.try(input, aimedAt) {
			quiet, s.lastNew, s.futile = 0, s.Steps, 0
		}
		if !s.hasInputs && s.starved <= s.calls {
			break // every call would do the same
		}
	}
}

func (s *Search) patience() int {
	if s.aim.missing > 0 {
		return 10 * s.Patience
	}
	return s.Patience + triesPerOpenSite*len(s.coverage.frontier)
}

// sated ends a search before its patience does, where the calls are long or have nothing to choose.
func (s *Search) sated() bool {
	switch c := s.coverage; {
	case s.Surplus == 0:
		return false
	case len(s.Result.Trials) == 0:
		return s.futile > 10*s.Surplus
	case c.takenArms < c.armsInSight:
		return s.Steps-s.lastNew > max(10*s.Surplus, s.lastNew)
	case c.armsInSight == len(c.functions): // there are only entries
		return s.calls >= freshCalls || s.Steps-s.lastArm > s.Surplus
	}
	return s.Steps-s.lastArm > s.Surplus
}

// try makes a call, and reports whether it reached something new.
func (s *Search) try(input interp.Input, aimedAt *reached) (isNew bool) {
	fuel := s.nextFuel()
	given := min(fuel, s.Budget-s.Steps)
	s.module.Explore(input, given, func(trial interp.Trial, comparisons []interp.Comparison) {
		s.account(trial, fuel, given)
		isNew = s.learn(&parent{Trial: trial, comparisons: comparisons}, aimedAt)
	})
	return isNew
}

// account charges for a call, and gives later ones more fuel if it had all there is and ran out.
func (s *Search) account(trial interp.Trial, fuel, given int64) {
	outcome := trial.Outcome
	s.Steps += outcome.Steps + callOverhead
	s.Endings[outcome.Ending]++
	s.hasInputs = s.hasInputs || len(trial.Input.Choices) > 0
	starved := outcome.Ending == interp.OutOfFuel && outcome.Steps == given
	if starved {
		s.starved++
	} else if !outcome.Valid() {
		s.futile += outcome.Steps
	}
	if starved && fuel == s.fuel {
		s.wasted, s.fuel = s.wasted+outcome.Steps, max(min(2*s.fuel, s.Fuel), s.fuel)
	}
}

// learn keeps what is of use in a call, and reports whether it reached something new.
func (s *Search) learn(p *parent, aimedAt *reached) (isNew bool) {
	outcome, taken := p.Outcome, s.coverage.takenArms
	hash, isNew := s.coverage.add(p)
	if s.coverage.takenArms > taken {
		s.lastArm = s.Steps
	}
	s.coverage.unstick(p, aimedAt)
	if isNew {
		p.distance = s.aim.note(outcome, s.coverage)
		s.parents = append(s.parents, p.kept())
	}
	switch {
	case !outcome.Valid():
		s.Err = outcome.Err
	case s.distinct[hash] == 0 && (isNew || len(s.distinct) < s.Options.Trials):
		s.distinct[hash], s.Result.Trials = 1, append(s.Result.Trials, p.kept().Trial)
	case s.distinct[hash] > 0 && s.distinct[hash] < mostAlike && len(s.Result.Trials)-len(s.distinct) < s.Alike:
		s.distinct[hash], s.Result.Trials = s.distinct[hash]+1, append(s.Result.Trials, p.kept().Trial)
	}
	return isNew
}

// nextFuel gives a call all the fuel only while such calls have wasted little, since most that run out would never end.
func (s *Search) nextFuel() int64 {
	trials := s.Result.Trials
	switch {
	case !s.hasInputs || s.wasted <= max(s.Steps/2, s.Budget/8):
		return s.fuel
	case len(trials) == 0:
		return firstFuel
	}
	return min(s.fuel, max(firstFuel, 4*trials[s.random.IntN(len(trials))].Outcome.Steps))
}
