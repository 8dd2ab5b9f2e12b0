package profile

// The kinds of site that describe the rest of the profile.
const (
	Call    SiteKind = "call"
	Invoke  SiteKind = "invoke"
	CallBr  SiteKind = "callbr"
	Targets SiteKind = "targets"
	Sizes   SiteKind = "sizes"
	Trips   SiteKind = "trips"
	Block   SiteKind = "block"
)

// Basic reports whether a kind is one of the five that a report's totals add up. The others are tallied by kind.
func (k SiteKind) Basic() bool {
	return k == Entry || k == Branch || k == Switch || k == IndirectBr || k == Select
}
