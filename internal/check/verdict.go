package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"weighbridge/internal/check/waiver"
	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// fault is what a step could have known of a site that is loose or off.
type fault struct {
	bounds  derive.Bounds
	because string
}

func (b *blamedStep) needsBounds() bool {
	return b.step.Misbehavior == "" && (len(b.suspects)+len(b.flows)+len(b.callSuspects) > 0 || b.auditing())
}

// giveVerdicts settles a step's suspects. It changes no state but theirs, so steps can be judged in parallel.
func (b *blamedStep) giveVerdicts(ctx context.Context) error {
	b.limits, b.waivers = map[derive.Limit][]string{}, waiver.ForStep(b.step.Step, b.lineage, b.Tolerance)
	for _, s := range b.suspects {
		if err := ctx.Err(); err != nil {
			return err
		}
		settle := b.giveVerdict
		if b.mender != nil {
			settle = b.prepareOffer
		}
		if err := settle(ctx, s); err != nil {
			return err
		}
	}
	if err := b.judgeFlows(ctx); err != nil {
		return err
	}
	if err := b.judgeCalls(ctx); err != nil {
		return err
	}
	if b.auditing() {
		return b.audit()
	}
	return nil
}

func (b *blamedStep) giveVerdict(ctx context.Context, s *suspect) error {
	found := s.finding
	found.Waived = b.waivers.Reason(s.state.Sites[s.site])
	if b.tooRare(s.state, s.site) {
		return nil
	}
	source := slices.IndexFunc(s.sources, earlier.inDoubt)
	if source >= 0 {
		found.Verdict, found.Because = finding.Inherited, fmt.Sprintf("it came from %s, which was already off", finding.Describe(s.sources[source].site))
		if s.earlierFinding = findingAmong(s.sources); !b.mayHaveWorsened(s, s.sources[source:source+1]) {
			return nil
		}
	}
	d, err := b.step.Derive(s.state.Function, s.site)
	if err != nil {
		return err
	}
	if outside := b.test(s.state, d); outside != nil {
		b.dismiss(found, *outside)
		return nil
	}
	support := d.Result.Support(d.Site)
	support.Calls = append(support.Calls, b.callsOfIdleCallers(d.Site)...)
	premises := append(b.premisesOf(d, support), s.sources...)
	cameFrom := found.Because
	b.conclude(found, s.state, &fault{d.Bounds, explain(d)})
	if because, inherited := b.inherits(found, premises, support.Calls); inherited {
		s.earlierFinding = cmp.Or(s.earlierFinding, findingAmong(premises), b.findingInCallers(support.Calls))
		worse, worsened, err := b.worsened(s, d, slices.DeleteFunc(premises, func(e earlier) bool { return !e.inDoubt() }))
		if err != nil || !worsened {
			found.Verdict, found.Derived, found.Because = finding.Inherited, nil, cmp.Or(cameFrom, because)
			return err
		}
		d, support = worse, worse.Result.Support(d.Site)
		b.conclude(found, s.state, &fault{d.Bounds, "claims before the step were off, but by too little to explain this: " + explain(d)})
	}
	if at := slices.IndexFunc(premises, func(e earlier) bool { return e.likely }); at >= 0 && found.Accuses() {
		found.Verdict, found.Derived = finding.Undetermined, nil
		found.Because = fmt.Sprintf("the counts of %s are not known, so the pass may have been handed a wrong claim", finding.Describe(premises[at].site))
	}
	if err := b.allowForNoise(s, d, premises); err != nil {
		return err
	}
	if limit := d.Result.Limit(found.Function); limit != "" && found.Verdict == finding.Undetermined {
		b.limits[limit] = append(b.limits[limit], found.Function)
	}
	found.Confirmed = b.input.Measured && s.isShown()
	return b.addEvidence(ctx, found, d, support.Rules)
}

// dismiss settles a finding whose counts lie outside its bounds.
func (b *blamedStep) dismiss(found *finding.Finding, outside finding.Outside) {
	found.Verdict, found.Because = finding.Undetermined, "the measured counts lie outside the derived bounds, which is a fault in weighbridge"
	if b.traced != nil {
		found.Because = "the counts that were worked out backwards do not fit the derived bounds, as when calls do not return"
	} else if b.input.MadeUp {
		found.Because = "the made-up calls do not fit the derived bounds, and the pass may rely on something that they break"
	} else if !b.auditing() {
		b.outside = append(b.outside, outside)
	}
}

func explain(d measure.Derivation) string {
	if d.AssumedCalls > 0 {
		return fmt.Sprintf("%s (counting %d calls of the function)", d.Result.Explain(d.Site), d.AssumedCalls)
	}
	return d.Result.Explain(d.Site)
}

// conclude gives a finding the verdict that its bounds support, short of Inherited.
func (f *follower) conclude(found *finding.Finding, s *state, fault *fault) {
	bounds, isCount := fault.bounds, found.Site.HasCounts()
	found.Verdict, found.Derived, found.Because, found.Bounds = finding.Undetermined, nil, fault.because, ranges(bounds)
	switch {
	case (bounds.Runs() || isCount) && bounds.Narrow(f.Tolerance):
		if found.Verdict, found.Derived = finding.Derivable, bounds.Ratio(); s.Counts.Relative() && !isCount {
			profile.LowestTerms(found.Derived)
		}
	case found.Kind == finding.Wrong && profile.Exceeds(bounds.Distance(found.Claimed), f.Tolerance):
		found.Verdict = finding.Impossible
	}
}

// ranges returns Finding.Bounds.
func ranges(bounds derive.Bounds) (all []finding.Range) {
	for _, share := range bounds.Shares {
		low, high := share.Floats()
		all = append(all, finding.Range{Low: low, High: high})
	}
	if bounds.Shares == nil && bounds.Total != (derive.Interval{High: derive.Unbounded}) {
		for _, count := range bounds.Counts {
			all = append(all, finding.Range{Low: float64(count.Low), High: float64(count.High)})
		}
	}
	return all
}
