// Package lit finds LLVM's regression tests and reads what their RUN: lines have opt do. It never runs those lines.
package lit

import (
	"regexp"
	"slices"
	"strings"
)

var directive = regexp.MustCompile(`\b(RUN:|DEFINE:|REDEFINE:|REQUIRES:|UNSUPPORTED:|XFAIL:|END\.)(.*)`)

// script is what a test tells lit.
type script struct {
	lines      []string            // of RUN:, with continuations joined and the test's own definitions substituted
	conditions map[string][]string // by directive
}

func readScript(text string) script {
	s := script{conditions: map[string][]string{}}
	var names, values []string
	pending := ""
	for line := range strings.Lines(text) {
		if !mayHoldDirective(line) {
			continue
		}
		match := directive.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		keyword, rest := match[1], strings.TrimSpace(match[2])
		if keyword == "END." {
			if rest == "" {
				break
			}
			continue
		}
		if start, continued := strings.CutSuffix(rest, `\`); continued {
			pending += start
			continue
		}
		switch rest, pending = pending+rest, ""; keyword {
		case "RUN:":
			s.lines = append(s.lines, substitute(rest, names, values))
		case "DEFINE:", "REDEFINE:":
			if name, value, found := strings.Cut(rest, "="); found {
				names, values = append(names, strings.TrimSpace(name)), append(values, strings.TrimSpace(value))
			}
		default:
			s.conditions[keyword] = append(s.conditions[keyword], strings.FieldsFunc(rest, func(c rune) bool { return c == ',' })...)
		}
	}
	return s
}

// mayHoldDirective spares most lines the regular expression.
func mayHoldDirective(line string) bool {
	return slices.ContainsFunc([]string{"RUN:", "DEFINE:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:", "END."}, func(word string) bool {
		return strings.Contains(line, word)
	})
}

// excludedBy returns the directive that keeps lit from running the test, if any.
func (s script) excludedBy(features Features) string {
	for _, required := range s.conditions["REQUIRES:"] {
		if !features.hold(required) {
			return "REQUIRES: " + strings.TrimSpace(required)
		}
	}
	if at := slices.IndexFunc(s.conditions["UNSUPPORTED:"], features.hold); at >= 0 {
		return "UNSUPPORTED: " + strings.TrimSpace(s.conditions["UNSUPPORTED:"][at])
	}
	return ""
}

// substitute applies the latest definitions first, so that one may use those before it.
func substitute(line string, names, values []string) string {
	const longest = 1 << 16
	latest := map[string]string{}
	for i, name := range names {
		latest[name] = values[i]
	}
	for i := len(names) - 1; i >= 0; i-- {
		if grown := strings.Count(line, names[i]) * len(latest[names[i]]); strings.HasPrefix(names[i], "%{") && len(line)+grown < longest {
			line = strings.ReplaceAll(line, names[i], latest[names[i]])
		}
	}
	return line
}
