package claims

import (
	"context"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/premise"
	"weighbridge/internal/step"
)

// carrier holds what is known about the module after the latest step.
type carrier struct {
	*Source
	skip map[string]bool

	shared derive.Premises // in the unit of the entry counts
	// own holds the counts of the functions that have a unit to themselves. They
	// are derived beside unscaled, which has the ratios of all functions and no count.
	own      map[string]*derive.Known
	unscaled derive.Premises

	functions map[string]*bounded // those that have a profile
	refreshed []*measure.Function // not yet told to the observer
	limited   map[derive.Limit]map[string]bool
}

func (s *Source) newCarrier(skip map[string]bool) *carrier {
	return &carrier{
		Source: s, skip: skip,
		own: map[string]*derive.Known{}, functions: map[string]*bounded{}, limited: map[derive.Limit]map[string]bool{},
	}
}

func (c *carrier) run(ctx context.Context, request measure.Request, observer measure.Observer) (measure.Summary, error) {
	input, err := c.begin()
	if err != nil {
		return measure.Summary{}, err
	}
	observer.Begin(input)
	take := func(s *step.Step) ([]step.Weights, error) {
		d, told, err := c.derive(s)
		if err != nil {
			return nil, err
		}
		weights, err := observer.Steps(ctx, []*measure.Step{told})
		c.commit(d)
		return weights, err
	}
	recording := step.Request{Pipeline: request.Pipeline, Skip: c.skip, Start: c.adopt}
	if request.Feed {
		recording.Feed = take
	} else {
		recording.Step = func(s *step.Step) error {
			_, err := take(s)
			return err
		}
	}
	last, err := request.Optimizer.Record(ctx, c.module, recording)
	if err != nil {
		last = nil
	}
	return measure.Summary{Last: last, Notes: slices.Concat(c.notes, c.limitNotes())}, err
}

// begin bounds the sites of the input.
func (c *carrier) begin() (*measure.Input, error) {
	c.shared = c.reading.Premises(c.module)
	c.unscaled = derive.Premises{Exits: c.shared.Exits}
	for name, reading := range c.reading.Functions {
		if reading.Own != nil {
			c.own[name] = reading.Own
		}
	}
	c.readCalls()
	still := &step.Step{Before: c.module, After: c.module}
	shared, err := derive.Step(still, c.shared)
	if err != nil {
		return nil, err
	}
	own, err := derive.Step(still, c.shared.With(c.own))
	if err != nil {
		return nil, err
	}
	input := &measure.Input{
		Module: c.module, Active: len(c.reading.Functions) - len(c.skip), PlusOne: c.reading.PlusOne, Contradictions: c.reading.Contradictions,
		Guessed: c.guessed,
	}
	var names []string
	for _, f := range c.module.Funcs() {
		if f.Defined {
			names = append(names, f.Name)
		}
		if reading := c.reading.Functions[f.Name]; reading != nil {
			b := newBounded(f, unit{assumedCalls: reading.Own.At(0).Low, rounded: reading.Rounded, sampled: reading.Sampled})
			b.sites[0].Bounds, b.entry = shared.Bounds(b.Sites[0]), own.Bounds(b.Sites[0])
			for i := 1; i < len(b.Sites); i++ {
				b.sites[i].Bounds = own.Bounds(b.Sites[i])
			}
			b.result = own
			c.functions[f.Name], input.Functions = b, append(input.Functions, b.function())
		}
	}
	c.updateUnscaled(names)
	return input, nil
}

// adopt takes up the optimiser's own reading of the input, in which a function that never ran may be a stub.
func (c *carrier) adopt(m *ir.Module) (err error) {
	if err := m.LoadAll(); err != nil {
		return err
	}
	for _, f := range m.Funcs() {
		old := c.functions[f.Name]
		if old == nil || !f.Defined || old.IR == f {
			continue
		}
		b := *old
		if c.skip[f.Name] {
			b.Version = measure.NewVersion(f)
			b.sites = b.sites[:min(len(b.sites), len(b.Sites))]
		} else if b.Version, err = old.Reread(f); err != nil {
			return err
		}
		b.result = nil
		c.renumberCalls(&b, old.IR)
		c.functions[f.Name], c.refreshed = &b, append(c.refreshed, b.function())
	}
	return nil
}

// commit makes the bounds after a step the premises of the next.
func (c *carrier) commit(d *deriver) {
	c.shared = d.shared.Next()
	for _, change := range d.step.Changes {
		if change.After == nil {
			delete(c.functions, change.Before.Name)
			delete(c.own, change.Before.Name)
		}
	}
	for name, b := range d.after {
		c.functions[name], b.deriver, b.result = b, nil, nil
		if d.own[name] == nil {
			continue
		}
		known := d.own[name].Next().Of(name)
		if c.own[name] = known; known != nil && known.Counts != nil {
			seen := premise.Unscaled(b.Sites, known)
			seen.Counts[0] = c.shared.Of(name).At(0)
			c.shared = c.shared.With(map[string]*derive.Known{name: seen})
		}
	}
	c.updateUnscaled(d.shared.Functions())
}

func (c *carrier) updateUnscaled(names []string) {
	if len(c.own) == 0 {
		return
	}
	unscaled := make(map[string]*derive.Known, len(names))
	for _, name := range names {
		unscaled[name] = &derive.Known{}
		if b := c.functions[name]; b != nil {
			unscaled[name] = premise.Unscaled(b.Sites, c.shared.Of(name))
		}
	}
	c.unscaled = c.unscaled.With(unscaled)
}
