package repair

import (
	"context"
	"math"
	"slices"

	"weighbridge/internal/check"
	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Options say what to repair. Engine and Pass are not used.
type Options struct {
	check.Options
	// Feed writes the better weights into the running pipeline after each step, so that later passes decide on them.
	Feed bool
}

// Change is a claim that was replaced. Its finding names the step since which the claim had not been right.
type Change struct {
	*finding.Finding
	Written []uint64 `json:"written"`
	// Moved says that the bounds are wide, so that the claim was only moved to the nearest inside them.
	Moved bool `json:"moved"`
}

// Result is an optimised module with better weights, and how they came about.
type Result struct {
	Module     *ir.Module `json:"-"`
	Unprofiled bool       `json:"-"` // the input has no profile

	Optimizer string `json:"optimizer"`
	Pipeline  string `json:"pipeline"`
	Fed       bool   `json:"fed"`
	Steps     int    `json:"steps"`
	Sites     int    `json:"sites"` // of Module
	// Changes name the sites of Module or, where they were fed back, those after each step.
	Changes []Change `json:"changes"`
	// Contradictions are the step 0 findings of the functions that were left alone.
	Contradictions []*finding.Finding `json:"contradictions"`
	Notes          []string           `json:"notes,omitempty"`
}

// repairer makes the result of one attempt.
type repairer struct {
	Options
	*follower
	result *Result
	ids    finding.IDMaker
}

// Repair runs the pipeline on m, never the program, and puts the claims of the
// last module back inside the bounds that follow from m's.
func Repair(ctx context.Context, m *ir.Module, options Options) (*Result, error) {
	p, err := newPursuit(m, options.Options, nil)
	if err != nil {
		return nil, err
	}
	p.feed = options.Feed
	var r *repairer
	last, err := p.follow(ctx, func(f *follower) observer {
		r = &repairer{Options: options, follower: f, ids: finding.NewIDMaker(), result: &Result{
			Optimizer: options.Optimizer.Version(), Pipeline: options.Pipeline, Fed: options.Feed, Unprofiled: p.unprofiled(),
			Changes: []Change{}, Contradictions: []*finding.Finding{},
		}}
		return r.observe
	})
	if err != nil {
		return nil, err
	}
	if r.result.Sites, err = countSites(last); err != nil {
		return nil, err
	}
	r.result.Module, r.result.Notes = r.rewrite(last), r.notes()
	for _, contradiction := range p.input.Contradictions {
		found := describeContradiction(contradiction, r.tolerance)
		found.ID = r.ids.Next(found)
		r.result.Contradictions = append(r.result.Contradictions, found)
	}
	return r.result, nil
}

func (r *repairer) observe(s *step.Step, changed []*state) (weights []step.Weights) {
	r.result.Steps = s.Index
	for _, next := range changed {
		if r.Feed {
			weights = append(weights, r.mend(next, next.sites)...)
		}
	}
	if r.Progress != nil {
		r.Progress(r.progress(s, len(r.result.Changes)))
	}
	return weights
}

// rewrite returns a fork of the last module with the claims that are still to be mended.
func (r *repairer) rewrite(last *ir.Module) *ir.Module {
	repaired := last.Fork()
	for _, fn := range last.Funcs() {
		s := r.states[fn.Name]
		if s == nil || !fn.Defined || !slices.ContainsFunc(s.records, func(r record) bool { return r.mendable() }) {
			continue
		}
		fn = fn.Clone()
		sites := profile.Sites(fn)
		if r.skip[fn.Name] {
			sites = sites[:1] // the recorded body may be a stub
		} else if !sameSites(sites, s.sites) {
			continue
		}
		for _, w := range r.mend(s, sites) {
			profile.SetClaim(w.Site, w.Claim)
		}
		repaired.SetFunc(fn)
	}
	return repaired
}

// mend returns better claims for a function's sites, and enters them into its records.
func (r *repairer) mend(s *state, sites []profile.Site) (weights []step.Weights) {
	if !r.Watches(s.name()) {
		return nil
	}
	for i, site := range sites {
		rec := &s.records[i]
		if !rec.mendable() || s.executions(rec) < float64(r.MinCount) {
			continue
		}
		change := Change{Finding: s.describe(site, rec, r.tolerance)}
		if rec.bounds.Narrow(r.tolerance) {
			if change.Written = rec.bounds.Ratio(); s.rounded && i > 0 {
				profile.LowestTerms(change.Written)
			}
		} else {
			change.Written, change.Moved = nearest(rec.bounds, rec.claim.Weights), true
		}
		if i > 0 {
			change.Written = profile.Fit(change.Written)
		}
		change.ID = r.ids.Next(change.Finding)
		r.result.Changes = append(r.result.Changes, change)
		rec.claim = profile.Claim{Kind: profile.Weights, Weights: change.Written}
		rec.standing = min(r.judge(rec), unsure)
		weights = append(weights, step.Weights{Site: site, Claim: rec.claim})
	}
	return weights
}

// nearest returns the weights inside the bounds that differ least from those claimed.
// Whatever the true counts are, the error cannot grow.
func nearest(bounds derive.Bounds, claimed []uint64) []uint64 {
	if bounds.Shares == nil {
		return []uint64{min(max(claimed[0], bounds.Total.Low), bounds.Total.High)}
	}
	shares, excess := profile.Shares(claimed), -1.0
	for i, share := range bounds.Shares {
		low, high := share.Floats()
		shares[i] = min(max(shares[i], low), high)
		excess += shares[i]
	}
	// What clamping added or took is made up by the arms that have room, each by the same part of it.
	room, allRoom := make([]float64, len(shares)), 0.0
	for i, share := range bounds.Shares {
		low, high := share.Floats()
		if room[i] = high - shares[i]; excess > 0 {
			room[i] = shares[i] - low
		}
		allRoom += room[i]
	}
	const scale = 1_000_000
	weights := make([]uint64, len(shares))
	for i := range shares {
		if allRoom > 0 {
			shares[i] -= excess * room[i] / allRoom
		}
		weights[i] = uint64(math.Round(max(shares[i], 0) * scale))
	}
	profile.LowestTerms(weights)
	return weights
}
