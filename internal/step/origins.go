package step

import (
	"slices"
	"sort"

	"weighbridge/internal/ir"
)

// Origin is the instruction of Step.Before that an instruction came from.
type Origin struct {
	Func  string // empty if unknown; another function after inlining or cloning
	Index int32  // the instruction's Index in Func
	// Same is set if this is that very instruction, perhaps moved or edited in
	// place, and clear for a copy or for an instruction built in its stead.
	Same bool
	// Via lists the calls through which the instruction was inlined, outermost
	// first. The first is in the changed function, each next one in the callee of the one before.
	Via []Call
}

// Call names a call instruction of Step.Before.
type Call struct {
	Func  string
	Index int32
}

// Origins holds the origin of each instruction of a function, in order. A step leaves most where they were, so there are few stretches.
type Origins []Stretch

// Stretch is the instructions from Start to just before End. They came from consecutive ones, of which Origin is the first.
type Stretch struct {
	Origin
	Start, End int
}

// Pack returns the Origins of a list.
func Pack(all []Origin) (origins Origins) {
	for _, origin := range all {
		origins.Add(origin, 1)
	}
	return origins
}

// Add appends n instructions that came from consecutive ones.
func (o *Origins) Add(first Origin, n int) {
	start := o.Len()
	if start > 0 {
		last := &(*o)[len(*o)-1]
		if next := last.at(start); next.Func == first.Func && next.Index == first.Index && next.Same == first.Same && slices.Equal(next.Via, first.Via) {
			last.End += n
			return
		}
	}
	*o = append(*o, Stretch{first, start, start + n})
}

// Len returns the number of instructions.
func (o Origins) Len() int {
	if len(o) == 0 {
		return 0
	}
	return o[len(o)-1].End
}

// At returns the origin of the instruction that has an Index.
func (o Origins) At(index int) Origin {
	return o[sort.Search(len(o), func(i int) bool { return o[i].End > index })].at(index)
}

func (s *Stretch) at(index int) Origin {
	origin := s.Origin
	origin.Index += int32(index - s.Start)
	return origin
}

// All returns the origins by Index.
func (o Origins) All() []Origin {
	all := slices.Grow([]Origin(nil), o.Len())
	for i := range o {
		for index := o[i].Start; index < o[i].End; index++ {
			all = append(all, o[i].at(index))
		}
	}
	return all
}

// LikenessTo returns what speeds up the parsing of After, given a loaded reading of Before.
func (c Change) LikenessTo(before *ir.Function) ir.Likeness {
	like := ir.Likeness{Earlier: before}
	for _, s := range c.Origins {
		if s.Same && before != nil && s.Func == before.Name {
			like.Kept = append(like.Kept, ir.Kept{Start: s.Start, End: s.End, From: int(s.Index)})
		}
	}
	return like
}

// Load parses After, if there is one. That is quicker if Before is loaded.
func (c Change) Load() error {
	if c.After == nil {
		return nil
	}
	return c.After.LoadLike(c.LikenessTo(c.Before))
}
