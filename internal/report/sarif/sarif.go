// Package sarif writes findings as SARIF 2.1.0, for code scanning and editors.
package sarif

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/report/baseline"
)

// Options say what the report itself does not.
type Options struct {
	Version string // of weighbridge
	// Inputs are the files that were checked, and DefinedIn says which of them defines a function.
	Inputs    []string
	DefinedIn map[string]string
	// Root is the directory that paths are made relative to, if they lie in it.
	Root     string
	Baseline *baseline.Comparison // may be nil
	Warn     func(message string) // is told if results are cut; may be nil
}

// GitHub's code scanning rejects a run with more results than mostResults, and shows mostShown.
const mostResults, mostShown = 25_000, 5_000

func rules() []rule {
	describe := func(id, level, short, full string) rule {
		return rule{ID: id, Short: message{short}, Full: message{full}, Help: message{full}, Default: configuration{level}}
	}
	return []rule{
		describe(string(finding.Derivable), "error", "A pass lost weights that it could have derived",
			"The right weights follow from the profile before the pass. This is a bug in the pass."),
		describe(string(finding.Impossible), "error", "A pass wrote weights that cannot be true",
			"The claim lies outside the bounds that the profile before the pass allows. This is a bug in the pass."),
		describe(string(finding.Behavior), "error", "A pass changed what the program does",
			"The output or the exit status differs after the pass. It miscompiles, or the program has undefined behaviour."),
		describe(string(finding.Undetermined), "warning", "Weights are off, but may be a fair guess",
			"The profile before the pass was not shown to determine the right weights. Marking them unknown is acceptable."),
		describe(string(finding.Inherited), "note", "Weights are off because earlier ones were",
			"The site came from one that was already off, or its derivation rests on one. Fix the earlier finding."),
	}
}

// Write writes one run, with a result for each finding, worst first.
func Write(w io.Writer, r *finding.Report, options Options) error {
	x := &writer{placer: placer{options, map[string]map[string]int{}}, rules: rules(), byID: map[string]*finding.Finding{}, prints: fingerprints(r.Findings)}
	for _, f := range r.Findings {
		x.byID[f.ID] = f
	}
	results := []result{}
	for _, f := range finding.WorstFirst(r.Findings) {
		results = append(results, x.found(f))
	}
	if options.Baseline != nil {
		for _, e := range options.Baseline.Removed {
			results = append(results, x.gone(e))
		}
	}
	notes := notesOf(r)
	if note := cutNote(len(results)); note != "" {
		if notes = append(notes, note); options.Warn != nil {
			options.Warn(note)
		}
	}
	out := run{
		Tool:        tool{driver{Name: "weighbridge", Version: options.Version, Rules: x.rules}},
		Invocations: []invocation{{Successful: !r.Partial}},
		ColumnKind:  "unicodeCodePoints",
		Results:     results[:min(len(results), mostResults)],
		Properties:  map[string]any{"optimizer": r.Optimizer, "pipeline": r.Pipeline, "tolerance": r.Tolerance},
	}
	for _, note := range notes {
		out.Invocations[0].Notifications = append(out.Invocations[0].Notifications, notification{"warning", plain(note)})
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(log{Schema: schemaURI, Version: "2.1.0", Runs: []run{out}})
}

func notesOf(r *finding.Report) []string {
	notes := slices.Clone(r.Notes)
	if r.Files != nil && len(r.Files.Skipped) > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d files were skipped; --format json names them.", len(r.Files.Skipped), len(r.Files.Skipped)+r.Files.Checked))
	}
	return notes
}

func cutNote(results int) string {
	switch {
	case results > mostResults:
		return fmt.Sprintf("The least %d of %d results are left out, since GitHub takes %d and shows %d; --format json has them all.",
			results-mostResults, results, mostResults, mostShown)
	case results > mostShown:
		return fmt.Sprintf("GitHub shows only %d of these %d results; the worst come first.", mostShown, results)
	}
	return ""
}

// fingerprints depend neither on the numbers of steps and values, nor on what other files were checked.
func fingerprints(findings []*finding.Finding) map[*finding.Finding]string {
	byFile, prints := map[string][]*finding.Finding{}, make(map[*finding.Finding]string, len(findings))
	for _, f := range findings {
		byFile[f.File] = append(byFile[f.File], f)
	}
	for file, some := range byFile {
		for i, place := range baseline.Fingerprints(some) {
			prints[some[i]] = digest(place + file)
		}
	}
	return prints
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// writer makes the results of one run.
type writer struct {
	placer
	rules  []rule
	byID   map[string]*finding.Finding
	prints map[*finding.Finding]string
}

func (x *writer) found(f *finding.Finding) result {
	res := x.newResult(f.Kind, f.Verdict, summary(f), x.locate(f.File, f.Function, f.Source), x.prints[f])
	res.Properties = &properties{f, tags(f)}
	if f.Waived != "" {
		res.Kind, res.Level = "informational", "none"
		res.Suppressions = []suppression{{Kind: "external", Status: "accepted", Justification: f.Waived}}
	}
	if earlier := x.byID[f.InheritedFrom]; f.InheritedFrom != "" && earlier != nil {
		where := x.locate(earlier.File, earlier.Function, earlier.Source)
		where.ID, where.Message = 1, new(plain(fmt.Sprintf("%s (step %d) put this site off", earlier.Pass, earlier.Step)))
		res.Related, res.Message.Text = []location{where}, res.Message.Text+" Fix [the earlier finding](1) first."
	}
	if x.Baseline != nil {
		if res.BaselineState = "unchanged"; x.Baseline.IsNew(f) {
			res.BaselineState = "new"
		}
	}
	return res
}

func (x *writer) gone(e baseline.Entry) result {
	text := fmt.Sprintf("%s no longer puts this %s in @%s off.", e.Pass, e.Site, ir.Quote(e.Function))
	res := x.newResult(e.Kind, e.Verdict, text, x.locate("", e.Function, nil), digest(fmt.Sprint(e)))
	res.BaselineState, res.Kind, res.Level, res.Occurrences = "absent", "pass", "none", e.Count
	return res
}

func (x *writer) newResult(kind finding.Kind, verdict finding.Verdict, text string, where location, fingerprint string) result {
	id := cmp.Or(string(verdict), string(finding.Undetermined))
	if kind == finding.Behavior {
		id = string(kind)
	}
	index := max(0, slices.IndexFunc(x.rules, func(r rule) bool { return r.ID == id }))
	return result{
		RuleID: x.rules[index].ID, RuleIndex: index, Level: x.rules[index].Default.Level, Message: plain(text), Locations: []location{where},
		// GitHub reads only the second. Left to itself it would hash the line, and so merge the findings that share one.
		Fingerprints: map[string]string{"weighbridge/v1": fingerprint, "primaryLocationLineHash": fingerprint[:16] + ":1"},
		Suppressions: []suppression{},
	}
}
