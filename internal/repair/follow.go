// Package repair follows a profile through a pipeline without running the program.
//
// The premises are the input's claims, carried from step to step as bounds and
// never read again from later weights. [Check] reports the claims that leave
// those bounds, and [Repair] puts them back.
package repair

import (
	"context"
	"errors"
	"fmt"

	"weighbridge/internal/check"
	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// ErrNoProfile says that no function of the input has an entry count or measured weights.
var ErrNoProfile = errors.New("there is no profile")

// errIdleReached says that a step sent the program into a function that was not recorded.
var errIdleReached = errors.New("a function that never ran was reached")

// follower holds what is known about the module after the latest step.
type follower struct {
	tolerance float64
	input     *premise.Profile
	skip      map[string]bool

	shared derive.Premises // in the unit of the entry counts
	// own holds the counts of the functions that have a unit to themselves. They
	// are derived beside blind, which has the ratios of all functions and no count.
	own   map[string]*derive.Known
	blind derive.Premises

	states  map[string]*state // of the functions that have a profile
	limited map[derive.Limit]map[string]bool
}

// observer is told of each step, and of the functions whose states it replaced. It returns weights to feed back.
type observer func(s *step.Step, changed []*state) []step.Weights

// pursuit is one pipeline on one module, with the reading of its profile.
type pursuit struct {
	check.Options
	module *ir.Module
	input  *premise.Profile
	feed   bool
}

func newPursuit(m *ir.Module, options check.Options, unrelated map[string]bool) (*pursuit, error) {
	if err := m.LoadAll(); err != nil {
		return nil, err
	}
	input, err := premise.Read(m, premise.Options{Tolerance: options.Tolerance, Unrelated: unrelated})
	if err != nil {
		return nil, err
	}
	return &pursuit{Options: options, module: m, input: input}, nil
}

func (p *pursuit) unprofiled() bool { return len(p.input.Functions)+len(p.input.Contradictions) == 0 }

// follow records the pipeline and returns its last module. begin is called before each attempt.
func (p *pursuit) follow(ctx context.Context, begin func(*follower) observer) (*ir.Module, error) {
	idle := map[string]bool{}
	for name, reading := range p.input.Functions {
		if reading.Known == nil && !p.EveryStep {
			idle[name] = true
		}
	}
	last, err := p.attempt(ctx, idle, begin)
	if errors.Is(err, errIdleReached) {
		return p.attempt(ctx, nil, begin)
	}
	return last, err
}

func (p *pursuit) attempt(ctx context.Context, skip map[string]bool, begin func(*follower) observer) (*ir.Module, error) {
	f := &follower{
		tolerance: p.Tolerance, input: p.input, skip: skip,
		own: map[string]*derive.Known{}, states: map[string]*state{}, limited: map[derive.Limit]map[string]bool{},
	}
	observe := begin(f)
	request := step.Request{Pipeline: p.Pipeline, Skip: skip, Start: func(m *ir.Module) error { return f.start(p.module, m) }}
	take := func(s *step.Step) ([]step.Weights, error) {
		changed, err := f.advance(s)
		if err != nil {
			return nil, err
		}
		return observe(s, changed), ctx.Err()
	}
	if p.feed {
		request.Feed = take
	} else {
		request.Step = func(s *step.Step) error {
			_, err := take(s)
			return err
		}
	}
	return p.Optimizer.Record(ctx, p.module, request)
}

// start takes up the optimiser's own reading of the input.
func (f *follower) start(input, m *ir.Module) error {
	if err := m.LoadAll(); err != nil {
		return err
	}
	f.shared = f.input.Premises(m)
	for name, reading := range f.input.Functions {
		if reading.Own != nil {
			f.own[name] = reading.Own
		}
		if fn := m.Func(name); fn != nil && fn.Defined && !f.skip[name] && !sameSites(profile.Sites(fn), profile.Sites(input.Func(name))) {
			return fmt.Errorf("the optimiser changed the sites of @%s while reading it: pass the input through its `opt -S` first", ir.Quote(name))
		}
	}
	still := &step.Step{Before: m, After: m}
	shared, err := derive.Step(still, f.shared)
	if err != nil {
		return err
	}
	own, err := derive.Step(still, f.shared.With(f.own))
	if err != nil {
		return err
	}
	f.blind = derive.Premises{Exits: f.shared.Exits}
	var names []string
	for _, fn := range m.Funcs() {
		if !fn.Defined {
			continue
		}
		names = append(names, fn.Name)
		if reading := f.input.Functions[fn.Name]; reading != nil {
			f.states[fn.Name] = f.firstState(fn, reading, shared, own)
		}
	}
	f.updateBlind(names)
	return nil
}

func sameSites(a, b []profile.Site) bool {
	return len(a) == len(b) && profile.Slots(a) == profile.Slots(b)
}

// advance derives one step and returns the new states.
func (f *follower) advance(s *step.Step) ([]*state, error) {
	shared, err := derive.Step(s, f.shared)
	if err != nil {
		return nil, err
	}
	var changed []*state
	names, own := shared.Functions(), map[string]*derive.Known{}
	for _, name := range names {
		fn, result := s.After.Func(name), shared
		if old := s.Before.Func(name); f.states[name] == nil && old != nil && old.Defined {
			continue // it has no profile, or one that contradicts itself
		}
		if err := fn.Load(); err != nil {
			return nil, err
		}
		if known := f.own[name]; known != nil {
			if result, err = derive.Step(s, f.blind.With(map[string]*derive.Known{name: known})); err != nil {
				return nil, err
			}
			own[name] = result.Next().Of(name)
		}
		f.noteLimit(name, result.Limit(name))
		next := f.nextState(s, fn, shared, result)
		if f.skip[name] && next.records[0].bounds.Runs() {
			return nil, errIdleReached
		}
		changed = append(changed, next)
	}
	f.shared = shared.Next()
	f.commit(s, changed, own)
	f.updateBlind(names)
	return changed, nil
}

func (f *follower) commit(s *step.Step, changed []*state, own map[string]*derive.Known) {
	for _, change := range s.Changes {
		if change.After == nil {
			delete(f.states, change.Before.Name)
			delete(f.own, change.Before.Name)
		}
	}
	for _, next := range changed {
		name := next.name()
		f.states[name] = next
		known, isOwn := own[name]
		if !isOwn {
			continue
		}
		if f.own[name] = known; known != nil && known.Counts != nil {
			seen := premise.Unscaled(next.sites, known)
			seen.Counts[0] = f.shared.Of(name).At(0)
			f.shared = f.shared.With(map[string]*derive.Known{name: seen})
		}
	}
}

func (f *follower) updateBlind(names []string) {
	if len(f.own) == 0 {
		return
	}
	unscaled := make(map[string]*derive.Known, len(names))
	for _, name := range names {
		unscaled[name] = &derive.Known{}
		if state := f.states[name]; state != nil {
			unscaled[name] = premise.Unscaled(state.sites, f.shared.Of(name))
		}
	}
	f.blind = f.blind.With(unscaled)
}

func (f *follower) noteLimit(name string, limit derive.Limit) {
	if limit == "" {
		return
	}
	if f.limited[limit] == nil {
		f.limited[limit] = map[string]bool{}
	}
	f.limited[limit][name] = true
}
