package check

import (
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

const sampledNote = "The input's profile is sampled, so each weight has a margin for noise, and entry counts are not judged."

// noise returns the error that a site's claim may have by chance.
func (f *follower) noise(claim profile.Claim) float64 {
	if !f.sampled {
		return 0
	}
	return profile.Noise(claim.Weights)
}

// allowForNoise withdraws an accusation that the noise in the weights before the step can explain.
// A run gives the true counts for premises, and the pass saw only samples of them.
func (b *blamedStep) allowForNoise(s *suspect, d measure.Derivation, premises []earlier) error {
	found := s.finding
	if !b.sampled || !b.input.Measured || found.Kind != finding.Wrong || !found.Accuses() {
		return nil
	}
	noisy := slices.DeleteFunc(slices.Clone(premises), func(e earlier) bool {
		return e.claim.Kind != profile.Weights || e.site.Kind == profile.Entry || e.err == 0
	})
	if len(noisy) == 0 {
		return nil
	}
	_, worsened, err := b.worsened(s, d, noisy)
	if !worsened {
		found.Verdict, found.Derived = finding.Undetermined, nil
		found.Because = "the noise in the sampled weights before the step may explain it: " + found.Because
	}
	return err
}
