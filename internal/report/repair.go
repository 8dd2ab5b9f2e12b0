package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/repair"
	"weighbridge/internal/symbol"
)

// RepairDocument is the JSON form of what a repair changed.
type RepairDocument struct {
	Version int `json:"version"`
	*repair.Result
}

// RepairText writes how many claims a repair changed for each pass, then the top largest changes, or all for 0.
func RepairText(w io.Writer, r *repair.Result, top int) error {
	t := newTextWriter(w, nil, TextOptions{})
	changes := slices.Clone(r.Changes)
	slices.SortStableFunc(changes, func(a, b repair.Change) int { return cmp.Compare(b.Misplaced, a.Misplaced) })
	if len(changes) > 0 {
		t.changeTable(changes)
	}
	for i, change := range changes {
		if i == top && top > 0 {
			t.line("%s not shown; --top 0 shows them.", Count(len(changes)-top, "more change"))
			break
		}
		t.change(change)
	}
	for _, f := range r.Contradictions {
		t.prose("", fmt.Sprintf("%s: %s.", changedPlace(f), f.Because))
	}
	for _, note := range r.Notes {
		t.line("%s", symbol.Readable(note))
	}
	summary := fmt.Sprintf("Changed %d of %s after %s", len(changes), Count(r.Sites, "site"), Count(r.Steps, "step"))
	if r.Fed {
		summary = fmt.Sprintf("Fed back %s in %s", Count(len(changes), "change"), Count(r.Steps, "step"))
	}
	t.line("%s", t.bold.Render(summary+"; the program was not run."))
	_, err := io.WriteString(w, t.String())
	return err
}

func (t *textWriter) changeTable(changes []repair.Change) {
	var passes []string
	derived, moved, width := map[string]int{}, map[string]int{}, len("pass")
	for _, change := range changes {
		pass := ir.Printable(change.Pass)
		if derived[pass]+moved[pass] == 0 {
			passes, width = append(passes, pass), max(width, len(pass))
		}
		if change.Moved {
			moved[pass]++
		} else {
			derived[pass]++
		}
	}
	slices.SortStableFunc(passes, func(a, b string) int { return derived[b] + moved[b] - derived[a] - moved[a] })
	const format = "%-*s  %7v  %17v"
	t.line("%s", t.bold.Render(fmt.Sprintf(format, width, "pass", "derived", "moved into bounds")))
	for _, pass := range passes {
		t.line(format, width, pass, derived[pass], moved[pass])
	}
	t.line("")
}

func (t *textWriter) change(change repair.Change) {
	f := change.Finding
	head := fmt.Sprintf("%s, off since %s (step %d)", changedPlace(f), t.bold.Render(ir.Printable(f.Pass)), f.Step)
	if f.Source != nil {
		head += fmt.Sprintf("  %s:%d", ir.Printable(f.Source.File), f.Source.Line)
	}
	t.line("%s\n  %s", head, clipped(f.Text))
	was, how := string(f.Kind), "derived"
	if f.Kind == finding.Wrong {
		was = clipped(profile.Ratio(f.Claimed))
	}
	if change.Moved {
		how = "moved into its bounds"
	}
	t.prose("    ", fmt.Sprintf("%s -> %s, %s: %s", was, clipped(profile.Ratio(change.Written)), how, f.Because))
	t.line("")
}

func changedPlace(f *finding.Finding) string {
	if f.Site == profile.Entry {
		return clipped("@" + ir.Quote(f.Function))
	}
	return clipped(PlaceName(finding.Place{Function: f.Function, Block: f.Block, Instruction: f.Instruction}))
}
