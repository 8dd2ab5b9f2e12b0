package finding

import "weighbridge/internal/profile"

// Tally counts the sites of a module.
type Tally struct {
	Sites int `json:"sites"`
	Off   int `json:"off"`
}

// Plus adds up two tallies.
func (t Tally) Plus(u Tally) Tally { return Tally{t.Sites + u.Sites, t.Off + u.Off} }

// Tallies has a tally for each kind of site that is not basic, and that a module has.
type Tallies map[profile.SiteKind]Tally

// Plus returns the sum of two modules' tallies.
func (t Tallies) Plus(u Tallies) Tallies {
	sum := Tallies{}
	for _, part := range []Tallies{t, u} {
		for kind, tally := range part {
			sum[kind] = sum[kind].Plus(tally)
		}
	}
	return sum
}
