package ir

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// excerpt is the text of one top-level entity as it was read.
type excerpt struct {
	file string
	line int    // of text's first byte
	lead string // the comments and space before it
	text string
}

// SyntaxError is text that is not IR.
type SyntaxError struct {
	File         string
	Line, Column int    // from 1; Line is 0 if the whole file is at fault
	Source       string // the line
	Message      string
}

func (e *SyntaxError) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	const reach = 100
	at := min(e.Column-1, len(e.Source))
	before, after := e.Source[max(0, at-reach):at], e.Source[at:min(len(e.Source), at+reach)]
	before, after = Printable(before), Printable(after)
	return fmt.Sprintf("%s:%d:%d: %s\n%s%s\n%*s", e.File, e.Line, e.Column, e.Message,
		before, after, utf8.RuneCountInString(before)+1, "^")
}

// Printable makes text safe for one line of a terminal: tabs become spaces,
// and control characters and invalid bytes become \XX.
func Printable(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case r == '\t':
			out.WriteByte(' ')
		case r == utf8.RuneError && size == 1, !unicode.IsGraphic(r):
			for _, c := range []byte(text[i : i+size]) {
				fmt.Fprintf(&out, `\%02X`, c)
			}
		default:
			out.WriteRune(r)
		}
		i += size
	}
	return out.String()
}

func (x excerpt) errorAt(offset int, message string) *SyntaxError {
	start := strings.LastIndexByte(x.text[:offset], '\n') + 1
	line, _, _ := strings.Cut(x.text[start:], "\n")
	indent := ""
	if start == 0 {
		indent = x.lead[strings.LastIndexByte(x.lead, '\n')+1:]
	}
	return &SyntaxError{
		File: x.file, Line: x.lineAt(offset), Column: len(indent) + offset - start + 1,
		Source: indent + strings.TrimSuffix(line, "\r"), Message: message,
	}
}

func (x excerpt) lineAt(offset int) int { return x.line + strings.Count(x.text[:offset], "\n") }

// Line returns the line of the file on which an instruction of f was read, or
// that of f's header if in is nil. It is 0 if there is none.
func (f *Function) Line(in *Instr) int {
	switch {
	case f.source.text == "":
		return 0
	case in == nil:
		return f.source.line
	case f.state == rewritten:
		return 0
	}
	f.findLines.Do(func() {
		end := 0
		for line := range strings.Lines(f.source.text) {
			end += len(line)
			f.lineEnds = append(f.lineEnds, int32(end))
		}
	})
	linesBefore, _ := slices.BinarySearch(f.lineEnds, in.span.start+1)
	return f.source.line + linesBefore
}

// TextSize returns the length of the text that f was read from, without parsing it.
func (f *Function) TextSize() int { return len(f.source.text) }

// SameBody reports whether two definitions of one Scope were read with the same text between their braces, and are not edited.
func SameBody(a, b *Function) bool {
	return a.Scope == b.Scope && a.state == asRead && b.state == asRead && a.source.text != "" && a.source.text[a.body:] == b.source.text[b.body:]
}

// TextOf returns an instruction of f as it was read, less its attachments. It is empty if f's code was edited.
func (f *Function) TextOf(in *Instr) string {
	if f.state == rewritten || f.source.text == "" {
		return ""
	}
	return f.source.text[in.span.start:in.span.meta]
}
