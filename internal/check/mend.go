package check

import (
	"context"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Mender chooses better claims for the sites that the follower offers it.
type Mender interface {
	// Begin is called before the first offer, and again if the source starts over.
	Begin()
	// Feeds reports whether claims are to go into the running pipeline after each step, and not only into the last module.
	Feeds() bool
	// Mend returns the weights for a site, or its entry count.
	Mend(Offer) []uint64
}

// Offer is a site whose bounds give a better claim than it has.
type Offer struct {
	// Finding names the step since which the claim has not been right. It has no ID.
	Finding *finding.Finding
	Bounds  derive.Bounds
}

// Mend follows the pipeline as Run does, and returns its last module with the mender's
// claims. The source must run nothing. The report's findings are those of the input alone.
func Mend(ctx context.Context, source measure.Source, options Options, mender Mender) (*ir.Module, *finding.Report, error) {
	f := newFollower(options)
	f.mender = mender
	last, err := f.follow(ctx, source)
	if err != nil {
		return nil, nil, err
	}
	mended := last.Fork()
	for _, fn := range last.Funcs() {
		s := f.states.Current(fn.Name)
		if !fn.Defined || !s.known() {
			continue
		}
		if weights := f.offer(s); weights != nil {
			fn = fn.Clone()
			sites := profile.Sites(fn)
			for _, w := range weights {
				profile.SetClaim(sites[profile.IndexOfSlot(sites, w.Site.Slot)], w.Claim)
			}
			mended.SetFunc(fn)
		}
	}
	return mended, f.report, nil
}

// feed returns better claims for the functions that a step changed.
func (f *follower) feed(b *blamedStep) (weights []step.Weights) {
	for _, update := range b.step.Updates {
		if s := f.states.Current(update.Name); s.known() {
			weights = append(weights, f.offer(s)...)
		}
	}
	return weights
}

// offer returns the mender's claims for a function, and enters them into its state.
func (f *follower) offer(s *state) (weights []step.Weights) {
	if !f.scope.Watches(s.IR.Name) {
		return nil
	}
	for i := range s.records {
		r := &s.records[i]
		if !s.mendable(i) || r.fault == nil || f.tooRare(s, i) {
			continue
		}
		found := s.describe(i)
		f.conclude(found, s, r.fault)
		if weights == nil {
			s.claims = slices.Clone(s.claims)
		}
		s.claims[i] = profile.Claim{Kind: profile.Weights, Weights: f.mender.Mend(Offer{found, r.fault.bounds})}
		r.standing = min(f.judge(s, i).standing, unsure)
		weights = append(weights, step.Weights{Site: s.Sites[i], Claim: s.claims[i]})
	}
	return weights
}
