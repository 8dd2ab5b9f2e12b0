package ir

import (
	"strconv"
	"strings"
)

func isDigit(c byte) bool { return c-'0' <= 9 }

var nameBytes = func() (is [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-$._" {
		is[c] = true
	}
	return is
}()

func isNumber(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return text != ""
}

// Quote returns a name as LLVM writes it after @ or %: bare if it is plain, otherwise in quotes.
func Quote(name string) string {
	if name == "" || isDigit(name[0]) && !isNumber(name) {
		return QuoteString(name)
	}
	for i := range len(name) {
		if !nameBytes[name[i]] || name[i] == '$' {
			return QuoteString(name)
		}
	}
	return name
}

// quoteLocal keeps the name "7" apart from the number 7.
func quoteLocal(name string, unnamed bool) string {
	if !unnamed && isNumber(name) {
		return QuoteString(name)
	}
	return Quote(name)
}

// QuoteString returns bytes as an IR string, with its quotes.
func QuoteString(text string) string {
	const hex = "0123456789ABCDEF"
	out := append(make([]byte, 0, len(text)+2), '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '\\':
			out = append(out, '\\', '\\')
		case c < ' ' || c > '~' || c == '"':
			out = append(out, '\\', hex[c>>4], hex[c&15])
		default:
			out = append(out, c)
		}
	}
	return string(append(out, '"'))
}

// Unquote returns the bytes of an IR string, or of a name that may be in quotes.
func Unquote(text string) string {
	if len(text) < 2 || text[0] != '"' {
		return text
	}
	text = text[1 : len(text)-1]
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) && text[i+1] == '\\' {
			i++
		} else if c == '\\' && i+2 < len(text) {
			if n, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		out = append(out, c)
	}
	return string(out)
}
