package report

import (
	"maps"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/symbol"
)

// files counts the files of a directory that were skipped, by reason. With All it names them.
func (t *textWriter) files() {
	files := t.report.Files
	if files == nil {
		return
	}
	t.line("Checked %s and skipped %d.", Count(files.Checked, "file"), len(files.Skipped))
	t.skips(files.Skipped)
	if len(files.SkippedCommands) > 0 {
		t.line("Of these files, skipped %s.", Count(len(files.SkippedCommands), "further command"))
		t.skips(files.SkippedCommands)
	}
	switch {
	case t.options.All:
		for _, note := range files.Notes {
			t.line("%s", symbol.Readable(note))
		}
	case len(files.Notes) > 0:
		t.line("--all names the skipped files, and shows %s on single files.", Count(len(files.Notes), "note"))
	case len(files.Skipped)+len(files.SkippedCommands) > 0:
		t.line("--all names the skipped files.")
	}
}

func (t *textWriter) skips(skips []finding.Skip) {
	byReason := map[string][]finding.Skip{}
	for _, skip := range skips {
		byReason[skip.Reason] = append(byReason[skip.Reason], skip)
	}
	reasons := slices.Sorted(maps.Keys(byReason))
	slices.SortStableFunc(reasons, func(a, b string) int { return len(byReason[b]) - len(byReason[a]) })
	for _, reason := range reasons {
		t.line("  %5d  %s", len(byReason[reason]), ir.Printable(reason))
		for _, skip := range byReason[reason] {
			if t.options.All && skip.Detail != "" {
				t.line("         %s: %s", ir.Printable(skip.File), ir.Printable(skip.Detail))
			} else if t.options.All {
				t.line("         %s", ir.Printable(skip.File))
			}
		}
	}
}
