package check

import (
	"context"
	"math"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/finding"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/placeholder"
	"weighbridge/internal/measure/witness"
	"weighbridge/internal/profile"
)

// flowChange is a function in which a step may have put off what no single site shows.
type flowChange struct {
	before, after *state
	blocks        bool          // some terminator that it changed has weights which are not exact
	trips         []tripSuspect // the estimates that it put off
	unsupported   []int         // the sites whose new weights may be invented
}

// followFlow notes what is to be judged in a function after the step. Most steps leave nothing.
func (b *blamedStep) followFlow(update measure.Update, s *state) {
	c := &flowChange{before: b.states.Current(update.Name), after: s}
	c.trips = b.followTrips(c.before, s)
	inScope := b.scope.Covers(b.step.Pass) && b.scope.Watches(update.Name)
	if !inScope || b.step.Pass == placeholder.Pass || !s.known() || c.before != nil && !c.before.known() {
		return
	}
	for i := 1; i < len(s.records) && c.before != nil; i++ {
		carried := update.Same != nil && update.Same[i] >= 0 && c.before.claims[update.Same[i]].Equal(s.claims[i])
		if carried || s.claims[i].Weights == nil || isUnmarkedHint(c.before, s, i) {
			continue
		}
		c.blocks = c.blocks || s.inexact(i)
		if b.mender == nil && mayBeInvented(c.before, s, i) {
			c.unsupported = append(c.unsupported, i)
		}
	}
	if c.blocks || c.trips != nil || c.unsupported != nil {
		b.flows = append(b.flows, c)
	}
}

// judgeFlows comes after the verdicts on single sites, since it leaves alone what those explain.
func (b *blamedStep) judgeFlows(ctx context.Context) error {
	b.views = map[*state]*blockView{}
	if b.mender == nil {
		b.noteCrossings()
	}
	for _, c := range b.flows {
		if c.blocks {
			if err := b.judgeBlocks(ctx, c); err != nil {
				return err
			}
		}
		for _, t := range c.trips {
			if err := b.giveTripsVerdict(ctx, c, t); err != nil {
				return err
			}
		}
		b.findInvented(c)
	}
	return ctx.Err()
}

// list adds a finding that has its verdict to the step's.
func (b *blamedStep) list(c *flowChange, found, earlierFinding *finding.Finding) {
	b.suspects = append(b.suspects, &suspect{before: c.before, state: c.after, site: -1, finding: found, earlierFinding: earlierFinding})
}

// viewBefore returns the blocks of a function before the step, or nil.
func (b *blamedStep) viewBefore(function string) *blockView {
	s := b.states.At(function, b.time-1)
	v, made := b.views[s]
	if !made {
		if v = newBlockView(s); v != nil {
			v.perEntry = freq.PerEntry(s.IR, s.blockWeights())
		}
		b.views[s] = v
	}
	return v
}

// flowError returns by how much a site before the step misled a pass about frequencies: the worst
// error of its block and of those that it leads to. A latch can be within the tolerance, and its loop far off.
func (b *blamedStep) flowError(e earlier) float64 {
	if e.standing != right {
		return 1
	}
	if e.site.Instr == nil || !e.site.Instr.Op.IsTerminator() || e.claim.Kind != profile.Weights {
		return e.err
	}
	v := b.viewBefore(e.site.Func.Name)
	if v == nil {
		return 1
	}
	worst := v.err(e.site.Block())
	for _, succ := range e.site.Block().Succs() {
		worst = max(worst, v.err(succ))
	}
	if math.IsNaN(worst) {
		return 1
	}
	return worst
}

// basis is what the bounds of some sites after the step rest on.
type basis struct {
	bounds   map[int]derive.Bounds // by position, on the scale of the profile
	rules    rule.Set
	proofs   []*proof
	idle     []*proof // of the sites that never run by their bounds, which a call can refute and not confirm
	premises []earlier
	calls    []derive.Call
	outside  bool // the measured counts lie outside the bounds
}

func (b *blamedStep) basisOf(s *state, arms []measure.Arm) (*basis, error) {
	base := &basis{bounds: map[int]derive.Bounds{}}
	for _, arm := range arms {
		if _, done := base.bounds[arm.Site]; done {
			continue
		}
		if arm.Site == 0 && !b.input.Measured {
			base.bounds[0] = s.Counts.Bounds(0)
			continue
		}
		d, err := b.step.Derive(s.Function, arm.Site)
		if err != nil {
			return nil, err
		}
		support := d.Result.Support(d.Site)
		p, err := b.newProof(d, support.Rules)
		if err != nil {
			return nil, err
		}
		base.bounds[arm.Site], base.rules, base.outside = d.Bounds, base.rules|support.Rules, base.outside || b.test(s, d) != nil
		base.premises, base.calls = append(base.premises, b.premisesOf(d, support)...), append(base.calls, support.Calls...)
		if d.Bounds.Total.High > 0 {
			base.proofs = append(base.proofs, p)
		} else {
			base.idle = append(base.idle, p)
		}
	}
	return base, nil
}

func (base *basis) boundsOf(site int) derive.Bounds { return base.bounds[site] }

// worstOf returns the premise that misled the pass most, and by how much.
func (b *blamedStep) worstOf(premises []earlier) (worst earlier, err float64) {
	for _, e := range premises {
		if its := b.flowError(e); its > err {
			worst, err = e, its
		}
	}
	return worst, err
}

// vouch is addEvidence for a finding that rests on the bounds of several sites.
func (b *blamedStep) vouch(ctx context.Context, found *finding.Finding, base *basis) error {
	found.Rules, found.Confirmed = base.rules.Names(), b.input.Measured || found.Accuses() && base.proofs != nil
	for i, p := range slices.Concat(base.idle, base.proofs) {
		if isIdle := i < len(base.idle); found.Accuses() && (isIdle || b.input.Measured && b.mayAgreeByChance(p.site)) {
			if err := p.tryToRefute(ctx, found); err != nil {
				return err
			}
		}
	}
	if b.input.Measured || !found.Accuses() {
		return nil
	}
	if base.proofs == nil && !base.rules.Proved() {
		withdraw(found, witness.Unreached, base.rules)
	}
	for _, p := range base.proofs {
		stands, err := p.stands(ctx)
		if err != nil {
			return err
		}
		if found.Confirmed = found.Confirmed && p.outcome == witness.Confirmed; !stands {
			withdraw(found, p.outcome, base.rules)
			return nil
		}
	}
	return nil
}

// sourcesOf returns the sites that the terminators of some blocks came from.
func (b *blamedStep) sourcesOf(v *measure.Blocks, blocks []*ir.Block) (sources []earlier) {
	for _, block := range blocks {
		if i := v.SiteEnding(block); i > 0 {
			for _, source := range b.lineage.Sources(v.Sites[i]) {
				sources = append(sources, b.earlier(source.Site))
			}
		}
	}
	return sources
}

// reweighed reports whether the step gave a site a claim that is not exact, or other counts for its old claim.
func (b *blamedStep) reweighed(c *flowChange, i int) bool {
	if !c.after.inexact(i) {
		return false
	}
	sources := b.lineage.Sources(c.after.Sites[i])
	if len(sources) != 1 || sources[0].Site.Func.Name != c.before.IR.Name {
		return true
	}
	_, was := c.before.recordOf(sources[0].Site)
	return !c.before.claims[was].Equal(c.after.claims[i]) || !slices.Equal(c.before.Counts.Bounds(was).Counts, c.after.Counts.Bounds(i).Counts)
}
