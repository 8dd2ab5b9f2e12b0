package ir

import "strings"

// tokenKind is one of the constants below, or a punctuation character itself.
type tokenKind byte

const (
	endToken      tokenKind = iota
	badToken                // a string or comment that never ends
	wordToken               // define, i32
	numberToken             // -7, 1.0e+3, 0xK4000, +inf
	stringToken             // "text"
	bytesToken              // c"text"
	labelToken              // entry:
	localToken              // %x
	globalToken             // @x
	comdatToken             // $x
	metaNameToken           // !prof, !DILocation
	metaIDToken             // !7
	groupToken              // #7
	recordToken             // #dbg_value
	ellipsisToken           // ...
	strayToken              // a character that is not part of IR
)

// lexer holds the current token. Copy it to look ahead.
type lexer struct {
	text        string
	kind        tokenKind
	startsLine  bool
	start, end  int
	previousEnd int
}

func (l *lexer) token() string { return l.text[l.start:l.end] }

func (l *lexer) at(i int) byte {
	if i < len(l.text) {
		return l.text[i]
	}
	return 0
}

func (l *lexer) next() {
	l.previousEnd, l.startsLine = l.end, false
	text, i := l.text, l.end
	if i+1 < len(text) { // nearly every token follows the last at once, or after one space
		if text[i] == ' ' {
			i++
		}
		if c := text[i]; c == ',' || c == '=' {
			l.kind, l.start, l.end = tokenKind(c), i, i+1
			return
		}
	}
	for i < len(text) {
		c := text[i]
		if c == '\n' {
			l.startsLine = true
		} else if c == ';' || c == '/' && l.at(i+1) == '*' {
			end := commentEnd(text, i)
			if end < 0 {
				l.kind, l.start, l.end = badToken, i, len(text)
				return
			}
			i = end - 1
		} else if c != ' ' && c != '\t' && c != '\r' {
			l.start = i
			l.kind, l.end = l.scan(i)
			return
		}
		i++
	}
	l.kind, l.start, l.end, l.startsLine = endToken, len(text), len(text), true
}

// commentEnd returns the offset after the comment at i, or -1 if it never ends.
func commentEnd(text string, i int) int {
	if text[i] == ';' {
		if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
			return i + n
		}
		return len(text)
	}
	if n := strings.Index(text[i+2:], "*/"); n >= 0 {
		return i + n + 4
	}
	return -1
}

// stringEnd returns the offset after the string that opens at i, or -1 if it never ends.
func stringEnd(text string, i int) int {
	if n := strings.IndexByte(text[i+1:], '"'); n >= 0 {
		return i + n + 2
	}
	return -1
}

func nameEnd(text string, i int) int {
	for i < len(text) && nameBytes[text[i]] {
		i++
	}
	return i
}

func (l *lexer) quoted(kind tokenKind, i int) (tokenKind, int) {
	end := stringEnd(l.text, i)
	switch {
	case end < 0:
		return badToken, len(l.text)
	case kind == stringToken && l.at(end) == ':':
		return labelToken, end + 1
	}
	return kind, end
}

func (l *lexer) named(kind tokenKind, i int) (tokenKind, int) {
	if l.at(i+1) == '"' {
		return l.quoted(kind, i+1)
	}
	if end := nameEnd(l.text, i+1); end > i+1 {
		return kind, end
	}
	return strayToken, i + 1
}

func (l *lexer) scan(i int) (tokenKind, int) {
	switch c := l.text[i]; c {
	case ',', '=', '(', ')', '[', ']', '{', '}', '<', '>', '*', '|', '^', ':', '?':
		return tokenKind(c), i + 1
	case '%':
		return l.named(localToken, i)
	case '@':
		return l.named(globalToken, i)
	case '"':
		return l.quoted(stringToken, i)
	case '#':
		if isDigit(l.at(i + 1)) {
			return l.named(groupToken, i)
		}
		return l.named(recordToken, i)
	case '!':
		end := i + 1
		for nameBytes[l.at(end)] || l.at(end) == '\\' {
			end++
		}
		switch {
		case end == i+1:
			return '!', end
		case isDigit(l.text[i+1]):
			return metaIDToken, end
		}
		return metaNameToken, end
	default:
		return l.scanWord(i)
	}
}

func (l *lexer) scanWord(i int) (tokenKind, int) {
	c, end := l.text[i], nameEnd(l.text, i+1)
	switch {
	case c != '+' && !nameBytes[c]:
		return strayToken, i + 1
	case l.at(end) == ':':
		return labelToken, end + 1
	case c == '$':
		return l.named(comdatToken, i)
	case c == 'c' && end == i+1 && l.at(end) == '"':
		return l.quoted(bytesToken, end)
	case c == '.' && l.text[i:end] == "...":
		return ellipsisToken, end
	case isDigit(c), c == '-', c == '+':
		if l.at(end) == '+' { // the sign of an exponent
			end = nameEnd(l.text, end+1)
		}
		return numberToken, end
	case end > i+3 && l.text[i+1] == '0' && l.text[i+2] == 'x': // u0x1F, s0x1F, f0x3C00
		return numberToken, end
	}
	return wordToken, end
}

// rewriteRefs copies text to out, with each reference outside strings and
// comments (%name, @name, !7, !?, #7, or a printer's own marker) replaced by with(ref).
func rewriteRefs(out *strings.Builder, text string, with func(ref string) string) {
	copied := 0
	for i := 0; i < len(text); {
		end := i + 1
		switch c := text[i]; c {
		case '"':
			end = stringEnd(text, i)
		case ';', '/':
			if c == ';' || strings.HasPrefix(text[i:], "/*") {
				end = commentEnd(text, i)
			}
		case '%', '@', '!', '#', markerByte:
			switch {
			case end == len(text):
			case text[end] == '"' && c != '!':
				end = stringEnd(text, end)
			case text[end] == '?':
				end++
			default:
				end = nameEnd(text, end)
			}
			if end > i+1 {
				if ref := with(text[i:end]); ref != text[i:end] {
					out.WriteString(text[copied:i])
					out.WriteString(ref)
					copied = end
				}
			}
		}
		if i = end; end < 0 {
			break
		}
	}
	out.WriteString(text[copied:])
}
