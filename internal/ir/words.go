package ir

import (
	"iter"
	"strings"
)

// Words is a run of keywords or attributes as written, such as
// `nounwind memory(argmem: read) align 8 "key"="value" #3`.
type Words string

// All yields each word together with its parenthesised or =value part.
func (w Words) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		start, depth, quoted := 0, 0, false
		for i := 0; i <= len(w); i++ {
			switch {
			case i == len(w), !quoted && depth == 0 && (w[i] <= ' ' || w[i] == ','):
				if i > start && !yield(string(w[start:i])) {
					return
				}
				start = i + 1
			case w[i] == '"':
				quoted = !quoted
			case !quoted && w[i] == '(':
				depth++
			case !quoted && w[i] == ')':
				depth--
			}
		}
	}
}

// splitWord cuts memory(read) and "key"="value" into a name and a value.
func splitWord(word string) (name, value string) {
	if word[0] == '"' {
		name, value, _ = strings.Cut(word[1:], `"`)
		return name, strings.Trim(strings.TrimPrefix(value, "="), `"`)
	}
	if at := strings.IndexAny(word, "(="); at >= 0 {
		return word[:at], strings.TrimSuffix(word[at+1:], ")")
	}
	return word, ""
}

// takesOperand reports whether a keyword is followed by a separate word that belongs to it.
func takesOperand(word string) bool {
	switch word {
	case "align", "cc", "section", "partition", "gc", "code_model":
		return true
	}
	return false
}

// Has reports whether the word is present, with or without a value.
func (w Words) Has(name string) bool {
	_, found := w.Value(name)
	return found
}

// Value returns x of name(x), "name"="x" or `align x`, and whether the word is present.
func (w Words) Value(name string) (value string, found bool) {
	if !strings.Contains(string(w), name) {
		return "", false
	}
	isOperand := false
	for word := range w.All() {
		switch key, value := splitWord(word); {
		case found:
			return word, true
		case isOperand: // such as the name in `section "cold"`
			isOperand = false
		case takesOperand(word):
			isOperand, found = true, word == name
		case key == name:
			return value, true
		}
	}
	return "", found
}

// Without returns the words less those for whose name drop returns true. Commas are lost.
func (w Words) Without(drop func(name string) bool) Words {
	var kept []string
	skipOperand, keepOperand := false, false
	for word := range w.All() {
		name, _ := splitWord(word)
		switch {
		case skipOperand:
			skipOperand = false
		case !keepOperand && drop(name):
			skipOperand = takesOperand(word)
		default:
			kept, keepOperand = append(kept, word), takesOperand(word)
		}
	}
	return Words(strings.Join(kept, " "))
}

// With returns the words with more added at the end.
func (w Words) With(more Words) Words {
	if w == "" || more == "" {
		return w + more
	}
	return w + " " + more
}
