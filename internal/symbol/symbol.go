// Package symbol turns the symbols of C++ and Rust into the names that their source has.
//
// Findings, reasons and notes hold symbols. Whatever writes them for a person calls [Demangle] last.
package symbol

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"weighbridge/internal/ir"
)

const (
	// longest is the length above which a name loses its templates' arguments, and then its parameters.
	longest = 100
	// lengthBits limits a name to 16 KiB: a short symbol can stand for an exponentially long one.
	lengthBits = 14
)

// spell returns a symbol's name, or "" if it is not mangled. A suffix that LLVM added, such as .cold.1, stays.
func spell(symbol string, options ...demangle.Option) string {
	if !strings.HasPrefix(symbol, "_Z") && !strings.HasPrefix(symbol, "_R") {
		return ""
	}
	options = append(options, demangle.NoABITags, demangle.LLVMStyle, demangle.MaxLength(lengthBits))
	end := strings.IndexByte(symbol, '.')
	if legacy := legacyRust.FindString(symbol); legacy != "" { // its name has dots of its own
		end = len(legacy)
	} else if end < 0 {
		end = len(symbol)
	}
	name, err := demangle.ToString(symbol[:end], options...)
	if err != nil || name == "" {
		return ""
	}
	return name + symbol[end:]
}

var legacyRust = regexp.MustCompile(`^_ZN.*17h[0-9a-f]{16}E`)

// Name returns what a person calls a symbol: app::run(int) for _ZN3app3runEi. Any other symbol is its own name.
func Name(symbol string) string {
	name := spell(symbol)
	if name == "" {
		return symbol
	}
	if len(name) > longest {
		name = spell(symbol, demangle.NoTemplateParams)
	}
	if len(name) > longest {
		name = spell(symbol, demangle.NoTemplateParams, demangle.NoParams, demangle.NoEnclosingParams)
	}
	return name
}

var mention = regexp.MustCompile(`@(?:_[ZR][\w$]+(?:\.+[\w$]+)*|"_[ZR][^"]*")`)

// Demangle replaces each mangled @symbol in a sentence, or in a line of IR, by its @name.
func Demangle(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return mention.ReplaceAllStringFunc(text, func(reference string) string {
		symbol := ir.Unquote(reference[1:])
		if name := Name(symbol); name != symbol {
			return "@" + name
		}
		return reference
	})
}

// Readable is Demangle for one line of a terminal.
func Readable(text string) string { return ir.Printable(Demangle(text)) }

// Matches reports whether a pattern matches a symbol or its name, with or without parameters and
// templates' arguments. A name that was copied from a report matches too, although ( and * mean more in a pattern.
func Matches(pattern *regexp.Regexp, symbol string) bool {
	if pattern.MatchString(symbol) {
		return true
	}
	whole := spell(symbol)
	if whole == "" {
		return false
	}
	names := []string{whole, Name(symbol), spell(symbol, demangle.NoParams), spell(symbol, demangle.NoParams, demangle.NoTemplateParams)}
	return slices.ContainsFunc(names, pattern.MatchString) || slices.Contains(names, pattern.String())
}
