// Package sarif writes findings as SARIF 2.1.0, for code scanning and editors.
package sarif

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/report/baseline"
)

// Options say what the report itself does not.
type Options struct {
	Version string // of weighbridge
	// Input is the file that findings without debug information are placed in,
	// since code scanning drops a result that has no file. It may be empty.
	Input string
	// Root is the directory that paths are made relative to, if they lie in it.
	Root     string
	Baseline *baseline.Comparison // may be nil
}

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

// Write writes one run, with a result for each finding.
func Write(w io.Writer, r *finding.Report, options Options) error {
	out := run{
		Tool:        tool{driver{Name: "weighbridge", Version: options.Version, Rules: rules()}},
		Invocations: []invocation{{Successful: !r.Partial}},
		Results:     []result{},
		Properties:  map[string]any{"optimizer": r.Optimizer, "pipeline": r.Pipeline, "tolerance": r.Tolerance},
	}
	for _, note := range r.Notes {
		out.Invocations[0].Notifications = append(out.Invocations[0].Notifications, notification{"warning", plain(note)})
	}
	fingerprints := baseline.Fingerprints(r.Findings)
	for i, f := range r.Findings {
		res := newResult(out.Tool.Driver.Rules, f.Kind, f.Verdict, summary(f), options.locate(f.Function, f.Source))
		hash := sha256.Sum256([]byte(fingerprints[i]))
		res.Fingerprints, res.Properties = map[string]string{"weighbridge/v1": hex.EncodeToString(hash[:16])}, f
		if options.Baseline != nil {
			if res.BaselineState = "unchanged"; options.Baseline.IsNew(f) {
				res.BaselineState = "new"
			}
		}
		out.Results = append(out.Results, res)
	}
	if options.Baseline != nil {
		for _, e := range options.Baseline.Removed {
			text := fmt.Sprintf("%s no longer puts this %s in @%s off.", e.Pass, e.Site, ir.Quote(e.Function))
			res := newResult(out.Tool.Driver.Rules, e.Kind, e.Verdict, text, options.locate(e.Function, nil))
			res.BaselineState, res.Level, res.Occurrences = "absent", "none", e.Count
			out.Results = append(out.Results, res)
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(log{Schema: schemaURI, Version: "2.1.0", Runs: []run{out}})
}

func newResult(rules []rule, kind finding.Kind, verdict finding.Verdict, text string, where location) result {
	id := cmp.Or(string(verdict), string(finding.Undetermined))
	if kind == finding.Behavior {
		id = string(kind)
	}
	index := max(0, slices.IndexFunc(rules, func(r rule) bool { return r.ID == id }))
	return result{RuleID: rules[index].ID, RuleIndex: index, Level: rules[index].Default.Level, Message: plain(text), Locations: []location{where}}
}

// plain keeps brackets from being read as a link, and braces as a placeholder (SARIF 3.11.5, 3.11.6).
func plain(text string) message {
	return message{strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(text)}
}

func summary(f *finding.Finding) string {
	who := fmt.Sprintf("%s (step %d)", cmp.Or(f.Pass, "the input"), f.Step)
	if f.Kind == finding.Behavior {
		return fmt.Sprintf("%s changed the program's behaviour: %s.", who, f.Because)
	}
	site := fmt.Sprintf("the %s in %%%s of @%s", f.Site, ir.Quote(f.Block), ir.Quote(f.Function))
	if f.Site == profile.Entry {
		site = "the entry count of @" + ir.Quote(f.Function)
	}
	claim := "claimed " + profile.Ratio(f.Claimed)
	if f.Kind != finding.Wrong {
		claim = "the claim is " + string(f.Kind)
	}
	text := fmt.Sprintf("%s put %s off: %s", who, site, claim)
	if f.Measured != nil {
		text += ", measured " + profile.Ratio(f.Measured)
	}
	text += ". It is " + string(f.Verdict)
	if f.Derived != nil {
		text += " as " + profile.Ratio(f.Derived)
	}
	if f.Because != "" {
		text += ": " + f.Because
	}
	return text + "."
}

func (o Options) locate(function string, source *finding.Source) location {
	var where location
	if function != "" {
		where.Logical = []logicalLocation{{Name: function, Kind: "function"}}
	}
	switch {
	case source != nil && source.File != "" && source.Line > 0:
		where.Physical = &physicalLocation{artifact{o.uri(source.File)}, region{source.Line, source.Column}}
	case source != nil && source.File != "": // line 0 marks code that has no one place
		where.Physical = &physicalLocation{artifact{o.uri(source.File)}, region{Line: 1}}
	case o.Input != "":
		where.Physical = &physicalLocation{artifact{o.uri(o.Input)}, region{Line: 1}}
	}
	return where
}

func (o Options) uri(path string) string {
	if relative, err := filepath.Rel(o.Root, path); o.Root != "" && err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	address := url.URL{Path: filepath.ToSlash(filepath.Clean(path))}
	if filepath.IsAbs(path) {
		address.Scheme = "file"
	}
	return address.String()
}
