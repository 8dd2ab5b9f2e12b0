package runs

import (
	"weighbridge/internal/derive"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// deriver derives one step from the counts before it, when it is first asked.
type deriver struct {
	*counter
	step   *step.Step
	time   int // of the states after the step
	result *derive.Result
}

func (d *deriver) premises() derive.Premises { return derive.Lookup(d.known, d.exits) }

func (d *deriver) solve() (err error) {
	if d.result == nil {
		d.result, err = derive.Step(d.step, d.premises())
	}
	return err
}

func (d *deriver) Derive(f *measure.Function, site int) (measure.Derivation, error) {
	if err := d.solve(); err != nil {
		return measure.Derivation{}, err
	}
	return measure.Derivation{Site: f.Sites[site], Bounds: d.result.Bounds(f.Sites[site]), Result: d.result, Premises: d.premises()}, nil
}

func (d *deriver) DeriveCalls(*measure.Function) (measure.Derivation, error) {
	err := d.solve()
	return measure.Derivation{Result: d.result, Premises: d.premises()}, err
}

func (d *deriver) Affected() ([]string, error) {
	if err := d.solve(); err != nil {
		return nil, err
	}
	return d.result.Functions(), nil
}

// known returns the premises on a function: its counts, on the scale
// of the profile. A pass cannot know those of a site that only has a hint.
func (d *deriver) known(name string) *derive.Known {
	s := d.states.At(name, d.time-1)
	switch {
	case s == nil:
		return nil
	case s.stale || s.unstable != nil:
		return &derive.Known{}
	}
	s.readPremises.Do(func() { s.premises = d.knownOf(s) })
	return s.premises
}

func (d *deriver) knownOf(s *state) *derive.Known {
	known := derive.KnownOf(s.counts, d.scale.runs)
	if known != nil {
		known.Calls = d.callPremises(d.step.Before, s)
	}
	for i, site := range s.Sites {
		if known != nil && s.Claims[i].Kind == profile.Expected {
			for arm := range site.Arms {
				known.Counts[site.Slot+arm] = derive.Interval{High: derive.Unbounded}
			}
		}
	}
	return known
}

// findExits works out from the input's counts which calls did not return.
func (c *counter) findExits() (err error) {
	known := func(name string) *derive.Known { return derive.KnownOf(c.input.counts[name], 1) }
	if c.input.unstable() {
		known = func(string) *derive.Known { return &derive.Known{} }
	}
	c.exits, err = derive.FindExits(c.input.module, derive.Lookup(known, nil))
	return err
}
