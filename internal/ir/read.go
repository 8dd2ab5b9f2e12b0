package ir

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read parses a file as people have it: see DecodeText. The IR may stand in a
// Markdown fence, and then keeps the line numbers of the file.
func Read(file string, data []byte) (*Module, error) {
	if len(data) > MaxFileSize {
		return nil, TooLarge(file)
	}
	if IsBitcode(data) {
		return nil, &SyntaxError{File: file, Message: "this is bitcode, not text: llvm-dis converts it"}
	}
	text, err := DecodeText(data)
	if err == nil {
		text, err = fencedIR(text)
	}
	if err != nil {
		return nil, &SyntaxError{File: file, Message: err.Error()}
	}
	if strings.Contains(text, "\x1B[") { // the colours of a terminal's log
		text = regexp.MustCompile("\x1B\\[[0-9;]*[mK]").ReplaceAllString(text, "")
	}
	return Parse(file, plainSpaces(text))
}

// IsBitcode reports whether data begins as LLVM bitcode does, bare or wrapped.
func IsBitcode(data []byte) bool {
	return bytes.HasPrefix(data, []byte("BC\xC0\xDE")) || bytes.HasPrefix(data, []byte("\xDE\xC0\x17\x0B"))
}

// DecodeText returns a text file as UTF-8 with LF line ends. A byte-order mark says that it
// is UTF-16, as a PowerShell redirect writes it; other bytes stay as they are, as LLVM takes them.
func DecodeText(data []byte) (string, error) {
	text := string(data)
	if text != "" && text[0] >= utf8.RuneSelf { // other text has no mark, and is spared two copies
		var err error
		if text, _, err = transform.String(unicode.BOMOverride(transform.Nop), text); err != nil {
			return "", err
		}
	}
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
	}
	if before, _, found := strings.Cut(text, "\x00"); found {
		return "", fmt.Errorf("this is not text: line %d has a zero byte; text is UTF-8, or UTF-16 with a byte-order mark", 1+strings.Count(before, "\n"))
	}
	return strings.TrimSuffix(text, "\x1A"), nil // the end-of-file mark of DOS
}

// plainSpaces replaces the no-break spaces that a copy from a web page brings, outside strings and comments.
func plainSpaces(text string) string {
	const noBreak = "\u00A0"
	if !strings.Contains(text, noBreak) {
		return text
	}
	out := []byte(text)
	lex := lexer{text: text}
	for lex.next(); lex.kind != endToken; lex.next() {
		if lex.kind == strayToken && strings.HasPrefix(text[lex.start:], noBreak) {
			copy(out[lex.start:], "  ")
		}
	}
	return string(out)
}

// fence is a Markdown code block, which opens on the given line.
type fence struct {
	line     int
	language string
	text     string
}

// fencedIR returns the one fenced block that holds a module, or text itself if it has no fence.
func fencedIR(text string) (string, error) {
	blocks := fences(text)
	if len(blocks) == 0 {
		return text, nil
	}
	function := regexp.MustCompile(`(?m)^\s*(define|declare)\s.*@`)
	var modules []fence
	for _, block := range blocks {
		if block.language != "diff" && function.MatchString(block.text) {
			modules = append(modules, block)
		}
	}
	switch len(modules) {
	case 0:
		return "", fmt.Errorf("none of its %d Markdown code blocks holds a module", len(blocks))
	case 1:
		return strings.Repeat("\n", modules[0].line) + modules[0].text, nil
	}
	return "", fmt.Errorf("it holds more than one module, in the code blocks at lines %d and %d: give each in a file of its own",
		modules[0].line, modules[1].line)
}

func fences(text string) []fence {
	if !strings.Contains(text, "```") && !strings.Contains(text, "~~~") {
		return nil
	}
	var blocks []fence
	marker, number, offset, start := "", 0, 0, 0
	for line := range strings.Lines(text) {
		number++
		trimmed := strings.TrimSpace(line)
		switch {
		case marker == "" && (strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~")):
			language := strings.TrimLeft(trimmed, trimmed[:1])
			if !strings.Contains(language, "`") {
				marker, start = trimmed[:len(trimmed)-len(language)], offset+len(line)
				blocks = append(blocks, fence{line: number, language: strings.TrimSpace(language), text: text[start:]})
			}
		case marker != "" && strings.HasPrefix(trimmed, marker):
			blocks[len(blocks)-1].text, marker = text[start:offset], ""
		}
		offset += len(line)
	}
	return blocks
}
