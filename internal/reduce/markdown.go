package reduce

import (
	"cmp"
	"fmt"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
	"weighbridge/internal/report/irdiff"
	"weighbridge/internal/symbol"
)

// maxPasted is the longest IR that goes into the text. GitHub takes 65,536 characters in an issue.
const maxPasted = 24_000

type document struct{ strings.Builder }

func (d *document) paragraph(format string, args ...any) { fmt.Fprintf(d, format+"\n\n", args...) }

// fence returns a run of at least n backticks that text does not hold.
func fence(text string, n int) string {
	ticks := strings.Repeat("`", n)
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks
}

func (d *document) block(language, text string) {
	d.paragraph("%s%s\n%s\n%[1]s", fence(text, 3), language, strings.Trim(text, "\n"))
}

func code(text string) string {
	if text = symbol.Readable(text); strings.Contains(text, "`") {
		return fence(text, 1) + " " + text + " " + fence(text, 1)
	}
	return "`" + text + "`"
}

// prose sets the words that name IR, or that Markdown would read, as code. An @name would otherwise mention a user.
func prose(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		name := strings.TrimRight(word, ",.:;")
		if strings.HasPrefix(name, "%") || strings.ContainsAny(name, "@<>*_`[]#&\\|\"~$") {
			words[i] = code(name) + word[len(name):]
		}
	}
	return strings.Join(words, " ")
}

// markdown returns an issue that is ready to paste.
func (b *bugReport) markdown(files Bundle) string {
	var d document
	f := b.finding
	d.paragraph("# [ProfInfo][%s] %s", f.Pass, title(f))
	d.paragraph("%s Seen with %s.", b.opening(), b.optimizer)
	for _, note := range b.result.Notes {
		d.paragraph("%s", prose(note))
	}
	d.paragraph("## To reproduce")
	d.block("sh", b.command(BeforeFile, "-o", AfterFile))
	if len(b.beforeText) <= maxPasted {
		d.paragraph("This is `%s`. %s", BeforeFile, prose(b.provenance()))
		d.block("llvm", b.beforeText)
	} else {
		d.paragraph("`%s` is attached. %s", BeforeFile, prose(b.provenance()))
	}
	d.paragraph("## After the pass")
	if text := b.difference(); text != "" && len(text) <= maxPasted {
		d.block("diff", text)
	}
	if f.Kind == finding.Behavior {
		d.paragraph("As a result, %s.", prose(f.Because))
		return strings.TrimSpace(d.String()) + "\n"
	}
	d.paragraph("For %s:", prose(finding.Describe(b.site)))
	d.paragraph("%s", armTable(f))
	d.paragraph("## Why\n\n%s", argument(f))
	b.writeEvidence(&d)
	d.paragraph("`%s` is a lit test. It says that %s.", TestFile, b.expectation().markdown(b.unknownMarker()))
	d.paragraph("## Control flow")
	if files[BeforePictureFile] != nil {
		d.paragraph("| Before | After |\n|---|---|\n| ![before](%s) | ![after](%s) |", BeforePictureFile, AfterPictureFile)
	} else {
		d.paragraph("![after](%s)", AfterPictureFile)
	}
	return strings.TrimSpace(d.String()) + "\n"
}

// difference shows the functions that the step changed, and then the site's if it did not.
func (b *bugReport) difference() string {
	var parts []string
	for _, change := range b.step.Changes {
		if change.After != nil && change.After.Load() == nil && (change.Before == nil || change.Before.Load() == nil) {
			parts = append(parts, irdiff.Compare(change.Before, change.After).String())
		}
	}
	if evidence := b.finding.Evidence; b.finding.Kind != finding.Behavior && !changes(b.step, b.finding.Function) {
		parts = append(parts, irdiff.Compare(evidence.Before, evidence.After).String())
	}
	return strings.Join(parts, "\n")
}

func title(f *finding.Finding) string {
	if f.Kind == finding.Behavior {
		return "The pass changes what a program does"
	}
	adjective := map[finding.Kind]string{finding.Wrong: "Wrong", finding.Missing: "Missing", finding.Unknown: "Unknown", finding.Invented: "Invented"}[f.Kind]
	claims := map[profile.SiteKind]string{
		profile.Entry: "entry count", profile.Call: "count on a call", profile.Targets: "value profile of an indirect call",
		profile.Sizes: "value profile of a memory operation", profile.Trips: "estimated trip count", profile.Block: "block frequency",
		profile.IndirectBr: "weights on an indirectbr", profile.Invoke: "weights on an invoke",
	}
	return adjective + " " + cmp.Or(claims[f.Site], "weights on a "+string(f.Site))
}

func (b *bugReport) opening() string {
	f := b.finding
	if f.Kind == finding.Behavior {
		return code(f.Pass) + " changes the output or the exit status of the program below."
	}
	what := map[finding.Kind]string{
		finding.Wrong: "with a claim that is wrong", finding.Missing: "without a claim", finding.Unknown: "marked `unknown`",
		finding.Invented: "with weights that nothing supports",
	}[f.Kind]
	text := fmt.Sprintf("%s leaves %s %s", code(f.Pass), prose(finding.Describe(b.site)), what)
	if f.Verdict == finding.Derivable {
		return text + ", though the right one follows from the profile before the pass."
	}
	return text + "."
}

func armTable(f *finding.Finding) string {
	cell := func(values []uint64, arm int) string {
		switch {
		case arm >= len(values):
			return string(f.Kind)
		case len(values) == 1:
			return fmt.Sprint(values[arm])
		}
		return fmt.Sprintf("%.2f%% (%d)", 100*profile.Shares(values)[arm], values[arm])
	}
	heading, truth := "Measured", func(arm int) string { return cell(f.Measured, arm) }
	switch {
	case f.Measured != nil:
	case f.Derived != nil:
		heading, truth = "Derived", func(arm int) string { return cell(f.Derived, arm) }
	case len(f.Bounds) == len(f.Arms):
		heading, truth = "Possible", func(arm int) string { return span(f, arm) }
	default:
		truth = func(int) string { return "not counted" }
	}
	rows := []string{"| Arm | Claimed | " + heading + " |", "|---|--:|--:|"}
	for arm, name := range f.Arms {
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", strings.ReplaceAll(code(name), "|", `\|`), cell(f.Claimed, arm), truth(arm)))
	}
	return strings.Join(rows, "\n")
}

// span writes the bounds of an arm: of its share, or of its count if it is the only one.
func span(f *finding.Finding, arm int) string {
	bounds := f.Bounds[arm]
	if len(f.Bounds) == 1 {
		return fmt.Sprintf("%.6g to %.6g", bounds.Low, bounds.High)
	}
	return fmt.Sprintf("%.4g%% to %.4g%%", 100*bounds.Low, 100*bounds.High)
}

func argument(f *finding.Finding) string {
	because := ""
	if f.Because != "" {
		because = ": " + prose(f.Because)
	}
	switch {
	case f.Verdict == finding.Derivable:
		return fmt.Sprintf("The counts before the pass give %s%s.", profile.Ratio(f.Derived), because)
	case f.Verdict == finding.Impossible:
		return fmt.Sprintf("No run with the counts before the pass can have the claimed weights%s.", because)
	case f.Verdict == finding.Inherited:
		return fmt.Sprintf("The fault is inherited from an earlier pass of the pipeline%s.", because)
	case f.Remedy == finding.Compute:
		return "The pass leaves the site with no claim, though its weights follow from those before."
	}
	return fmt.Sprintf("The counts before the pass were not shown to determine these weights%s.", because)
}

func (b *bugReport) writeEvidence(d *document) {
	f := b.finding
	if len(f.Formula) == len(f.Arms) && f.Formula != nil {
		var lines []string
		for arm, name := range f.Arms {
			lines = append(lines, name+" = "+f.Formula[arm])
		}
		d.paragraph("The formula for any profile of this code, in terms of the counts before the pass:")
		d.block("text", strings.Join(lines, "\n"))
	}
	switch {
	case b.twins != nil:
		d.paragraph("The pass has to guess. `%s` and `%s` are two programs with the same code and the same exact profile, and differ only in their data. "+
			"After the pass this site goes %s in one and %s in the other.", FirstTwinFile, SecondTwinFile, profile.Ratio(b.twins[0].Counts), profile.Ratio(b.twins[1].Counts))
	case f.Twin:
		d.paragraph("The pass has to guess: two runs with the same profile before it make this site go %s and %s.", profile.Ratio(f.TwinCounts[0]), profile.Ratio(f.TwinCounts[1]))
	}
	if f.Waived != "" {
		d.paragraph("LLVM may not want to fix this: %s.", prose(f.Waived))
	}
}

// markdown sets the mark of a guess as code.
func (e expectation) markdown(marker string) string {
	if marker == "" {
		return e.words
	}
	return strings.ReplaceAll(e.words, marker, code(marker))
}
