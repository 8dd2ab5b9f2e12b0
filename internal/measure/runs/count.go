package runs

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/carry"
	"weighbridge/internal/profile"
)

// update is a definition's counts after a step that changed it or them.
type update struct {
	name string
	carry.Counts
	stale bool           // the counts were not needed, and are not known
	again profile.Counts // of a second run, if the program is unstable
}

// behaviorChange is a step after which the program does something else.
type behaviorChange struct {
	step   *analysedStep
	result engine.Result
}

func (b *behaviorChange) Error() string { return errBehavior.Error() }

func countsIn(result engine.Result, name string) carry.Counts {
	return carry.Counts{Sites: result.Counts[name], Calls: result.Calls[name]}
}

// segment is a run of steps between which versions can be mixed.
type segment struct {
	*tracker
	steps  []*analysedStep
	plan   *plan
	rounds int // of runs after the first
}

// segments cuts before and after each step that needs a run to itself.
func (c *counter) segments(steps []*analysedStep) (all []*segment) {
	for len(steps) > 0 {
		length := slices.IndexFunc(steps, c.standsAlone)
		if length < 0 {
			length = len(steps)
		}
		all, steps = append(all, &segment{steps: steps[:max(length, 1)]}), steps[max(length, 1):]
	}
	return all
}

func (c *counter) standsAlone(s *analysedStep) bool { return s.whole || c.input.unstable() }

// count gives the steps their updates, in order, and returns how many it has counted. A
// segment whose shortcuts disagree with the run of its whole last module is
// halved and counted again, down to single steps, for which that run is all there is.
func (c *counter) count(ctx context.Context, steps []*analysedStep) (counted int, err error) {
	segments := c.segments(steps)
	var modules []*ir.Module
	for i, s := range segments {
		c.planFirstRuns(s, i == 0)
		modules = append(modules, s.plan.modules...)
		if modules = append(modules, s.end()); c.input.unstable() {
			modules = append(modules, s.end())
		}
	}
	results, err := c.runAll(ctx, modules)
	if err != nil {
		return 0, err
	}
	for _, s := range segments {
		own := results[:len(s.plan.modules)+1]
		if c.input.unstable() {
			own = results[:2]
		}
		results = results[len(own):]
		more, err := c.countSegment(ctx, s, own)
		if counted += more; err != nil {
			return counted, err
		}
	}
	return counted, nil
}

func (s *segment) end() *ir.Module { return s.steps[len(s.steps)-1].After }

func (c *counter) runAll(ctx context.Context, modules []*ir.Module) ([]engine.Result, error) {
	c.summary.Runs += len(modules)
	return c.engine.Run(ctx, modules)
}

// planFirstRuns asks for the versions that the text says are needed. Which functions are idle is known only for the segment that comes next.
func (c *counter) planFirstRuns(s *segment, isNext bool) {
	s.tracker = newTracker(c.Scope, func(name string) bool { return isNext && c.latest.Counts[name] == nil })
	var needs []need
	for i := 0; i < len(s.steps) && len(s.steps) > 1; i++ {
		for _, name := range s.step(s.steps[i]) {
			needs = append(needs, need{i, name})
		}
	}
	s.plan = s.planRuns(needs)
}

func (c *counter) countSegment(ctx context.Context, s *segment, results []engine.Result) (counted int, err error) {
	if len(s.steps) == 1 {
		if err := c.countWhole(ctx, s.steps[0], results); err != nil {
			return 0, err
		}
		return 1, nil
	}
	if confirmed, err := c.carryCounts(ctx, s, results); err != nil {
		return 0, err
	} else if confirmed {
		return len(s.steps), nil
	}
	half := len(s.steps) / 2
	if counted, err = c.count(ctx, s.steps[:half]); err != nil {
		return counted, err
	}
	counted, err = c.count(ctx, s.steps[half:])
	return half + counted, err
}

func (c *counter) behaves(result engine.Result) bool {
	sameOutput := c.input.outputVaries || result.Behavior.OutputHash == c.behavior.OutputHash
	sameStatus := c.input.statusVaries || result.Behavior.Status == c.behavior.Status
	return result.Err == nil && sameOutput && sameStatus
}

func (c *counter) allBehave(results []engine.Result) bool {
	return !slices.ContainsFunc(results, func(result engine.Result) bool { return !c.behaves(result) })
}

// keepsCounts reports whether a run gives a function the counts that it had after the last step that was counted.
func (c *counter) keepsCounts(name string, result engine.Result) bool {
	return slices.Equal(c.latest.Counts[name], result.Counts[name]) && c.input.sameCalls(c.latest.Calls[name], result.Calls[name])
}

// countWhole takes a step's counts from runs of its whole module.
func (c *counter) countWhole(ctx context.Context, s *analysedStep, results []engine.Result) (err error) {
	for i, result := range results {
		if !c.behaves(result) {
			if results[i], err = c.settle(ctx, s, result); err != nil {
				return err
			}
		}
	}
	first, again := results[0], results[len(results)-1]
	var names []string
	edited := map[string]bool{}
	for _, e := range s.edits {
		edited[e.name], names = true, append(names, e.name)
	}
	for _, f := range s.After.Funcs() {
		if f.Defined && !edited[f.Name] && (!c.keepsCounts(f.Name, first) || !slices.Equal(first.Counts[f.Name], again.Counts[f.Name])) {
			names = append(names, f.Name)
		}
	}
	s.updates = make([]update, len(names))
	for i, name := range names {
		s.updates[i] = update{name: name, Counts: countsIn(first, name), again: again.Counts[name]}
	}
	c.latest = first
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

// carryCounts gives a segment's steps their updates, from the runs of its plan and then that of its last module, and from more
// runs where a link is broken. It reports whether everything that can be cross-checked agrees.
func (c *counter) carryCounts(ctx context.Context, s *segment, results []engine.Result) (confirmed bool, err error) {
	end := results[len(results)-1]
	for _, f := range s.end().Funcs() {
		if s.chains[f.Name] == nil && !c.keepsCounts(f.Name, end) {
			return false, nil
		}
	}
	for name, chain := range s.chains {
		chain.versions[0].Run, chain.versions[0].Counts = true, countsIn(c.latest, name)
	}
	for {
		if !c.allBehave(results) {
			return false, nil
		}
		needs, consistent := s.solve(results, end, c.input.sameCall)
		if !consistent {
			return false, nil
		}
		if len(needs) == 0 {
			break
		}
		s.plan, s.rounds = s.planRuns(needs), s.rounds+1
		if results, err = c.runAll(ctx, s.plan.modules); err != nil {
			return false, err
		}
	}
	s.setUpdates()
	c.latest = end
	return true, nil
}

// solve enters the results of the plan's runs, and returns the versions that are wanted and still not known.
func (s *segment) solve(results []engine.Result, end engine.Result, sameCall carry.SameCall) (needs []need, consistent bool) {
	for n, run := range s.plan.runOf {
		v := s.chains[n.name].at(n.time)
		if v.Run = true; run == lastRun {
			v.Counts = countsIn(end, n.name)
		} else {
			v.Counts = countsIn(results[run], n.name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.chains)) {
		chain := s.chains[name]
		if last := chain.versions[len(chain.versions)-1]; chain.ended == 0 {
			last.Run, last.Counts = true, countsIn(end, name)
		}
		if !carry.Solve(chain.versions, sameCall) {
			return nil, false
		}
		for i, v := range chain.versions {
			nextWillDo := i+1 < len(chain.versions) && s.rounds == 0 && chain.wanted[i+1] && !chain.versions[i+1].Known && chain.versions[i+1].Link.CarriesAll()
			if chain.wanted[i] && !v.Known && !nextWillDo {
				needs = append(needs, need{chain.since[i], name})
			}
		}
	}
	slices.SortStableFunc(needs, func(a, b need) int { return a.time - b.time })
	return needs, true
}

func (s *segment) setUpdates() {
	for i, analysed := range s.steps {
		updates := map[string]update{}
		for _, e := range analysed.edits {
			updates[e.name] = update{name: e.name}
			for _, c := range s.calleesOf(e) {
				if !s.idle(c.name) {
					updates[c.name] = update{name: c.name}
				}
			}
		}
		analysed.updates = nil
		for _, name := range slices.Sorted(maps.Keys(updates)) {
			u := update{name: name}
			if chain := s.chains[name]; chain != nil && (chain.ended == 0 || chain.ended > i+1) {
				u.Counts, u.stale = chain.at(i+1).Counts, !chain.at(i+1).Known
			}
			analysed.updates = append(analysed.updates, u)
		}
	}
}
