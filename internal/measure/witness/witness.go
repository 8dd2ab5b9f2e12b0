// Package witness tries a step out. It makes the same made-up calls before and after
// the step, which gives true counts on both sides, and any mix of such calls is a possible run.
//
// confirm.go holds those counts against what derive makes of them, and twin.go looks for
// two mixes that no pass could tell apart.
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
	"weighbridge/internal/step"
)

// Call is one made-up call that did the same on both sides of a step.
type Call struct {
	Input         interp.Input
	Before, After profile.ModuleCounts
	steps         int64
	regular       bool // it returned, and nothing was thrown on the way
}

// Step makes the calls of one step, as they are needed. It is not safe for concurrent use.
type Step struct {
	step     *step.Step
	affected []string
	local    *world // nil until it is needed
	whole    *world // likewise
}

// New returns the witnesses of a step that may have changed the code or counts of the named definitions.
func New(s *step.Step, affected []string) *Step { return &Step{step: s, affected: affected} }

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

// world is the two sides of a step, ready to be called, and the calls so far.
type world struct {
	before, after *interp.Callable
	opaque        map[string]bool // the definitions whose calls are made up too
	globals       interp.Globals

	calls       []*Call
	searched    map[string]bool // the roots
	aimed       map[profile.Site]bool
	insisted    int
	diversified int
	twins       [2][]Twin // see equalMixes
	paired      int       // how many calls there were when those were found
}

func newWorld(before, after *ir.Module, globals interp.Globals) *world {
	loader := interp.NewLoader()
	return &world{
		before: loader.Load(before), after: loader.Load(after), globals: globals,
		searched: map[string]bool{}, aimed: map[profile.Site]bool{},
	}
}

// localWorld holds just the functions that the step concerns. Their other callees are
// opaque, as they are to the pass, which keeps calls short and frees their results.
func (s *Step) localWorld() *world {
	if s.local != nil {
		return s.local
	}
	concerned, opaque := s.concerned(), map[string]bool{}
	sides := []*ir.Module{s.step.Before.Fork(), s.step.After.Fork()}
	for _, m := range sides {
		for name := range concerned {
			for _, callee := range callees(m.Func(name)) {
				opaque[callee] = !concerned[callee] || !defines(s.step.Before, callee) && !defines(s.step.After, callee)
			}
		}
	}
	for _, m := range sides {
		for _, name := range slices.Sorted(maps.Keys(opaque)) {
			if f := m.Func(name); opaque[name] && f != nil && f.Defined {
				m.SetFunc(f.Declaration())
			}
		}
	}
	globals := interp.AllGlobals
	if s.seesWholeModule() {
		globals = interp.ExternalGlobals
	}
	s.local = newWorld(sides[0], sides[1], globals)
	s.local.opaque = opaque
	return s.local
}

// wholeWorld leaves the module as it is. A pass that sees all of it may rely on what the callers of a function pass to it.
func (s *Step) wholeWorld() *world {
	if s.whole == nil {
		s.whole = newWorld(s.step.Before, s.step.After, interp.ExternalGlobals)
	}
	return s.whole
}

func (s *Step) seesWholeModule() bool { return s.step.Function == "" }

// concerned returns the functions that the step changed, affected or inlined.
func (s *Step) concerned() map[string]bool {
	names, lineage := map[string]bool{}, s.step.Lineage()
	for _, name := range s.affected {
		names[name] = true
	}
	for _, change := range s.step.Changes {
		if change.After == nil {
			names[change.Before.Name] = true
			continue
		}
		names[change.After.Name] = true
		for _, origin := range lineage.Origins(change.After.Name) {
			names[origin.Func] = true
			for _, call := range origin.Via {
				names[call.Func] = true
			}
		}
	}
	return names
}

func defines(m *ir.Module, name string) bool {
	f := m.Func(name)
	return f != nil && f.Defined && f.Load() == nil && !f.IsStub()
}

// callees returns the names that a function calls directly, in order. f may be nil.
func callees(f *ir.Function) (names []string) {
	if f == nil || f.Load() != nil {
		return nil
	}
	for in := range f.Instrs() {
		if name := in.CalleeName(); name != "" && !in.CallsIntrinsic() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// localRoots returns the functions whose calls bear on a site: its own, the changed ones that call
// it, those that it came from, and then the others that the step affected.
func (s *Step) localRoots(site profile.Site) []string {
	own := site.Func.Name
	roots := []string{own}
	for _, change := range s.step.Changes {
		if change.After != nil && (slices.Contains(callees(change.Before), own) || slices.Contains(callees(change.After), own)) {
			roots = append(roots, change.After.Name)
		}
	}
	for _, source := range s.step.Lineage().Sources(site) {
		roots = append(roots, source.Site.Func.Name)
	}
	if s.step.Function != "" {
		roots = append(roots, s.step.Function)
	}
	return s.callable(append(roots, s.affected...))
}

// wholeRoots returns main or, failing that, the nearest functions that lead to a site and that other modules can call.
func (s *Step) wholeRoots(site profile.Site) []string {
	if defines(s.step.After, "main") {
		return s.callable([]string{"main"})
	}
	callers := map[string][]string{}
	for _, m := range []*ir.Module{s.step.Before, s.step.After} {
		for _, f := range m.Funcs() {
			for _, callee := range callees(f) {
				callers[callee] = append(callers[callee], f.Name)
			}
		}
	}
	var roots []string
	seen := map[string]bool{}
	for queue := []string{site.Func.Name}; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !seen[name] {
			seen[name], queue = true, append(queue, callers[name]...)
			if f := s.step.After.Func(name); f != nil && !ir.IsLocal(f.Linkage()) {
				roots = append(roots, name)
			}
		}
	}
	return s.callable(roots)
}

// callable returns the first few distinct functions that both sides define.
func (s *Step) callable(names []string) (roots []string) {
	for _, name := range names {
		if len(roots) < mostRoots && !slices.Contains(roots, name) && defines(s.step.Before, name) && defines(s.step.After, name) {
			roots = append(roots, name)
		}
	}
	return roots
}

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
	options.Seed, options.Patience = uint64(len(w.aimed)+w.insisted+w.diversified), cmp.Or(options.Patience, quietCalls)
	options.Trials, options.Alike = callsPerRoot, alikeCalls
	for _, trial := range search.Inputs(ctx, w.after, root, options).Trials {
		after := trial.Outcome
		before := w.before.Replay(trial.Input, interp.ReplayFuel(after.Steps))
		if !before.Agrees(after) || before.Arbitrary || after.Arbitrary {
			continue
		}
		regular := after.Ending == interp.Returned && !trial.Input.Throws()
		if call := (&Call{trial.Input, before.Counts, after.Counts, before.Steps, regular}); !slices.ContainsFunc(w.calls, call.repeats) {
			w.calls = append(w.calls, call)
		}
	}
}

func (c *Call) repeats(other *Call) bool {
	return c.steps == other.steps && c.regular == other.regular &&
		maps.EqualFunc(c.Before, other.Before, slices.Equal) && maps.EqualFunc(c.After, other.After, slices.Equal)
}
