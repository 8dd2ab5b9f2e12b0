package claims

import (
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// deriver is one step with its results, until the carrier commits it.
type deriver struct {
	carrier *carrier
	step    *step.Step
	shared  *derive.Result
	own     map[string]*derive.Result // of the functions that have a unit to themselves
	after   map[string]*bounded
}

// derive bounds the functions that a step affects.
func (c *carrier) derive(s *step.Step) (*deriver, *measure.Step, error) {
	shared, err := derive.Step(s, c.shared)
	if err != nil {
		return nil, nil, err
	}
	d := &deriver{carrier: c, step: s, shared: shared, own: map[string]*derive.Result{}, after: map[string]*bounded{}}
	told := &measure.Step{Step: s, Deriver: d, Refreshed: c.refreshed}
	c.refreshed = nil
	for _, change := range s.Changes {
		if change.After == nil {
			told.Updates = append(told.Updates, measure.Update{Name: change.Before.Name})
		}
	}
	updates, err := d.boundAll()
	told.Updates = append(told.Updates, updates...)
	return d, told, err
}

// boundAll starts again if some equations turn out to have no solution, since those prove nothing.
func (d *deriver) boundAll() (updates []measure.Update, _ error) {
	refutations := d.refutations()
	for _, name := range d.shared.Functions() {
		if old := d.step.Before.Func(name); d.carrier.functions[name] == nil && old != nil && old.Defined {
			continue // it has no profile, or one that contradicts itself
		}
		update, err := d.bound(d.step.After.Func(name))
		if err != nil {
			return nil, err
		}
		updates = append(updates, update)
	}
	if d.refutations() > refutations {
		return d.boundAll()
	}
	return updates, nil
}

func (d *deriver) refutations() int {
	n := d.shared.Refutations()
	for _, own := range d.own {
		n += own.Refutations()
	}
	return n
}

func (d *deriver) bound(f *ir.Function) (_ measure.Update, err error) {
	c, name := d.carrier, f.Name
	if err := f.Load(); err != nil {
		return measure.Update{}, err
	}
	if c.own[name] != nil && d.own[name] == nil {
		if d.own[name], err = derive.Step(d.step, d.ownPremises(name)); err != nil {
			return measure.Update{}, err
		}
	}
	c.noteLimit(name, d.resultFor(name, 1).Limit(name))
	before, b := c.functions[name], newBounded(f, unit{})
	if b.deriver, b.result = d, d.resultFor(name, 1); before != nil {
		b.unit = before.unit
	}
	same := slices.Repeat([]int32{-1}, len(b.Sites))
	for i, site := range b.Sites {
		result := d.resultFor(name, i)
		if source, found := result.Source(site); found && before != nil && source.Func.Name == name {
			same[i] = int32(profile.IndexOfSlot(before.Sites, source.Slot))
			b.sites[i] = before.sites[same[i]] // premises keep less than bounds do
		} else {
			b.sites[i].Bounds = result.Bounds(site)
		}
	}
	b.entry = d.resultFor(name, 1).Bounds(b.Sites[0])
	if c.skip[name] && b.sites[0].Runs() {
		return measure.Update{}, errIdleReached
	}
	d.after[name] = b
	return measure.Update{Name: name, Function: b.function(), Same: same}, nil
}

func (d *deriver) ownPremises(name string) derive.Premises {
	return d.carrier.unscaled.With(map[string]*derive.Known{name: d.carrier.own[name]})
}

// resultFor returns the result that bounds a site. An entry is always in the shared unit.
func (d *deriver) resultFor(name string, site int) *derive.Result {
	if own := d.own[name]; own != nil && site > 0 {
		return own
	}
	return d.shared
}

func (d *deriver) Derive(f *measure.Function, site int) (measure.Derivation, error) {
	name := f.IR.Name
	b := d.after[name]
	derivation := measure.Derivation{Site: f.Sites[site], Bounds: b.sites[site].Bounds, Result: d.resultFor(name, site), Premises: d.carrier.shared}
	if derivation.Result != d.shared {
		derivation.Premises, derivation.AssumedCalls = d.ownPremises(name), b.assumedCalls
	}
	return derivation, nil
}

func (d *deriver) DeriveCalls(f *measure.Function) (measure.Derivation, error) {
	if own := d.own[f.IR.Name]; own != nil {
		return measure.Derivation{Result: own, Premises: d.ownPremises(f.IR.Name)}, nil
	}
	return measure.Derivation{Result: d.shared, Premises: d.carrier.shared}, nil
}

func (d *deriver) Affected() ([]string, error) { return d.shared.Functions(), nil }

// margin returns the error of a site that the rounding of the weights which its bounds rest on may cause.
func (d *deriver) margin(b *bounded, site int) (margin float64) {
	if !b.sites[site].Runs() {
		return 0
	}
	for _, rest := range d.resultFor(b.IR.Name, site).Support(b.Sites[site]).Sites {
		if owner := d.carrier.functions[rest.Func.Name]; owner != nil && owner.rounded && rest.Kind != profile.Entry {
			margin = max(margin, owner.grain(profile.IndexOfSlot(owner.Sites, rest.Slot))/float64(b.sites[site].Total.Low))
		}
	}
	return margin
}
