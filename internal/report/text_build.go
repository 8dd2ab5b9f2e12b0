package report

import (
	"fmt"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/symbol"
)

// build writes what a build's findings cost, and then the costliest.
func (t *textWriter) build(findings []*finding.Finding) {
	b := t.report.Build
	if b.Counted > 0 {
		t.line("%s\n", t.bold.Render(BuildHeadline(b)))
		t.parts("pass", b.ByPass)
		t.parts("function", b.ByFunction)
		t.parts("line", b.ByLine)
	} else if emitted := slices.DeleteFunc(slices.Clone(findings), func(f *finding.Finding) bool { return f.Effect == finding.Gone }); len(emitted) > 0 {
		t.table(emitted)
	}
	t.costliest(findings)
	for _, sentence := range BuildRemarks(b) {
		t.line("%s", sentence)
	}
}

// BuildHeadline says what share of a counted build's branches is misplaced.
func BuildHeadline(b *finding.Build) string {
	return fmt.Sprintf("%s of the %d executed branches are misplaced in the shipped code.", percent(b.Share), b.Executed)
}

// BuildRemarks say how far the figures of a build go.
func BuildRemarks(b *finding.Build) (sentences []string) {
	const negligible = 0.00005 // it would be printed as nothing
	switch {
	case b.Counted == 0:
		return []string{"There are no counts. Build with `wrap --count` and run the workload to see what the findings cost."}
	case b.WorkloadDistance < negligible:
		sentences = append(sentences, "The workload is the one that was profiled.")
	default:
		sentences = append(sentences, fmt.Sprintf("The workload is %s away from the profile: so much is misplaced before any pass runs, and is charged to the input.", percent(b.WorkloadDistance)))
	}
	if b.Counted < b.Modules {
		sentences = append(sentences, fmt.Sprintf("The figures leave out %d of %s, which no program loaded with counters.", b.Modules-b.Counted, Count(b.Modules, "module")))
	}
	if b.Fed > 0 {
		sentences = append(sentences, fmt.Sprintf("Code generation was fed the true weights in %s.", Count(b.Fed, "module")))
	}
	if b.Misplaced > 0 && len(b.ByLine) == 0 {
		sentences = append(sentences, "Compile with -g or -gline-tables-only to see source lines.")
	}
	return sentences
}

// PartName spells a pass, a function or a line.
func PartName(part finding.Part) string {
	switch {
	case part.Function != "":
		return symbol.Readable("@"+ir.Quote(part.Function)) + " in " + ir.Printable(part.File)
	case part.Line > 0:
		return fmt.Sprintf("%s:%d", ir.Printable(part.File), part.Line)
	}
	return ir.Printable(part.Pass)
}

func (t *textWriter) parts(heading string, parts []finding.Part) {
	if len(parts) == 0 {
		return
	}
	const format = "%7s  %12s  %s"
	t.line("%s", t.bold.Render(fmt.Sprintf(format, "share", "misplaced", heading)))
	for i, part := range parts {
		if i == t.options.Top && i > 0 {
			t.line(format, "", "", fmt.Sprintf("and %d more", len(parts)-i))
			break
		}
		t.line(format, percent(part.Share), fmt.Sprintf("%.0f", part.Misplaced), clipped(PartName(part)))
	}
	t.line("")
}

// costliest spells out the findings that change the shipped code or, without counts, the bugs that may.
func (t *textWriter) costliest(findings []*finding.Finding) {
	matters := func(f *finding.Finding) bool {
		return f.Effect == finding.ChangesCode || f.Effect == "" && (f.IsBug() || f.Shipped > 0)
	}
	chosen := slices.DeleteFunc(finding.WorstFirst(findings), func(f *finding.Finding) bool { return !t.options.All && !matters(f) })
	totals := countByPlace(findings)
	for i, f := range chosen {
		if i == t.options.Top && i > 0 {
			t.line("%s not shown; --top 0 shows them.", Count(len(chosen)-i, "more finding"))
			break
		}
		t.group([]*finding.Finding{f}, totals[placeOf(f)])
	}
	if folded := len(findings) - len(chosen); folded > 0 {
		t.line("%s not shown, since nothing says that they change the shipped code; --all shows them.", Count(folded, "finding"))
	}
}

// cost writes what a finding does to a build.
func (t *textWriter) cost(f *finding.Finding) {
	if f.Effect == finding.ChangesCode || f.Shipped > 0 {
		t.prose("    ", EffectInWords(f))
	}
	if f.Advice != "" {
		t.prose("    ", "to do: "+f.Advice)
	}
}

// EffectInWords says what a finding does to the shipped code. It is empty if nothing is known.
func EffectInWords(f *finding.Finding) string {
	words := map[finding.Effect]string{
		finding.ChangesCode: "it changes the machine code", finding.NoEffect: "it does not change the machine code", finding.Gone: "nothing of its site is emitted",
	}[f.Effect]
	if f.Shipped > 0 && words == "" {
		words = "it reaches the shipped code"
	}
	if f.Shipped > 0 {
		words += fmt.Sprintf(", and misplaces %.0f executions there", f.Shipped)
	}
	if f.ClaimedCold {
		words += "; hot code is claimed cold"
	}
	return words
}
