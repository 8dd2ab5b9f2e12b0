// Package inject makes up a profile for functions that have none.
//
// Weights picked site by site would contradict each other: conditions imply one
// another, trip counts are constant, callees run as often as they are called. So
// the weights are those of imagined calls, worked out on paper with made-up
// arguments, memory and results of external functions. What some calls can
// really do contradicts no fact. Nothing outside this package's own maps is touched.
package inject

import (
	"context"
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
)

// The limits on imagined calls, in instructions unless they say otherwise.
const (
	moduleBudget  = 30_000_000
	leastBudget   = 20_000 // for the calls of one function
	mostBudget    = 1_500_000
	firstLimit    = 2_000 // for one call; it doubles whenever it is reached
	mostCalls     = 300
	quietCalls    = 100 // in a row that take no new arm, after which enough has been seen
	mostRepeats   = 9   // how many real calls an imagined one stands for
	rareArmRepeat = 8   // the factor for a call that takes a new arm
)

// Result is a module with made-up profiles.
type Result struct {
	Module   *ir.Module
	Injected map[string]bool // the functions that got a profile
	Failed   map[string]bool // those that have none still, since no imagined call of theirs ended well
	// Mixed says that other functions had a profile, to whose counts the new ones bear no relation.
	Mixed bool
}

// injector adds up the counts of imagined calls.
type injector struct {
	*world
	counts map[*routine]profile.Counts
	tried  map[*routine]bool
	budget int
}

// Profile returns a fork of m, whose bodies are loaded, in which the definitions
// without a profile have one. The same module always gets the same.
func Profile(ctx context.Context, m *ir.Module) (*Result, error) {
	result := &Result{Module: m.Fork(), Injected: map[string]bool{}, Failed: map[string]bool{}}
	in := &injector{world: newWorld(m), counts: map[*routine]profile.Counts{}, tried: map[*routine]bool{}}
	var bare []*routine
	for _, f := range m.Funcs() {
		if f.Defined && premise.Profiled(f) {
			result.Mixed = true
		} else if f.Defined {
			bare = append(bare, in.routine(f))
		}
	}
	in.budget = min(max(moduleBudget/max(len(bare), 1), leastBudget), mostBudget)
	in.callRoots(ctx, bare)
	for _, r := range bare {
		if in.counts[r] == nil && in.tried[r] {
			result.Failed[r.Name] = true
			continue
		}
		result.Injected[r.Name] = true
		result.Module.SetFunc(annotated(r.Function, in.counts[r]))
	}
	return result, ctx.Err()
}

// callRoots calls the functions that code outside the imagined calls may call.
func (in *injector) callRoots(ctx context.Context, bare []*routine) {
	exposed := premise.Exposed(in.module)
	callers := map[string][]*routine{}
	for _, f := range in.module.Funcs() {
		for instr := range f.Instrs() {
			if name := instr.CalleeName(); name != "" && name != f.Name {
				callers[name] = append(callers[name], in.routine(f))
			}
		}
	}
	// A whole program is entered through main alone, as long as that reaches a function.
	whole := false
	if at := slices.IndexFunc(bare, func(r *routine) bool { return r.Name == "main" }); at >= 0 {
		in.callOften(ctx, bare[at])
		whole = in.counts[bare[at]] != nil
	}
	unimagined := func(r *routine) bool { return in.counts[r] == nil && in.tried[r] || premise.Profiled(r.Function) }
	for again := true; again && ctx.Err() == nil; {
		again = false
		for _, r := range bare {
			switch {
			case in.tried[r], in.counts[r] != nil && (whole || !exposed[r.Name]):
			case exposed[r.Name], len(callers[r.Name]) == 0, slices.ContainsFunc(callers[r.Name], unimagined):
				in.callOften(ctx, r)
				again = true
			}
		}
	}
}

// callOften imagines calls of a function until they stop showing anything new.
func (in *injector) callOften(ctx context.Context, root *routine) {
	in.tried[root] = true
	name := fnv.New64a()
	name.Write([]byte(root.Name))
	random := rand.New(rand.NewPCG(name.Sum64(), 0))
	budget, limit := in.budget, firstLimit
	for calls, quiet := 0, 0; calls < mostCalls && quiet < quietCalls && budget > 0 && ctx.Err() == nil; calls++ {
		r := newRun(in.world, random, min(limit, budget))
		ending := r.enter(root)
		budget -= min(limit, budget) - r.fuel
		switch ending {
		case outOfFuel:
			limit *= 2
		case returned, exited:
			if quiet++; in.add(r.counts, 1+random.Uint64N(mostRepeats)) {
				quiet = 0
			}
		}
	}
}

// add enters the counts of one call several times, and reports whether it took an arm that none before it did.
func (in *injector) add(counts map[*routine]map[int]uint64, repeats uint64) (isNew bool) {
	for r, slots := range counts {
		if in.counts[r] == nil {
			in.counts[r] = make(profile.Counts, r.slots)
		}
		for slot := range slots {
			isNew = isNew || in.counts[r][slot] == 0
		}
	}
	if isNew {
		repeats *= rareArmRepeat
	}
	for r, slots := range counts {
		for slot, n := range slots {
			in.counts[r][slot] += n * repeats
		}
	}
	return isNew
}

// annotated returns a copy of f that claims the counts. A site that never ran keeps what it has.
func annotated(f *ir.Function, counts profile.Counts) *ir.Function {
	f = f.Clone()
	for _, site := range profile.Sites(f) {
		if arms := counts.Of(site); site.Kind == profile.Entry || profile.Sum(arms) > 0 {
			profile.SetClaim(site, profile.Claim{Kind: profile.Weights, Weights: arms})
		}
	}
	return f
}
