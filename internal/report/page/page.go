// Package page writes a report as one HTML page that needs nothing else.
//
// The list of findings is plain JSON. Their pictures and differences are most of
// the bytes, so they are compressed in chunks that the page opens on demand.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"weighbridge/internal/finding"
	"weighbridge/internal/report"
	"weighbridge/internal/report/baseline"
	"weighbridge/internal/report/picture"
	"weighbridge/internal/symbol"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed script
	scripts embed.FS
)

// DefaultSize is the size in bytes that a page is kept under.
const DefaultSize = 14_000_000

// Options say what the report itself does not.
type Options struct {
	Inputs        []string                      // what was checked
	ReduceCommand func(*finding.Finding) string // may be nil, or return ""
	Baseline      *baseline.Comparison          // may be nil
	// Size replaces DefaultSize. To keep to it, the least findings get smaller
	// pictures, or none; every finding is listed all the same.
	Size int
}

// Write writes the page. Pictures and differences need the findings' Evidence.
func Write(w io.Writer, r *finding.Report, options Options) error {
	if options.Size == 0 {
		options.Size = DefaultSize
	}
	script, err := joinScripts("dom", "data", "address", "table", "chart", "overview", "detail", "main")
	if err != nil {
		return err
	}
	examples := examplesOf(r.Findings)
	x := newIndex(r, examples, options.Baseline)
	listed, err := json.Marshal(x)
	if err != nil {
		return err
	}
	const placeBytes = 8 // that addChunks adds for a finding
	chunks, err := pack(r, examples, options, options.Size-len(pageHTML+pageCSS+picture.Style+script)-len(listed)-placeBytes*x.Count)
	if err != nil {
		return err
	}
	x.addChunks(r, chunks)
	functions := template.FuncMap{"demangle": symbol.Demangle, "comma": func(n int) string { return humanize.Comma(int64(n)) }}
	layout, err := template.New("page").Funcs(functions).Parse(pageHTML)
	if err != nil {
		return err
	}
	data := make([]template.HTML, len(chunks))
	for i, c := range chunks {
		data[i] = template.HTML(c.data) // base64 needs no escaping, and escaping its plus signs would add a tenth
	}
	hash := sha256.Sum256([]byte(script))
	return layout.Execute(w, map[string]any{
		"Title": title(options.Inputs), "Report": r, "Baseline": options.Baseline, "TolerancePercent": 100 * r.Tolerance,
		"Totals": totals(r, options.Baseline), "BuildNotes": buildNotes(r.Build), "Index": x, "Chunks": data,
		"Style": template.CSS(pageCSS + picture.Style), "Script": template.JS(script), "ScriptHash": base64.StdEncoding.EncodeToString(hash[:]),
	})
}

func joinScripts(names ...string) (string, error) {
	script := []byte("\"use strict\";\n")
	for _, name := range names {
		part, err := scripts.ReadFile("script/" + name + ".js")
		if err != nil {
			return "", err
		}
		script = append(script, part...)
	}
	return string(script), nil
}

// examplesOf returns the best example of each cause.
func examplesOf(findings []*finding.Finding) (examples []*finding.Finding) {
	for _, c := range finding.Causes(findings) {
		examples = append(examples, c.Example)
	}
	return examples
}

func title(inputs []string) string {
	const mostNamed = 3
	names := slices.Clone(inputs)
	if at := slices.Index(names, "-"); at >= 0 {
		names[at] = "standard input"
	}
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
	}
	return strings.Join(names, ", ")
}

func buildNotes(b *finding.Build) string {
	if b == nil {
		return ""
	}
	sentences := report.BuildRemarks(b)
	if b.Counted > 0 {
		sentences = slices.Insert(sentences, 0, report.BuildHeadline(b))
	}
	return strings.Join(sentences, " ")
}

// total is a figure in the page's header.
type total struct {
	Name      string
	Count, Of int
}

func totals(r *finding.Report, comparison *baseline.Comparison) []total {
	bugs := slices.DeleteFunc(slices.Clone(r.Findings), func(f *finding.Finding) bool { return f.Rank() > finding.RankBug })
	all := []total{{Name: "bugs", Count: len(bugs)}, {Name: "causes of bugs", Count: len(finding.Causes(bugs))}, {Name: "findings", Count: len(r.Findings)}}
	if r.Files != nil {
		all = append(all, total{"files checked", r.Files.Checked, r.Files.Checked + len(r.Files.Skipped)})
	} else {
		all = append(all, total{Name: "steps", Count: len(r.Steps)})
	}
	if r.Engine != "" {
		all = append(all, total{"sites off at the end", r.Result.Off, r.Result.Sites})
	}
	if comparison != nil {
		all = append(all, total{Name: "new", Count: len(comparison.Added)}, total{Name: "gone", Count: comparison.Gone()})
	}
	return all
}
