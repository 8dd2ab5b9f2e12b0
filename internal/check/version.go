package check

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// version is what the check needs to know of one loaded function. It is immutable.
type version struct {
	fn     *ir.Function
	sites  []profile.Site
	claims []profile.Claim
	shape  shape
	calls  map[string]int // how many calls of each function the text has, intrinsics aside
}

func newClaims(f *ir.Function) *version {
	v := &version{fn: f, sites: profile.Sites(f)}
	v.claims = make([]profile.Claim, len(v.sites))
	for i, site := range v.sites {
		v.claims[i] = profile.ClaimOf(site)
	}
	return v
}

func newVersion(f *ir.Function) *version {
	v := newClaims(f)
	v.shape, v.calls = shapeOf(v), map[string]int{}
	for in := range f.Instrs() {
		if name := in.CalleeName(); name != "" && !in.CallsIntrinsic() {
			v.calls[name]++
		}
	}
	return v
}

// siteAt returns the position among the sites of the instruction with the given Index.
func (v *version) siteAt(index int) (int, bool) {
	i, found := slices.BinarySearchFunc(v.sites[1:], index, func(s profile.Site, index int) int { return s.Instr.Index - index })
	return i + 1, found
}

// carried returns v's counts, given those of an earlier version of the same shape.
func (v *version) carried(from *version, counts profile.Counts) profile.Counts {
	if counts == nil || slices.Equal(v.shape.order, from.shape.order) && profile.Slots(v.sites) == len(counts) &&
		len(v.shape.order) == len(v.sites) {
		return counts
	}
	moved := make(profile.Counts, profile.Slots(v.sites))
	for place, i := range v.shape.order {
		copy(moved.Of(v.sites[i]), counts.Of(from.sites[from.shape.order[place]]))
	}
	return moved
}
