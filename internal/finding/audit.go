package finding

import "weighbridge/internal/profile"

// Audit says how sound and how narrow the bounds were, over every step.
type Audit struct {
	Passes  map[string]Reach `json:"passes"`
	Outside []Outside        `json:"outside"` // the sites that Report.Unsound counts
}

// Reach counts the sites that ran after a pass's steps.
type Reach struct {
	Tested   int `json:"tested"`          // compared with their bounds
	Changed  int `json:"changed"`         // of those, the ones not shown to have the counts of a site before the step, arm for arm
	Narrow   int `json:"narrow"`          // of those, the ones that provably run and have bounds narrower than the tolerance
	Unsolved int `json:"unsolved"`        // functions that were too large, or whose equations had no solution
	Calls    int `json:"calls,omitempty"` // the sites that are calls, which the others leave out
}

// Plus adds up two counts.
func (r Reach) Plus(s Reach) Reach {
	return Reach{r.Tested + s.Tested, r.Changed + s.Changed, r.Narrow + s.Narrow, r.Unsolved + s.Unsolved, r.Calls + s.Calls}
}

// Outside is a site whose measured counts lie outside its bounds.
type Outside struct {
	Step int    `json:"step"`
	Pass string `json:"pass"`
	Place
	Site     profile.SiteKind `json:"site"`
	Measured []uint64         `json:"measured"`
	Bounds   string           `json:"bounds"`
}
