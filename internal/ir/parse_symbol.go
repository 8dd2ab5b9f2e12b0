package ir

import (
	"strconv"
	"strings"
)

// symbolName parses the name that a function or global is defined under.
func (p *moduleParser) symbolName() string {
	at := p.start
	name := p.globalName()
	if name == "" {
		name = strconv.Itoa(p.nextSymbol)
	}
	if number, err := strconv.Atoi(name); err == nil && isNumber(name) {
		p.nextSymbol = number + 1
	}
	if !p.extending && (p.module.Func(name) != nil || p.module.Global(name) != nil) {
		p.failRedefined(at, "@"+Quote(name))
	}
	return name
}

func (p *moduleParser) global() *Global {
	g := &Global{Name: p.symbolName(), Scope: p.scope}
	p.punctuation('=')
	g.Prefix = p.words(func() bool {
		return p.atWord("global") || p.atWord("constant") || p.atWord("alias") || p.atWord("ifunc") || p.atType()
	})
	if p.kind != wordToken || p.atType() {
		p.failExpecting("'global', 'constant', 'alias' or 'ifunc'")
	}
	g.Keyword = p.expect(wordToken, "a keyword")
	g.Elem = p.parseType()
	switch {
	case !g.IsVariable():
		if p.punctuation(','); p.atType() {
			g.Init = p.typedConst()
		} else {
			g.Init = p.constant(pointerTo(g.Elem, 0, p.typed))
		}
	case !g.Prefix.Has("external") && !g.Prefix.Has("extern_weak"):
		g.Init = p.constant(g.Elem)
	}
	for p.kind == ',' {
		if p.peek().kind == wordToken {
			g.Tail += p.tail(p.start)
		} else {
			p.next()
			g.Meta = append(g.Meta, p.attachment())
		}
	}
	g.Attrs = p.words(func() bool { return !p.continuesStatement() })
	return g
}

func (p *moduleParser) function() *Function {
	start := p.start
	f := &Function{Defined: p.atWord("define"), Scope: p.scope}
	if p.next(); !f.Defined {
		p.headerAttachments(f, start)
	}
	f.Prefix = p.wordsBeforeType()
	f.Result = p.parseType()
	f.Name = p.symbolName()
	p.punctuation('(')
	p.parameters(f)
	atExtra := func() bool { return p.atWord("personality") || p.atWord("prefix") || p.atWord("prologue") }
	f.Suffix = p.words(func() bool {
		return atExtra() || !f.Defined && (p.afterStatement() || p.atWord("define") || p.atWord("declare"))
	})
	for atExtra() {
		f.Extras = append(f.Extras, Extra{p.expect(wordToken, "a keyword"), p.typedConst()})
	}
	if f.Defined {
		p.headerAttachments(f, start)
		p.delimitBody(f, start)
	}
	return f
}

func (p *moduleParser) headerAttachments(f *Function, start int) {
	f.header.meta = int32(p.previousEnd - start)
	for p.kind == metaNameToken {
		f.Meta = append(f.Meta, p.attachment())
	}
	f.header.end = int32(p.previousEnd - start)
}

func (p *moduleParser) parameters(f *Function) {
	var numbers numbering
	p.list(')', func() {
		if f.Variadic {
			p.failExpecting("')'")
		}
		if f.Variadic = p.accept(ellipsisToken); f.Variadic {
			return
		}
		param := &Param{Typ: p.valueType(), Index: len(f.Params)}
		param.Attrs = p.words(func() bool { return false })
		switch {
		case p.kind == localToken:
			param.Name, param.Unnamed = numbers.take(p.parser, p.token()[1:])
			p.next()
		case f.Defined:
			param.Name, param.Unnamed = numbers.take(p.parser, "")
		}
		f.Params = append(f.Params, param)
	})
}

// delimitBody finds the closing brace without parsing what lies before it.
func (p *moduleParser) delimitBody(f *Function, start int) {
	if p.kind != '{' {
		p.failExpecting("'{'")
	}
	f.body = p.start - start
	text, depth := p.text, 0
	for i := p.start; i >= 0; {
		at := nextBodyMark(text, i)
		if at < 0 {
			break
		}
		line := text[i:at]
		line = line[strings.LastIndexByte(line, '\n')+1:]
		switch i = at + 1; {
		case strings.Contains(line, ";"):
			i = commentEnd(text, at-len(line)+strings.IndexByte(line, ';'))
		case text[at] == '"':
			i = stringEnd(text, at)
		case text[at] == '*' && strings.HasSuffix(line, "/"):
			i = commentEnd(text, at-1)
		case text[at] == '*':
			p.typed = true
		case text[at] == '{':
			depth++
		default:
			if depth--; depth == 0 {
				p.end = i
				p.next()
				return
			}
		}
	}
	p.failUnclosed(f, start)
}

// nextBodyMark returns the offset of the first brace, quote or star from start on, or -1.
// They are so rare that a vectorised search for each beats one loop for all.
func nextBodyMark(text string, start int) int {
	const window = 512
	for ; start < len(text); start += window {
		rest, found := text[start:min(len(text), start+window)], -1
		for _, mark := range []byte(`*"{}`) {
			if at := strings.IndexByte(rest, mark); at >= 0 {
				rest, found = rest[:at], start+at
			}
		}
		if found >= 0 {
			return found
		}
	}
	return -1
}

// failUnclosed tells a file that is cut off from a body that lacks a brace or a quote.
func (p *moduleParser) failUnclosed(f *Function, start int) {
	if !strings.Contains(p.text[p.start:], "\n}") {
		end := len(strings.TrimRight(p.text, " \t\r\n"))
		p.failAt(end, "the file ends inside @%s: it is cut off, or a '}' is missing", Quote(f.Name))
	}
	p.notePointerStyle()
	f.source = excerpt{file: p.source.file, line: p.source.lineAt(start), text: p.text[start:]}
	if err := parseBody(f, &pendingRefs{types: map[*Type]int{}, nodes: map[*Node]int{}}, new(slabs), Likeness{}); err != nil {
		panic(err)
	}
	p.fail("the body of @%s never ends", Quote(f.Name))
}
