package build

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/counted"
	"weighbridge/internal/profile"
)

var errCountsRemoved = errors.New("its counts were removed while it was being checked")

// miss is a site of the shipped code that is off.
type miss struct {
	finding     *finding.Finding // that answers for it
	function    string
	source      *finding.Source
	misplaced   float64 // executions; none for an entry, which is no branch
	claimedCold bool
	effect      finding.Effect // empty if it is not known
}

// checkShipped checks a module that became machine code.
func (c *checker) checkShipped(ctx context.Context, m *module) error {
	if !m.hasCounts {
		traced, err := c.trace(ctx, m, nil, 0)
		if err == nil {
			m.noteAllEmitted(traced, counted.Emitted)
		}
		return err
	}
	e, err := m.readEnding(ctx)
	if err != nil {
		return err
	}
	if e.counted == nil {
		return errCountsRemoved
	}
	traced, err := c.trace(ctx, m, e.counted.AsCounts(), e.counted.Scale)
	if err != nil {
		return err
	}
	shipped := cmp.Or(e.fed, e.last)
	if m.fed = e.fed != nil; m.fed {
		if e.counted.Layout, _, err = counted.Layout(shipped); err != nil {
			return err
		}
	}
	// The linker keeps one definition of an inline function, and only that can run.
	isKept := func(f *ir.Function) bool {
		return counted.Emitted(f) && (!isReplaceable(f) || e.counted.Counts[f.Name].Entry() > 0 || !c.ranSomewhere[f.Name])
	}
	e.counted.Layout = slices.DeleteFunc(e.counted.Layout, func(sites []profile.Site) bool { return !isKept(sites[0].Func) })
	m.noteAllEmitted(traced, isKept)
	c.tally(m, traced, e.counted, profile.ReadSummary(shipped))
	if !c.NoEffects && m.misses != nil {
		c.findEffects(ctx, m, shipped, e)
	}
	return nil
}

func (m *module) noteAllEmitted(traced *check.Traced, isEmitted func(*ir.Function) bool) {
	for _, f := range traced.Last.Funcs() {
		if f.Defined && isEmitted(f) {
			for _, site := range profile.Sites(f) {
				m.noteEmitted(traced, site)
			}
		}
	}
}

// tally holds each site of the shipped code against its counts.
func (c *checker) tally(m *module, traced *check.Traced, e *counted.Ending, summary *profile.Summary) {
	m.report.Result = finding.Tally{}
	var unprofiled uint64
	for _, sites := range e.Layout {
		m.report.Result.Sites += len(sites)
		for _, site := range sites {
			var ran uint64
			if site.Kind != profile.Entry {
				ran = profile.Sum(e.Of(site))
			}
			if m.executed += ran; !traced.Followed(site) {
				unprofiled += ran
			}
			err := e.Error(site)
			if !profile.Exceeds(err, c.Tolerance) {
				continue
			}
			m.report.Result.Off++
			if found := traced.Answerable(site, e.Of(site), err*float64(profile.Sum(e.Of(site)))); found != nil {
				m.emitted[found] = true
				m.misses = append(m.misses, miss{
					finding: found, function: site.Func.Name, source: finding.SourceOf(site),
					misplaced: err * float64(ran), claimedCold: isClaimedCold(site, e, summary),
				})
			}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.workload.shipped, c.workload.unprofiled = c.workload.shipped+m.executed, c.workload.unprofiled+unprofiled
}

// isClaimedCold reports whether an arm is hot by LLVM's threshold, while its claim makes it cold or a hundredth as hot.
func isClaimedCold(site profile.Site, e *counted.Ending, summary *profile.Summary) bool {
	if summary == nil {
		return false
	}
	claim, counts := profile.ClaimOf(site), e.Of(site)
	for arm, count := range counts {
		var claimed float64
		switch entry := profile.EntryClaim(site.Func); {
		case claim.Weights != nil && site.Kind == profile.Entry:
			claimed = float64(claim.Weights[0])
		case claim.Weights != nil:
			claimed = profile.Shares(claim.Weights)[arm] * float64(profile.Sum(counts)) * e.Scale
		case entry.Weights == nil || entry.Weights[0] > 0:
			return false // nothing is claimed at all
		}
		truth := float64(count) * e.Scale
		isCold := claimed <= float64(summary.ColdCount()) && 10*claimed < truth
		if count > 0 && truth >= float64(summary.HotCount()) && (isCold || 100*claimed < truth) {
			return true
		}
	}
	return false
}
