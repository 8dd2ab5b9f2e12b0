package irdiff

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

const contextLines = 3

// Find returns the line of a site of the later version.
func (d Diff) Find(site profile.Site) int {
	return max(0, slices.IndexFunc(d, func(l Line) bool { return l.Op != Removed && l.After.Instr == site.Instr }))
}

// Changed reports whether the versions differ.
func (d Diff) Changed() bool {
	return slices.ContainsFunc(d, func(l Line) bool { return l.Op != Kept })
}

// Counterpart guesses which block of the earlier version to look at for the
// given line: its own, one of the same name, or the nearest. It is nil if there is no earlier version.
func (d Diff) Counterpart(at int) *ir.Block {
	if b := d[at].Before.Block; b != nil {
		return b
	}
	if after := d[at].After.Block; after != nil && !after.Unnamed {
		for _, l := range d {
			if b := l.Before.Block; b != nil && b.Name == after.Name {
				return b
			}
		}
	}
	for distance := 1; distance < len(d); distance++ {
		for _, i := range []int{at - distance, at + distance} {
			if i >= 0 && i < len(d) && d[i].Before.Block != nil {
				return d[i].Before.Block
			}
		}
	}
	return nil
}

// Excerpt chooses at most limit lines, and returns their positions in order: the
// given line and its context, then the changes nearest to it with theirs.
func (d Diff) Excerpt(at, limit int) []int {
	var chosen []int
	for distance := 0; distance < len(d) && len(chosen) < limit; distance++ {
		for _, i := range slices.Compact([]int{at - distance, at + distance}) {
			if i >= 0 && i < len(d) && len(chosen) < limit && (len(d) <= limit || distance <= 2*contextLines || d.nearChange(i)) {
				chosen = append(chosen, i)
			}
		}
	}
	slices.Sort(chosen)
	return chosen
}

func (d Diff) nearChange(i int) bool {
	return d[max(0, i-contextLines):min(len(d), i+contextLines+1)].Changed()
}
