package check

import (
	"context"

	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/measure/witness"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// advisor says what a pass should write on the sites that one step left with no claim.
type advisor struct {
	Options
	step      *step.Step
	witnesses *witness.Step
	byClaims  map[string]*derive.Result // by function
}

func newAdvisor(s *step.Step, options Options) *advisor {
	var changed []string
	for _, change := range s.Changes {
		if change.After != nil {
			changed = append(changed, change.After.Name)
		}
	}
	return &advisor{Options: options, step: s, witnesses: witness.New(s, changed), byClaims: map[string]*derive.Result{}}
}

// advise accuses nobody: with no counts of the site, its verdict is undetermined.
func (a *advisor) advise(ctx context.Context, found *finding.Finding, site profile.Site) error {
	found.Verdict, found.Remedy, found.Because = finding.Undetermined, finding.MarkUnknown, "the step leaves it with no claim"
	if found.Waived == coldWaiver {
		return nil
	}
	determined, reached, err := a.witnesses.Determines(ctx, site, a.Tolerance)
	if err == nil && !reached {
		found.Because += ", and no made-up call reaches it"
		determined, err = a.followsFromClaims(site)
	}
	if err != nil {
		return err
	}
	if reached && (determined || !a.NoTwins) {
		if twin, exists := a.witnesses.Twin(ctx, site, derive.AnyCounts(nil), a.Tolerance); exists {
			setTwin(found, site, twin)
		}
	}
	if determined && !found.Twin {
		found.Remedy = finding.Compute
	}
	return nil
}

// followsFromClaims derives a site from the claims of its function alone, be they placeholders.
func (a *advisor) followsFromClaims(site profile.Site) (bool, error) {
	name := site.Func.Name
	if a.byClaims[name] == nil {
		alone := a.step.Before.Fork()
		for _, f := range alone.Funcs() {
			if f.Defined && f.Name != name {
				alone.SetFunc(f.Declaration())
			}
		}
		if err := alone.LoadAll(); err != nil {
			return false, err
		}
		claims, err := premise.Read(alone, premise.Options{Tolerance: a.Tolerance, Unrelated: map[string]bool{name: true}})
		if err != nil {
			return false, err
		}
		reading := claims.Functions[name]
		a.byClaims[name], err = derive.Step(a.step, derive.Lookup(func(other string) *derive.Known {
			if other == name && reading != nil && reading.Own != nil {
				return reading.Own
			}
			return &derive.Known{}
		}, derive.AssumeReturns()))
		if err != nil {
			return false, err
		}
	}
	bounds := a.byClaims[name].Bounds(site)
	return bounds.Runs() && bounds.Narrow(a.Tolerance), nil
}
