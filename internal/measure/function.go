package measure

import (
	"fmt"

	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Version is one loaded definition with its sites and their claims. It is immutable.
type Version struct {
	IR     *ir.Function
	Sites  []profile.Site
	Claims []profile.Claim
	// CallClaims are those on calls, which are not among the Sites.
	CallClaims []*profile.CallClaim
}

// NewVersion reads the sites and claims of a loaded definition.
func NewVersion(f *ir.Function) *Version {
	v := &Version{IR: f, Sites: profile.Sites(f), CallClaims: profile.CallClaims(f)}
	v.Claims = make([]profile.Claim, len(v.Sites))
	for i, site := range v.Sites {
		v.Claims[i] = profile.ClaimOf(site)
	}
	return v
}

// SameSites reports whether counts of one version fit another's sites.
func (v *Version) SameSites(other *Version) bool {
	return len(v.Sites) == len(other.Sites) && profile.Slots(v.Sites) == profile.Slots(other.Sites)
}

// Reread returns the optimiser's own reading of an input's function that may run.
func (v *Version) Reread(f *ir.Function) (*Version, error) {
	reread := NewVersion(f)
	if !reread.SameSites(v) {
		return nil, fmt.Errorf("the optimiser changed the sites of @%s while reading it: pass the input through its `opt -S` first", ir.Quote(f.Name))
	}
	return reread, nil
}

// Function is a version with what is known of its counts.
type Function struct {
	*Version
	Counts   Counts // nil if they were not needed, and are not known
	Unstable []bool // by site: its counts differ between runs; nil if none do
	// Calls bounds a call by values of a kind, while its step is being judged. It is nil, or returns nil, if they are not known.
	Calls func(*ir.Instr, profile.ValueKind) *derive.CallBounds
	// Inferred says, by site, how counts that are given as observed were come by. It is nil if they were just that.
	Inferred []Inference
}

// Inference is how a site's counts were worked out from a run of later code.
type Inference uint8

// The inferences.
const (
	FromRun     Inference = iota
	FromProfile           // with the help of the input's claims
	Likely                // by a guess, or not at all
)

// Counts is what a source knows of the counts of one function. Sites are given by their positions.
type Counts interface {
	// Total bounds how often a site runs.
	Total(site int) derive.Interval
	// Bounds encloses the counts of a site's arms. Unlike Total, it gives an entry in the unit of the other sites.
	Bounds(site int) derive.Bounds
	// Error bounds the error of some weights, or of an entry count.
	Error(site int, weights []uint64) (least, most float64)
	// Narrow reports whether all the counts that a site may have are within the tolerance of each other.
	Narrow(site int, tolerance float64) bool
	// Margin is the error that may be owed to the rounding of weights from which the counts were read.
	Margin(site int) float64
	// Executions is how often a site runs at least or, for an entry, is claimed to run if that is more.
	Executions(site int, claim profile.Claim) float64
	// Observed returns the counts of one run, and false if nothing was run.
	Observed() (profile.Counts, bool)
	// Relative reports whether only the ratios of the counts mean anything.
	Relative() bool
}
