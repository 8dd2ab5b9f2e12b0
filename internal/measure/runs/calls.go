package runs

import (
	"context"
	"maps"
	"math"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/inject"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Calls is the source for a module whose whole profile is that of made-up calls. It makes them again after each step.
type Calls struct{ made *inject.Result }

// OfCalls returns the source of an injected profile.
func OfCalls(made *inject.Result) *Calls { return &Calls{made} }

// Follow is part of measure.Source. A call that does something else after a step has broken
// something that the pass may rely on, so it is no miscompile: the profile is made again without it.
func (s *Calls) Follow(ctx context.Context, request measure.Request, observer measure.Observer) (measure.Summary, error) {
	const mostAttempts = 3
	made := s.made
	for attempt := 1; ; attempt++ {
		r := newRepeater(made, request, observer)
		err := r.run(ctx)
		if err == nil && attempt < mostAttempts && r.gainsByRetry() {
			made = made.With(slices.DeleteFunc(slices.Clone(made.Calls), func(c *inject.Call) bool { return r.strayed[c] }))
			continue
		}
		r.summary.Notes = append(made.Notes(), r.lostNotes(s.made)...)
		return r.summary, err
	}
}

// gainsByRetry reports whether the calls that did not stray could show something in a function that was lost.
func (r *repeater) gainsByRetry() bool {
	for _, call := range r.made.Calls {
		if r.strayed[call] {
			continue
		}
		for name := range call.Outcome.Counts {
			if r.unknown[name] && (r.chooses[name] || len(call.Outcome.Counts) > 1) {
				return true
			}
		}
	}
	return false
}

// repeater is one pass over a pipeline's steps.
type repeater struct {
	*counter
	made        *inject.Result
	loader      *interp.Loader
	latest      map[*inject.Call]profile.ModuleCounts // of each call, after the latest step
	latestCalls map[*inject.Call]profile.ModuleCalls
	reach       map[string][]*inject.Call // the calls that enter each function, or did so once
	strayed     map[*inject.Call]bool
	unknown     map[string]bool // the functions that those entered
	chooses     map[string]bool // those that a step left with a site beside their entry
}

func newRepeater(made *inject.Result, request measure.Request, observer measure.Observer) *repeater {
	source := &Source{input: &input{module: made.Module, counts: made.Counts(), calls: made.CallCounts()}}
	r := &repeater{
		counter: &counter{Source: source, Request: request, observer: observer, scale: claimScale{runs: 1}},
		made:    made, loader: made.NewLoader(), latestCalls: map[*inject.Call]profile.ModuleCalls{}, latest: map[*inject.Call]profile.ModuleCounts{},
		reach: map[string][]*inject.Call{}, strayed: map[*inject.Call]bool{}, unknown: map[string]bool{}, chooses: map[string]bool{},
	}
	for _, call := range made.Calls {
		r.record(call, call.Outcome)
	}
	return r
}

func (r *repeater) record(call *inject.Call, outcome interp.Outcome) {
	for name := range outcome.Counts {
		if r.latest[call][name] == nil && (r.latest[call] == nil || !slices.Contains(r.reach[name], call)) {
			r.reach[name] = append(r.reach[name], call)
		}
	}
	r.latest[call], r.latestCalls[call] = outcome.Counts, outcome.Calls
}

func (r *repeater) run(ctx context.Context) (err error) {
	// An external function returns in a made-up call, unless it is an invoke's or is marked noreturn.
	if r.exits = derive.AssumeReturns(); slices.ContainsFunc(r.made.Calls, endsEarly) {
		if err := r.findExits(); err != nil {
			return err
		}
	}
	r.begin()
	r.analyser.shared = math.MaxInt // the observer gets each step at once
	r.summary.Last, err = r.Optimizer.Record(ctx, r.made.Module, step.Request{Pipeline: r.Pipeline, Start: r.adopt, Step: func(s *step.Step) error {
		analysed, err := r.analyser.analyse(s)
		if err != nil {
			return err
		}
		versions, err := analysed.versions()
		if err != nil {
			return err
		}
		analysed.updates = r.repeat(s, versions)
		_, err = r.observer.Steps(ctx, []*measure.Step{r.enter(analysed, versions)})
		r.states.ForgetPast()
		r.loader.Retain(s.After)
		return err
	}})
	if err != nil {
		r.summary.Last = nil
	}
	return err
}

func endsEarly(call *inject.Call) bool {
	return call.Outcome.Ending != interp.Returned || call.Input.Throws()
}

// repeat makes the calls that a step can have changed, and returns the functions whose code or counts are new.
func (r *repeater) repeat(s *step.Step, edited map[string]*measure.Version) (updates []update) {
	var calls []*inject.Call
	for _, change := range s.Changes {
		name := nameOf(change)
		calls = append(calls, r.reach[name]...)
		r.chooses[name] = r.chooses[name] || edited[name] != nil && len(edited[name].Sites) > 1
	}
	if changesGlobals(s) {
		calls = r.made.Calls
	}
	strayed := len(r.strayed)
	recounted := r.call(s.After, calls)
	deletes := slices.ContainsFunc(s.Changes, func(c step.Change) bool { return c.After == nil })
	for _, change := range s.Changes {
		// A new function may be one that was called under another name.
		if name := nameOf(change); change.Before == nil && (len(r.strayed) > strayed || deletes && !recounted[name]) {
			r.unknown[name] = true
		}
	}
	for name := range edited {
		recounted[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(recounted)) {
		u := update{name: name, stale: r.unknown[name]}
		if !u.stale {
			u.Sites, u.Calls = r.total(name), r.totalCalls(name)
		}
		_, isEdited := edited[name]
		if old := r.states.Current(name); isEdited || old != nil && (old.stale != u.stale || !slices.Equal(old.counts, u.Sites) || !old.calls.Equal(u.Calls)) {
			updates = append(updates, u)
		}
	}
	return updates
}

// call makes each call once, and returns the functions that they entered before or enter now.
func (r *repeater) call(m *ir.Module, calls []*inject.Call) (entered map[string]bool) {
	callable, made := r.loader.Load(m), map[*inject.Call]bool{}
	entered = map[string]bool{}
	for _, call := range calls {
		if made[call] || r.strayed[call] {
			continue
		}
		outcome := callable.Replay(call.Input, interp.ReplayFuel(call.Outcome.Steps))
		made[call] = true
		if !outcome.Agrees(call.Outcome) {
			r.strayed[call] = true
		}
		for _, counts := range []profile.ModuleCounts{r.latest[call], outcome.Counts} {
			for name := range counts {
				entered[name], r.unknown[name] = true, r.unknown[name] || r.strayed[call]
			}
		}
		r.record(call, outcome)
	}
	return entered
}

func (r *repeater) total(name string) profile.Counts {
	sum := profile.ModuleCounts{}
	for _, call := range r.reach[name] {
		if counts := r.latest[call][name]; counts != nil {
			sum.Add(profile.ModuleCounts{name: counts}, call.Repeats)
		}
	}
	return sum[name]
}

// lostNotes name the functions that ran in the first profile and could not be followed to the end.
func (r *repeater) lostNotes(first *inject.Result) []string {
	lost := map[string]bool{}
	for name := range first.Counts() {
		if r.unknown[name] || r.input.counts[name] == nil {
			lost[name] = true
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return []string{"The passes changed what the made-up calls do, so not checked to the end: " + measure.SomeOf(lost) + "."}
}
