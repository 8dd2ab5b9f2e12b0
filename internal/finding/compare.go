package finding

import (
	"slices"

	"weighbridge/internal/profile"
)

// NotSeenIn takes the report of a check that ran nothing. It returns the findings for which a check
// with a run does not blame the same pass for the same site, or does not measure what was derived.
func (r *Report) NotSeenIn(run *Report) []*Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(derived *Finding) bool {
		return slices.ContainsFunc(run.Findings, func(measured *Finding) bool { return run.agrees(measured, derived) })
	})
}

func (r *Report) agrees(measured, derived *Finding) bool {
	samePlace := measured.Function == derived.Function && measured.Block == derived.Block && measured.Instruction == derived.Instruction
	if !samePlace || measured.Site != derived.Site || measured.Pass != derived.Pass {
		return false
	}
	// To a run, missing entry counts are off from the start, so only then may it call the finding inherited.
	if measured.Verdict == Inherited && r.Input.Off == 0 {
		return false
	}
	if derived.Site.OfCall() { // a run may know of more values
		return true
	}
	if derived.Site == profile.Block && derived.Derived != nil { // without an entry count, it is for an assumed number of calls
		claim := profile.Claim{Weights: []uint64{derived.Claimed[0], derived.Derived[0]}}
		return !profile.Exceeds(profile.Error(claim, []uint64{measured.Claimed[0], measured.Measured[0]}), r.Tolerance)
	}
	return derived.Derived == nil || !profile.Exceeds(profile.Error(profile.Claim{Weights: derived.Derived}, measured.Measured), r.Tolerance)
}
