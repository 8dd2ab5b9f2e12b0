// Package waiver knows the faults that LLVM would not fix. A waived finding is true, but is no bug to report.
package waiver

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Waiver is one kind of such fault. It is as narrow as its reason.
type Waiver struct {
	Name   string
	Reason string // a clause, which findings carry
	Source string // what shows that LLVM would not fix it

	covers func(*Judge, profile.Site) bool
}

// LatchReason is that of the one waiver which a finding on a block can end.
const LatchReason = "LLVM keeps a loop's probability on each copy of its latch on purpose, and the body's total frequency is kept"

// Table returns all waivers, in the order in which they are tried.
func Table() []Waiver {
	return []Waiver{
		{
			Name: "same-destination", Reason: "all its arms have the same effect, so its weights cannot matter",
			Source: "LLVM adds up the probabilities of edges to one block", covers: (*Judge).sameDestination,
		},
		{
			Name: "constant-condition", Reason: "its condition is a constant, so it will be folded away with its weights",
			Source: "simplifycfg folds such a branch, and instsimplify such a select", covers: (*Judge).constantCondition,
		},
		{
			Name: "no-profile-summary", Reason: "the inliner ran without the profile summary that real pipelines give it, and with which it updates entry counts",
			Source: "`-O1` and above run `require<profile-summary>` before the inliner", covers: (*Judge).inlinedWithoutSummary,
		},
		{
			Name: "imported-body", Reason: "the function is available_externally, so it is never emitted, and its counts are those of the whole program",
			Source: "elim-avail-extern drops such bodies before code generation", covers: (*Judge).importedCount,
		},
		{
			Name: "latch-probability", Reason: LatchReason,
			Source: "LLVM 128785, 157754 and 182404", covers: (*Judge).keepsLatchProbability,
		},
	}
}

// Judge finds the waivers of one step's sites. It is not safe for concurrent use.
type Judge struct {
	step      *step.Step // nil for the input
	lineage   *step.Lineage
	tolerance float64
	bodies    map[*ir.Function]*bodyFrequencies // by the function after the step
}

// ForStep returns the judge of the sites after a step.
func ForStep(s *step.Step, lineage *step.Lineage, tolerance float64) *Judge {
	return &Judge{step: s, lineage: lineage, tolerance: tolerance, bodies: map[*ir.Function]*bodyFrequencies{}}
}

// ForInput returns the judge of an input's own sites.
func ForInput() *Judge { return &Judge{} }

// Reason returns that of the first waiver that covers a site, or "".
func (j *Judge) Reason(site profile.Site) string {
	for _, w := range Table() {
		if w.covers(j, site) {
			return w.Reason
		}
	}
	return ""
}

func (*Judge) sameDestination(site profile.Site) bool {
	switch in := site.Instr; site.Kind {
	case profile.Select:
		return ir.SameValue(in.Args[1], in.Args[2])
	case profile.Branch, profile.Switch, profile.IndirectBr:
		return !slices.ContainsFunc(in.Blocks, func(b *ir.Block) bool { return b != in.Blocks[0] })
	}
	return false
}

func (*Judge) constantCondition(site profile.Site) bool {
	if site.Instr == nil || site.Instr.Call != nil {
		return false
	}
	c, isConst := site.Instr.Args[0].(*ir.Const)
	return isConst && c.Kind != ir.ExprConst
}

// inlinedWithoutSummary does not cover always-inline, which has the summary in any pipeline.
func (j *Judge) inlinedWithoutSummary(site profile.Site) bool {
	if j.step == nil || !site.Kind.HasCounts() || j.step.Pass != "inline" && j.step.Pass != "module-inline" {
		return false
	}
	callee := site.Func.Name
	if site.Kind != profile.Entry { // the counts on the callee's calls are scaled together with its entry count
		for _, source := range j.lineage.Sources(site) {
			callee = source.Site.Func.Name
		}
	}
	before, after := j.step.Before.Func(callee), j.step.After.Func(callee)
	untouched := before != nil && (after == nil || profile.EntryClaim(after).Weights == nil && site.Kind != profile.Entry || profile.EntryClaim(before).Equal(profile.EntryClaim(after)))
	return untouched && !strings.Contains(j.step.Pipeline, "require<profile-summary>")
}

// importedCount does not cover what a pass does to the code of an imported body, whose weights go wherever it is inlined.
func (j *Judge) importedCount(site profile.Site) bool {
	if site.Func.Linkage() != "available_externally" {
		return false
	}
	inlinesElsewhere := j.step != nil && j.step.Function != site.Func.Name && strings.HasSuffix(j.step.Pass, "inline")
	return site.Kind == profile.Entry || inlinesElsewhere
}
