package finding

import (
	"crypto/sha256"
	"fmt"
)

// IDMaker gives findings IDs that depend neither on step numbers nor on what else was checked.
type IDMaker struct {
	seen  map[string]int
	taken map[string]bool
}

// NewIDMaker returns an IDMaker for one report.
func NewIDMaker() IDMaker { return IDMaker{seen: map[string]int{}, taken: map[string]bool{}} }

// Next returns the ID of a finding. Findings must come in the order of their steps.
func (m IDMaker) Next(f *Finding) string {
	key := fmt.Sprintf("%q %q %q %q %s", f.Pass, f.Function, f.Block, f.Instruction, f.Site) + f.File
	for {
		m.seen[key]++
		if id := fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, key, m.seen[key]))); !m.taken[id] {
			m.taken[id] = true
			return id
		}
	}
}
