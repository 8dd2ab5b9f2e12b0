package lit

import "strings"

// command is one program of a RUN: line.
type command struct {
	words  []string
	stdin  string // the file after <
	stdout string // the file after >
	piped  bool   // it reads the output of the command before it
}

// splitter parts a line into commands, as a shell would.
type splitter struct {
	commands []*command
	word     strings.Builder
	inWord   bool
	redirect byte // the < or > that the next word belongs to; 2 for any other redirection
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
			i += s.beginRedirection(line[i:]) - 1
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

// beginRedirection returns the length of the operator at the start of text.
func (s *splitter) beginRedirection(text string) int {
	const other = '2'
	kind, descriptor := text[0], s.word.String()
	if kind == '>' && (descriptor == "1" || descriptor == "2") {
		s.word.Reset()
		s.inWord = false
	}
	s.endWord()
	if strings.HasPrefix(text[1:], "&") || strings.HasPrefix(text, ">>") {
		s.redirect = other
		return 2
	}
	if s.redirect = kind; kind == '>' && descriptor == "2" {
		s.redirect = other
	}
	return 1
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
	case '>':
		last.stdout = s.word.String()
	}
	s.word.Reset()
	s.inWord, s.redirect = false, 0
}

func (s *splitter) endCommand(piped bool) {
	s.endWord()
	s.commands, s.redirect = append(s.commands, &command{piped: piped}), 0
}
