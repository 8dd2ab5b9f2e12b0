package finding

import (
	"cmp"
	"fmt"
	"slices"
)

// Rank sorts findings by how much they ask of a reader. The worst is the least.
type Rank int

// The ranks.
const (
	RankBehavior Rank = iota
	RankBug           // derivable or impossible, in a pass
	RankGuess
	RankInherited
	RankInput // the input's own profile is off
	RankWaived
)

// Rank returns the finding's rank.
func (f *Finding) Rank() Rank {
	switch {
	case f.Kind == Behavior:
		return RankBehavior
	case f.Waived != "":
		return RankWaived
	case f.Step == 0:
		return RankInput
	case f.Accuses():
		return RankBug
	case f.Verdict == Inherited:
		return RankInherited
	}
	return RankGuess
}

// WorstFirst returns the findings by what they cost a build, then by rank, and then by misplaced executions.
func WorstFirst(findings []*Finding) []*Finding {
	return slices.SortedStableFunc(slices.Values(findings), func(a, b *Finding) int {
		return cmp.Or(compareCosts(a, b), cmp.Compare(a.Rank(), b.Rank()), cmp.Compare(b.Misplaced, a.Misplaced))
	})
}

// CauseInWords says what the findings of f's cause have in common: "gvn: missing claim, kept select".
func (f *Finding) CauseInWords() string {
	if f.Kind == Behavior {
		return f.Pass + ": " + f.Shape
	}
	return fmt.Sprintf("%s: %s claim, %s", f.Pass, f.Kind, cmp.Or(f.Shape, string(f.Site)))
}

// Cause is the findings that share a Finding.Cause.
type Cause struct {
	Findings  []*Finding // worst first
	Example   *Finding   // of those with the worst rank, the one that is easiest to act on
	Files     int
	Misplaced float64
}

// Causes groups findings by their causes, in the order of their worst findings.
func Causes(findings []*Finding) []*Cause {
	var causes []*Cause
	byKey, seen := map[string]*Cause{}, map[[2]string]bool{}
	for _, f := range WorstFirst(findings) {
		c := byKey[f.Cause]
		if c == nil {
			c = &Cause{Example: f}
			byKey[f.Cause], causes = c, append(causes, c)
		}
		c.Findings, c.Misplaced = append(c.Findings, f), c.Misplaced+f.Misplaced
		if inFile := [2]string{f.Cause, f.File}; !seen[inFile] {
			seen[inFile] = true
			c.Files++
		}
		if f.isBetterExample(c.Example) {
			c.Example = f
		}
	}
	return causes
}

func (f *Finding) isBetterExample(other *Finding) bool {
	switch hasFormula := f.Formula != nil; {
	case compareCosts(f, other) != 0:
		return compareCosts(f, other) < 0
	case f.Rank() != other.Rank():
		return f.Rank() < other.Rank()
	case hasFormula != (other.Formula != nil):
		return hasFormula
	case f.Twin != other.Twin:
		return f.Twin
	}
	return f.FunctionSize < other.FunctionSize
}

// HasSeveralFiles reports whether the report joins the checks of several files.
func (r *Report) HasSeveralFiles() bool {
	if r.Files != nil && r.Files.Checked > 1 {
		return true
	}
	return slices.ContainsFunc(r.Findings, func(f *Finding) bool { return f.File != r.Findings[0].File })
}

// RanksBySpread reports whether a cause is as bad as it is widespread, and not as its misplaced
// executions: the counts of files that were not run together have no common scale.
func (r *Report) RanksBySpread() bool { return r.Engine == "" && r.HasSeveralFiles() }
