package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/report/baseline"
	"weighbridge/internal/symbol"
)

// TextOptions say how much of a report is spelled out.
type TextOptions struct {
	Top int  // how many findings, or causes if there are several files; 0 for all
	All bool // also those that are no bugs
	// Reduce returns the command that reduces a finding, or "". It may be nil.
	Reduce func(*finding.Finding) string
	// Baseline, if set, limits the table and the findings to those that it lacks.
	Baseline *baseline.Comparison
}

// textWriter gathers a report. Its styles are plain unless the output is a terminal that wants colour.
type textWriter struct {
	strings.Builder
	report           *finding.Report
	options          TextOptions
	bold, bad, faint lipgloss.Style
}

func newTextWriter(w io.Writer, r *finding.Report, options TextOptions) *textWriter {
	plain := lipgloss.NewRenderer(w).NewStyle()
	return &textWriter{
		report: r, options: options,
		bold: plain.Bold(true), bad: plain.Bold(true).Foreground(lipgloss.Color("1")), faint: plain.Faint(true),
	}
}

func (t *textWriter) line(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

// Text writes a table by pass, then the worst findings, then the result.
func Text(w io.Writer, r *finding.Report, options TextOptions) error {
	t := newTextWriter(w, r, options)
	findings := r.Findings
	if options.Baseline != nil {
		findings = options.Baseline.Added
	}
	if r.Build != nil {
		t.build(findings)
	} else if len(findings) > 0 {
		t.table(findings)
		if r.HasSeveralFiles() {
			t.causes(findings)
		} else {
			t.worst(findings)
		}
	}
	t.unstable()
	t.files()
	t.result()
	t.baseline()
	_, err := io.WriteString(w, t.String())
	return err
}

// Count returns a number with its noun: "1 site", "2 sites".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// passRow is one line of the table.
type passRow struct {
	pass                   string
	findings, bugs, waived int
	verdicts               map[finding.Verdict]int
	misplaced              float64
}

func passRows(findings []*finding.Finding) []*passRow {
	var rows []*passRow
	byPass := map[string]*passRow{}
	for _, f := range findings {
		row := byPass[f.Pass]
		if row == nil {
			row = &passRow{pass: f.Pass, verdicts: map[finding.Verdict]int{}}
			byPass[f.Pass], rows = row, append(rows, row)
		}
		row.findings++
		if f.Waived == "" {
			row.verdicts[f.Verdict]++
		} else {
			row.waived++
		}
		row.misplaced += f.Misplaced
		if f.IsBug() {
			row.bugs++
		}
	}
	slices.SortStableFunc(rows, func(a, b *passRow) int {
		return cmp.Or(cmp.Compare(b.bugs, a.bugs), cmp.Compare(b.misplaced, a.misplaced))
	})
	return rows
}

func (t *textWriter) table(findings []*finding.Finding) {
	rows := passRows(findings)
	width := len("pass")
	for _, row := range rows {
		width = max(width, len(ir.Printable(row.pass)))
	}
	waived := func(any) string { return "" }
	if slices.ContainsFunc(rows, func(row *passRow) bool { return row.waived > 0 }) {
		waived = func(cell any) string { return fmt.Sprintf("  %6v", cell) }
	}
	const format = "%-*s  %9v  %10v  %9v  %12v%s  %11v"
	t.line("%s", t.bold.Render(fmt.Sprintf(format, width, "pass",
		finding.Derivable, finding.Impossible, finding.Inherited, finding.Undetermined, waived("waived"), "misplaced")))
	for _, row := range rows {
		t.line(format, width, ir.Printable(row.pass), row.verdicts[finding.Derivable], row.verdicts[finding.Impossible],
			row.verdicts[finding.Inherited], row.verdicts[finding.Undetermined], waived(row.waived), fmt.Sprintf("%.1f", row.misplaced))
	}
	t.line("")
}

// place is one step's work on one function.
type place struct {
	file, function string
	step           int
}

func placeOf(f *finding.Finding) place { return place{f.File, f.Function, f.Step} }

func countByPlace(findings []*finding.Finding) map[place]int {
	counts := map[place]int{}
	for _, f := range findings {
		counts[placeOf(f)]++
	}
	return counts
}

// worst spells out the findings that matter most, those of one step and function together.
func (t *textWriter) worst(findings []*finding.Finding) {
	chosen := slices.DeleteFunc(finding.WorstFirst(findings), func(f *finding.Finding) bool { return !t.options.All && !f.IsBug() && !f.IsAbsent() })
	folded, cut := len(findings)-len(chosen), 0
	if t.options.Top > 0 && len(chosen) > t.options.Top {
		chosen, cut = chosen[:t.options.Top], len(chosen)-t.options.Top
	}

	totals, groups := countByPlace(findings), map[place][]*finding.Finding{}
	for _, f := range chosen {
		groups[placeOf(f)] = append(groups[placeOf(f)], f)
	}
	for _, f := range chosen {
		if group := groups[placeOf(f)]; group[0] == f {
			t.group(group, totals[placeOf(f)])
		}
	}
	if cut > 0 {
		t.line("%s not shown; --top 0 shows them.", Count(cut, "more finding"))
	}
	if folded > 0 {
		t.line("%s not shown, being inherited, undetermined or waived; --all shows them.", Count(folded, "finding"))
	}
}

func (t *textWriter) unstable() {
	const shown = 5
	places := t.report.Unstable
	if len(places) == 0 {
		return
	}
	t.line("The program is unstable: the counts of %s differ between runs, and no pass is blamed there.", Count(len(places), "site"))
	for _, site := range places[:min(shown, len(places))] {
		t.line("  %s", PlaceName(site))
	}
	if len(places) > shown {
		t.line("  and %d more", len(places)-shown)
	}
}

// PlaceName spells a place for a terminal: @main %loop.
func PlaceName(place finding.Place) string {
	name := "@" + ir.Quote(place.Function) + " %" + ir.Quote(place.Block)
	if strings.HasPrefix(place.Instruction, "#") { // a call without a result
		name += " " + place.Instruction
	} else if place.Instruction != "" {
		name += " %" + ir.Quote(place.Instruction)
	}
	return symbol.Readable(name)
}

func (t *textWriter) result() {
	r := t.report
	for _, note := range r.Notes {
		t.line("%s", symbol.Readable(note))
	}
	if r.Unsound > 0 {
		t.line("The counts of %s fell outside the derived bounds, which is a fault in weighbridge; no bug is claimed there.",
			Count(r.Unsound, "site"))
	}
	t.callsOff()
	summary := "No findings"
	if len(r.Findings) > 0 {
		summary = Count(len(r.Findings), "finding")
	}
	summary += " in " + Count(len(r.Steps), "step")
	switch {
	case r.Partial:
		summary += " so far; the check ended early."
	case r.Engine == "":
		summary += "; nothing was run."
	default:
		summary += fmt.Sprintf("; %d of %s off at the end.", r.Result.Off, Count(r.Result.Sites, "site"))
	}
	t.line("%s", t.bold.Render(summary))
}

// callsOff lists the sites that are calls and end off, since the last line counts none of them.
func (t *textWriter) callsOff() {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(t.report.ResultByKind)) {
		if tally := t.report.ResultByKind[kind]; kind.OfCall() && tally.Off > 0 {
			kinds = append(kinds, fmt.Sprintf("%s %d of %d", kind, tally.Off, tally.Sites))
		}
	}
	if kinds != nil && t.report.Engine != "" {
		t.line("Claims on calls that are off at the end: %s.", strings.Join(kinds, ", "))
	}
}
