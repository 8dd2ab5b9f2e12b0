package finding

import (
	"fmt"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Crossing is a block that a fault puts on the wrong side of a threshold of the profile summary.
type Crossing struct {
	Block   string       `json:"block"`
	Call    string       `json:"call,omitempty"` // if it is a call in that block, named as a finding's instruction is
	Claimed uint64       `json:"claimed"`        // its count by the weights
	Count   uint64       `json:"count"`          // the true one, or the nearest that it may be
	Seems   profile.Heat `json:"seems"`
	Is      profile.Heat `json:"is"`
}

// String says what LLVM now gets wrong.
func (c *Crossing) String() string {
	threshold := profile.Cold
	if c.Seems == profile.Hot || c.Is == profile.Hot {
		threshold = profile.Hot
	}
	what := "%" + ir.Quote(c.Block)
	if c.Call != "" {
		what = "the call"
	}
	return fmt.Sprintf("this carries %s across the %s threshold: it is %s with a count of %d, and seems %s with %d",
		what, threshold, c.Is, c.Count, c.Seems, c.Claimed)
}

// IsCount reports whether the finding's numbers are counts, and no ratio.
func (f *Finding) IsCount() bool { return f.Site.HasCounts() || f.Site.OfFlow() }

// Quantity names what a site of the flow claims.
func (f *Finding) Quantity() string {
	if f.Site == profile.Trips {
		return "estimated trip count"
	}
	return "frequency"
}

func (f *Finding) locateBlock(fn *ir.Function) (profile.Site, bool) {
	for _, b := range fn.Blocks {
		if b.Name == f.Block {
			return profile.FlowSite(f.Site, b), true
		}
	}
	return profile.Site{}, false
}

func firstPlaceIn(b *ir.Block) *Source {
	for _, in := range b.Instrs {
		if place := placeIn(in.Meta.Get("dbg")); place != nil {
			return place
		}
	}
	return nil
}
