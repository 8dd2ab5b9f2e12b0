package check

import (
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Locate returns the finding's site in f, which is its function after its step, loaded.
func (finding *Finding) Locate(f *ir.Function) (profile.Site, bool) {
	for _, s := range profile.Sites(f) {
		if s.Kind == finding.Site && (s.Kind == profile.Entry || s.Block().Name == finding.Block && s.Instr.Name == finding.Instruction) {
			return s, true
		}
	}
	return profile.Site{}, false
}
