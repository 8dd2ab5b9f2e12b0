package code

import (
	"maps"

	"weighbridge/internal/derive/bound"
)

// Premises is what is known about the counts of a module. It is immutable.
// The zero value says that nothing ran.
type Premises struct {
	// Exits says which calls may fail to return. If it is nil, only attributes tell.
	Exits *Exits

	first       func(name string) *bound.Known
	old, recent map[string]*bound.Known // recent is small, so that With is cheap
}

// Lookup returns the premises that a function gives when asked. It returns nil for a definition that never ran.
func Lookup(known func(name string) *bound.Known, exits *Exits) Premises {
	return Premises{Exits: exits, first: known}
}

// With returns the premises with those of some functions replaced. A nil Known says that the function never ran.
func (p Premises) With(known map[string]*bound.Known) Premises {
	const mostRecent = 32
	if len(known) == 0 {
		return p
	}
	p.recent = merged(p.recent, known)
	if len(p.recent) > mostRecent {
		p.old, p.recent = merged(p.old, p.recent), nil
	}
	return p
}

func merged(base, over map[string]*bound.Known) map[string]*bound.Known {
	all := make(map[string]*bound.Known, len(base)+len(over))
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

// Of returns what is known about a function, or nil if it never ran.
func (p Premises) Of(name string) *bound.Known {
	if known, found := p.recent[name]; found {
		return known
	}
	if known, found := p.old[name]; found {
		return known
	}
	if p.first == nil {
		return nil
	}
	return p.first(name)
}

// MayRun reports whether a function may have been entered.
func (p Premises) MayRun(name string) bool { return p.Of(name).At(0).High > 0 }
