package counted

import (
	"cmp"
	"context"
	"errors"
	"math"

	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/measure"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Engine stands for the engine in a report whose counts come from a log.
const Engine = "log"

// Source is a recorded pipeline with the counts of each step. It follows another playing of the same recording.
type Source struct {
	*tape
	scale   float64
	plusOne bool
}

// CountBackwards plays a recording to its end, and works out the counts of all its steps from those of its last module.
// For the scale, see Ending.
func CountBackwards(ctx context.Context, r *record.Recording, ends Counts, scale float64) (*Source, error) {
	input, err := r.Input()
	if err == nil {
		err = input.LoadAll()
	}
	if err != nil {
		return nil, err
	}
	s := &Source{tape: newTape(input, r.Idle), scale: scale, plusOne: premise.IsPlusOne(input)}
	const stepsAtOnce = 32
	var steps []*step.Step
	err = r.Steps(ctx, step.Request{Step: func(next *step.Step) error {
		if steps = append(steps, next); len(steps) < stepsAtOnce {
			return nil
		}
		defer func() { steps = nil }()
		return s.addAll(steps)
	}})
	if err := cmp.Or(err, s.addAll(steps)); err != nil {
		return nil, err
	}
	s.solve(ends, scale, s.plusOne)
	return s, nil
}

// AtInput returns the counts of a function of the input, or nil if it is a stub there.
func (s *Source) AtInput(name string) []Count {
	if s.first[name] == nil || s.idle[name] {
		return nil
	}
	return s.counts(s.first[name].vars)
}

// runs is the scale if that is whole. Otherwise no count is on the scale of the entry counts, and it is 1.
func (s *Source) runs() uint64 {
	if s.scale != math.Trunc(s.scale) {
		return 1
	}
	return uint64(s.scale)
}

// telling is one pass over the steps.
type telling struct {
	*Source
	observer measure.Observer
	premises derive.Premises
	told     map[string]*measure.Function
	steps    int
}

// Follow is part of measure.Source. The request's optimiser must be the recording.
func (s *Source) Follow(ctx context.Context, request measure.Request, observer measure.Observer) (measure.Summary, error) {
	t := &telling{Source: s, observer: observer, told: map[string]*measure.Function{}}
	last, err := request.Optimizer.Record(ctx, nil, step.Request{Start: t.begin, Step: func(next *step.Step) error { return t.step(ctx, next) }})
	return measure.Summary{Last: last, Engine: Engine}, err
}

func (t *telling) begin(m *ir.Module) error {
	if err := m.LoadAll(); err != nil {
		return err
	}
	input := &measure.Input{Module: m, Measured: true, Scale: t.runs(), PlusOne: t.plusOne}
	known := map[string]*derive.Known{}
	for _, f := range m.Funcs() {
		if f.Defined {
			t.told[f.Name], known[f.Name] = t.function(f, t.first[f.Name])
			input.Functions = append(input.Functions, t.told[f.Name])
		}
	}
	t.premises, input.Active = derive.Premises{}.With(known), len(input.Functions)-len(t.idle)
	t.observer.Begin(input)
	var err error
	t.premises.Exits, err = derive.FindExits(m, t.premises)
	return err
}

// function returns a version for the follower, and what a pass could have known of it.
func (t *telling) function(f *ir.Function, v *version) (*measure.Function, *derive.Known) {
	read := measure.NewVersion(f)
	c := &worked{sites: read.Sites, scale: t.scale, bases: make([]Basis, len(read.Sites))}
	fn := &measure.Function{Version: read, Counts: c, Inferred: make([]measure.Inference, len(read.Sites))}
	counts := t.counts(v.vars)
	c.counts, _ = Numbers(counts)
	known := derive.KnownOf(c.counts, t.runs())
	for i, site := range read.Sites {
		for slot := site.Slot; slot < site.Slot+site.Arms; slot++ {
			if c.bases[i] = max(c.bases[i], counts[slot].Basis); counts[slot].Basis > Profile || i > 0 && read.Claims[i].Kind == profile.Expected {
				known.Counts[slot] = derive.Interval{High: derive.Unbounded}
			}
		}
		fn.Inferred[i] = inferences[c.bases[i]]
	}
	if c.Total(0).High == 0 {
		return fn, nil
	}
	return fn, known
}

var inferences = [...]measure.Inference{Run: measure.FromRun, Profile: measure.FromProfile, Claim: measure.Likely, Nothing: measure.Likely}

func (t *telling) step(ctx context.Context, s *step.Step) error {
	if t.steps == len(t.changes) {
		return errors.New("the recording is not the one that was counted backwards")
	}
	told := &measure.Step{Step: s, Deriver: &deriver{step: s, premises: t.premises}}
	known := map[string]*derive.Known{}
	for _, c := range t.changes[t.steps] {
		update := measure.Update{Name: c.name, Same: c.same}
		if known[c.name] = nil; c.after != nil {
			if err := t.refresh(told, c.name); err != nil {
				return err
			}
			f := s.After.Func(c.name)
			if err := f.Load(); err != nil {
				return err
			}
			update.Function, known[c.name] = t.function(f, c.after)
		}
		t.told[c.name], told.Updates = update.Function, append(told.Updates, update)
	}
	t.steps++
	t.premises = t.premises.With(known)
	_, err := t.observer.Steps(ctx, []*measure.Step{told})
	return err
}

// refresh tells of a function as it is before a step. The steps that changed only its code were not worth reading.
func (t *telling) refresh(s *measure.Step, name string) error {
	old, f := t.told[name], s.Before.Func(name)
	if old == nil || f == nil || old.IR == f || !f.Defined {
		return nil
	}
	if err := f.Load(); err != nil {
		return err
	}
	fresh := *old
	fresh.Version = measure.NewVersion(f)
	s.Refreshed = append(s.Refreshed, &fresh)
	return nil
}

// deriver derives one step from the counts before it, when it is first asked.
type deriver struct {
	step     *step.Step
	premises derive.Premises
	result   *derive.Result
}

func (d *deriver) Affected() (names []string, err error) {
	if d.result == nil {
		if d.result, err = derive.Step(d.step, d.premises); err != nil {
			return nil, err
		}
	}
	return d.result.Functions(), nil
}

func (d *deriver) Derive(f *measure.Function, site int) (measure.Derivation, error) {
	if _, err := d.Affected(); err != nil {
		return measure.Derivation{}, err
	}
	return measure.Derivation{Site: f.Sites[site], Bounds: d.result.Bounds(f.Sites[site]), Result: d.result, Premises: d.premises}, nil
}

func (d *deriver) DeriveCalls(*measure.Function) (measure.Derivation, error) {
	_, err := d.Affected()
	return measure.Derivation{Result: d.result, Premises: d.premises}, err
}

// worked is the measure.Counts that were worked out backwards. A claim is taken to be right where they are not known.
type worked struct {
	sites  []profile.Site
	counts profile.Counts
	bases  []Basis // by site
	scale  float64
}

func (w *worked) Total(site int) derive.Interval {
	if w.bases[site] == Nothing {
		return derive.Interval{High: derive.Unbounded}
	}
	return derive.Exactly(profile.Sum(w.counts.Of(w.sites[site])))
}

func (w *worked) Bounds(site int) derive.Bounds {
	if w.bases[site] > Profile {
		return derive.OpenBounds(w.sites[site])
	}
	return derive.ExactBounds(w.sites[site].Kind, w.counts.Of(w.sites[site]))
}

func (w *worked) Error(site int, weights []uint64) (least, most float64) {
	if w.bases[site] == Nothing {
		return 0, 0
	}
	counts := w.counts.Of(w.sites[site])
	if site == 0 {
		counts = []uint64{scaled(counts[0], w.scale)}
	}
	err := profile.Error(profile.Claim{Weights: weights}, counts)
	if site == 0 && w.scale != math.Trunc(w.scale) {
		return 0, err // the workload has another length, which need not be so much in each function
	}
	return err, err
}

func (w *worked) Executions(site int, claim profile.Claim) float64 {
	executions := float64(w.Total(site).Low)
	if site == 0 && claim.Kind == profile.Weights {
		return max(executions, float64(claim.Weights[0])/w.scale)
	}
	return executions
}

func (w *worked) Narrow(site int, _ float64) bool  { return w.bases[site] != Nothing }
func (w *worked) Observed() (profile.Counts, bool) { return w.counts, true }
func (*worked) Margin(int) float64                 { return 0 }
func (*worked) Relative() bool                     { return false }
