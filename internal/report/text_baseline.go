package report

import (
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/symbol"
)

// baseline lists the findings that are gone, and sums up the comparison.
func (t *textWriter) baseline() {
	c := t.options.Baseline
	if c == nil {
		return
	}
	for i, e := range c.Removed {
		if i == t.options.Top && i > 0 {
			t.line("  and %d more; --top 0 lists all", len(c.Removed)-i)
			break
		}
		if i == 0 {
			t.line("%s", t.bold.Render("Removed since the baseline:"))
		}
		what := string(e.Kind) + " " + string(e.Site) + " in @" + ir.Quote(e.Function)
		if e.File != "" {
			what += " of " + e.File
		}
		if len(e.Measured) == 2 {
			what += ", measured " + profile.Ratio(e.Measured)
		}
		if e.Count > 1 {
			what += " (" + Count(e.Count, "time") + ")"
		}
		t.line("  %s", symbol.Readable(e.Pass+": "+string(e.Verdict)+", "+what))
	}
	if c.Uncompared > 0 {
		t.line("Not compared: %s of kinds that are newer than the baseline. Write it again to include them.", Count(c.Uncompared, "finding"))
	}
	t.line("Against the baseline: %d added, %d removed, %d known.", len(c.Added), c.Gone(), c.Known)
}
