package check

import (
	"fmt"
	"math"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/freq"
	"weighbridge/internal/profile"
)

// refit is a site's part in giving a body its frequency back. Its weights are inside the site's own bounds.
type refit struct {
	weights []uint64
	body    *finding.Finding
}

// refit looks for weights of the culprits that put a body right, and leave the others no worse off in all.
func (j *blockJudge) refit(y *body, culprits []int, found *finding.Finding) {
	const mostRounds, mostSites, mostArms = 3, 6, 8
	if !found.Accuses() {
		return
	}
	weights := slices.Clone(j.weights)
	best, fitted := j.misplacedBy(j.now.perEntry), map[int][]uint64{}
	for range mostRounds {
		chosen := 0
		var choice []uint64
		for _, i := range culprits[:min(len(culprits), mostSites)] {
			block, bounds := j.after.Sites[i].Block().Index, j.after.Counts.Bounds(i)
			old := weights[block]
			flowWith := func(tried []uint64) []float64 {
				weights[block] = tried
				defer func() { weights[block] = old }()
				return freq.PerEntry(j.after.IR, weights)
			}
			for arm := range min(len(old), mostArms) {
				tried := j.weightsFor(y, old, arm, bounds, flowWith)
				if misplaced := j.misplacedBy(flowWith(tried)); misplaced < best-0.5 && !profile.Exceeds(bounds.Distance(tried), 1e-6) {
					best, chosen, choice = misplaced, i, tried
				}
			}
		}
		if choice == nil {
			return
		}
		weights[j.after.Sites[chosen].Block().Index], fitted[chosen] = choice, choice
		if !j.isOff(y, j.now.miss(y.perEntry(freq.PerEntry(j.after.IR, weights)), y.runs), 0) {
			for i, better := range fitted {
				j.after.records[i].refit = &refit{better, found}
			}
			return
		}
	}
}

func (j *blockJudge) misplacedBy(frequencies []float64) (total float64) {
	for _, y := range j.bodies {
		if size := j.now.miss(y.perEntry(frequencies), y.runs).size(); !math.IsNaN(size) {
			total += size
		}
	}
	return total
}

// weightsFor moves the share of one arm, within its bounds, to where a body has its frequency. A frequency is
// a quotient of two linear functions of any one share, so three points give it: such a map keeps cross-ratios.
func (j *blockJudge) weightsFor(y *body, old []uint64, arm int, bounds derive.Bounds, flowWith func([]uint64) []float64) []uint64 {
	const p1, p2, p3 = 0.25, 0.5, 0.75
	at := func(share float64) float64 { return y.perEntry(flowWith(withShare(old, arm, share))) }
	want, y1, y2, y3 := j.missOf(y).nearest/float64(j.now.entries.Low), at(p1), at(p2), at(p3)
	above, below := (want-y1)*(y2-y3)*(p2-p1), (want-y3)*(y2-y1)*(p2-p3)
	share := (p1*below - p3*above) / (below - above)
	if math.IsNaN(share) {
		return old
	}
	if share < 0 || share > 1 { // out of reach, so go all the way towards it
		if share = 0; (want > y2) == (y3 > y1) {
			share = 1
		}
	}
	low, high := bounds.Shares[arm].Floats()
	return withShare(old, arm, min(max(share, low), high))
}

// withShare returns weights in which one arm has a share, and the others keep their ratio.
func withShare(old []uint64, arm int, share float64) []uint64 {
	const scale = 1 << 31
	var weights []uint64
	for _, part := range profile.Spread((1-share)*scale, slices.Delete(slices.Clone(old), arm, arm+1)) {
		weights = append(weights, profile.Whole(part))
	}
	return slices.Insert(weights, arm, profile.Whole(share*scale))
}

// offerRefit returns the mender's weights for a site that has a refit.
func (f *follower) offerRefit(s *state, i int) []uint64 {
	r := &s.records[i]
	found, body := s.describe(i), r.refit.body
	found.Step, found.Pass, found.Verdict, found.Rules, found.Confirmed = body.Step, body.Pass, finding.Impossible, body.Rules, body.Confirmed
	found.Because = fmt.Sprintf("the frequency of %%%s was off: %s", body.Block, body.Because)
	offer := Offer{Finding: found, Choice: r.refit.weights}
	r.refit = nil
	return f.mender.Mend(offer)
}
