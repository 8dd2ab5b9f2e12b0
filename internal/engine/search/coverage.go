package search

import (
	"hash/maphash"
	"maps"
	"math/bits"
	"slices"

	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// coverage is what the calls so far have reached.
type coverage struct {
	module    *ir.Module
	functions map[string]*covered
	// frontier holds the sites that were reached, until valid calls have taken all their arms.
	frontier []*reached
	// stuck holds those whose call has been changed often to no end, and should make way for another.
	stuck []*reached
	seed  maphash.Seed

	armsInSight, takenArms int // of the sites that were reached; by valid calls
}

// covered is the coverage of one function.
type covered struct {
	sites   []profile.Site
	sizes   []uint16 // by slot, a bit for each order of magnitude that its count has had in a valid call
	tried   []bool   // by slot, whether any call took it
	reached []*reached
}

// reached is a site with a call that gets there.
type reached struct {
	profile.Site
	of    *covered
	by    *parent
	tries int
}

func newCoverage(m *ir.Module) *coverage {
	return &coverage{module: m, functions: map[string]*covered{}, seed: maphash.MakeSeed()}
}

func (c *coverage) of(function string) *covered {
	f := c.functions[function]
	if f == nil {
		sites := profile.Sites(c.module.Func(function))
		slots := profile.Slots(sites)
		f = &covered{sites, make([]uint16, slots), make([]bool, slots), make([]*reached, len(sites))}
		c.functions[function] = f
	}
	return f
}

// add returns a hash of a call's counts, and whether it is the first to take some arm; or, if it is valid, to take one that often.
func (c *coverage) add(p *parent) (hash uint64, isNew bool) {
	valid := p.Outcome.Valid()
	for _, name := range slices.Sorted(maps.Keys(p.Outcome.Counts)) {
		f := c.of(name)
		hash = maphash.Comparable(c.seed, [2]uint64{hash, maphash.String(c.seed, name)})
		for slot, n := range p.Outcome.Counts[name] {
			if n == 0 {
				continue
			}
			hash = maphash.Comparable(c.seed, [3]uint64{hash, uint64(slot), n})
			size := magnitude(n)
			if f.tried[slot] && (!valid || f.sizes[slot]&size != 0) {
				continue
			}
			if isNew, f.tried[slot] = true, true; valid {
				if f.sizes[slot] == 0 {
					c.takenArms++
				}
				f.sizes[slot] |= size
			}
			c.reach(f, profile.IndexOfSlot(f.sites, slot), p)
		}
	}
	return hash, isNew
}

// magnitude gives each small count a bit of its own, since a loop that matches a keyword gets on one trip at a time.
func magnitude(count uint64) uint16 {
	if count <= 8 {
		return 1 << (count - 1)
	}
	return 1 << min(6+bits.Len64(count)/2, 15)
}

// unstick gives a call to the stuck sites that it reaches, except the one whose call it was made from.
func (c *coverage) unstick(p *parent, except *reached) {
	c.stuck = slices.DeleteFunc(c.stuck, func(r *reached) bool {
		noWorse := p.Outcome.Valid() || !r.by.Outcome.Valid()
		if r == except || !noWorse || profile.Sum(p.Outcome.Counts[r.Func.Name].Of(r.Site)) == 0 {
			return false
		}
		r.by = p.kept()
		return true
	})
}

// reach prefers a valid call, and then a later one, which has got further.
func (c *coverage) reach(f *covered, site int, p *parent) {
	switch known := f.reached[site]; {
	case known == nil:
		f.reached[site] = &reached{Site: f.sites[site], of: f, by: p.kept()}
		c.frontier, c.armsInSight = append(c.frontier, f.reached[site]), c.armsInSight+f.sites[site].Arms
	case p.Outcome.Valid() || !known.by.Outcome.Valid():
		known.by = p.kept()
	}
}

// openArms returns the arms that no valid call has taken.
func (r *reached) openArms() (arms []int) {
	for arm, sizes := range r.of.sizes[r.Slot : r.Slot+r.Arms] {
		if sizes == 0 {
			arms = append(arms, arm)
		}
	}
	return arms
}

// comparisons returns those that decided the site.
func (r *reached) comparisons() (found []interp.Comparison) {
	for _, c := range r.by.comparisons {
		if c.Slot == r.Slot && c.Function == r.Func.Name {
			found = append(found, c)
		}
	}
	return found
}
