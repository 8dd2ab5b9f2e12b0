package reduce

import (
	"slices"
	"strings"

	"weighbridge/internal/cause"
	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
)

// goal is what every candidate must keep of the finding.
type goal struct {
	pass    string
	kind    finding.Kind
	verdict finding.Verdict
	site    profile.SiteKind
}

func goalOf(f *finding.Finding) goal { return goal{f.Pass, f.Kind, f.Verdict, f.Site} }

// keepsEvidence keeps a finding from shrinking into one that LLVM would not fix, or that holds only for these counts.
func keepsEvidence(f, best *finding.Finding) bool {
	return (f.Waived == "" || best.Waived != "") && (f.Formula != nil || best.Formula == nil) && (f.Twin || !best.Twin) &&
		(f.Remedy == "" || f.Remedy == best.Remedy)
}

// fault tells apart the faults of one pass that meet the same goal. It is
// the part of a finding's cause.Pattern that does not change as the code around the site shrinks.
type fault struct {
	relation   cause.Relation
	logical    bool
	onConstant bool
}

func faultOf(f *finding.Finding) fault {
	if f.Kind == finding.Behavior {
		return fault{}
	}
	before, after := f.Evidence.Before, f.Evidence.After
	if after.Load() != nil || before != nil && before.Load() != nil {
		return fault{} // not reached: the check has read both
	}
	s := cause.Between(before, after).Pattern(f)
	return fault{s.Relation, s.Role == cause.LogicalSelect, s.Condition == cause.Constant}
}

// sameSite reports whether a candidate's finding can be at the site of the best so far. Shrinking merges
// blocks and makes a function main, but keeps the names of values, and a pass names a select after those.
func sameSite(f, best *finding.Finding) bool {
	return f.Kind == finding.Behavior ||
		(f.Function == best.Function || f.Function == "main") && (f.Site != profile.Select || placeStem(f) == placeStem(best))
}

// placeStem is a finding's place without the numbers that LLVM adds to names.
func placeStem(f *finding.Finding) string {
	if f.Site == profile.Select {
		return stem(f.Instruction)
	}
	return stem(f.Block)
}

// stem returns a name without its numbers and without the ".i" that inlining adds.
func stem(name string) string {
	var parts []string
	for i, part := range strings.Split(name, ".") {
		if part = strings.TrimRight(part, "0123456789"); part != "" && (i == 0 || part != "i") {
			parts = append(parts, part)
		}
	}
	return strings.Join(slices.Compact(parts), ".")
}
