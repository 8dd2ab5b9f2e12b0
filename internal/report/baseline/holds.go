package baseline

import (
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
)

// laterKinds are the kinds of site and of finding that the first release did not know. A file lists those that its
// writer looked for, since an entry that it could not have written says nothing by its absence.
func laterKinds() []string {
	return []string{
		string(profile.Call), string(profile.Invoke), string(profile.CallBr), string(profile.Targets), string(profile.Sizes),
		string(profile.Trips), string(profile.Block), string(finding.Invented),
	}
}

// lacking returns the later kinds that a list does not have.
func lacking(list []string) (lacks []string) {
	for _, kind := range laterKinds() {
		if !slices.Contains(list, kind) {
			lacks = append(lacks, kind)
		}
	}
	return lacks
}

// couldHold reports whether the baseline's writer looked for findings of this sort.
func (b *Baseline) couldHold(f *finding.Finding) bool {
	return !slices.Contains(b.Lacks, string(f.Site)) && !slices.Contains(b.Lacks, string(f.Kind))
}
