package check

import (
	"context"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/measure/witness"
	"weighbridge/internal/profile"
)

// prepareCallOffer notes the bounds of a call that is not right, with what vouches for them.
func (b *blamedStep) prepareCallOffer(c *callSuspect, d callDerivation) (err error) {
	r, in := c.callRecord, d.Site.Instr
	if c.source != nil && c.source.standing != right && d.Result.Carried(in) && c.source.fault != nil {
		r.fault = c.source.fault // and it has the source's proof already
		return nil
	}
	support := d.Result.CallSupport(in)
	premises := slices.DeleteFunc(b.callPremises(c, support), func(e earlier) bool { return e.standing == right })
	if r.proof, err = b.newProof(d.Derivation, support.Rules); err != nil {
		return err
	}
	for _, e := range premises {
		r.proof.restOn(e.proof)
	}
	if r.fault = (&fault{because: d.Result.ExplainCall(in)}); len(premises) > 0 && premises[0].blamed != nil {
		r.blamed = premises[0].blamed
	}
	return nil
}

// mendCalls gives the calls of a function of the last module the mender's claims. They are
// never fed back: the passes that read them have run long before most of those that break them.
func (f *follower) mendCalls(ctx context.Context, m *ir.Module, s *state) error {
	var mended *ir.Function
	for _, r := range rereadCalls(s, m.Func(s.IR.Name)) {
		if !r.isOff() || r.fault == nil || f.tooRareCall(r) || !f.scope.Watches(s.IR.Name) {
			continue
		}
		values := knownValues(r.named, r.counts)
		bounds, found := r.counts.Over(values), f.describeCall(r, values)
		if f.conclude(found, s, &fault{bounds, r.fault.because}); !found.Accuses() {
			continue
		}
		if stands, err := r.proof.stands(ctx); err != nil {
			return err
		} else if !stands {
			f.unproven++
			continue
		}
		found.Rules, found.Confirmed = r.proof.rules.Names(), r.proof.outcome == witness.Confirmed
		if mended == nil {
			mended = r.site.Func.Clone()
		}
		for i, value := range values {
			values[i] = f.symbols.Spelling(r.kind(), value)
		}
		claim := profile.ClaimWithArms(mended.Counterpart(r.site.Instr), r.kind(), values, f.mender.Mend(Offer{Finding: found, Bounds: bounds}))
		if claim != nil && r.claim != nil {
			claim.Promoted = r.claim.Promoted
		}
		mended.SetMeta(mended.Counterpart(r.site.Instr), "prof", claim.Node())
	}
	if mended != nil {
		m.SetFunc(mended)
	}
	return nil
}
