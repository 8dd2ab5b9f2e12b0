package page

import (
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/proc"
	"weighbridge/internal/profile"
	"weighbridge/internal/report"
	"weighbridge/internal/report/irdiff"
	"weighbridge/internal/report/picture"
	"weighbridge/internal/symbol"
)

const maxLineBytes = 240

// detail is what the page shows of a finding once it is chosen.
type detail struct {
	Text     string          `json:"text"`
	Arms     []string        `json:"arms,omitempty"`
	Claimed  []uint64        `json:"claimed,omitempty"`
	Measured []uint64        `json:"measured,omitempty"`
	Derived  []uint64        `json:"derived,omitempty"`
	Bounds   []finding.Range `json:"bounds,omitempty"`
	Because  string          `json:"because"`
	Crosses  string          `json:"crosses,omitempty"`
	Formula  []string        `json:"formula,omitempty"`
	Twins    [][]uint64      `json:"twins,omitempty"`
	Pipeline string          `json:"pipeline,omitempty"`
	Command  string          `json:"command,omitempty"`
	Effect   string          `json:"effect,omitempty"`
	Advice   string          `json:"advice,omitempty"`

	Before string `json:"before,omitempty"` // SVG
	After  string `json:"after,omitempty"`
	Blocks [2]int `json:"blocks"` // in the whole function, before and after
	Limit  int    `json:"limit"`  // the most blocks that a picture shows
	// Diff has lines that start with a space, + or -, or with @ for a gap. A tab comes before a claim. Line is the site's.
	Diff    []string `json:"diff,omitempty"`
	Line    int      `json:"line"`
	Changed bool     `json:"changed"`
}

// detailer describes findings. It remembers the last evidence, which the next finding often shares.
type detailer struct {
	report  *finding.Report
	options Options
	depth   depth

	evidence                *finding.Evidence
	before, after           *ir.Function
	beforeGraph, afterGraph *picture.Graph
	diff                    irdiff.Diff
}

func (d *detailer) describe(f *finding.Finding) (detail, error) {
	out := detail{
		Text: shorten(symbol.Demangle(f.Text)), Arms: demangleAll(f.Arms), Claimed: f.Claimed, Measured: f.Measured, Derived: f.Derived,
		Bounds: f.Bounds, Because: symbol.Demangle(f.Because), Formula: demangleAll(f.Formula), Twins: f.TwinCounts, Limit: d.depth.blocks,
		Effect: report.EffectInWords(f), Advice: f.Advice,
	}
	if f.Crosses != nil {
		out.Crosses = f.Crosses.String()
	}
	if f.Step >= 1 && f.Step <= len(d.report.Steps) {
		if s := d.report.Steps[f.Step-1]; s.Pipeline != "" {
			out.Pipeline = proc.QuoteArgs(slices.Concat(s.OptFlags, []string{"-passes=" + s.Pipeline}))
		}
	}
	if d.options.ReduceCommand != nil {
		out.Command = d.options.ReduceCommand(f)
	}
	if d.depth.blocks == 0 || f.Evidence == nil || f.Evidence.After == nil || !f.Evidence.After.Defined {
		return out, nil
	}
	if err := d.open(f.Evidence); err != nil {
		return out, err
	}
	site, found := f.Locate(d.after)
	view := picture.View{Blocks: d.depth.blocks, Title: "Control flow after the step"}
	at := 0
	if found {
		at, view.Focus, view.Off = d.diff.Find(site), site.Block(), map[*ir.Instr]bool{site.Instr: true}
	}
	out.After, out.Blocks[1] = d.afterGraph.Inline(view), len(d.after.Blocks)
	if d.before != nil {
		view = picture.View{Blocks: d.depth.blocks, Title: "Control flow before the step"}
		if found && site.Kind != profile.Entry {
			view.Focus = d.diff.Counterpart(at)
		}
		out.Before, out.Blocks[0] = d.beforeGraph.Inline(view), len(d.before.Blocks)
	}
	out.Diff, out.Line = excerpt(d.diff, at, d.depth.lines)
	out.Changed = d.diff.Changed()
	return out, nil
}

func (d *detailer) open(e *finding.Evidence) (err error) {
	if e == d.evidence {
		return nil
	}
	if d.before, err = loaded(e.Before); err != nil {
		return err
	}
	if d.after, err = loaded(e.After); err != nil {
		return err
	}
	measured := d.report.Engine != "" || e.AfterCounts != nil // made-up calls have counts too
	if d.before != nil {
		d.beforeGraph = picture.New(d.before, e.BeforeCounts, measured)
	}
	d.evidence, d.afterGraph, d.diff = e, picture.New(d.after, e.AfterCounts, measured), irdiff.Compare(d.before, d.after)
	return nil
}

// loaded parses a copy, so that thousands of versions do not stay in memory. It returns nil if f has no body.
func loaded(f *ir.Function) (*ir.Function, error) {
	if f == nil || !f.Defined {
		return nil, nil
	}
	f = f.Unloaded()
	return f, f.Load()
}

func excerpt(diff irdiff.Diff, at, limit int) (lines []string, siteLine int) {
	next := 0
	skipTo := func(end int) {
		if gap := diff[next:end]; gap.Changed() {
			lines = append(lines, fmt.Sprintf("@%d lines, with more changes", len(gap)))
		} else if len(gap) > 0 {
			lines = append(lines, fmt.Sprintf("@%d unchanged", len(gap)))
		}
	}
	for _, i := range diff.Excerpt(at, limit) {
		if skipTo(i); i == at {
			siteLine = len(lines)
		}
		lines, next = append(lines, string(diff[i].Op)+shorten(symbol.Readable(diff[i].Text))+"\t"+shorten(diff[i].Claim)), i+1
	}
	skipTo(len(diff))
	return lines, siteLine
}

// shorten cuts the middle out of a long line.
func shorten(text string) string {
	if len(text) <= maxLineBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxLineBytes*3/4]+" … "+text[len(text)-maxLineBytes/4:], "")
}

func demangleAll(texts []string) (all []string) {
	for _, text := range texts {
		all = append(all, symbol.Demangle(text))
	}
	return all
}
