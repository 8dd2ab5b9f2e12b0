package hunt

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"weighbridge/internal/hunt/store"
	"weighbridge/internal/ir"
	"weighbridge/internal/report"
	"weighbridge/internal/symbol"
)

// WriteText writes the listing for a terminal. Unless all is set, it only counts guesses and skipped programs.
func (l *Listing) WriteText(w io.Writer, all bool) error {
	out := bufio.NewWriter(w)
	line := func(format string, args ...any) { fmt.Fprintln(out, symbol.Readable(fmt.Sprintf(format, args...))) }
	line("Campaign %s: %s, %s", l.Campaign, l.Optimizer, strings.Join(l.Pipelines, " and "))
	line("%s.", l.Programs)

	shown := writeTable(out, l.Groups, all)
	fmt.Fprintln(out)
	switch hidden := len(l.Groups) - shown; {
	case len(l.Groups) == 0:
		line("No groups.")
	case hidden > 0:
		line("%s; %d not shown, being inherited, undetermined or waived (hunt list --all).", report.Count(len(l.Groups), "group"), hidden)
	default:
		line("%s.", report.Count(len(l.Groups), "group"))
	}
	if c := l.Compared; c != nil {
		line("Against %s (campaign %s), on the %s that both checked: %d new, %d gone.",
			c.Optimizer, c.Campaign, report.Count(int(c.Programs), "program"), len(c.New), len(c.Gone))
		if slices.ContainsFunc(c.Gone, func(g *Group) bool { return all || !g.IsGuess() }) {
			fmt.Fprint(out, "\nGone:\n")
			writeTable(out, c.Gone, all)
		}
	}
	for _, p := range l.Problems {
		if all || p.Outcome == store.Failed {
			detail, _, _ := strings.Cut(p.Detail, "\n")
			line("%s under %s: %s: %s", p.Name, p.Pipeline, p.Outcome, detail)
		}
	}
	for _, other := range l.Others {
		if l.Compared == nil || other.ID != l.Compared.Campaign {
			line("The database also has campaign %s (%s); hunt list --campaign %[1]s shows it.", other.ID, other.Optimizer)
		}
	}
	return out.Flush()
}

// writeTable returns how many groups it wrote.
func writeTable(w io.Writer, groups []*Group, all bool) (rows int) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, g := range groups {
		if g.IsGuess() && !all {
			continue
		}
		if rows++; rows == 1 {
			fmt.Fprint(table, "\ngroup\tverdict\tkind\tpass\tprograms\tfindings\tshape\n")
		}
		shape := g.Shape
		if notes := g.Notes(); notes != "" {
			shape += " (" + notes + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%8d\t%8d\t%s\n", ir.Printable(g.ID), ir.Printable(g.Class()), ir.Printable(string(g.Kind)),
			ir.Printable(g.Pass), g.Programs, g.Count, ir.Printable(shape))
	}
	_ = table.Flush() // the caller's buffer keeps the error
	return rows
}

// Notes says whether the group is new, and whether it is reduced.
func (g *Group) Notes() string {
	var notes []string
	if g.New {
		notes = append(notes, "NEW")
	}
	switch {
	case g.Reduced:
		notes = append(notes, "reduced")
	case g.Example.ReduceError != "":
		notes = append(notes, "could not be reduced")
	}
	return strings.Join(notes, ", ")
}

// String says "12 programs: 10 checked, 2 did not end".
func (p Programs) String() string {
	text := fmt.Sprintf("%s: %d checked", report.Count(int(p.Total), "program"), p.Checked)
	for _, part := range []struct {
		n    int64
		what string
	}{
		{p.Endless, "did not end"}, {p.Unstable, "unstable"}, {p.Unusable, "did not compile or run"},
		{p.Crashed, "crashed opt"}, {p.Failed, "could not be checked"}, {p.Waiting, "waiting"},
	} {
		if part.n > 0 {
			text += fmt.Sprintf(", %d %s", part.n, part.what)
		}
	}
	return text
}
