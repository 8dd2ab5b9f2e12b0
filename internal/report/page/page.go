// Package page writes a report as one HTML page that needs nothing else.
//
// The list of findings is plain JSON. Their pictures and differences are most of
// the bytes, so they are compressed in chunks that the page opens on demand.
package page

import (
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"html/template"
	"io"

	"weighbridge/internal/finding"
	"weighbridge/internal/report/baseline"
	"weighbridge/internal/report/picture"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// DefaultSize is the size in bytes that a page is kept under.
const DefaultSize = 14_000_000

// Options say what the report itself does not.
type Options struct {
	Title         string                        // what was checked
	ReduceCommand func(*finding.Finding) string // may be nil, or return ""
	Baseline      *baseline.Comparison          // may be nil
	// Size replaces DefaultSize. To keep to it, the least findings get smaller
	// pictures, or none; every finding is listed all the same.
	Size int
}

// index is what the page reads at once. Its rows are arrays, to keep it small.
type index struct {
	Input    finding.Tally    `json:"input"`
	Result   finding.Tally    `json:"result"`
	Names    []string         `json:"names"`
	Steps    [][3]int         `json:"steps"`    // pass, function (in Names), sites off
	Findings [][]any          `json:"findings"` // see readIndex in page.js
	Removed  []baseline.Entry `json:"removed"`  // nil without a baseline

	positions map[string]int
}

func (x *index) name(text string) int {
	at, known := x.positions[text]
	if !known {
		at, x.Names = len(x.Names), append(x.Names, text)
		x.positions[text] = at
	}
	return at
}

// Roughly what a row of the index takes, with its share of Names.
const stepBytes, findingBytes = 20, 120

// Write writes the page. Pictures and differences need the findings' Evidence.
func Write(w io.Writer, r *finding.Report, options Options) error {
	if options.Size == 0 {
		options.Size = DefaultSize
	}
	budget := options.Size - len(pageHTML+pageCSS+pageJS) - stepBytes*len(r.Steps) - findingBytes*len(r.Findings)
	chunks, err := pack(r, options, budget)
	if err != nil {
		return err
	}
	layout, err := template.New("page").Parse(pageHTML)
	if err != nil {
		return err
	}
	data := make([]template.HTML, len(chunks))
	for i, c := range chunks {
		data[i] = template.HTML(c.data) // base64 needs no escaping, and escaping its plus signs would add a tenth
	}
	hash := sha256.Sum256([]byte(pageJS))
	return layout.Execute(w, map[string]any{
		"Title": options.Title, "Report": r, "Baseline": options.Baseline, "TolerancePercent": 100 * r.Tolerance,
		"Index": newIndex(r, chunks, options.Baseline), "Chunks": data,
		"Style": template.CSS(pageCSS + picture.Style), "Script": template.JS(pageJS), "ScriptHash": base64.StdEncoding.EncodeToString(hash[:]),
	})
}

func newIndex(r *finding.Report, chunks []*chunk, comparison *baseline.Comparison) *index {
	x := &index{Input: r.Input, Result: r.Result, Names: []string{}, Steps: [][3]int{}, Findings: [][]any{}, positions: make(map[string]int)}
	for _, s := range r.Steps {
		x.Steps = append(x.Steps, [3]int{x.name(s.Pass), x.name(s.Function), s.Off})
	}
	if comparison != nil {
		x.Removed = comparison.Removed
	}
	for n, c := range chunks {
		for at, f := range c.findings {
			x.Findings = append(x.Findings, []any{
				f.ID, f.Step, x.name(f.Pass), x.name(f.Function), x.name(f.Block), x.name(f.Instruction), x.name(string(f.Site)),
				x.name(string(f.Kind)), x.name(class(f)), float32(f.Misplaced), comparison != nil && comparison.IsNew(f), n, at,
			})
		}
	}
	return x
}

// class is what the page sorts a finding under: its verdict, unless it is a change of behaviour.
func class(f *finding.Finding) string {
	if f.Kind == finding.Behavior {
		return string(f.Kind)
	}
	return string(f.Verdict)
}
