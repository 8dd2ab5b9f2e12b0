package check

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// NewFinding describes a site and its claim. It leaves what was measured or derived, and the ID, to the caller.
func NewFinding(stepIndex int, pass string, site profile.Site, claim profile.Claim) *Finding {
	place := placeOf(site)
	f := &Finding{
		Step: stepIndex, Pass: pass, Function: place.Function, Block: place.Block, Instruction: place.Instruction,
		Site: site.Kind, Kind: Missing, Text: siteText(site), Arms: armNames(site), Source: sourceOf(site),
	}
	switch claim.Kind {
	case profile.Weights:
		f.Kind, f.Claimed = Wrong, claim.Weights
	case profile.Unknown:
		f.Kind = Unknown
	}
	return f
}

func (c *checker) newFinding(stepIndex int, pass string, state *funcState, i int) *Finding {
	f := NewFinding(stepIndex, pass, state.sites[i], state.claims[i])
	f.ID = c.ids.Next(f)
	f.Measured = slices.Clone(state.counts.Of(state.sites[i]))
	f.Misplaced = state.standings[i].err * c.executions(state, i)
	return f
}

// executions returns how often a site ran or, for an entry, is claimed to have run if that is more.
func (c *checker) executions(state *funcState, i int) float64 {
	executions := float64(profile.Sum(state.counts.Of(state.sites[i])))
	if claim := state.claims[i]; i == 0 && claim.Kind == profile.Weights {
		return max(executions, float64(claim.Weights[0])/float64(c.scale.runs))
	}
	return executions
}

// keep appends a finding unless its site ran too seldom.
func (c *checker) keep(findings []*Finding, f *Finding, before, after *funcState, i int) []*Finding {
	if c.executions(after, i) < float64(c.MinCount) {
		return findings
	}
	if c.KeepEvidence {
		if after.evidence == nil {
			after.evidence = &Evidence{After: after.fn.Unloaded(), AfterCounts: after.counts}
			if before != nil {
				after.evidence.Before, after.evidence.BeforeCounts = before.fn.Unloaded(), before.counts
			}
		}
		f.Evidence = after.evidence
	}
	return append(findings, f)
}

// publish adds one step's findings to the report, worst first.
func (c *checker) publish(findings []*Finding) {
	slices.SortStableFunc(findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(b.Misplaced, a.Misplaced), cmp.Compare(a.Function, b.Function))
	})
	c.report.Findings = append(c.report.Findings, findings...)
}

// IDMaker gives findings IDs that depend neither on step numbers nor on what else was checked.
type IDMaker struct {
	seen  map[string]int
	taken map[string]bool
}

// NewIDMaker returns an IDMaker for one report.
func NewIDMaker() IDMaker { return IDMaker{seen: map[string]int{}, taken: map[string]bool{}} }

// Next returns the ID of a finding. Findings must come in the order of their steps.
func (m IDMaker) Next(f *Finding) string {
	key := fmt.Sprintf("%q %q %q %q %s", f.Pass, f.Function, f.Block, f.Instruction, f.Site) + f.File
	for {
		m.seen[key]++
		if id := fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, key, m.seen[key]))); !m.taken[id] {
			m.taken[id] = true
			return id
		}
	}
}

func placeOf(site profile.Site) Place {
	place := Place{Function: site.Func.Name, Block: site.Block().Name}
	if site.Kind == profile.Select {
		place.Instruction = site.Instr.Name
	}
	return place
}

// Describe names a site in a sentence: "the branch in %loop of @main".
func Describe(site profile.Site) string {
	function := "@" + ir.Quote(site.Func.Name)
	switch site.Kind {
	case profile.Entry:
		return "the entry count of " + function
	case profile.Select:
		return "the select " + ir.Ref(site.Instr) + " of " + function
	}
	return "the " + string(site.Kind) + " in " + site.Block().Ref() + " of " + function
}

func siteText(site profile.Site) string {
	switch site.Kind {
	case profile.Entry:
		return "entry of @" + ir.Quote(site.Func.Name)
	case profile.Switch:
		head, _, _ := strings.Cut(site.Instr.String(), "\n")
		return head + " ... ]"
	}
	return site.Instr.String()
}

func armNames(site profile.Site) []string {
	switch site.Kind {
	case profile.Entry:
		return []string{"calls"}
	case profile.Select:
		return []string{"true", "false"}
	}
	names := make([]string, site.Arms)
	for i, b := range site.Instr.Blocks {
		switch names[i] = b.Ref(); {
		case site.Kind != profile.Switch:
		case i == 0:
			names[i] += " (default)"
		default:
			names[i] += " (" + ir.Ref(site.Instr.Args[i]) + ")"
		}
	}
	return names
}

// sourceOf returns a site's place in the source or, where a pass has blanked that, its condition's.
func sourceOf(site profile.Site) *Source {
	if site.Instr == nil {
		return placeIn(site.Func.Meta.Get("dbg"))
	}
	place := placeIn(site.Instr.Meta.Get("dbg"))
	if cond, isInstr := site.Instr.Args[0].(*ir.Instr); place == nil && isInstr {
		return placeIn(cond.Meta.Get("dbg"))
	}
	return place
}

func placeIn(location *ir.Node) *Source {
	line, _ := location.Field("line").Uint()
	column, _ := location.Field("column").Uint()
	scope := location
	for depth := 0; scope != nil && line > 0 && depth < ir.MaxNesting; depth++ {
		if file := scope.Field("file").Node; file != nil {
			return &Source{File: file.Field("filename").String(), Line: int(line), Column: int(column)}
		}
		scope = scope.Field("scope").Node
	}
	return nil
}
