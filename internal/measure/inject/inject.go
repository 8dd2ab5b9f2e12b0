// Package inject makes up a profile for functions that have none.
//
// Weights picked site by site would contradict each other: conditions imply one
// another, trip counts are constant, callees run as often as they are called. So
// the weights are those of calls that the interpreter makes on made-up arguments,
// memory and results of external functions. What some calls can really do contradicts no fact.
package inject

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"weighbridge/internal/engine/interp"
	"weighbridge/internal/engine/search"
	"weighbridge/internal/ir"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
)

// The limits on made-up calls, in the interpreter's operations unless they say otherwise.
const (
	moduleBudget  = 300_000_000
	leastBudget   = 280_000 // for the calls of one function
	mostBudget    = 16_000_000
	surplus       = 100_000 // once every arm has been taken
	secondTry     = 4       // the factor for a function through which no call has got
	mostCalls     = 100     // of one function, beside those that reach something new
	quietCalls    = 150     // in a row that reach nothing new, after which enough has been seen
	mostRepeats   = 9       // how many real calls a made-up one stands for
	rareArmRepeat = 8       // the factor for a call that takes a new arm
)

// Result is a module with made-up profiles.
type Result struct {
	Module   *ir.Module
	Injected map[string]bool // the functions that got a profile
	Failed   map[string]bool // those that have none still, since no made-up call of theirs was valid
	// Mixed says that other functions had a profile, to whose counts the new ones bear no relation.
	Mixed bool
	// Guessed says that the weights are those of no call, and may be impossible in ways that only a pass sees.
	Guessed bool
	// Calls are those whose counts add up to the profiles. They can be replayed on any version of Module.
	Calls []*Call

	original    *ir.Module
	countsCalls bool // some call has a claim, or will have
}

// Call is a made-up call that stands for several real ones.
type Call struct {
	interp.Trial
	Repeats uint64
}

// injector adds up the counts of made-up calls.
type injector struct {
	module *interp.Callable
	budget int64
	counts profile.ModuleCounts
	tried  map[string]bool
	calls  []*Call
}

// Profile returns a fork of m, whose bodies are loaded, in which the definitions
// without a profile have one. The same module always gets the same.
func Profile(ctx context.Context, m *ir.Module) (*Result, error) {
	return ProfileWithin(ctx, m, mostBudget)
}

// ProfileWithin is Profile with a limit on the interpreter's operations for the calls of one function.
func ProfileWithin(ctx context.Context, m *ir.Module, budget int64) (*Result, error) {
	result := &Result{original: m, Injected: map[string]bool{}, Failed: map[string]bool{}}
	var bare []*ir.Function
	for _, f := range m.Funcs() {
		if f.Defined && premise.Profiled(f) {
			result.Mixed = true
		} else if f.Defined {
			bare = append(bare, f)
		}
	}
	in := &injector{module: interp.NewLoader().Load(m), counts: profile.ModuleCounts{}, tried: map[string]bool{}}
	in.budget = min(max(moduleBudget/int64(max(len(bare), 1)), leastBudget), budget)
	in.callRoots(ctx, bare)
	for _, f := range bare {
		if in.failed(f) {
			result.Failed[f.Name] = true
			continue
		}
		result.Injected[f.Name] = true
	}
	result.countCalls(in.calls)
	return result.With(in.calls), ctx.Err()
}

func (in *injector) failed(f *ir.Function) bool { return in.tried[f.Name] && in.counts[f.Name] == nil }

// callRoots calls the functions that code outside the made-up calls may call.
func (in *injector) callRoots(ctx context.Context, bare []*ir.Function) {
	m := in.module.Module()
	exposed := premise.Exposed(m)
	callers := map[string][]*ir.Function{}
	for _, f := range m.Funcs() {
		for instr := range f.Instrs() {
			if name := instr.CalleeName(); name != "" && name != f.Name {
				callers[name] = append(callers[name], f)
			}
		}
	}
	// A whole program is entered through main alone, as long as that reaches a function.
	if slices.Contains(bare, m.Func("main")) {
		in.callOften(ctx, "main", interp.NoGlobals)
	}
	byMain := maps.Clone(in.counts)
	whole := len(byMain) > 0
	uncalled := func(f *ir.Function) bool { return in.failed(f) || premise.Profiled(f) }
	for again := true; again && ctx.Err() == nil; {
		again = false
		for _, f := range bare {
			switch name := f.Name; {
			case in.tried[name], byMain[name] != nil, in.counts[name] != nil && !exposed[name]:
			case whole && in.counts[name] != nil && !slices.Contains(in.counts[name], 0):
			case exposed[name], len(callers[name]) == 0, slices.ContainsFunc(callers[name], uncalled):
				in.callOften(ctx, name, interp.ExternalGlobals)
				again = true
			}
		}
	}
}

// callOften adds the calls that a search finds for a function.
func (in *injector) callOften(ctx context.Context, root string, globals interp.Globals) {
	seed := uint64(len(in.tried))
	in.tried[root] = true
	options := search.Options{Globals: globals, Budget: in.budget, Patience: quietCalls, Surplus: surplus, Trials: mostCalls}
	found := search.Inputs(ctx, in.module, root, options)
	if len(found.Trials) == 0 && in.budget < mostBudget {
		options.Seed, options.Budget = 1, min(secondTry*in.budget, mostBudget)
		found = search.Inputs(ctx, in.module, root, options)
	}
	trials := found.Trials
	if len(trials) == 0 && found.Steps >= options.Budget {
		in.budget = max(in.budget/secondTry, leastBudget) // a module with one endless function mostly has more
	}
	// A call whose path a pass may change is a last resort.
	if settled := slices.DeleteFunc(slices.Clone(trials), func(t interp.Trial) bool { return t.Outcome.Arbitrary }); len(settled) > 0 {
		trials = settled
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for _, trial := range trials {
		repeats := 1 + random.Uint64N(mostRepeats)
		if in.takesNewArm(trial.Outcome.Counts) {
			repeats = repeats*rareArmRepeat + random.Uint64N(rareArmRepeat)
		}
		in.counts.Add(trial.Outcome.Counts, repeats)
		in.calls = append(in.calls, &Call{trial, repeats})
	}
}

func (in *injector) takesNewArm(all profile.ModuleCounts) bool {
	for name, counts := range all {
		known := in.counts[name]
		for slot, n := range counts {
			if n > 0 && (known == nil || known[slot] == 0) {
				return true
			}
		}
	}
	return false
}
