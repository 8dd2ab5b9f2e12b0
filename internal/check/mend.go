package check

import (
	"context"
	"fmt"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/witness"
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
	// Choice, if set, stands for the bounds: the claim that suits a block's frequency, or a loop's trips.
	Choice []uint64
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
		weights, err := f.offer(ctx, s)
		if err != nil {
			return nil, nil, err
		}
		if weights != nil {
			fn = fn.Clone()
			sites := profile.Sites(fn)
			for _, w := range weights {
				profile.SetClaim(sites[profile.IndexOfSlot(sites, w.Site.Slot)], w.Claim)
			}
		}
		mended.SetFunc(f.mendTrips(s, fn))
		if err := f.mendCalls(ctx, mended, s); err != nil {
			return nil, nil, err
		}
	}
	if f.unproven > 0 {
		f.note(fmt.Sprintf("Sites left alone because their bounds rest on assumed rules that no made-up call confirmed: %d.", f.unproven))
	}
	return mended, f.report, nil
}

// prepareOffer notes the bounds of a site that is not right, with what vouches for them and who is to blame.
func (b *blamedStep) prepareOffer(_ context.Context, s *suspect) error {
	d, err := b.step.Derive(s.state.Function, s.site)
	if err != nil {
		return err
	}
	r, support := &s.state.records[s.site], d.Result.Support(d.Site)
	premises := slices.DeleteFunc(b.premisesOf(d, support), func(e earlier) bool { return e.standing == right })
	if r.proof, err = b.newProof(d, support.Rules); err != nil {
		return err
	}
	for _, e := range premises {
		r.proof.restOn(e.proof)
	}
	if r.standing < loose {
		return nil
	}
	if r.fault = (&fault{d.Bounds, explain(d)}); len(premises) > 0 {
		r.blamed = premises[0].blamed
	}
	return nil
}

// feed returns better claims for the functions that a step changed.
func (f *follower) feed(ctx context.Context, b *blamedStep) (weights []step.Weights, err error) {
	for _, update := range b.step.Updates {
		if s := f.states.Current(update.Name); s.known() {
			better, err := f.offer(ctx, s)
			if err != nil {
				return nil, err
			}
			weights = append(weights, better...)
		}
	}
	return weights, nil
}

// offer returns the mender's claims for a function, and enters them into its state.
func (f *follower) offer(ctx context.Context, s *state) (weights []step.Weights, err error) {
	if !f.scope.Watches(s.IR.Name) {
		return nil, nil
	}
	write := func(i int, better []uint64) {
		if weights == nil {
			s.claims = slices.Clone(s.claims)
		}
		s.claims[i] = profile.Claim{Kind: profile.Weights, Weights: better}
		s.records[i].standing = min(f.judge(s, i).standing, unsure)
		weights = append(weights, step.Weights{Site: s.Sites[i], Claim: s.claims[i]})
	}
	for i := range s.records {
		r := &s.records[i]
		if r.refit != nil {
			write(i, f.offerRefit(s, i))
			continue
		}
		if !s.mendable(i) || r.fault == nil || f.tooRare(s, i) {
			continue
		}
		if stands, err := r.proof.stands(ctx); err != nil {
			return nil, err
		} else if !stands {
			r.fault = nil
			f.unproven++
			continue
		}
		found := s.describe(i)
		f.conclude(found, s, r.fault)
		found.Rules, found.Confirmed = r.proof.rules.Names(), r.proof.outcome == witness.Confirmed
		write(i, f.mender.Mend(Offer{Finding: found, Bounds: r.fault.bounds}))
	}
	return weights, nil
}
