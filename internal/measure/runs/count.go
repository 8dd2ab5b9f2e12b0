package runs

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// update is a definition's version and counts after a step.
type update struct {
	name    string
	version *version // nil if it is gone
	counts  profile.Counts
	calls   profile.CallCounts
	stale   bool           // the counts were not needed, and are not known
	refresh bool           // the counts that it had before the step, which were not known until now
	again   profile.Counts // of a second run, if the program is unstable
}

// behaviorChange is a step after which the program does something else.
type behaviorChange struct {
	step   *analysedStep
	result engine.Result
}

func (b *behaviorChange) Error() string { return errBehavior.Error() }

// count finds the counts after each step and hands them to enter, in order. A
// segment whose shortcuts disagree with the run of its whole last module is
// halved and counted again, down to single steps, for which that run is all there is.
func (c *counter) count(ctx context.Context, steps []*analysedStep, enter func(*analysedStep, []update)) error {
	var plans []*plan
	var modules []*ir.Module
	for _, segment := range c.segments(steps) {
		p := c.plan(segment)
		if c.input.unstable() {
			p.modules = append(p.modules, p.modules[0])
		}
		plans, modules = append(plans, p), append(modules, p.modules...)
	}
	results, err := c.engine.Run(ctx, modules)
	if err != nil {
		return err
	}
	c.summary.Runs += len(modules)
	for _, p := range plans {
		own := results[:len(p.modules)]
		results = results[len(own):]
		if len(p.steps) == 1 {
			err = c.enterWhole(ctx, p.steps[0], own, enter)
		} else if updates, confirmed := c.replay(p, own); confirmed {
			for i, s := range p.steps {
				enter(s, updates[i])
			}
		} else if err = c.count(ctx, p.steps[:len(p.steps)/2], enter); err == nil {
			err = c.count(ctx, p.steps[len(p.steps)/2:], enter)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *counter) behaves(result engine.Result) bool {
	sameOutput := c.input.outputVaries || result.Behavior.OutputHash == c.behavior.OutputHash
	sameStatus := c.input.statusVaries || result.Behavior.Status == c.behavior.Status
	return result.Err == nil && sameOutput && sameStatus
}

// enterWhole takes a step's counts from runs of its whole module.
func (c *counter) enterWhole(ctx context.Context, s *analysedStep, results []engine.Result, enter func(*analysedStep, []update)) error {
	for i, result := range results {
		if !c.behaves(result) {
			var err error
			if results[i], err = c.settle(ctx, s, result); err != nil {
				return err
			}
		}
	}
	counts, again := results[0].Counts, results[len(results)-1].Counts
	calls := results[0].Calls
	var updates []update
	edited := map[string]bool{}
	for _, e := range s.edits {
		edited[e.name] = true
		updates = append(updates, update{name: e.name, version: e.after})
	}
	for _, f := range s.After.Funcs() {
		state := c.states.Current(f.Name)
		if state == nil || edited[f.Name] {
			continue
		}
		if !slices.Equal(state.counts, counts[f.Name]) || !slices.Equal(state.counts, again[f.Name]) || !c.input.sameCalls(state.calls, calls[f.Name]) {
			updates = append(updates, update{name: f.Name, version: state.version})
		}
	}
	for i, u := range updates {
		if updates[i].counts, updates[i].calls = counts[u.name], calls[u.name]; c.input.unstable() {
			updates[i].again = again[u.name]
		}
	}
	enter(s, updates)
	return nil
}

// describe says how a run differs from the input's.
func (c *counter) describe(result engine.Result) string {
	switch {
	case result.Err != nil:
		return result.Err.Error()
	case result.Behavior.Status != c.behavior.Status && !c.input.statusVaries:
		return fmt.Sprintf("the program's exit status changed from %d to %d", c.behavior.Status, result.Behavior.Status)
	}
	return "the program's output changed"
}

// replayer carries counts through a segment, ahead of the counter.
type replayer struct {
	*counter
	plan    *plan
	results []engine.Result
	ahead   map[string]update
}

func (r *replayer) latest(name string) update {
	if u, updated := r.ahead[name]; updated {
		return u
	}
	if state := r.states.Current(name); state != nil {
		return update{name: name, version: state.version, counts: state.counts, calls: state.calls}
	}
	return update{name: name}
}

// replay returns the updates of each step, and whether everything that can be cross-checked agrees.
func (c *counter) replay(p *plan, results []engine.Result) ([][]update, bool) {
	if slices.ContainsFunc(results, func(result engine.Result) bool { return !c.behaves(result) }) {
		return nil, false
	}
	r := &replayer{counter: c, plan: p, results: results, ahead: map[string]update{}}
	updates := make([][]update, len(p.steps))
	for i, s := range p.steps {
		var agreed bool
		if updates[i], agreed = r.step(i+1, s); !agreed {
			return nil, false
		}
	}
	whole, wholeCalls := results[len(results)-1].Counts, results[len(results)-1].Calls
	last := &updates[len(updates)-1]
	for _, f := range p.moduleAt(len(p.steps)).Funcs() {
		u := r.latest(f.Name)
		switch {
		case u.stale:
			*last = slices.DeleteFunc(*last, func(old update) bool { return old.name == u.name && !old.refresh })
			*last = append(*last, update{name: u.name, version: u.version, counts: whole[f.Name], calls: wholeCalls[f.Name]})
		case !slices.Equal(u.counts, whole[f.Name]), !c.input.sameCalls(u.calls, wholeCalls[f.Name]):
			return nil, false
		}
	}
	return updates, true
}

func (r *replayer) counted(n need) (profile.Counts, profile.CallCounts, bool) {
	run, planned := r.plan.runOf[n]
	if !planned {
		return nil, nil, false
	}
	return r.results[run].Counts[n.name], r.results[run].Calls[n.name], true
}

func (r *replayer) step(time int, s *analysedStep) (updates []update, agreed bool) {
	after := map[string]update{}
	callsChanged := map[string]bool{}
	before := func(name string) update {
		u := r.latest(name)
		if counts, calls, planned := r.counted(need{time - 1, name}); u.stale && planned {
			u = update{name: name, version: u.version, counts: counts, calls: calls}
			r.ahead[name] = u
			updates = append(updates, update{name: name, version: u.version, counts: counts, calls: calls, refresh: true})
		}
		return u
	}
	for _, e := range s.edits {
		old := before(e.name)
		u := update{name: e.name, version: e.after}
		switch {
		case e.kills():
		case e.restructured:
			u.stale = old.stale || old.counts != nil
		default:
			u.stale, u.counts, u.calls = old.stale, e.after.carried(e.before, old.counts), e.after.carriedCalls(e.before, old.calls)
		}
		after[e.name] = u
	}
	for _, e := range s.edits {
		if !e.restructured || !after[e.name].stale {
			continue
		}
		for _, name := range e.callees {
			callsChanged[name] = true
			u, edited := after[name]
			if old := before(name); old.stale || old.counts != nil {
				if !edited {
					u = old
				}
				u.counts, u.calls, u.stale = nil, nil, u.version != nil && !u.version.IR.IsStub()
				after[name] = u
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		u, old := after[name], r.latest(name)
		if counts, calls, planned := r.counted(need{time, name}); u.stale && planned {
			u.counts, u.calls, u.stale = counts, calls, false
			if !callsChanged[name] && !old.stale && counts.Entry() != old.counts.Entry() {
				return nil, false
			}
		}
		if u.stale && r.relevant(s) {
			return nil, false
		}
		r.ahead[name] = u
		updates = append(updates, u)
	}
	return updates, true
}
