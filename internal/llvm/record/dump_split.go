package record

import (
	"regexp"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
)

var (
	symbolName = regexp.MustCompile(`@("[^"]*"|[-\w.$]+)`)
	// The call graph's passes empty a dead function, and erase it much later.
	huskHeader = regexp.MustCompile(`^declare (![\w.]+ !\d+ )*(private|internal|available_externally|linkonce|linkonce_odr|weak|weak_odr) `)
)

type entityKind uint8

const (
	globalEntity entityKind = iota
	declarationEntity
	definitionEntity
	namedNodeEntity
)

type entityName struct {
	name        string
	isNamedNode bool
}

// entity is a global, a function or named metadata, as opt printed it.
type entity struct {
	entityName
	kind entityKind
	text string
}

// dump is a module that opt printed, cut into its parts. opt's layout is fixed, so lines tell them apart.
type dump struct {
	heading  string
	fixed    map[string]string // the lines of types and comdats, by name
	order    []string          // of fixed
	groups   map[int]string
	nodes    map[int]string
	entities []entity
}

func splitDump(text string) *dump {
	d := &dump{fixed: map[string]string{}, groups: map[int]string{}, nodes: map[int]string{}}
	for text != "" {
		end := "\n"
		if strings.HasPrefix(text, "define ") {
			end = "\n}\n"
		}
		length := len(text)
		if at := strings.Index(text, end); at >= 0 {
			length = at + len(end)
		}
		d.add(text[:length])
		text = text[length:]
	}
	return d
}

func (d *dump) add(part string) {
	left, right, _ := strings.Cut(part, " = ")
	switch {
	case strings.HasPrefix(part, "define "):
		d.addSymbol(definitionEntity, part)
	case strings.HasPrefix(part, "declare "):
		if !huskHeader.MatchString(part) {
			d.addSymbol(declarationEntity, part)
		}
	case part[0] == '@':
		d.addSymbol(globalEntity, part)
	case part[0] == '%' || part[0] == '$':
		if part[1] == '"' {
			left = part[:strings.IndexByte(part[2:], '"')+3]
		}
		d.fixed[left], d.order = part, append(d.order, left)
	case strings.HasPrefix(part, "attributes #"):
		number, _ := strconv.Atoi(left[len("attributes #"):])
		d.groups[number] = right
	case part[0] == '!':
		if number, err := strconv.Atoi(left[1:]); err == nil {
			d.nodes[number] = right
		} else {
			d.entities = append(d.entities, entity{entityName{left, true}, namedNodeEntity, part})
		}
	case strings.HasPrefix(part, "source_filename"), strings.HasPrefix(part, "target "), strings.HasPrefix(part, "module "):
		d.heading += part
	}
}

func (d *dump) addSymbol(kind entityKind, text string) {
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '"': // a result type's name
			at += strings.IndexByte(text[at+1:], '"') + 1
		case '@':
			name := symbolName.FindString(text[at:])
			d.entities = append(d.entities, entity{entityName{name: ir.Unquote(name[1:])}, kind, text})
			return
		}
	}
}

// visitNumbers passes text on in pieces: plain ones, and each !N and #N. It leaves out comments.
func visitNumbers(text string, plain func(string), numbered func(sigil byte, number int)) {
	start := 0
	for at := 0; at < len(text); at++ {
		switch c := text[at]; c {
		case '"':
			at += strings.IndexByte(text[at+1:], '"') + 1
		case ';':
			plain(strings.TrimRight(text[start:at], " "))
			at += max(0, strings.IndexByte(text[at:], '\n'))
			start = at
		case '!', '#':
			number, end := 0, at+1
			for ; end < len(text) && '0' <= text[end] && text[end] <= '9'; end++ {
				number = number*10 + int(text[end]-'0')
			}
			if end > at+1 {
				plain(text[start:at])
				numbered(c, number)
				start, at = end, end-1
			}
		}
	}
	plain(text[start:])
}
