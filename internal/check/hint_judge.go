package check

import (
	"context"
	"fmt"
	"slices"

	"weighbridge/internal/cause"
	"weighbridge/internal/check/waiver"
	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/witness"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// hintJudge judges what one step did to hints. A hint is no count, and all that it says is which arms are
// unlikely. So the step is derived as if those were never taken, and the arms which that closes are the unlikely ones after it:
//
//	%ok = icmp ne ptr %p, null                   %bad = icmp eq ptr %p, null
//	br i1 %ok, %go, %fail   ; any:0        =>    br i1 %bad, %fail, %go   ; 0:any, so 2000:1 here is inverted
type hintJudge struct {
	Options
	step      *step.Step
	lineage   *step.Lineage
	waivers   *waiver.Judge
	open      *derive.Result // from no hint at all; nil until it is needed
	witnesses *witness.Step
}

func newHintJudge(s *step.Step, options Options) *hintJudge {
	lineage := s.Lineage()
	return &hintJudge{Options: options, step: s, lineage: lineage, waivers: waiver.ForStep(s, lineage, options.Tolerance)}
}

// hint is a site with a hint before the step, and the sites of one function that came from it.
type hint struct {
	profile.Site
	images []profile.Site
}

// function returns the findings of a function whose version after the step is loaded.
func (j *hintJudge) function(ctx context.Context, change step.Change) (findings []*finding.Finding, err error) {
	if change.Before != nil {
		if err := change.Before.Load(); err != nil {
			return nil, err
		}
	}
	sites, listed := profile.Sites(change.After)[1:], map[profile.Site]bool{}
	causes := cause.Between(change.Before, change.After)
	list := func(site profile.Site, found *finding.Finding) {
		if listed[site] {
			return
		}
		if found.Waived = j.waivers.Reason(site); j.KeepEvidence {
			found.Evidence = &finding.Evidence{Before: change.Before, After: change.After}
		}
		causes.Explain(found)
		listed[site], findings = true, append(findings, found)
	}
	for _, site := range sites {
		if claim := profile.ClaimOf(site); isCertain(claim.Weights) {
			if because := madeCertain(claim, j.lineage.Sources(site)); because != "" {
				list(site, invented(j.step, site, claim, because))
			}
		}
	}
	for _, h := range j.hintsIn(change, sites) {
		if err := j.follow(ctx, h, sites, list); err != nil {
			return nil, err
		}
	}
	return findings, nil
}

// hintsIn returns the hints that a function had, and those that were copied into it.
func (j *hintJudge) hintsIn(change step.Change, sites []profile.Site) (hints []*hint) {
	bySite := map[profile.Site]*hint{}
	hintAt := func(site profile.Site) *hint {
		h, seen := bySite[site]
		if !seen && profile.UnlikelyArms(profile.ClaimOf(site)) != nil {
			h = &hint{Site: site}
			hints = append(hints, h)
		}
		bySite[site] = h
		return h
	}
	if change.Before != nil {
		for _, site := range profile.Sites(change.Before)[1:] {
			hintAt(site)
		}
	}
	for _, site := range sites {
		for _, source := range j.lineage.Sources(site) {
			if h := hintAt(source.Site); h != nil && !joinsConditions(site) {
				h.images = append(h.images, site)
			}
		}
	}
	return hints
}

// joinsConditions reports whether a site is a select that stands for `and` or `or`. The branch on it is what matters.
func joinsConditions(site profile.Site) bool {
	return site.Kind == profile.Select && site.Instr.Typ.IsInt(1)
}

// follow judges the sites that came from a hint or, where a branch has left none, all that might take its place.
func (j *hintJudge) follow(ctx context.Context, h *hint, sites []profile.Site, list func(profile.Site, *finding.Finding)) error {
	heirs := slices.DeleteFunc(slices.Clone(h.images), func(image profile.Site) bool { return j.carries(image, h.Site) })
	vanished := h.images == nil && h.Kind != profile.Select
	if vanished {
		heirs = slices.DeleteFunc(slices.Clone(sites), func(site profile.Site) bool { return site.Kind == profile.Select })
	}
	if len(heirs) == 0 || joinsConditions(h.Site) {
		return nil
	}
	premises := closing(h.Site)
	result, err := derive.Step(j.step, premises)
	if err != nil {
		return err
	}
	closed := make([][]bool, len(heirs))
	survives := slices.ContainsFunc(h.images, func(image profile.Site) bool { return profile.ClaimOf(image).Weights != nil })
	for i, site := range heirs {
		if closed[i], err = j.closedArms(result, site); err != nil {
			return err
		}
		weights := profile.ClaimOf(site).Weights
		survives = survives || closed[i] != nil && weights != nil && !favours(weights, closed[i])
	}
	for i, site := range heirs {
		claim := profile.ClaimOf(site)
		found := finding.New(j.step.Index, j.step.Pass, site, claim)
		was := fmt.Sprintf("the hint of %s on %s", profile.Ratio(profile.ClaimOf(h.Site).Weights), finding.Describe(h.Site))
		switch {
		case vanished && (survives || closed[i] == nil || claim.Weights != nil && j.isUntouched(site)):
			continue
		case claim.Weights != nil && closed[i] != nil && favours(claim.Weights, closed[i]):
			found.Kind, found.Claimed, found.Because = finding.Wrong, claim.Weights, was+" is inverted: these weights favour what it calls unlikely"
		case claim.Weights == nil && closed[i] != nil:
			found.Because = was + " is lost, though it says which way this goes"
		case claim.Weights == nil && !survives && result.Bounds(site).Total.High > 0:
			found.Verdict, found.Because = finding.Undetermined, was+" is lost, and was not shown to say which way this goes"
			list(site, found)
			continue
		default:
			continue
		}
		if err := j.accuse(ctx, found, h, &proof{site: site, rules: result.Support(site).Rules, premises: premises}, closed[i]); err != nil {
			return err
		}
		if list(site, found); vanished {
			break
		}
	}
	return nil
}

func (j *hintJudge) isUntouched(site profile.Site) bool {
	return slices.ContainsFunc(j.lineage.Sources(site), func(source step.Source) bool { return j.carries(site, source.Site) })
}

func (j *hintJudge) accuse(ctx context.Context, found *finding.Finding, h *hint, p *proof, closed []bool) error {
	if j.witnesses == nil {
		j.witnesses = witness.New(j.step, j.open.Functions())
	}
	p.witnesses = j.witnesses
	weights := profile.ClaimOf(h.Site).Weights
	for _, unlikely := range closed {
		if unlikely {
			found.Derived = append(found.Derived, slices.Min(weights))
		} else {
			found.Derived = append(found.Derived, slices.Max(weights))
		}
	}
	stands, err := p.stands(ctx)
	if found.Verdict, found.Rules, found.Confirmed = finding.Derivable, p.rules.Names(), p.outcome == witness.Confirmed; !stands {
		withdraw(found, p.outcome, p.rules)
	}
	return err
}

// closing returns the premises under which anything may run, but for the unlikely arms of one site.
func closing(site profile.Site) derive.Premises {
	known := &derive.Known{Counts: slices.Repeat([]derive.Interval{{High: derive.Unbounded}}, profile.Slots(profile.Sites(site.Func)))}
	for arm, unlikely := range profile.UnlikelyArms(profile.ClaimOf(site)) {
		if unlikely {
			known.Counts[site.Slot+arm] = derive.Interval{}
		}
	}
	return derive.AnyCounts(derive.AssumeReturns()).With(map[string]*derive.Known{site.Func.Name: known})
}

// closedArms returns the arms of a site that a hint closes and the code does not, or nil if those are none or all.
func (j *hintJudge) closedArms(result *derive.Result, site profile.Site) (closed []bool, err error) {
	bounds := result.Bounds(site)
	if bounds.Total.High == 0 || !slices.Contains(bounds.Counts, derive.Interval{}) {
		return nil, nil
	}
	if j.open == nil {
		if j.open, err = derive.Step(j.step, derive.AnyCounts(derive.AssumeReturns())); err != nil {
			return nil, err
		}
	}
	for arm, count := range j.open.Bounds(site).Counts {
		closed = append(closed, bounds.Counts[arm].High == 0 && count.High > 0)
	}
	if !slices.Contains(closed, true) {
		return nil, nil
	}
	return closed, nil
}

// favours reports whether weights give a closed arm as much as any other.
func favours(weights []uint64, closed []bool) bool {
	var ofClosed, ofOpen uint64
	for arm, weight := range weights {
		if closed[arm] {
			ofClosed = max(ofClosed, weight)
		} else {
			ofOpen = max(ofOpen, weight)
		}
	}
	return ofClosed >= ofOpen
}

// carries reports whether a site has the claim and the test of its source, so that nothing needs to be derived.
func (j *hintJudge) carries(site, source profile.Site) bool {
	const deepest = 4
	now, was := site.Instr.Args, source.Instr.Args
	sameCases := site.Kind != profile.Switch || slices.EqualFunc(now[1:], was[1:], ir.SameValue)
	return profile.ClaimOf(site).Equal(profile.ClaimOf(source)) && sameCases && j.sameTest(now[0], was[0], deepest)
}

func (j *hintJudge) sameTest(now, was ir.Value, depth int) bool {
	old, wasInstr := was.(*ir.Instr)
	in, isInstr := now.(*ir.Instr)
	switch {
	case ir.IsConst(was):
		return ir.SameValue(now, was)
	case !wasInstr || !isInstr:
		return wasInstr == isInstr
	}
	if from, _ := j.lineage.Instr(in); from != old || in.Op != old.Op || in.Pred != old.Pred || len(in.Args) != len(old.Args) {
		return false
	}
	for i, arg := range old.Args {
		if depth > 0 && in.Call == nil && !j.sameTest(in.Args[i], arg, depth-1) {
			return false
		}
	}
	return true
}
