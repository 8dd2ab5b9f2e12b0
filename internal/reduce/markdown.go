package reduce

import (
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
		d.paragraph("This is `%s`. Its profile is exact: the weights are the counts of one run of `@main`.", BeforeFile)
		d.block("llvm", b.beforeText)
	} else {
		d.paragraph("`%s` is attached. Its profile is exact: the weights are the counts of one run of `@main`.", BeforeFile)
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
	adjective := map[finding.Kind]string{finding.Wrong: "Wrong", finding.Missing: "Missing", finding.Unknown: "Unknown"}[f.Kind]
	if f.Site == profile.Entry {
		return adjective + " entry count"
	}
	return fmt.Sprintf("%s weights on a %s", adjective, f.Site)
}

func (b *bugReport) opening() string {
	f := b.finding
	if f.Kind == finding.Behavior {
		return code(f.Pass) + " changes the output or the exit status of the program below."
	}
	what := map[finding.Kind]string{finding.Wrong: "with a claim that is wrong", finding.Missing: "without a claim", finding.Unknown: "marked `unknown`"}[f.Kind]
	text := fmt.Sprintf("%s leaves %s %s", code(f.Pass), prose(finding.Describe(b.site)), what)
	if f.Verdict == finding.Derivable {
		return text + ", though the right one follows from the profile before the pass."
	}
	return text + "."
}

func armTable(f *finding.Finding) string {
	cell := func(values []uint64, arm int) string {
		switch {
		case values == nil:
			return string(f.Kind)
		case f.Site == profile.Entry:
			return fmt.Sprint(values[arm])
		}
		return fmt.Sprintf("%.2f%% (%d)", 100*profile.Shares(values)[arm], values[arm])
	}
	rows := []string{"| Arm | Claimed | Measured |", "|---|--:|--:|"}
	for arm, name := range f.Arms {
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", strings.ReplaceAll(code(name), "|", `\|`), cell(f.Claimed, arm), cell(f.Measured, arm)))
	}
	return strings.Join(rows, "\n")
}

func argument(f *finding.Finding) string {
	because := ""
	if f.Because != "" {
		because = ": " + prose(f.Because)
	}
	expectsUnknown := fmt.Sprintf("`%s` is a lit test that expects `unknown`.", TestFile)
	switch f.Verdict {
	case finding.Derivable:
		return fmt.Sprintf("The counts before the pass give %s%s.\n\n`%s` is a lit test that expects this, and fails today.", profile.Ratio(f.Derived), because, TestFile)
	case finding.Impossible:
		return fmt.Sprintf("No run with the counts before the pass can have the claimed weights%s.\n\n%s", because, expectsUnknown)
	case finding.Inherited:
		return fmt.Sprintf("The fault is inherited from an earlier pass of the pipeline%s.\n\n%s", because, expectsUnknown)
	}
	return fmt.Sprintf("The counts before the pass were not shown to determine these weights%s. An estimate, or `unknown`, may be the best that the pass can do.\n\n%s", because, expectsUnknown)
}
