package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/symbol"
)

const (
	textWidth = 76  // of wrapped prose
	longest   = 120 // characters of an instruction or a name
	mostArms  = 8
)

func clipped(text string) string { return ansi.Truncate(symbol.Readable(text), longest, "...") }

// group writes findings of one step in one function, which has total findings there.
func (t *textWriter) group(findings []*finding.Finding, total int) {
	first := findings[0]
	who := fmt.Sprintf("%s (step %d)", t.bold.Render(ir.Printable(first.Pass)), first.Step)
	if first.File != "" {
		who = ir.Printable(first.File) + ": " + who
	}
	where := clipped("@" + ir.Quote(first.Function))
	switch {
	case first.Kind == finding.Behavior:
		t.line("%s %s\n", who, t.bad.Render("changed the program's behaviour"))
		t.prose("  ", first.Because)
		t.line("")
		return
	case first.Step == 0:
		t.line("%s has %s off in %s\n", who, Count(total, "site"), where)
	default:
		t.line("%s put %s off in %s\n", who, Count(total, "site"), where)
	}
	for _, f := range findings {
		t.finding(f)
	}
	if t.options.Reduce != nil {
		if command := t.options.Reduce(first); command != "" {
			t.line("  %s %s\n", t.faint.Render("reduce it:"), ir.Printable(command))
		}
	}
}

func (t *textWriter) finding(f *finding.Finding) {
	head := "  " + clipped(f.Text)
	if f.Site != profile.Entry {
		head = "  %" + clipped(ir.Quote(f.Block)) + ": " + clipped(f.Text)
	}
	if f.Source != nil {
		head = fmt.Sprintf("%-52s  %s:%d", head, ir.Printable(f.Source.File), f.Source.Line)
	}
	t.line("%s", head)
	t.arms(f)
	verdict := string(f.Verdict)
	if f.Verdict == finding.Derivable && len(f.Derived) <= mostArms {
		verdict += " as " + profile.Ratio(f.Derived)
	}
	if f.Verdict == finding.Impossible && f.Measured != nil && f.Bounds != nil {
		verdict += ", " + spellBounds(f)
	}
	if f.Because != "" {
		verdict += ": " + f.Because
	}
	t.prose("    ", verdict+" ["+f.ID+"]")
	t.evidence(f)
	t.cost(f)
	t.line("")
}

// evidence writes what backs a verdict, and what excuses it.
func (t *textWriter) evidence(f *finding.Finding) {
	if f.Formula != nil && len(f.Formula) <= mostArms {
		t.prose("    ", "for any profile: "+strings.Join(f.Formula, " : "))
	}
	switch {
	case f.Twin && len(f.Arms) <= mostArms:
		t.prose("    ", fmt.Sprintf("the pass had to guess: two runs with the same profile before it give %s and %s", profile.Ratio(f.TwinCounts[0]), profile.Ratio(f.TwinCounts[1])))
	case f.Twin:
		t.prose("    ", "the pass had to guess: two runs with the same profile before it differ here")
	case !f.Accuses() || f.Measured != nil || f.Step == 0:
	case f.Confirmed:
		t.prose("    ", "confirmed by made-up calls before and after the step")
	default:
		t.prose("    ", "no call reached it, but the rules that it rests on are proved")
	}
	switch {
	case f.Remedy == finding.Compute && f.Verdict != finding.Derivable:
		t.prose("    ", "its weights can be computed from those before the step")
	case f.Remedy == finding.MarkUnknown && f.Twin:
		t.prose("    ", "it should be marked unknown")
	case f.Remedy == finding.MarkUnknown:
		t.prose("    ", "no way to compute its weights was found, so it should be marked unknown")
	}
	if f.Crosses != nil {
		t.prose("    ", f.Crosses.String())
	}
	if f.Waived != "" {
		t.prose("    ", "waived: "+f.Waived)
	}
}

func (t *textWriter) prose(indent, text string) {
	for paragraph := range strings.SplitSeq(text, "\n") {
		line := indent
		for word := range strings.FieldsSeq(symbol.Readable(paragraph)) {
			if line != indent && len(line)+1+len(word) > textWidth {
				t.line("%s", line)
				line = indent
			}
			if line != indent {
				line += " "
			}
			line += word
		}
		t.line("%s", line)
	}
}

// arms sets the claim beside the counts or, where nothing was run, beside what was derived.
func (t *textWriter) arms(f *finding.Finding) {
	heading, truth := "measured", column(f, f.Measured)
	if f.Measured == nil {
		heading, truth = "derived", derivedColumn(f)
	}
	claimed, shown := column(f, f.Claimed), telling(f)
	width := 0
	for _, i := range shown {
		width = max(width, len(clipped(f.Arms[i])))
	}
	t.line("%s", t.faint.Render(fmt.Sprintf("       %*s  %9s  %9s", width, "", "claimed", heading)))
	for _, i := range shown {
		row := fmt.Sprintf("    -> %-*s  %9s  %9s", width, clipped(f.Arms[i]), claimed[i], truth[i])
		if f.Measured != nil && !f.IsCount() {
			row += fmt.Sprintf("   (%d)", f.Measured[i])
		}
		t.line("%s", row)
	}
	if hidden := len(f.Arms) - len(shown); hidden > 0 {
		t.line("       and %s", Count(hidden, "more arm"))
	}
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

// column spells each arm's share, or an entry's count. Without numbers it gives the finding's kind.
func column(f *finding.Finding, numbers []uint64) []string {
	cells := slices.Repeat([]string{string(f.Kind)}, len(f.Arms))
	for i, share := range profile.Shares(numbers) {
		if cells[i] = percent(share); f.IsCount() {
			cells[i] = strconv.FormatUint(numbers[i], 10)
		} else if f.Kind == finding.Invented && profile.Sum(numbers) == 0 {
			cells[i] = "never ran"
		}
	}
	return cells
}

func derivedColumn(f *finding.Finding) []string {
	if f.Derived != nil {
		return column(f, f.Derived)
	}
	cells := slices.Repeat([]string{"?"}, len(f.Arms))
	for i, bounds := range f.Bounds {
		switch {
		case !f.IsCount():
			cells[i] = percent(bounds.Low) + " to " + percent(bounds.High)
		case bounds.High >= math.MaxUint64:
			cells[i] = fmt.Sprintf("%.0f or more", bounds.Low)
		default:
			cells[i] = fmt.Sprintf("%.0f to %.0f", bounds.Low, bounds.High)
		}
	}
	return cells
}

// spellBounds gives the bounds where the measured counts have taken their column.
func spellBounds(f *finding.Finding) string {
	cells := derivedColumn(f)
	if len(cells) == 1 {
		return "as the count must be " + cells[0]
	}
	var shares []string
	for _, i := range telling(f) {
		shares = append(shares, cells[i]+" for "+clipped(f.Arms[i]))
	}
	return "as the shares must be " + strings.Join(shares, ", ")
}

// telling returns the arms to show, in order: all, or of a large switch those with the largest shares.
func telling(f *finding.Finding) []int {
	arms, weight := make([]int, len(f.Arms)), make([]float64, len(f.Arms))
	for i := range arms {
		arms[i] = i
	}
	for _, numbers := range [][]uint64{f.Claimed, f.Measured, f.Derived} {
		for i, share := range profile.Shares(numbers) {
			weight[i] = max(weight[i], share)
		}
	}
	slices.SortStableFunc(arms, func(a, b int) int { return cmp.Compare(weight[b], weight[a]) })
	arms = arms[:min(len(arms), mostArms)]
	slices.Sort(arms)
	return arms
}
