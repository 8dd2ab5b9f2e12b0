package runs

import (
	"slices"

	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// version is what the shortcuts need to know of one loaded function. It is immutable.
type version struct {
	*measure.Version
	skeleton skeleton
	calls    map[string]int            // how many calls of each function the text has, intrinsics aside
	counted  map[int]profile.ValueKind // the calls that an engine counts, by Index
}

func newVersion(read *measure.Version) *version {
	v := &version{Version: read, calls: map[string]int{}}
	for in := range v.IR.Instrs() {
		for counted, kind := range profile.CountedAt(in, profile.Instrumented) {
			if v.counted == nil {
				v.counted = map[int]profile.ValueKind{}
			}
			v.counted[counted.Index] = kind
		}
		if name := in.CalleeName(); name != "" && !in.CallsIntrinsic() {
			v.calls[name]++
		}
	}
	v.skeleton = skeletonOf(v)
	return v
}

// siteAt returns the position among the sites of the instruction with the given Index.
func (v *version) siteAt(index int) (int, bool) {
	i, found := slices.BinarySearchFunc(v.Sites[1:], index, func(s profile.Site, index int) int { return s.Instr.Index - index })
	return i + 1, found
}

// carried returns v's counts, given those of an earlier version of the same skeleton.
func (v *version) carried(from *version, counts profile.Counts) profile.Counts {
	if counts == nil || slices.Equal(v.skeleton.order, from.skeleton.order) && profile.Slots(v.Sites) == len(counts) &&
		len(v.skeleton.order) == len(v.Sites) {
		return counts
	}
	moved := make(profile.Counts, profile.Slots(v.Sites))
	for place, i := range v.skeleton.order {
		copy(moved.Of(v.Sites[i]), counts.Of(from.Sites[from.skeleton.order[place]]))
	}
	return moved
}
