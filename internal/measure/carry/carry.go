// Package carry spares runs: it says which counts of a function a step has left alone, so that
// a few runs give the counts of all versions. It reads the text, and knows nothing of weights or of derive's rules.
//
// An item is what a run counts: an arm of a site, or a call. A step carries an item if the same instruction
// tests the same condition, and is reached from the same arms (link.go). The item then has one count in both
// versions, and a run of either gives it. So a version must be run only when a step drops an item that no
// run has given yet (debt.go).
//
// Where a step has changed the flow, the first sites behind the change are not carried, but compared:
//
//	head: br %more, %body, %exit          guard: br %more, %body, %exit     new, so it is run
//	body: br %odd, %a, %b           =>    body:  br %odd, %a, %b            reached from other arms, so it is compared
//	a:    br %big, %c, %d                 a:     br %big, %c, %d            carried
//
// If they ran as often as before, so did all behind them. If not, the link is broken, and more versions are run (chain.go).
package carry

import (
	"weighbridge/internal/profile"
)

// Counts is what a run says of one function. It is zero if the function did not run.
type Counts struct {
	Sites profile.Counts
	Calls profile.CallCounts
}

// Layout lists the items of one version: the slots of its sites, and then its counted calls. It holds no IR.
type Layout struct {
	slots int
	calls []countedCall
	marks []mark // by item
}

type countedCall struct {
	index int
	kind  profile.ValueKind
}

// mark is what the text and the input's counts suggest of an item. It is checked once there are counts.
type mark uint8

const (
	unmarked mark = iota
	cold          // an arm that is never taken, or an invoke that never unwinds
	dead          // only cold arms lead to it, so it needs no run
)

// Idle reports whether the function is taken never to run.
func (l *Layout) Idle() bool { return l.marks[0] != unmarked }

// Link relates the items of a version to those of the one before it. A nil Link carries nothing.
type Link struct {
	from     []int32 // by item: the one that it carries, or none; nil if each carries itself
	compared []pair

	// Sites gives, for each site, the position of the one that it carries arm for arm, or -1.
	Sites []int32
}

const none = -1

type pair struct{ before, after int32 }

func (l *Link) source(item int) int {
	switch {
	case l == nil:
		return none
	case l.from == nil:
		return item
	}
	return int(l.from[item])
}

// CarriesAll reports whether each item has the counts that it had, in the same place.
func (l *Link) CarriesAll() bool { return l != nil && l.from == nil }
