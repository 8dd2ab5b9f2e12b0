package check

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Judge gives a finding the verdict that its bounds support, short of Inherited,
// and sets Bounds, Derived and Because. An entry's claim must be on the scale of the bounds.
func Judge(f *finding.Finding, bounds derive.Bounds, because string, tolerance float64) {
	f.Verdict, f.Because, f.Bounds = finding.Undetermined, because, nil
	for _, share := range bounds.Shares {
		low, high := share.Floats()
		f.Bounds = append(f.Bounds, finding.Range{Low: low, High: high})
	}
	if bounds.Shares == nil && bounds.Total.High != derive.Unbounded {
		f.Bounds = []finding.Range{{Low: float64(bounds.Total.Low), High: float64(bounds.Total.High)}}
	}
	switch {
	case (bounds.Runs() || f.Site == profile.Entry) && bounds.Narrow(tolerance):
		f.Verdict, f.Derived = finding.Derivable, bounds.Ratio()
	case f.Kind == finding.Wrong && profile.Exceeds(bounds.Distance(f.Claimed), tolerance):
		f.Verdict = finding.Impossible
	}
}

// hearing is what deriving one step added to the report.
type hearing struct {
	limits  map[derive.Limit][]string // the functions that were not solved
	outside []finding.Outside
	reach   finding.Reach
}

// giveVerdicts settles the findings of a window's steps. One that came from an
// off site is Inherited already. The ledger holds the states around each step, and does not change meanwhile.
func (c *checker) giveVerdicts(ctx context.Context, trials []*trial) error {
	if c.exits == nil {
		var err error
		first := func(name string) *derive.Known { return derive.KnownOf(c.input.counts[name], 1) }
		if c.input.unstable() {
			first = func(string) *derive.Known { return &derive.Known{} }
		}
		if c.exits, err = derive.FindExits(c.input.module, derive.Lookup(first, nil)); err != nil {
			return err
		}
	}
	hearings := make([]hearing, len(trials))
	recounted := c.recountedAt()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(c.Jobs)
	for i, t := range trials {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				hearings[i], err = c.hear(t, recounted[t.time])
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, h := range hearings {
		c.enter(trials[i], h)
	}
	return nil
}

// hear derives one step, if anything depends on it.
func (c *checker) hear(t *trial, recounted []string) (h hearing, err error) {
	open := slices.DeleteFunc(slices.Clone(t.charges), func(ch charge) bool { return ch.finding.Verdict != "" })
	if len(open) == 0 && !c.Audit || len(t.charges) == 1 && t.charges[0].finding.Kind == finding.Behavior {
		return h, nil
	}
	result, err := derive.Step(t.step, derive.Lookup(func(name string) *derive.Known { return c.known(name, t.time-1) }, c.exits))
	if err != nil {
		return h, err
	}
	h.limits = make(map[derive.Limit][]string)
	for _, ch := range open {
		if outside := c.judge(t, result, ch); outside != nil && !c.Audit {
			h.outside = append(h.outside, *outside)
		}
		if limit := result.Limit(ch.site.Func.Name); limit != "" && ch.finding.Verdict == finding.Undetermined {
			h.limits[limit] = append(h.limits[limit], ch.site.Func.Name)
		}
	}
	if c.Audit {
		c.audit(&h, t, result, recounted)
	}
	return h, nil
}

// known returns the premises on a function at a time: its counts, on the scale
// of the profile. A pass cannot know those of a site that only has a hint.
func (c *checker) known(name string, time int) *derive.Known {
	state := c.ledger.at(name, time)
	switch {
	case state == nil:
		return nil
	case !state.known() || slices.ContainsFunc(state.standings, func(s standing) bool { return s.unstable }):
		return &derive.Known{}
	}
	known := derive.KnownOf(state.counts, c.scale.runs)
	for i, site := range state.sites {
		if known != nil && state.claims[i].Kind == profile.Expected {
			for arm := range site.Arms {
				known.Counts[site.Slot+arm] = derive.Interval{High: derive.Unbounded}
			}
		}
	}
	return known
}

// judge gives one finding its verdict. It returns the site if its counts lie outside their bounds.
func (c *checker) judge(t *trial, result *derive.Result, ch charge) *finding.Outside {
	f, bounds := ch.finding, result.Bounds(ch.site)
	if outside := c.test(t, ch.site, f.Measured, bounds); outside != nil {
		f.Verdict, f.Because = finding.Undetermined, "the measured counts lie outside the derived bounds, which is a fault in weighbridge"
		return outside
	}
	Judge(f, bounds, result.Explain(ch.site), c.Tolerance)
	if because, inherited := c.inherits(ch.site, result.Support(ch.site), t.time-1); inherited {
		f.Verdict, f.Derived, f.Because = finding.Inherited, nil, because
	}
	return nil
}

// inherits reports whether the reason for a site's bounds rests on claims that were already off at a time.
func (c *checker) inherits(judged profile.Site, reason derive.Support, time int) (because string, inherited bool) {
	// Shares that follow from one function alone are the same whatever its entry count.
	scaleFree := judged.Kind != profile.Entry && !slices.ContainsFunc(reason.Sites, func(site profile.Site) bool { return site.Func.Name != judged.Func.Name })
	for _, site := range reason.Sites {
		if scaleFree && site.Kind == profile.Entry {
			continue
		}
		if state := c.ledger.at(site.Func.Name, time); state.known() && state.standings[profile.IndexOfSlot(state.sites, site.Slot)].suspect {
			return fmt.Sprintf("its weights follow from %s, which was already off", finding.Describe(site)), true
		}
	}
	return Misled(reason.Calls, func(caller string) bool {
		state := c.ledger.at(caller, time)
		return state.known() && state.off > 0
	}, c.Tolerance)
}

// test returns a description of a site whose measured counts lie outside its bounds, or nil.
func (c *checker) test(t *trial, site profile.Site, measured []uint64, bounds derive.Bounds) *finding.Outside {
	scaled := slices.Clone(measured)
	for i, n := range scaled {
		var overflow uint64
		if overflow, scaled[i] = bits.Mul64(n, c.scale.runs); overflow > 0 {
			return nil
		}
	}
	if bounds.Contains(scaled) {
		return nil
	}
	return &finding.Outside{Step: t.step.Index, Pass: t.step.Pass, Place: finding.PlaceOf(site), Site: site.Kind, Measured: scaled, Bounds: fmt.Sprint(bounds.Counts)}
}

// enter adds a hearing to the report.
func (c *checker) enter(t *trial, h hearing) {
	c.report.Unsound += len(h.outside)
	c.enterAudit(t, h)
	for _, name := range h.limits[derive.TooLarge] {
		c.noteOnce(fmt.Sprintf("@%s is too large to derive its counts after %s, so some findings there are undetermined.", ir.Quote(name), t.step.Pass))
	}
	for _, name := range h.limits[derive.Contradictory] {
		c.noteOnce(fmt.Sprintf("The counts of @%s could not be followed through %s, so some findings there are undetermined.", ir.Quote(name), t.step.Pass))
	}
}

func (c *checker) noteOnce(text string) {
	if !slices.Contains(c.report.Notes, text) {
		c.note(text)
	}
}
