package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// callDerivation is what follows for a call from the counts before the step.
type callDerivation struct {
	measure.Derivation
	call   *derive.CallBounds
	values []uint64 // those of Bounds
}

func (b *blamedStep) deriveCall(s *state, r *callRecord) (d callDerivation, err error) {
	if d.Derivation, err = b.step.DeriveCalls(s.Function); err != nil {
		return d, err
	}
	d.Site, d.call = r.site, d.Result.Call(r.site.Instr, r.kind())
	d.values = knownValues(r.named, d.call)
	d.Bounds = d.call.Over(d.values)
	return d, nil
}

// knownValues returns the values that a claim names, and then any other that is known to occur.
func knownValues(named []uint64, call *derive.CallBounds) []uint64 {
	values := slices.Clone(named)
	for _, value := range call.Listed() {
		if call.At(value).Low > 0 && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// judgeCalls settles the calls among a step's suspects.
func (b *blamedStep) judgeCalls(ctx context.Context) error {
	for _, c := range b.callSuspects {
		d, err := b.deriveCall(c.state, c.callRecord)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if b.mender != nil {
			err = b.prepareCallOffer(c, d)
		} else {
			b.suspects, err = append(b.suspects, c.suspect), b.giveCallVerdict(ctx, c, d)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *blamedStep) giveCallVerdict(ctx context.Context, c *callSuspect, d callDerivation) error {
	found, support := c.finding, d.Result.CallSupport(d.Site.Instr)
	*found = *b.describeCall(c.callRecord, d.values)
	found.Step, found.Pass, found.Waived = b.step.Index, b.step.Pass, b.waivers.Reason(d.Site)
	if outside := b.testCall(c.callRecord, d); outside != nil {
		b.dismiss(found, *outside)
		return nil
	}
	b.conclude(found, c.state, &fault{d.Bounds, d.Result.ExplainCall(d.Site.Instr)})
	if c.claim != nil && found.Verdict == finding.Undetermined {
		b.findImpossible(c, d, support)
	}
	if c.claim != nil && c.claim.Total != profile.Sum(found.Claimed) {
		found.Because += fmt.Sprintf("; its total of %d is less than the counts of its values", c.claim.Total)
	}
	b.addCallCrossing(found, c.callRecord)
	if because, inherited := b.inheritsCall(c, support); inherited {
		found.Verdict, found.Derived, found.Because = finding.Inherited, nil, because
		return nil
	}
	return b.addEvidence(ctx, found, d.Derivation, support.Rules)
}

// findImpossible tries what the bounds of the arms do not: the claim's own total, and that of all the copies of its origin.
// Each copy may be a fair guess, and yet they cannot together run more often than it did. The one furthest off is accused of that.
func (b *blamedStep) findImpossible(c *callSuspect, d callDerivation, support derive.CallSupport) {
	if !d.Site.Kind.HasCounts() {
		return
	}
	if profile.Exceeds(derive.EntryBounds(d.call.Runs).WithSlack().Distance([]uint64{c.claim.Total}), b.Tolerance) {
		c.finding.Verdict = finding.Impossible
		return
	}
	var claimed uint64
	worst := c.callRecord
	for _, in := range slices.Backward(support.Copies) {
		if r := b.states.At(in.Block.Func.Name, b.time).callAt(in.Index); r != nil && r.claim != nil && r.site.Kind.HasCounts() && r.counts != nil {
			if claimed = profile.Sum([]uint64{claimed, r.claim.Total}); r.isOff() && r.err >= worst.err {
				worst = r
			}
		}
	}
	most := derive.Interval{High: support.Shared.Plus(derive.Exactly(uint64(len(support.Copies)))).High}
	if worst == c.callRecord && profile.Exceeds(derive.EntryBounds(most).Distance([]uint64{claimed}), b.Tolerance) {
		c.finding.Verdict = finding.Impossible
		c.finding.Because += fmt.Sprintf("; and the %d copies of that together claim %d", len(support.Copies), claimed)
	}
}

// callPremises returns the sites before the step whose claims a pass would have needed for a call.
func (b *blamedStep) callPremises(c *callSuspect, support derive.CallSupport) (premises []earlier) {
	for _, in := range support.Origins {
		if r := b.states.At(in.Block.Func.Name, b.time-1).callAt(in.Index); r != nil {
			premises = append(premises, earlier{record: &r.record, site: r.site})
		}
	}
	if c.source != nil {
		premises = append(premises, earlier{record: &c.source.record, site: c.source.site})
	}
	for _, site := range support.Sites {
		premises = append(premises, b.earlier(site))
	}
	for _, call := range support.Inlined { // the inliner scales by the callee's entry count
		if callee := b.step.Before.Func(call.Instr.CalleeName()); callee != nil && callee.Defined {
			premises = append(premises, b.earlier(profile.Site{Kind: profile.Entry, Func: callee, Arms: 1}))
		}
	}
	return premises
}

// inheritsCall reports whether a call's bounds rest on claims that could not be relied on.
func (b *blamedStep) inheritsCall(c *callSuspect, support derive.CallSupport) (because string, inherited bool) {
	premises := b.callPremises(c, support)
	c.earlierFinding = findingAmong(premises)
	if c.source != nil && c.source.miscounts && c.kind() == profile.NoValues {
		return fmt.Sprintf("it came from %s, whose weights did not add up to its runs", finding.Describe(c.source.site)), true
	}
	if i := slices.IndexFunc(premises, func(e earlier) bool { return e.standing != right }); i >= 0 {
		return fmt.Sprintf("its counts follow from %s, which was already off or only an estimate", finding.Describe(premises[i].site)), true
	}
	for _, call := range support.Inlined {
		if caller := call.Instr.Block.Func.Name; call.Count.High == derive.Unbounded && b.hasDoubt(caller) {
			because, inherited = fmt.Sprintf("its counts follow from the weights of @%s, which were already off", ir.Quote(caller)), true
		} else {
			because, inherited = b.misled([]derive.Call{call})
		}
		if inherited {
			c.earlierFinding = b.findingInCallers([]derive.Call{call})
			return because, true
		}
	}
	return "", false
}

// testCall returns a description of a call whose measured counts lie outside its bounds, or nil.
func (b *blamedStep) testCall(r *callRecord, d callDerivation) *finding.Outside {
	if !b.input.Measured || r.counts == nil || d.call.Meets(r.counts) {
		return nil
	}
	outside := &finding.Outside{Step: b.step.Index, Pass: b.step.Pass, Place: finding.PlaceOf(r.site), Site: r.site.Kind}
	values := d.call.Listed()
	outside.Measured, outside.Bounds = r.counts.Over(values).Ratio(), fmt.Sprint(d.call.Over(values).Counts, " of ", d.call.Runs)
	return outside
}

func (b *blamedStep) auditCalls(s *state) error {
	for _, r := range s.calls {
		d, err := b.deriveCall(s, r)
		if err != nil {
			return err
		}
		if outside := b.testCall(r, d); outside != nil {
			b.outside = append(b.outside, *outside)
		}
		if r.counts != nil && r.counts.Runs.High > 0 {
			b.reach.Calls++
		}
	}
	return nil
}

// addCallCrossing notes if a claim makes a call hot or cold that is not, or the other way round.
func (b *blamedStep) addCallCrossing(found *finding.Finding, r *callRecord) {
	if r.claim == nil || !r.site.Kind.HasCounts() {
		return
	}
	summary, runs := profile.ReadSummary(b.input.Module), r.counts.Runs
	if summary == nil || len(summary.Detailed) == 0 {
		return
	}
	claimed := r.claim.Total
	if nearest := min(max(claimed, runs.Low), runs.High); summary.HeatOf(nearest) != summary.HeatOf(claimed) {
		found.Crosses = &finding.Crossing{
			Block: found.Block, Call: found.Instruction, Claimed: claimed, Count: nearest, Seems: summary.HeatOf(claimed), Is: summary.HeatOf(nearest),
		}
	}
}
