package check

import (
	"context"
	"fmt"
	"slices"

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
	return b.step.Misbehavior == "" && (len(b.suspects) > 0 || b.auditing())
}

// giveVerdicts settles a step's suspects. It changes no state but theirs, so steps can be judged in parallel.
func (b *blamedStep) giveVerdicts(ctx context.Context) error {
	for _, s := range b.suspects {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := b.giveVerdict(s); err != nil {
			return err
		}
	}
	if b.auditing() {
		return b.audit()
	}
	return nil
}

func (b *blamedStep) giveVerdict(s *suspect) error {
	found, r := s.finding, &s.state.records[s.site]
	source := slices.IndexFunc(s.sources, earlier.inDoubt)
	if b.mender == nil && b.tooRare(s.state, s.site) {
		return nil
	}
	if b.mender == nil && source >= 0 {
		found.Verdict, found.Because = finding.Inherited, fmt.Sprintf("it came from %s, which was already off", finding.Describe(s.sources[source].site))
		return nil
	}
	d, err := b.step.Derive(s.state.Function, s.site)
	if err != nil {
		return err
	}
	if outside := b.test(s.state, d); outside != nil {
		found.Verdict, found.Because = finding.Undetermined, "the measured counts lie outside the derived bounds, which is a fault in weighbridge"
		if !b.auditing() {
			b.outside = append(b.outside, *outside)
		}
		return nil
	}
	r.fault = &fault{bounds: d.Bounds, because: explain(d)}
	support := d.Result.Support(d.Site)
	premises := b.premisesOf(d, support)
	if b.mender != nil {
		if i := slices.IndexFunc(premises, func(e earlier) bool { return e.standing != right }); i >= 0 {
			r.blamed = premises[i].blamed
		}
		return nil
	}
	b.conclude(found, s.state, r.fault)
	if because, inherited := b.inherits(found, premises, support.Calls); inherited {
		found.Verdict, found.Derived, found.Because = finding.Inherited, nil, because
	}
	if limit := d.Result.Limit(found.Function); limit != "" && found.Verdict == finding.Undetermined {
		if b.limits == nil {
			b.limits = map[derive.Limit][]string{}
		}
		b.limits[limit] = append(b.limits[limit], found.Function)
	}
	return nil
}

func explain(d measure.Derivation) string {
	if d.AssumedCalls > 0 {
		return fmt.Sprintf("%s (counting %d calls of the function)", d.Result.Explain(d.Site), d.AssumedCalls)
	}
	return d.Result.Explain(d.Site)
}

// conclude gives a finding the verdict that its bounds support, short of Inherited.
func (f *follower) conclude(found *finding.Finding, s *state, fault *fault) {
	bounds, isEntry := fault.bounds, found.Site == profile.Entry
	found.Verdict, found.Because, found.Bounds = finding.Undetermined, fault.because, ranges(bounds)
	switch {
	case (bounds.Runs() || isEntry) && bounds.Narrow(f.Tolerance):
		if found.Verdict, found.Derived = finding.Derivable, bounds.Ratio(); s.Counts.Relative() && !isEntry {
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
	if bounds.Shares == nil && bounds.Total.High != derive.Unbounded {
		return []finding.Range{{Low: float64(bounds.Total.Low), High: float64(bounds.Total.High)}}
	}
	return all
}
