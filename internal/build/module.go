package build

import (
	"context"
	"slices"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/claims"
	"weighbridge/internal/measure/counted"
	"weighbridge/internal/profile"
	"weighbridge/internal/runlog"
)

// module is a unit with what has been learnt of it. It holds no code.
type module struct {
	*Unit
	err error

	// From the survey.
	hasCounts   bool
	lostCounts  int
	ran         []string      // its functions that ran, of those that other modules may define too
	definitions []fingerprint // of a module before the link

	handed map[fingerprint]*handover // to a module before the link, by the back ends

	// From the check.
	report   *finding.Report
	fed      bool
	executed uint64
	misses   []miss
	emitted  map[*finding.Finding]bool // something of its site is in the last module
	imported map[string]bool           // the functions whose code is emitted elsewhere
	fileOf   map[string]string         // the source of each function of a back end
	// earlier has, for findings at the start of back ends, the ones of this module that they are.
	earlier map[*finding.Finding]*finding.Finding
}

// ending is the end of a unit's recording.
type ending struct {
	last    *ir.Module
	text    string          // of last
	fed     *ir.Module      // nil unless code generation was given other weights
	counted *counted.Ending // nil without counts
}

func (m *module) readEnding(ctx context.Context) (*ending, error) {
	r, err := m.play()
	if err != nil {
		return nil, err
	}
	e := &ending{}
	if e.text, err = r.LastText(ctx); err != nil {
		return nil, err
	}
	if e.last, err = r.Optimize(ctx, nil, ""); err != nil {
		return nil, err
	}
	if e.fed, err = r.Fed(ctx); err != nil {
		return nil, err
	}
	layout, counters, err := counted.Layout(e.last)
	if err != nil || m.Stage == runlog.PreLink {
		return e, err
	}
	counts, err := m.Counts(counters)
	if m.lostCounts = counts.Lost; counts.Sums != nil {
		e.counted = counted.NewEnding(layout, counts.Sums)
	}
	return e, err
}

// survey learns what the checks of other modules need to know of one.
func (c *checker) survey(ctx context.Context, m *module) error {
	e, err := m.readEnding(ctx)
	if err != nil {
		return err
	}
	m.hasCounts = e.counted != nil
	for _, f := range e.last.Funcs() {
		switch {
		case !f.Defined:
		case m.Stage == runlog.PreLink:
			m.definitions = append(m.definitions, fingerprintOf(f))
		case m.hasCounts && isReplaceable(f) && e.counted.Counts[f.Name].Entry() > 0:
			m.ran = append(m.ran, f.Name)
		}
	}
	return nil
}

// isReplaceable reports whether the linker may take another module's definition for this one.
func isReplaceable(f *ir.Function) bool { return !ir.IsLocal(f.Linkage()) && f.Linkage() != "external" }

func (c *checker) relate() {
	for _, m := range c.modules {
		c.hasCounts, c.hasBackEnds = c.hasCounts || m.hasCounts, c.hasBackEnds || m.Stage == runlog.BackEnd
		for _, name := range m.ran {
			c.ranSomewhere[name] = true
		}
		for _, f := range m.definitions {
			c.homes[f] = append(c.homes[f], m)
		}
		m.handed, m.ran, m.definitions = map[fingerprint]*handover{}, nil, nil
	}
}

// trace follows a module's steps: with counts from its end if there are any, and otherwise by its claims alone.
func (c *checker) trace(ctx context.Context, m *module, ends counted.Counts, scale float64) (*check.Traced, error) {
	r, err := m.play()
	if err != nil {
		return nil, err
	}
	input, err := r.Input()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(input.Funcs(), func(f *ir.Function) bool { return f.Defined }) {
		return nil, ErrNoFunction
	}
	var source measure.Source
	var backwards *counted.Source
	if ends == nil {
		source, err = claims.Read(input, c.Tolerance)
	} else if backwards, err = counted.CountBackwards(ctx, r, ends, scale); err == nil {
		source = backwards
		r, err = m.play()
	}
	if err != nil {
		return nil, err
	}
	options := c.Options.Options
	options.Optimizer, options.Pipeline, options.File, options.Progress = r, m.Passes, m.File, nil
	options.Jobs, options.NoTwins, options.Audit = 1, true, false
	options.EveryStep = true // a recording cannot start over, as a source that takes shortcuts may ask it to
	traced, err := check.Trace(ctx, source, options)
	if err != nil {
		return nil, err
	}
	m.report, m.emitted, m.imported = traced.Report, map[*finding.Finding]bool{}, map[string]bool{}
	m.fileOf, m.earlier = map[string]string{}, map[*finding.Finding]*finding.Finding{}
	for _, f := range input.Funcs() {
		if f.Defined && !counted.Emitted(f) {
			m.imported[f.Name] = true
		}
	}
	c.noteInput(m, input, traced, backwards)
	return traced, nil
}

func (m *module) noteEmitted(traced *check.Traced, site profile.Site) {
	for _, found := range traced.Ancestry(site) {
		m.emitted[found] = true
	}
}
