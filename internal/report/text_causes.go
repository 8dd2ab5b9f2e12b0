package report

import (
	"cmp"
	"fmt"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
)

// causes spells out one example of each cause, since one fault may show in hundreds of files.
func (t *textWriter) causes(findings []*finding.Finding) {
	var plain, waived []*finding.Finding
	folded, atPlace := map[finding.Rank]int{}, countByPlace(findings)
	for _, f := range findings {
		switch rank := f.Rank(); {
		case rank > finding.RankBug && !t.options.All && !f.IsAbsent():
			folded[rank]++
		case rank == finding.RankWaived:
			waived = append(waived, f)
		default:
			plain = append(plain, f)
		}
	}
	causes := slices.Concat(finding.Causes(plain), finding.Causes(waived))
	slices.SortStableFunc(causes, t.compareCauses)
	for i, c := range causes {
		if i == t.options.Top && i > 0 {
			t.line("%s not shown; --top 0 shows them.", Count(len(causes)-i, "more cause"))
			break
		}
		t.line("%s", t.bold.Render(ir.Printable(fmt.Sprintf("Cause %s: %s", c.Example.Cause, c.Example.CauseInWords()))))
		if len(c.Findings) > 1 {
			t.line("%s in %s, such as this one:", Count(len(c.Findings), "finding"), Count(c.Files, "file"))
		}
		t.line("")
		t.group([]*finding.Finding{c.Example}, atPlace[placeOf(c.Example)])
	}
	if n := folded[finding.RankGuess] + folded[finding.RankInherited] + folded[finding.RankWaived]; n > 0 {
		t.line("%s not shown, being inherited, undetermined or waived; --all shows their causes.", Count(n, "finding"))
	}
	if n := folded[finding.RankInput]; n > 0 {
		t.line("%s not shown, being in the files' own weights; --all shows their causes.", Count(n, "finding"))
	}
	if len(causes) < len(plain)+len(waived) {
		t.line("--html FILE and --format json list every finding of a cause.")
	}
}

func (t *textWriter) compareCauses(a, b *finding.Cause) int {
	spread := 0
	if t.report.RanksBySpread() {
		spread = cmp.Or(b.Files-a.Files, len(b.Findings)-len(a.Findings))
	}
	return cmp.Or(cmp.Compare(a.Example.Rank(), b.Example.Rank()), spread, cmp.Compare(b.Misplaced, a.Misplaced))
}
