package runs

import (
	"slices"
	"sync"

	"weighbridge/internal/derive"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/carry"
	"weighbridge/internal/profile"
)

// state is a version of a function with its counts.
type state struct {
	*measure.Version
	counts   profile.Counts
	stale    bool   // the counts were not needed, and are not known
	unstable []bool // by site; nil if none is

	calls        profile.CallCounts
	premises     *derive.Known // see deriver.known
	readPremises sync.Once
}

func (s *state) known() bool { return s != nil && !s.stale }

func (s *state) isUnstable(site int) bool { return s.unstable != nil && s.unstable[site] }

func (s *state) markUnstable(site int) {
	if s.unstable == nil {
		s.unstable = make([]bool, len(s.Sites))
	}
	s.unstable[site] = true
}

// sameAs returns measure.Update.Same for a step from before to s. The link is nil if the step did not edit the function.
func (s *state) sameAs(before *state, link *carry.Link) []int32 {
	if !before.known() || s.stale || s.counts == nil || link == nil && s.Version != before.Version {
		return nil
	}
	same := make([]int32, len(s.Sites))
	for i, site := range s.Sites {
		if same[i] = int32(i); link != nil {
			same[i] = link.Sites[i]
		}
		if same[i] >= 0 && !slices.Equal(s.counts.Of(site), before.counts.Of(before.Sites[same[i]])) {
			same[i] = -1
		}
	}
	return same
}

func (c *counter) function(s *state) *measure.Function {
	f := &measure.Function{Version: s.Version, Unstable: s.unstable, Calls: c.callBounds(s)}
	if !s.stale {
		f.Counts = observed{s.Sites, s.counts, c.scale.runs}
	}
	return f
}

// observed is the measure.Counts of a run.
type observed struct {
	sites  []profile.Site
	counts profile.Counts
	runs   uint64 // that the entry counts add up
}

func (o observed) Total(site int) derive.Interval {
	if o.counts == nil {
		return derive.Interval{}
	}
	return derive.Exactly(profile.Sum(o.counts.Of(o.sites[site])))
}

func (o observed) Bounds(site int) derive.Bounds {
	return derive.ExactBounds(o.sites[site].Kind, o.counts.Of(o.sites[site]))
}

func (o observed) Error(site int, weights []uint64) (least, most float64) {
	counts := o.counts.Of(o.sites[site])
	if site == 0 {
		counts = []uint64{counts[0] * o.runs}
	}
	err := profile.Error(profile.Claim{Weights: weights}, counts)
	return err, err
}

func (o observed) Executions(site int, claim profile.Claim) float64 {
	executions := float64(o.Total(site).Low)
	if site == 0 && claim.Kind == profile.Weights {
		return max(executions, float64(claim.Weights[0])/float64(o.runs))
	}
	return executions
}

func (o observed) Observed() (profile.Counts, bool) { return o.counts, true }
func (observed) Narrow(int, float64) bool           { return true }
func (observed) Margin(int) float64                 { return 0 }
func (observed) Relative() bool                     { return false }
