package check

import (
	"context"
	"strings"

	"weighbridge/internal/derive"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/finding"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/witness"
	"weighbridge/internal/profile"
)

// addEvidence is the one way out for a verdict. An assumed rule alone accuses nobody: without
// an execution that agrees with its bounds, a finding that needs one becomes undetermined.
func (b *blamedStep) addEvidence(ctx context.Context, found *finding.Finding, d measure.Derivation, rules rule.Set) error {
	found.Rules = rules.Names()
	p, err := b.newProof(d, rules)
	if err != nil {
		return err
	}
	if found.Accuses() && !found.Confirmed {
		stands, err := p.stands(ctx)
		if err != nil {
			return err
		}
		if found.Confirmed = p.outcome == witness.Confirmed; !stands {
			withdraw(found, p.outcome, rules)
		}
	} else if found.Accuses() && b.mayAgreeByChance(d.Site) {
		if err := p.tryToRefute(ctx, found); err != nil {
			return err
		}
	}
	if d.Site.Kind.OfCall() { // formulas and twins are made of slots, and a call has none
		return nil
	}
	if found.Verdict == finding.Derivable {
		found.Formula = d.Result.Formula(d.Site)
	}
	if found.Verdict == finding.Undetermined && b.seeksTwins {
		p.witnesses.AskTwin(d.Site, d.Premises, func(twin witness.Twin) { setTwin(found, d.Site, twin) })
	}
	return nil
}

// mayAgreeByChance reports whether a run that lies inside a site's bounds says little for their rules. Made-up calls were
// chosen for the code before the step. And a false rule may close an arm of a new test, which the run then happens not to take:
//
//	br i1 %overlap, label %scalar, label %vector    ; "derivable" as 36:0, if the vector loop's stores seem not to match
func (b *blamedStep) mayAgreeByChance(site profile.Site) bool {
	return b.input.MadeUp || site.Kind == profile.Branch && len(b.lineage.Sources(site)) == 0
}

// tryToRefute withdraws a finding that a run has confirmed, if calls that are made up for the step do not fit its rules.
func (p *proof) tryToRefute(ctx context.Context, found *finding.Finding) error {
	if p.rules.Proved() {
		return nil
	}
	outcome, err := p.witnesses.Confirm(ctx, p.site, p.premises)
	if outcome == witness.Refuted {
		withdraw(found, outcome, p.rules)
	}
	return err
}

func withdraw(found *finding.Finding, outcome witness.Outcome, rules rule.Set) {
	found.Verdict, found.Derived = finding.Undetermined, nil
	if outcome == witness.Refuted {
		found.Bounds, found.Because = nil, "it seemed off, but made-up calls do not fit the bounds that the rules give for this step"
		return
	}
	found.Because = "it is off if the assumed rules hold (" + strings.Join(rules.Assumed().Names(), ", ") + "), but no made-up call reached it to confirm them: " + found.Because
}

// proof is what vouches for the bounds that one step gave a site. It is tried when it is first needed.
type proof struct {
	site      profile.Site
	rules     rule.Set
	premises  derive.Premises
	witnesses *witness.Step
	earlier   []*proof // of the bounds that these were derived from

	tried, holds bool
	outcome      witness.Outcome
}

func (b *blamedStep) newProof(d measure.Derivation, rules rule.Set) (*proof, error) {
	witnesses, err := b.witnessesOfStep()
	return &proof{site: d.Site, rules: rules, premises: d.Premises, witnesses: witnesses}, err
}

func (b *blamedStep) witnessesOfStep() (*witness.Step, error) {
	if b.witnesses == nil {
		affected, err := b.step.Affected()
		if err != nil {
			return nil, err
		}
		b.witnesses = witness.New(b.step.Step, affected)
		b.witnesses.Brief = b.input.Guessed
	}
	return b.witnesses, nil
}

func (p *proof) restOn(earlier *proof) {
	if earlier != nil {
		p.earlier = append(p.earlier, earlier)
	}
}

// stands reports whether the bounds, and those behind them, are confirmed or rest on proved rules only.
func (p *proof) stands(ctx context.Context) (_ bool, err error) {
	if p.tried {
		return p.holds, nil
	}
	if p.outcome, err = p.witnesses.Confirm(ctx, p.site, p.premises); err != nil {
		return false, err
	}
	p.holds = p.outcome == witness.Confirmed || p.rules.Proved()
	for _, earlier := range p.earlier {
		if p.holds {
			if p.holds, err = earlier.stands(ctx); err != nil {
				return false, err
			}
		}
	}
	p.tried = true
	for _, earlier := range p.earlier {
		p.rules |= earlier.rules
	}
	return p.holds, nil
}
