package profile

import "weighbridge/internal/ir"

// Annotate returns a fork of m whose claims are the given counts, with a
// ProfileSummary to match. A site that never ran gets no claim. All bodies must load.
func Annotate(m *ir.Module, counts ModuleCounts) *ir.Module {
	annotated := m.Fork()
	var summary summaryBuilder
	for _, f := range m.Funcs() {
		if !f.Defined || f.Load() != nil {
			continue
		}
		clone := f.Clone()
		for _, site := range Sites(clone) {
			claim := Claim{Kind: Weights, Weights: counts[f.Name].Of(site)}
			if site.Kind != Entry && Sum(claim.Weights) == 0 {
				claim = Claim{}
			}
			SetClaim(site, claim)
			summary.add(site.Kind, claim.Weights)
		}
		dropStaleCounts(clone)
		annotated.SetFunc(clone)
	}
	setSummary(annotated, summary.node())
	return annotated
}

// dropStaleCounts removes the counts of an earlier profile that are not on sites.
func dropStaleCounts(f *ir.Function) {
	for in := range f.Instrs() {
		if _, arms := SiteOf(in); arms == 0 && in.Meta.Get("prof") != nil {
			f.SetMeta(in, "prof", nil)
		}
		if in.Meta.Get("irr_loop") != nil {
			f.SetMeta(in, "irr_loop", nil)
		}
	}
}
