// Package runs gets the counts after each step by running the program or, in calls.go, made-up calls of its functions.
//
// Steps arrive in windows (stream.go). analyse.go reads from the text whose counts can have changed, and
// track.go which versions must be run. plan.go packs those into few runs, count.go makes them and
// confirms the shortcuts against a run of the whole module, and tell.go hands the steps to the observer.
package runs

import (
	"context"
	"errors"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/engine"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/carry"
	"weighbridge/internal/profile"
)

// Source is a program that has been run, with the engine that ran it.
type Source struct {
	given  *ir.Module // the input before it was measured
	input  *input
	engine engine.Engine // nil for made-up calls
}

// Open runs m, and gives it its exact profile if it has none.
func Open(ctx context.Context, m *ir.Module, runner engine.Engine) (*Source, error) {
	in, err := prepare(ctx, m, runner)
	if err != nil {
		return nil, err
	}
	return &Source{given: m, input: in, engine: runner}, nil
}

var (
	// errStubReached says that a step may have sent the program into a function that was not recorded.
	errStubReached = errors.New("a function that never ran may have been reached")
	// errBehavior ends a recording once a step has changed what the program does.
	errBehavior = errors.New("a step changed the program's behaviour")
)

// Follow is part of measure.Source. It feeds no weights.
func (s *Source) Follow(ctx context.Context, request measure.Request, observer measure.Observer) (measure.Summary, error) {
	skipIdle := !request.EveryStep
	for {
		c := s.newCounter(request, observer, skipIdle)
		err := c.run(ctx)
		again := true
		switch {
		case errors.Is(err, errStubReached):
			skipIdle, err = false, nil
		case errors.Is(err, errVaries):
			err = s.input.probeAgain(ctx, s.engine)
		case errors.Is(err, errOtherEngine):
			var remeasured *input
			if remeasured, err = prepare(ctx, s.given, s.engine); err == nil {
				s.input = remeasured
			}
		case err == nil && observer.Blames() && !s.input.unstable():
			// A program that reads the clock may only now behave differently.
			varying := s.input.varyingCalls
			err = s.input.probeAgain(ctx, s.engine)
			again = s.input.unstable() || s.input.varyingCalls != varying
		default:
			again = false
		}
		if err != nil || !again {
			return c.summary, err
		}
	}
}

// counter is one pass over a pipeline's steps.
type counter struct {
	*Source
	measure.Request
	observer  measure.Observer
	behavior  engine.Behavior // what each step must keep
	scale     claimScale
	skip      map[string]bool
	states    measure.Timeline[state]
	refreshed []*measure.Function // not yet told to the observer
	exits     *derive.Exits       // nil until the first step
	summary   measure.Summary
	symbols   *profile.Symbols
	module    *ir.Module // after the latest step that was told

	stream   *stream
	analyser analyser      // the recorder's
	latest   engine.Result // the counts after the latest step that was counted
}

func (s *Source) newCounter(request measure.Request, observer measure.Observer, skipIdle bool) *counter {
	in := s.input
	c := &counter{Source: s, Request: request, observer: observer, behavior: in.behavior, scale: scaleOf(in.module, in.counts)}
	if skipIdle && !in.unstable() {
		c.skip = map[string]bool{}
		for _, f := range in.module.Funcs() {
			if f.Defined && in.counts[f.Name] == nil && profile.Idle(f) {
				c.skip[f.Name] = true
			}
		}
	}
	return c
}

func (c *counter) run(ctx context.Context) (err error) {
	c.begin()
	c.summary.Last, err = c.follow(ctx)
	c.summary.Engine = c.engine.Name()
	if unproved, isUnproved := errors.AsType[*unprovedFailure](err); isUnproved {
		c.note(unproved.note)
		return nil
	}
	if errors.Is(err, errBehavior) {
		c.note("The steps after the one that changed the program's behaviour were not compared.")
		return nil
	}
	return err
}

func (c *counter) note(text string) { c.summary.Notes = append(c.summary.Notes, text) }

// begin tells the observer of the input.
func (c *counter) begin() {
	c.symbols, c.module = profile.NewSymbols(c.input.module), c.input.module
	in := &measure.Input{Module: c.input.module, Active: len(c.input.counts), Measured: true, MadeUp: c.engine == nil, Scale: c.scale.runs, PlusOne: c.scale.plusOne}
	for _, f := range in.Module.Funcs() {
		if !f.Defined {
			continue
		}
		s := &state{Version: measure.NewVersion(f), counts: c.input.counts[f.Name], calls: c.input.calls[f.Name]}
		for i, site := range s.Sites {
			if c.input.varies(site) {
				s.markUnstable(i)
				c.summary.Unstable = append(c.summary.Unstable, finding.PlaceOf(site))
			}
		}
		c.states.Set(f.Name, s)
		in.Functions = append(in.Functions, c.function(s))
	}
	c.summary.Notes = append(c.summary.Notes, c.input.warnings()...)
	if note := c.input.variationNote(); note != "" {
		c.note(note)
	}
	if varies := c.input.unstable() || c.input.varyingCalls != 0; varies && slices.ContainsFunc(in.Functions, func(f *measure.Function) bool { return f.CallClaims != nil }) {
		c.note(varyingCallsNote)
	}
	c.observer.Begin(in)
}

// adopt begins with the optimiser's own reading of the input. No window is under way yet.
func (c *counter) adopt(m *ir.Module) error {
	if err := m.LoadAll(); err != nil {
		return err
	}
	if err := c.reread(m); err != nil {
		return err
	}
	c.analyser.everyStep, c.analyser.current = c.EveryStep, map[string]*outline{}
	c.latest = engine.Result{Counts: profile.ModuleCounts{}, Calls: profile.ModuleCalls{}}
	for _, f := range m.Funcs() {
		if s := c.states.Current(f.Name); f.Defined {
			c.analyser.current[f.Name] = newOutline(carry.Of(f, carry.Counts{Sites: s.counts, Calls: s.calls}))
			c.latest.Counts[f.Name], c.latest.Calls[f.Name] = s.counts, s.calls
		}
	}
	return nil
}

// reread moves the states of step 0 to another reading.
func (c *counter) reread(m *ir.Module) error {
	for _, f := range m.Funcs() {
		old := c.states.Current(f.Name)
		if !f.Defined || old != nil && old.IR == f {
			continue
		}
		if old == nil || old.counts == nil {
			c.refresh(&state{Version: measure.NewVersion(f)})
			continue
		}
		reread, err := old.Reread(f)
		if err != nil {
			return err
		}
		calls := profile.Renumbered(old.calls, profile.Renumbering(old.IR, f))
		c.refresh(&state{Version: reread, counts: old.counts, calls: calls, unstable: old.unstable})
	}
	return nil
}

func (c *counter) refresh(s *state) {
	c.states.Set(s.IR.Name, s)
	c.refreshed = append(c.refreshed, c.function(s))
}

// enter takes the counts after a step, and returns what the observer is to be told of it.
func (c *counter) enter(s *analysedStep, edited map[string]*measure.Version) *measure.Step {
	c.states.Now++
	c.module = s.After
	told := &measure.Step{Step: s.Step, Deriver: &deriver{counter: c, step: s.Step, time: c.states.Now}, Refreshed: c.refreshed}
	c.refreshed = nil
	links := make(map[string]*carry.Link, len(s.edits))
	for _, e := range s.edits {
		links[e.name] = e.link
	}
	for _, u := range s.updates {
		before := c.states.Current(u.name)
		version, isEdited := edited[u.name]
		if !isEdited {
			version = before.Version
		}
		if version == nil {
			c.states.Set(u.name, nil)
			told.Updates = append(told.Updates, measure.Update{Name: u.name})
			continue
		}
		after := &state{Version: version, counts: u.Sites, calls: u.Calls, stale: u.stale}
		same := after.sameAs(before, links[u.name])
		if c.input.unstable() && !u.stale {
			c.spreadInstability(s, before, after, u.again)
		}
		c.states.Set(u.name, after)
		told.Updates = append(told.Updates, measure.Update{Name: u.name, Function: c.function(after), Same: same})
	}
	return told
}
