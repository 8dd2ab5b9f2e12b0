// Package rule is the table of everything that derive relies on.
//
// A rule is proved if it follows from the semantics of the IR, whatever a correct
// pass did. It is assumed if it is a habit of LLVM's passes, or trusts an origin.
package rule

import (
	"slices"
	"strings"
)

// Set is a set of rules. Each rule's constant is the set that holds it alone.
type Set uint64

// Rule is a row of the table.
type Rule struct {
	ID        Set
	Name      string // public: it appears in reports
	Proved    bool
	Statement string
	Example   string // IR; a line that starts with - is there only before the step, and with + only after it
}

// All returns the table.
func All() []Rule { return slices.Clone(table) }

// Has reports whether the set holds all the rules of another.
func (s Set) Has(rules Set) bool { return s&rules == rules }

// Names returns the names of the rules, in the order of the table.
func (s Set) Names() (names []string) {
	for _, r := range table {
		if s.Has(r.ID) {
			names = append(names, r.Name)
		}
	}
	return names
}

// Proved reports whether none of the rules is assumed.
func (s Set) Proved() bool { return s.Assumed() == 0 }

// Assumed returns those of the rules that are assumed.
func (s Set) Assumed() (rules Set) {
	for _, r := range table {
		if !r.Proved {
			rules |= s & r.ID
		}
	}
	return rules
}

func (s Set) String() string { return strings.Join(s.Names(), " ") }
