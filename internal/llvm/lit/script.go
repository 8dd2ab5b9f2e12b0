// Package lit finds LLVM's regression tests and reads each test's
// pipelines from its RUN: lines, and never runs those lines.
package lit

import (
	"regexp"
	"strings"
)

var directive = regexp.MustCompile(`\b(RUN:|DEFINE:|REDEFINE:|END\.)(.*)`)

// runLines returns the RUN: lines of a test, with continuations joined and its own definitions substituted.
func runLines(text string) (lines []string) {
	var names, values []string
	pending := ""
	for line := range strings.Lines(text) {
		if !strings.Contains(line, "RUN:") && !strings.Contains(line, "DEFINE:") && !strings.Contains(line, "END.") {
			continue
		}
		match := directive.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		rest := strings.TrimSpace(match[2])
		if match[1] == "END." {
			if rest == "" {
				break
			}
			continue
		}
		if start, continued := strings.CutSuffix(rest, `\`); continued {
			pending += start
			continue
		}
		if rest, pending = pending+rest, ""; match[1] == "RUN:" {
			lines = append(lines, substitute(rest, names, values))
		} else if name, value, found := strings.Cut(rest, "="); found {
			names, values = append(names, strings.TrimSpace(name)), append(values, strings.TrimSpace(value))
		}
	}
	return lines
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

// command is one program of a RUN: line.
type command struct {
	words []string
	stdin string   // the file after <
	from  *command // the command whose output is piped into it
}

// splitter parts a line into commands, as a shell would.
type splitter struct {
	commands []*command
	word     strings.Builder
	inWord   bool
	redirect byte // the < or > that the next word belongs to
}

func splitCommands(line string) []*command {
	s := &splitter{commands: []*command{{}}}
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == quote:
			quote = 0
		case c == '\\' && i+1 < len(line) && (quote == 0 || quote == '"' && strings.IndexByte(`"\`, line[i+1]) >= 0):
			i++
			s.add(line[i])
		case quote != 0:
			s.add(c)
		case c == '"' || c == '\'':
			quote, s.inWord = c, true
		case c == ' ' || c == '\t':
			s.endWord()
		case c == '<' || c == '>':
			if word := s.word.String(); c == '>' && (word == "1" || word == "2") {
				s.word.Reset()
				s.inWord = false
			}
			s.endWord()
			if s.redirect = c; strings.HasPrefix(line[i+1:], "&") {
				i++
			}
		case c == '|' || c == '&' || c == ';':
			doubled := i+1 < len(line) && line[i+1] == c
			s.endCommand(c == '|' && !doubled)
			if doubled {
				i++
			}
		default:
			s.add(c)
		}
	}
	s.endWord()
	return s.commands
}

func (s *splitter) add(c byte) {
	s.word.WriteByte(c)
	s.inWord = true
}

func (s *splitter) endWord() {
	if !s.inWord {
		return
	}
	switch last := s.commands[len(s.commands)-1]; s.redirect {
	case 0:
		last.words = append(last.words, s.word.String())
	case '<':
		last.stdin = s.word.String()
	}
	s.word.Reset()
	s.inWord, s.redirect = false, 0
}

func (s *splitter) endCommand(piped bool) {
	s.endWord()
	next := &command{}
	if piped {
		next.from = s.commands[len(s.commands)-1]
	}
	s.commands, s.redirect = append(s.commands, next), 0
}
