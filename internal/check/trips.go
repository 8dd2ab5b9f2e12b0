package check

import (
	"context"
	"fmt"
	"math"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// tripRecord is how the estimated trip count of a loop that runs stands.
type tripRecord struct {
	profile.TripEstimate
	means  means
	err    float64
	off    bool
	arms   []measure.Arm    // those that its counts are made of; the first is the latch's
	found  *finding.Finding // about it, or about the estimate that it is a mere copy of
	mended uint64           // for a mender: a better estimate, or 0
}

// means bounds a loop's trips.
type means struct {
	perEntry finding.Range
	// byLatch leaves the other exits out, as LLVM does when it makes an estimate from weights.
	byLatch finding.Range
	entries uint64 // at least
}

const mostTrips = math.MaxUint32

func quotient(a, b float64) float64 {
	if b == 0 {
		return mostTrips
	}
	return min(a/b, mostTrips)
}

func meansOf(r *tripRecord, boundsOf func(site int) derive.Bounds) means {
	latch := boundsOf(r.arms[0].Site)
	back, entries := latch.Counts[1-r.Exit], derive.Interval{High: derive.Unbounded}
	if len(r.arms) > 1 {
		entries = measure.Sum(r.arms[1:], boundsOf)
	}
	low, high := latch.Shares[r.Exit].Floats()
	m := means{
		perEntry: finding.Range{Low: 1 + quotient(float64(back.Low), float64(entries.High)), High: 1 + quotient(float64(back.High), float64(entries.Low))},
		byLatch:  finding.Range{Low: quotient(1, high), High: quotient(1, low)},
		entries:  max(entries.Low, latch.Counts[r.Exit].Low),
	}
	if len(r.Loop.Exits()) == 1 && (!entries.Exact() || !back.Exact()) {
		m.perEntry = m.byLatch
	}
	return m
}

// nearest returns the estimate in a range that differs least from a claim. Estimates are whole numbers, rounded either way.
func nearest(claimed uint64, r finding.Range) uint64 {
	const slack = 1e-9
	return min(max(claimed, uint64(r.Low+slack), 1), uint64(math.Ceil(r.High-slack)))
}

func (m means) err(claimed uint64) float64 {
	claim := profile.Claim{Weights: []uint64{claimed}}
	return min(profile.Error(claim, []uint64{nearest(claimed, m.perEntry)}), profile.Error(claim, []uint64{nearest(claimed, m.byLatch)}))
}

// judgeTrips compares the estimates of a function with its counts.
func (f *follower) judgeTrips(s *state) (records []tripRecord) {
	if !s.known() || s.idle() || s.Unstable != nil {
		return nil
	}
	var blocks *measure.Blocks
	for _, estimate := range profile.TripEstimates(s.IR) {
		if blocks == nil {
			blocks = s.Blocks()
		}
		latch := blocks.SiteEnding(estimate.Latch)
		if s.Counts.Total(latch).Low == 0 {
			continue
		}
		entering, _ := blocks.Into(estimate.Loop.Header, estimate.Latch)
		r := tripRecord{TripEstimate: estimate, arms: append([]measure.Arm{{Site: latch}}, entering...)}
		r.means = meansOf(&r, s.Counts.Bounds)
		r.err = r.means.err(r.Trips)
		r.off = profile.Exceeds(r.err, f.Tolerance) && !f.sampled
		records = append(records, r)
	}
	return records
}

// rereadTrips returns the records of a function in another reading of its code.
func (f *follower) rereadTrips(old *state, fn *measure.Function) []tripRecord {
	if old.trips == nil {
		return nil
	}
	records := f.judgeTrips(newState(fn))
	for i := range min(len(records), len(old.trips)) {
		records[i].found, records[i].mended = old.trips[i].found, old.trips[i].mended
	}
	return records
}

func (f *follower) describeTrips(r *tripRecord, by culprit) *finding.Finding {
	found := finding.New(by.step, by.pass, profile.FlowSite(profile.Trips, r.Latch), profile.Claim{Kind: profile.Weights, Weights: []uint64{r.Trips}})
	found.Misplaced = math.Abs(float64(r.Trips)-float64(nearest(r.Trips, r.means.perEntry))) * float64(r.means.entries)
	if f.input.Measured {
		found.Measured = []uint64{profile.Whole(r.means.perEntry.Low)}
	}
	return found
}

func (f *follower) tripsTooRare(s *state, r *tripRecord) bool { return f.tooRare(s, r.arms[0].Site) }

// inputTrips returns the input's estimates that do not describe its run. Without one, an estimate may differ from the weights by design.
func (f *follower) inputTrips(s *state) (suspects []*suspect) {
	for i := range s.trips {
		if r := &s.trips[i]; r.off && f.input.Measured && f.scope.Watches(s.IR.Name) && !f.tripsTooRare(s, r) {
			r.found = f.describeTrips(r, culprit{0, finding.InputPass})
			r.found.Verdict, r.found.Because = finding.Undetermined, "the input's profile does not describe this run"
			suspects = append(suspects, &suspect{state: s, site: -1, finding: r.found})
		}
	}
	return suspects
}

// tripSuspect is an estimate that a step put off.
type tripSuspect struct {
	*tripRecord
	source *tripRecord // the one that it came from, or nil
}

// followTrips sets the records of a function after the step, and returns those that are further off than the ones they came from.
func (b *blamedStep) followTrips(before, s *state) (suspects []tripSuspect) {
	s.trips = b.judgeTrips(s)
	for i := range s.trips {
		r := &s.trips[i]
		if !r.off || before != nil && !before.known() {
			continue
		}
		source := b.tripsSource(before, r)
		if source != nil && source.off && !profile.Exceeds(r.err, source.err+b.Tolerance) {
			if r.found = source.found; source.means.perEntry == r.means.perEntry {
				r.mended = source.mended
			}
		} else if !b.tripsTooRare(s, r) {
			r.found = b.describeTrips(r, *b.culprit)
			suspects = append(suspects, tripSuspect{r, source})
		}
	}
	return suspects
}

// tripsSource finds an estimate's forebear by its latch or, since passes rebuild latches, by its value.
func (b *blamedStep) tripsSource(before *state, r *tripRecord) *tripRecord {
	if from, _ := b.lineage.Instr(r.Latch.Term()); from != nil {
		if owner := b.states.Current(from.Block.Func.Name); owner != nil {
			if i := slices.IndexFunc(owner.trips, func(old tripRecord) bool { return old.Latch.Index == from.Block.Index }); i >= 0 {
				return &owner.trips[i]
			}
		}
	}
	if before == nil {
		return nil
	}
	if i := slices.IndexFunc(before.trips, func(old tripRecord) bool { return old.off && old.Trips == r.Trips }); i >= 0 {
		return &before.trips[i]
	}
	return nil
}

func (b *blamedStep) giveTripsVerdict(ctx context.Context, c *flowChange, t tripSuspect) error {
	base, err := b.basisOf(c.after, t.arms)
	if err != nil {
		return err
	}
	found, bounds := t.found, meansOf(t.tripRecord, base.boundsOf)
	worst, handed := b.worstOf(append(base.premises, b.sourcesOf(c.after.Blocks(), []*ir.Block{t.Latch})...))
	b.concludeTrips(found, bounds, 2*min(handed, b.Tolerance))
	if base.outside {
		found.Verdict, found.Derived, found.Bounds, found.Because = finding.Undetermined, nil, nil, "the counts of its latch lie outside their derived bounds"
	}
	var earlierFinding *finding.Finding
	switch {
	case b.mender != nil:
		for _, p := range base.proofs {
			for _, e := range base.premises {
				p.restOn(e.proof)
			}
		}
	case t.source != nil && t.source.off:
		found.Verdict, found.Derived, found.Because = finding.Inherited, nil, "it came from an estimate that was already off"
		earlierFinding = t.source.found
	case profile.Exceeds(handed, b.Tolerance):
		found.Verdict, found.Derived = finding.Inherited, nil
		found.Because, earlierFinding = fmt.Sprintf("it follows from %s, whose flow was already off", finding.Describe(worst.site)), worst.found
	}
	if err := b.vouch(ctx, found, base); err != nil {
		return err
	}
	if b.mender == nil {
		b.list(c, found, earlierFinding)
	} else if found.Accuses() {
		if t.mended = nearest(t.Trips, bounds.perEntry); found.Derived != nil {
			t.mended = found.Derived[0]
		}
	}
	return nil
}

func (b *blamedStep) concludeTrips(found *finding.Finding, bounds means, handed float64) {
	mean := bounds.perEntry
	found.Verdict, found.Bounds = finding.Undetermined, []finding.Range{mean}
	switch found.Because = fmt.Sprintf("by the counts before the step the loop makes %.4g to %.4g trips for each entry", mean.Low, mean.High); {
	case mean.High >= mostTrips:
		found.Because = fmt.Sprintf("by the counts before the step the loop makes %.4g or more trips for each entry", mean.Low)
	case mean.Low == mean.High:
		found.Because = fmt.Sprintf("by the counts before the step the loop makes %.4g trips for each entry", mean.Low)
	}
	switch {
	case !profile.Exceeds(bounds.err(found.Claimed[0]), b.Tolerance+handed):
	case mean.High-mean.Low <= b.Tolerance*mean.High && mean.High < mostTrips:
		found.Verdict, found.Derived = finding.Derivable, []uint64{profile.Whole((mean.Low + mean.High) / 2)}
	default:
		found.Verdict = finding.Impossible
	}
}

// mendTrips writes the mender's estimates into fn, the last version of a function, and returns it or its edited clone.
func (f *follower) mendTrips(s *state, fn *ir.Function) *ir.Function {
	shared := fn
	for i := range s.trips {
		r := &s.trips[i]
		if r.mended == 0 || len(fn.Blocks) != len(s.IR.Blocks) || profile.TripsOn(fn.Blocks[r.Latch.Index].Term()) != r.Trips {
			continue
		}
		if fn == shared {
			fn = fn.Clone()
		}
		found := *r.found
		found.Function, found.Block, found.Claimed = fn.Name, r.Latch.Name, []uint64{r.Trips}
		profile.SetTrips(fn.Blocks[r.Latch.Index], f.mender.Mend(Offer{Finding: &found, Choice: []uint64{r.mended}})[0])
	}
	return fn
}
