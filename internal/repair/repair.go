// Package repair puts the claims of an optimised module back inside the bounds that follow from its input's.
package repair

import (
	"context"
	"math"

	"weighbridge/internal/check"
	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/claims"
	"weighbridge/internal/profile"
)

// Options say what to repair. Pass is not used.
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

// Repair runs the pipeline on m, never the program, and puts the claims of the
// last module back inside the bounds that follow from m's.
func Repair(ctx context.Context, m *ir.Module, options Options) (*Result, error) {
	source, err := claims.Read(m, options.Tolerance)
	if err != nil {
		return nil, err
	}
	r := &mender{feeds: options.Feed}
	if tell := options.Progress; tell != nil {
		options.Progress = func(p check.Progress) {
			p.Findings = len(r.changes)
			tell(p)
		}
	}
	module, report, err := check.Mend(ctx, source, options.Options, r)
	if err != nil {
		return nil, err
	}
	return &Result{
		Module: module, Unprofiled: source.Empty(), Optimizer: report.Optimizer, Pipeline: report.Pipeline, Fed: options.Feed,
		Steps: len(report.Steps), Sites: report.Result.Sites, Changes: r.changes, Contradictions: report.Findings, Notes: report.Notes,
	}, nil
}

// mender is the check.Mender that keeps a list of its changes.
type mender struct {
	feeds   bool
	changes []Change
	ids     finding.IDMaker
}

func (m *mender) Begin()      { m.changes, m.ids = []Change{}, finding.NewIDMaker() }
func (m *mender) Feeds() bool { return m.feeds }

func (m *mender) Mend(offer check.Offer) []uint64 {
	change := Change{Finding: offer.Finding, Written: offer.Finding.Derived}
	if offer.Choice != nil {
		change.Written, change.Moved = offer.Choice, change.Verdict != finding.Derivable
	} else if change.Verdict != finding.Derivable {
		change.Written, change.Moved = nearest(offer.Bounds, change.Claimed), true
	}
	if !change.Site.HasCounts() {
		change.Written = profile.Fit(change.Written)
	}
	change.ID = m.ids.Next(change.Finding)
	m.changes = append(m.changes, change)
	return change.Written
}

// nearest returns the weights inside the bounds that differ least from those claimed.
// Whatever the true counts are, the error cannot grow.
func nearest(bounds derive.Bounds, claimed []uint64) []uint64 {
	if bounds.Shares == nil {
		counts := make([]uint64, len(claimed))
		for i, count := range bounds.Counts {
			counts[i] = min(max(claimed[i], count.Low), count.High)
		}
		return counts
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
