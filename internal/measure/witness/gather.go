package witness

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"weighbridge/internal/engine/interp"
	"weighbridge/internal/engine/search"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// The limits on the searches of one step. Budgets are in the interpreter's operations.
const (
	mostRoots    = 6
	mostAimed    = 12 // searches that are aimed at one site
	rootBudget   = 400_000
	mostInsisted = 4 // long searches
	longBudget   = 12_000_000
	quietCalls   = 60
	callsPerRoot = 150
	alikeCalls   = 48
)

// gather adds calls of the roots, and more that are aimed at a site until each of its arms has been taken.
func (w *world) gather(ctx context.Context, roots []string, site profile.Site) {
	for i, root := range roots {
		aims := i == 0 && !w.aimed[site] && len(w.aimed) < mostAimed && !w.covers(site)
		if aims {
			w.aimed[site] = true
			w.search(ctx, root, search.Options{Globals: w.globals, Budget: rootBudget, Targets: around(site)})
		} else if !w.searched[root] {
			w.search(ctx, root, search.Options{Globals: w.globals, Budget: rootBudget})
		}
	}
}

// insist searches longer for a site that no call has reached. Globals are left as the
// module has them this time, since code may work only if they are in order.
func (w *world) insist(ctx context.Context, roots []string, site profile.Site) {
	for _, root := range roots[:min(len(roots), 2)] {
		if w.insisted == mostInsisted || slices.ContainsFunc(w.calls, func(c *Call) bool { return c.reaches(site) }) {
			return
		}
		w.insisted++
		options := search.Options{Globals: interp.ExternalGlobals, Budget: longBudget, Targets: around(site)}
		if root == "main" {
			options.Globals = interp.NoGlobals
		}
		w.search(ctx, root, options)
	}
}

func around(site profile.Site) []*ir.Block {
	return append([]*ir.Block{site.Block()}, site.Block().Succs()...)
}

func (w *world) covers(site profile.Site) bool {
	return !slices.Contains(weighted(w.calls).After(site), 0)
}

// search explores the side after the step, since that is where a wrong bound hides an arm.
// Calls that are alike there may differ before the step, which is just what refutes a rule.
func (w *world) search(ctx context.Context, root string, options search.Options) {
	w.searched[root] = true
	options.Seed, options.Patience = uint64(w.searches), cmp.Or(options.Patience, quietCalls)
	options.Trials, options.Alike = callsPerRoot, alikeCalls
	result := search.Inputs(ctx, w.after, root, options)
	w.searches++
	w.admit(result.Trials)
}

// admit keeps the trials that do the same before the step.
func (w *world) admit(trials []interp.Trial) {
	for _, trial := range trials {
		after := trial.Outcome
		before := w.before.Replay(trial.Input, interp.ReplayFuel(after.Steps))
		if !before.Agrees(after) || before.Arbitrary || after.Arbitrary {
			continue
		}
		regular := after.Ending == interp.Returned && !trial.Input.Throws()
		call := &Call{trial.Input, before.Counts, after.Counts, w.callCountsOf(trial.Input, max(before.Steps, after.Steps)), before.Steps, regular}
		if !slices.ContainsFunc(w.calls, call.repeats) {
			w.calls = append(w.calls, call)
		}
	}
}

func (c *Call) repeats(other *Call) bool {
	return c.steps == other.steps && c.regular == other.regular &&
		maps.EqualFunc(c.Before, other.Before, slices.Equal) && maps.EqualFunc(c.After, other.After, slices.Equal)
}
