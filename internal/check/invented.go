package check

import (
	"fmt"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// mayBeInvented reports whether a site has weights that its function did not have before a step, and that no count supports.
func mayBeInvented(before, s *state, i int) bool {
	claim := s.claims[i]
	unsupported := claim.Kind == profile.Weights && s.Counts.Total(i).High == 0 && !profile.MayBeHint(claim.Weights) && profile.Sum(claim.Weights) > 0
	hinted := func(c profile.Claim) bool { return c.Kind == profile.Expected }
	return (unsupported || isCertain(claim.Weights) && slices.ContainsFunc(before.claims[1:], hinted)) && !slices.ContainsFunc(before.claims, claim.Equal)
}

// findInvented lists weights that nothing supports. It accuses nobody, since no count shows them to be wrong.
func (b *blamedStep) findInvented(c *flowChange) {
	for _, i := range c.unsupported {
		site, claim := c.after.Sites[i], c.after.claims[i]
		sources := b.lineage.Sources(site)
		var because string
		switch {
		case len(sources) == 0 || c.after.records[i].found != nil:
		case claim.Kind == profile.Expected:
			because = madeCertain(claim, sources)
		case c.after.Counts.Total(i).High == 0 && b.cameFromNothing(c, sources):
			because = fmt.Sprintf("it never ran and had no weights, and now it claims %s", profile.Ratio(claim.Weights))
		}
		if because == "" || b.tooRare(c.after, i) {
			continue
		}
		found := invented(b.step.Step, site, claim, because)
		if counts, measured := c.after.Counts.Observed(); measured {
			found.Measured = slices.Clone(counts.Of(site))
		}
		found.Waived = b.waivers.Reason(site)
		b.list(c, found, nil)
	}
}

// cameFromNothing reports whether a site's sources never ran and had no weights, and no such site that had some was merged into it.
func (b *blamedStep) cameFromNothing(c *flowChange, sources []step.Source) bool {
	for _, source := range sources {
		owner := b.states.At(source.Site.Func.Name, b.time-1)
		if !owner.known() || profile.ClaimOf(source.Site).Weights != nil {
			return false
		}
		if _, i := owner.recordOf(source.Site); !owner.idle() && owner.Counts.Total(i).High > 0 {
			return false
		}
	}
	survives := map[profile.Site]bool{}
	for _, site := range c.after.Sites[1:] {
		for _, source := range b.lineage.Sources(site) {
			survives[source.Site] = true
		}
	}
	for i := 1; i < len(c.before.records); i++ {
		if c.before.claims[i].Weights != nil && c.before.Counts.Total(i).High == 0 && !survives[c.before.Sites[i]] {
			return false
		}
	}
	return true
}

func invented(s *step.Step, site profile.Site, claim profile.Claim, because string) *finding.Finding {
	found := finding.New(s.Index, s.Pass, site, claim)
	found.Kind, found.Claimed, found.Verdict, found.Because = finding.Invented, claim.Weights, finding.Undetermined, because
	return found
}

// isCertain reports whether weights say that some arm is never taken. LLVM's least probability stands for that too.
func isCertain(weights []uint64) bool {
	const least = 2.0 / (1 << 31)
	return profile.Sum(weights) > 0 && slices.Min(profile.Shares(weights)) < least
}

// madeCertain says how a claim rules an arm out where the hints that it came from did not, or returns "".
func madeCertain(claim profile.Claim, sources []step.Source) string {
	var hint []uint64
	for _, source := range sources {
		weights := profile.ClaimOf(source.Site).Weights
		if isCertain(weights) {
			return ""
		}
		if weights != nil {
			hint = weights
		}
	}
	if hint == nil || !isCertain(claim.Weights) {
		return ""
	}
	return fmt.Sprintf("a hint of %s became %s, which says that an arm is never taken", profile.Ratio(hint), profile.Ratio(claim.Weights))
}
