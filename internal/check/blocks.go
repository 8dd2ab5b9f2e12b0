package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/check/waiver"
	"weighbridge/internal/derive"
	"weighbridge/internal/derive/copies"
	"weighbridge/internal/finding"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/witness"
	"weighbridge/internal/profile"
)

// Each branch may be a fair guess, or within the tolerance, and the frequency that they give a block together be impossible:
//
//	loop:                                entry:
//	  %stop = or i1 %skip, %hit            br i1 %skip, %out, %loop    1:1
//	  br i1 %stop, %out, %body  1:1  =>  loop:
//	body:                     ; 1000       br i1 %hit, %out, %body     1:1
//	                                     body:                       ; 500 by the weights, and still 1000

// mostBodies is how many bodies of one function are looked into after one step.
const mostBodies = 24

// body is a block after the step, or the copies of one before it.
type body struct {
	blocks []*ir.Block // one that holds several copies is listed for each
	was    []*ir.Block // before the step; just one if it was copied, and none for a new loop
	runs   derive.Interval
	around float64 // see blockView.around
}

func (y *body) copied() bool { return len(y.blocks) > 1 }

func (y *body) perEntry(frequencies []float64) (sum float64) {
	for _, block := range y.blocks {
		sum += frequencies[block.Index]
	}
	return sum
}

// blockJudge judges the blocks of one function after one step.
type blockJudge struct {
	*blamedStep
	*flowChange
	was, now *blockView
	weights  [][]uint64 // by block, less those that have a finding which explains them
	bodies   []*body
	latches  map[int]*finding.Finding // by site: those that are waived for keeping a loop's probability

	controlWas, controlNow *freq.Control
}

func (b *blamedStep) judgeBlocks(ctx context.Context, c *flowChange) error {
	j := &blockJudge{blamedStep: b, flowChange: c, now: newBlockView(c.after), latches: map[int]*finding.Finding{}}
	if j.now == nil {
		return nil
	}
	guessed := j.leaveOutExplained()
	j.now.perEntry = freq.PerEntry(c.after.IR, j.weights)
	isOff := func(block *ir.Block) bool { return profile.Exceeds(j.now.missAt(block).over(0), b.Tolerance) }
	if b.input.Measured && !slices.ContainsFunc(j.now.Graph.RPO, isOff) {
		return nil
	}
	if j.was = b.viewBefore(c.before.IR.Name); j.was == nil {
		return nil
	}
	suspects := j.findBodies()
	if len(suspects) == 0 {
		return nil
	}
	j.controlWas, j.controlNow = freq.NewControl(c.before.IR), freq.NewControl(c.after.IR)
	var blamed []int // the sites that a finding on a block has dealt with
	for _, y := range suspects[:min(len(suspects), mostBodies)] {
		deciders := j.controlNow.Deciders(y.blocks...)
		culprits := j.culpritsAmong(deciders)
		if len(culprits) == 0 || slices.ContainsFunc(culprits, func(i int) bool { return slices.Contains(blamed, i) }) {
			continue
		}
		found, err := j.judgeBody(ctx, y, deciders, culprits)
		if err != nil {
			return err
		}
		if found == nil || !found.Accuses() && (guessed || !b.input.Measured) {
			continue
		}
		if blamed = append(blamed, culprits...); b.mender != nil {
			j.refit(y, culprits, found)
			continue
		}
		if !j.endWaivers(culprits) {
			found.Crosses = b.newHeatMap(c.after).crossing(culprits)
			b.list(c, found, nil)
		}
	}
	return nil
}

// endWaivers takes the waiver from the latches among the culprits of a body that is off, and reports whether one of them then proves the fault.
func (j *blockJudge) endWaivers(culprits []int) (proved bool) {
	for _, i := range culprits {
		if found := j.latches[i]; found != nil {
			found.Waived, proved = "", proved || found.Accuses()
		}
	}
	return proved
}

// leaveOutExplained sets the weights, and reports whether the step has a finding that only says that it guessed.
func (j *blockJudge) leaveOutExplained() (guessed bool) {
	j.weights = j.after.blockWeights()
	for _, s := range j.suspects {
		if s.state != j.after || s.site <= 0 || !s.state.Sites[s.site].Instr.Op.IsTerminator() {
			continue
		}
		site := s.state.Sites[s.site]
		switch found := s.finding; {
		case j.mender != nil && s.state.records[s.site].fault == nil, j.mender == nil && found == nil:
		case j.mender == nil && found.Waived == waiver.LatchReason:
			j.latches[s.site], guessed = found, true
		case j.mender != nil, found.Waived != "", found.Verdict != finding.Undetermined:
			j.weights[site.Block().Index] = nil
		default:
			guessed = true
		}
	}
	return guessed
}

// findBodies sets the bodies that were right before the step, and returns those that are off after it, worst first.
func (j *blockJudge) findBodies() (suspects []*body) {
	origins, isCopy := map[*ir.Block][]*ir.Block{}, map[*ir.Block]bool{}
	for _, found := range copies.Find(j.lineage, j.before.IR, j.after.IR) {
		if len(found.Copies) == 1 {
			origins[found.Copies[0]] = append(origins[found.Copies[0]], found.Was)
			continue
		}
		y := &body{blocks: found.Copies, was: []*ir.Block{found.Was}, runs: j.was.runs[found.Was.Index], around: j.was.around(found.Was)}
		if !j.mayAddUp(y) {
			continue
		}
		for _, block := range y.blocks {
			isCopy[block] = true
		}
		j.bodies = append(j.bodies, y)
	}
	for _, block := range j.now.Graph.RPO {
		loop := j.now.loops.Of(block)
		if !isCopy[block] && (origins[block] != nil || loop != nil && loop.Header == block) {
			j.bodies = append(j.bodies, &body{blocks: []*ir.Block{block}, was: origins[block], runs: j.now.runs[block.Index], around: j.now.around(block)})
		}
	}
	j.bodies = slices.DeleteFunc(j.bodies, func(y *body) bool {
		return slices.ContainsFunc(y.was, func(block *ir.Block) bool { return !(j.was.err(block) <= j.Tolerance) })
	})
	suspects = slices.DeleteFunc(slices.Clone(j.bodies), func(y *body) bool { return !j.isOff(y, j.missOf(y), 0) })
	slices.SortStableFunc(suspects, func(x, y *body) int { return cmp.Compare(j.missOf(y).size(), j.missOf(x).size()) })
	return suspects
}

// mayAddUp reports whether the counts let the copies of a block run as often as it did.
func (j *blockJudge) mayAddUp(y *body) bool {
	total := sumOf(j.now.runs, y.blocks)
	return j.was.entries == j.now.entries && total.Low <= y.runs.High && y.runs.Low <= total.High
}

func sumOf(runs []derive.Interval, blocks []*ir.Block) (total derive.Interval) {
	for _, block := range blocks {
		total = total.Plus(runs[block.Index])
	}
	return total
}

func (j *blockJudge) missOf(y *body) miss { return j.now.miss(y.perEntry(j.now.perEntry), y.runs) }

// isOff allows for an error that the pass was handed. However rare a body is, it is off if it went from cold to hot or back.
func (j *blockJudge) isOff(y *body, m miss, handed float64) bool {
	const twofold = 0.5
	if profile.Exceeds(m.over(y.around), j.Tolerance+2*handed) {
		return true
	}
	scale, known := j.after.countScale(j.now)
	if j.summary == nil || !known || y.was == nil || !profile.Exceeds(m.over(0), max(twofold, j.Tolerance)) {
		return false
	}
	wasOff := func(block *ir.Block) bool { return profile.Exceeds(j.was.missAt(block).over(0), j.Tolerance) }
	low, high := profile.Whole(scale*min(m.claimed, m.nearest)), profile.Whole(scale*max(m.claimed, m.nearest))
	apart := j.summary.ColdCount() < j.summary.HotCount()
	return apart && j.summary.HeatOf(low) == profile.Cold && j.summary.HeatOf(high) == profile.Hot && !slices.ContainsFunc(y.was, wasOff)
}

// culpritsAmong returns the sites of some blocks that the step reweighed.
func (j *blockJudge) culpritsAmong(deciders []*ir.Block) (culprits []int) {
	for _, block := range deciders {
		if i := j.now.SiteEnding(block); i > 0 && j.reweighed(j.flowChange, i) {
			culprits = append(culprits, i)
		}
	}
	return culprits
}

// judgeBody returns nil where the pass was misled, or where nothing can be said.
func (j *blockJudge) judgeBody(ctx context.Context, y *body, deciders []*ir.Block, culprits []int) (*finding.Finding, error) {
	premises := j.sourcesOf(j.now.Blocks, deciders)
	for _, block := range j.controlWas.Deciders(y.was...) {
		if i := j.was.SiteEnding(block); i > 0 {
			premises = append(premises, j.earlier(j.before.Sites[i]))
		}
	}
	m := j.missOf(y)
	_, handed := j.worstOf(premises)
	if profile.Exceeds(handed, j.Tolerance) || !j.isOff(y, m, handed) || max(m.claimed, m.nearest) < float64(j.MinCount) {
		return nil, nil
	}
	found := j.describeBody(y, m)
	together := fmt.Sprintf("the weights in %s give it %d", j.listSites(culprits), profile.Whole(m.claimed))
	if y.copied() {
		return j.judgeCopies(ctx, y, found, culprits[0], together)
	}
	arms, known := j.now.Through(y.blocks[0])
	if !known || slices.ContainsFunc(culprits, func(i int) bool { return j.latches[i] != nil }) {
		return nil, nil
	}
	if j.was.entries != j.now.entries {
		arms = append(arms, measure.Arm{})
	}
	base, err := j.basisOf(j.after, arms)
	if err != nil {
		return nil, err
	}
	_, worst := j.worstOf(base.premises)
	if _, misled := j.misled(base.calls); misled || base.outside || profile.Exceeds(worst, j.Tolerance) {
		return nil, nil
	}
	if j.was.entries != j.now.entries {
		if arms = arms[:len(arms)-1]; !base.bounds[0].Narrow(j.Tolerance) {
			return nil, nil
		}
	}
	bounds := j.unscaled(measure.Sum(arms, base.boundsOf))
	accused := j.isOff(y, j.now.miss(y.perEntry(j.now.perEntry), bounds), max(handed, worst)) && !j.sampled
	if loop := j.now.loops.Of(y.blocks[0]); !accused && (loop == nil || loop.Header != y.blocks[0]) {
		return nil, nil // a guess is listed only for a loop, whose error no branch shows
	}
	j.setBounds(found, bounds, accused)
	found.Because = fmt.Sprintf("by the counts before the step it runs %s times in %s calls, and %s", bounds, j.now.entries, together)
	return found, j.vouch(ctx, found, base)
}

// judgeCopies has only an assumed rule, so made-up calls are asked even where the program's run agrees with it.
func (j *blockJudge) judgeCopies(ctx context.Context, y *body, found *finding.Finding, aim int, together string) (*finding.Finding, error) {
	if copies.Widens(j.lineage, j.after.IR) {
		return nil, nil
	}
	witnesses, err := j.witnessesOfStep()
	if err != nil {
		return nil, err
	}
	outcome := witnesses.Keeps(ctx, j.after.Sites[aim], !j.input.Measured, func(before, after profile.Counts) (was, is uint64, told bool) {
		old, now := j.was.Counted(before), j.now.Counted(after)
		if old == nil || now == nil {
			return 0, 0, false
		}
		original, total := sumOf(old, y.was), sumOf(now, y.blocks)
		return original.Low, total.Low, original.Exact() && total.Exact()
	})
	if outcome == witness.Refuted || outcome == witness.Unreached && !j.input.Measured {
		return nil, nil
	}
	j.setBounds(found, y.runs, true)
	found.Rules, found.Confirmed = copies.Rule.Names(), true
	found.Because = fmt.Sprintf("%s ran %s times in %s calls before the step, and so must its %d copies together, but %s",
		y.was[0].Ref(), y.runs, j.now.entries, len(y.blocks), together)
	return found, nil
}

// unscaled turns bounds on the scale of the profile into those for the one run that was counted.
func (j *blockJudge) unscaled(bounds derive.Interval) derive.Interval {
	if runs := j.input.Scale; j.input.Measured && runs > 1 {
		if bounds.Low /= runs; bounds.High != derive.Unbounded {
			bounds.High = (bounds.High + runs - 1) / runs
		}
	}
	return bounds
}

func (j *blockJudge) setBounds(found *finding.Finding, runs derive.Interval, accused bool) {
	bounds := derive.EntryBounds(runs)
	switch found.Verdict, found.Bounds = finding.Undetermined, ranges(bounds); {
	case accused && bounds.Narrow(j.Tolerance):
		found.Verdict, found.Derived = finding.Derivable, bounds.Ratio()
	case accused:
		found.Verdict = finding.Impossible
	}
}

func (j *blockJudge) describeBody(y *body, m miss) *finding.Finding {
	hottest := slices.MaxFunc(y.blocks, func(x, z *ir.Block) int { return cmp.Compare(j.now.perEntry[x.Index], j.now.perEntry[z.Index]) })
	claim := profile.Claim{Kind: profile.Weights, Weights: []uint64{profile.Whole(m.claimed)}}
	found := finding.New(j.step.Index, j.step.Pass, profile.FlowSite(profile.Block, hottest), claim)
	if found.Misplaced = m.size(); j.after.Counts.Relative() {
		found.Misplaced /= float64(j.now.entries.Low)
	}
	if j.input.Measured {
		found.Measured = []uint64{y.runs.Low}
	}
	if y.copied() {
		found.Text = fmt.Sprintf("the frequency of %d copies of %s", len(y.blocks), y.was[0].Ref())
		for _, block := range y.blocks {
			found.Copies = append(found.Copies, block.Name)
		}
	}
	return found
}

func (j *blockJudge) listSites(sites []int) string {
	const mostNamed = 4
	var names []string
	for _, i := range slices.Sorted(slices.Values(sites[:min(len(sites), mostNamed)])) {
		names = append(names, j.after.Sites[i].Block().Ref())
	}
	if len(sites) > mostNamed {
		names = append(names, fmt.Sprintf("%d more", len(sites)-mostNamed))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return names[0]
}
