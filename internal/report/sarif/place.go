package sarif

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/symbol"
)

// placer finds the file and line to show a finding at. Code scanning drops a result that has none.
type placer struct {
	Options
	headers map[string]map[string]int // the line of each definition, by .ll file and function
}

// locate prefers the source, then the function's definition in its input, then the start of that input.
// file is that of a finding in a directory or a log.
func (p *placer) locate(file, function string, source *finding.Source) location {
	var where location
	if function != "" {
		where.Logical = []logicalLocation{{Name: symbol.Name(function), Decorated: function, Kind: "function"}}
	}
	input := cmp.Or(file, p.inputOf(function))
	path := p.sourcePath(source)
	switch {
	case path != "" && (input == "" || p.exists(path)): // a test's debug information names a file that is long gone
		// Line 0 marks code that has no one place.
		where.Physical = &physicalLocation{artifact{p.uri(path)}, region{max(1, source.Line), source.Column}}
	case input != "":
		where.Physical = &physicalLocation{artifact{p.uri(input)}, region{Line: max(1, p.headerLine(input, function))}}
	}
	return where
}

// inputOf returns the input that defines a function or, for a copy such as f.cold.1, the one that it is named after.
func (p *placer) inputOf(function string) string {
	for p.DefinedIn[function] == "" && strings.Contains(function, ".") {
		function = function[:strings.LastIndexByte(function, '.')]
	}
	input := p.DefinedIn[function]
	if input == "" && len(p.Inputs) > 0 {
		input = p.Inputs[0]
	}
	if input == "-" {
		return ""
	}
	return input
}

// sourcePath takes a relative file to be in its compiler's directory or, if the tree has moved since, in Root.
func (p *placer) sourcePath(source *finding.Source) string {
	if source == nil || source.File == "" {
		return ""
	}
	compiled := filepath.Join(source.Directory, source.File)
	isInRoot := func(path string) bool { return !strings.HasPrefix(p.uri(path), "file:") }
	if filepath.IsAbs(source.File) || !p.exists(compiled) || !isInRoot(compiled) && p.exists(source.File) {
		return source.File
	}
	return compiled
}

func (p *placer) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.Root, path)
}

func (p *placer) exists(path string) bool {
	info, err := os.Stat(p.absolute(path))
	return err == nil && info.Mode().IsRegular()
}

var definition = regexp.MustCompile(`^\s*define\b[^@]*@("[^"]*"|[-\w$.]+)`)

// headerLine returns the line on which a file of IR defines a function, or 0.
func (p *placer) headerLine(file, function string) int {
	if p.headers[file] == nil {
		p.headers[file] = map[string]int{}
		if filepath.Ext(file) != ".ll" || !p.exists(file) {
			return 0
		}
		text, _ := os.ReadFile(p.absolute(file)) // line 1 will do
		for i, line := range slices.Collect(strings.Lines(string(text))) {
			if match := definition.FindStringSubmatch(line); match != nil {
				p.headers[file][ir.Unquote(match[1])] = i + 1
			}
		}
	}
	return p.headers[file][function]
}

// uri is relative within Root, and absolute outside it: SARIF forbids ".." in a file's address.
func (p *placer) uri(path string) string {
	path = p.absolute(path)
	if relative, err := filepath.Rel(p.Root, path); p.Root != "" && err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	address := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		address.Scheme = "file"
	}
	return address.String()
}
