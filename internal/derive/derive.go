// Package derive works out what the counts after a step must be, given only the
// counts before it. It runs nothing and knows no pass by name.
package derive

import (
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Result holds the bounds of the sites of a step's After. It is not safe for
// concurrent use, but the results of different steps are independent.
type Result struct {
	step     *step.Step
	premises Premises
	changed  map[string]bool
}

// Reason explains the bounds of a site.
type Reason struct {
	Because string         // a clause that a person can check against the IR
	Rests   []profile.Site // the sites of the step's Before that the site came from, or that its bounds rest on
}

// Limit says why the bounds in a function are wider than its premises allow.
type Limit string

// The limits.
const (
	TooLarge      Limit = "too large"
	Contradictory Limit = "contradictory"
)

// Step derives the bounds after s from premises on s.Before.
func Step(s *step.Step, premises Premises) (*Result, error) {
	r := &Result{step: s, premises: premises, changed: map[string]bool{}}
	for _, change := range s.Changes {
		if change.After != nil {
			if err := change.After.Load(); err != nil {
				return nil, err
			}
			r.changed[change.After.Name] = true
		}
	}
	return r, nil
}

// Bounds returns the bounds of a site of the step's After.
func (r *Result) Bounds(site profile.Site) Bounds {
	known := r.premises.Of(site.Func.Name)
	if r.changed[site.Func.Name] {
		known = &Known{}
	}
	counts := make([]Interval, site.Arms)
	for i := range counts {
		counts[i] = known.At(site.Slot + i)
	}
	return boundsOf(site.Kind, counts, Interval{0, Unbounded}, known.ratio(site.Slot))
}

// Explain returns the reason for the bounds of a site of the step's After.
func (r *Result) Explain(profile.Site) Reason {
	return Reason{Because: "nothing ties it to the counts before the step"}
}

// Functions returns the names of the definitions of After whose code or counts the step may have changed, in order.
func (r *Result) Functions() []string {
	var names []string
	for _, change := range r.step.Changes {
		if change.After != nil {
			names = append(names, change.After.Name)
		}
	}
	return names
}

// Source returns the site of Before that has exactly the counts of a site of
// After, arm for arm, if there is one: the step neither made nor changed such a site.
func (r *Result) Source(site profile.Site) (source profile.Site, found bool) {
	return site, !r.changed[site.Func.Name]
}

// Limit returns what kept the named function from being solved, or "".
func (r *Result) Limit(string) Limit { return "" }

// Next returns the premises of the next step.
func (r *Result) Next() Premises {
	known := make(map[string]*Known)
	for name := range r.changed {
		known[name] = &Known{}
	}
	return r.premises.With(known)
}
