package ir

import (
	"fmt"
	"strings"
)

// Parse reads a module. Function bodies are only delimited; Load and LoadAll parse them.
func Parse(file, text string) (*Module, error) {
	m := NewModule()
	m.File = file
	if err := parseTopLevel(m, text, false); err != nil {
		return nil, err
	}
	return m, nil
}

// Extend returns a compacted fork of m to which the functions and globals of
// text are added, or in which they replace their namesakes. The text may use
// the types, attribute groups and metadata of m's Scope, and adds its own to it.
func (m *Module) Extend(text string) (*Module, error) {
	fork := m.Fork()
	fork.Compact()
	m.Scope.mu.Lock()
	m.Scope.grown = true
	m.Scope.mu.Unlock()
	if err := parseTopLevel(fork, text, true); err != nil {
		return nil, err
	}
	return fork, nil
}

// pendingRefs holds the types and nodes that were used but not yet defined, with the offset of the first use.
type pendingRefs struct {
	types map[*Type]int
	nodes map[*Node]int
}

func (r *pendingRefs) namedType(scope *Scope, name string, offset int) *Type {
	t := &Type{Kind: StructKind, Name: name, Opaque: true}
	define(scope, scope.types, name, t)
	r.types[t] = offset
	return t
}

func (r *pendingRefs) node(scope *Scope, number, offset int) *Node {
	node := &Node{number: number, scope: scope}
	define(scope, scope.nodes, number, node)
	r.nodes[node] = offset
	return node
}

type moduleParser struct {
	*parser
	module     *Module
	extending  bool
	line       int // of the offset counted
	counted    int
	nextSymbol int             // the number that @"" stands for
	seen       map[string]bool // the directives that a module has at most once
	newTypes   map[*Type]int   // with the offset of each definition
}

func parseTopLevel(m *Module, text string, extending bool) (err error) {
	if len(text) > MaxFileSize {
		return TooLarge(m.File)
	}
	defer catch(&err)
	p := &moduleParser{
		parser: newParser(m.Scope, excerpt{file: m.File, line: 1, text: text}, 0),
		module: m, extending: extending, line: 1, seen: map[string]bool{}, newTypes: map[*Type]int{},
	}
	p.pending = &pendingRefs{types: map[*Type]int{}, nodes: map[*Node]int{}}
	for p.kind != endToken {
		if e := p.entity(); !extending {
			m.layout = append(m.layout, e)
		}
	}
	if !extending {
		m.trailer = text[p.previousEnd:]
	}
	p.checkPending()
	p.checkTypeDepth()
	p.notePointerStyle()
	return nil
}

// TooLarge returns the error for a file of more than MaxFileSize bytes.
func TooLarge(file string) error {
	return &SyntaxError{File: file, Message: fmt.Sprintf("larger than %d MiB, which is the limit", MaxFileSize>>20)}
}

func (p *moduleParser) notePointerStyle() {
	if p.typed {
		p.scope.mu.Lock()
		p.scope.typed = true
		p.scope.mu.Unlock()
	}
}

func (p *moduleParser) checkPending() {
	first, what := len(p.text), ""
	for t, offset := range p.pending.types {
		if offset < first {
			first, what = offset, "type "+t.String()
		}
	}
	for node, offset := range p.pending.nodes {
		if offset < first {
			first, what = offset, fmt.Sprintf("metadata !%d", node.number)
		}
	}
	if what != "" {
		p.failAt(first, "%s is not defined: is the file cut off?", what)
	}
}

// checkTypeDepth refuses named types that contain themselves or nest too deep,
// so that no later walk over a type can run away.
func (p *moduleParser) checkTypeDepth() {
	heights := map[*Type]int{}
	var height func(t *Type, depth int) int
	height = func(t *Type, depth int) int {
		if h, known := heights[t]; known || t.Kind == PointerKind {
			return h
		}
		h := depth
		if depth <= MaxNesting {
			h = 0
			if t.Elem != nil {
				h = height(t.Elem, depth+1) + 1
			}
			for _, field := range t.Fields {
				h = max(h, height(field, depth+1)+1)
			}
		}
		heights[t] = h
		return h
	}
	first := -1
	for t, offset := range p.newTypes {
		if height(t, 0) > MaxNesting && (first < 0 || offset < first) {
			first = offset
		}
	}
	if first >= 0 {
		p.failAt(first, "this type contains itself, or is nested more than %d deep, which is the limit", MaxNesting)
	}
}

// excerptFrom returns the text from start to the last token consumed.
func (p *moduleParser) excerptFrom(leadStart, start int) excerpt {
	p.line += strings.Count(p.text[p.counted:start], "\n")
	p.counted = start
	return excerpt{file: p.source.file, line: p.line, lead: p.text[leadStart:start], text: p.since(start)}
}

func (p *moduleParser) entity() entity {
	leadStart, start := p.previousEnd, p.start
	var e entity
	switch {
	case p.atWord("define") || p.atWord("declare"):
		f := p.function()
		f.source = p.excerptFrom(leadStart, start)
		p.module.SetFunc(f)
		return entity{kind: functionEntity, name: f.Name, source: f.source}
	case p.kind == globalToken:
		g := p.global()
		g.source = p.excerptFrom(leadStart, start)
		p.module.SetGlobal(g)
		return entity{kind: globalEntity, name: g.Name, source: g.source}
	case p.kind == metaNameToken:
		named := p.namedNode()
		named.source = p.excerptFrom(leadStart, start)
		p.module.namedNodes.set(named.Name, named)
		return entity{kind: namedNodeEntity, name: named.Name, source: named.source}
	case p.kind == metaIDToken:
		e = entity{kind: nodeEntity, number: p.nodeDefinition()}
	case p.kind == localToken:
		e = entity{kind: typeEntity, name: p.typeDefinition()}
	case p.kind == comdatToken:
		e = entity{kind: comdatEntity, name: p.comdat()}
	case p.atWord("attributes"):
		e = entity{kind: groupEntity, number: p.attributeGroup()}
	default:
		p.directive()
	}
	e.source = p.excerptFrom(leadStart, start)
	if e.kind == directiveEntity {
		p.module.directives = append(p.module.directives, &Directive{e.source})
	}
	return e
}

func (p *moduleParser) failRedefined(offset int, what string) {
	p.failAt(offset, "%s is defined twice: does the file hold more than one module? Give each in a file of its own", what)
}

func (p *moduleParser) directive() {
	start, word := p.start, p.token()
	switch {
	case p.atWord("source_filename"), p.atWord("target"):
		if p.next(); word == "target" {
			word = p.expect(wordToken, "'triple' or 'datalayout'")
		}
		p.punctuation('=')
		value := Unquote(p.expect(stringToken, "a string"))
		if p.seen[word] && (word == "source_filename" || len(p.module.funcs.shelves) > 0) {
			p.failRedefined(start, word)
		}
		p.seen[word] = true
		switch word {
		case "triple":
			p.module.Triple = value
		case "datalayout":
			p.module.DataLayout = value
			p.scope.nameAddrSpaces(value)
		}
	case p.kind == '^', p.atWord("module"), p.atWord("uselistorder"), p.atWord("uselistorder_bb"), p.atNewDirective():
		p.skipLine()
	case p.kind == '*' && strings.HasPrefix(p.text[start:], "*** IR Dump"):
		p.fail("this is a log of opt with more than one module in it: cut out the one to use")
	default:
		p.failExpecting("a function, a global, a type or metadata")
	}
}

// atNewDirective recognises `word = "string"`, the form that LLVM's one-line settings have.
func (p *moduleParser) atNewDirective() bool {
	ahead := p.peek()
	if p.kind != wordToken || ahead.kind != '=' {
		return false
	}
	ahead.next()
	return ahead.kind == stringToken
}

// skipLine consumes the rest of the line, and the brackets and strings that run on past it.
func (p *parser) skipLine() {
	for p.next(); !p.startsLine || p.kind == stringToken; {
		switch p.kind {
		case '(', '[', '{':
			p.skipBrackets(nil)
		case badToken:
			p.failExpecting("the end of the line")
		default:
			p.next()
		}
	}
}

func (p *moduleParser) typeDefinition() string {
	at := p.start
	t := p.namedType()
	_, isNew := p.pending.types[t]
	if !isNew && !p.extending {
		p.failRedefined(at, "type "+t.String())
	}
	p.punctuation('=')
	p.expectWord("type")
	start, body := p.start, t
	if !p.acceptWord("opaque") {
		body = p.parseType()
	}
	if isNew {
		isAlias := body != t && (body.Name != "" || body.Kind != StructKind)
		if isAlias && (body.Kind == StructKind || p.pending.types[t] != at) {
			p.failAt(at, "a struct has only one name, and no other type can be named before it is defined")
		}
		name := t.Name
		*t = *body
		t.Name = name
		delete(p.pending.types, t)
		p.newTypes[t] = at
		define(p.scope, p.scope.typeText, name, p.since(start))
	}
	return t.Name
}

func (p *moduleParser) comdat() string {
	name := Unquote(p.token()[1:])
	p.next()
	p.punctuation('=')
	p.expectWord("comdat")
	define(p.scope, p.scope.comdats, name, p.expect(wordToken, "a selection kind"))
	return name
}

func (p *moduleParser) attributeGroup() int {
	if p.next(); p.kind != groupToken {
		p.failExpecting("a group such as #0")
	}
	number := p.numberAfterSigil()
	p.next()
	p.punctuation('=')
	p.punctuation('{')
	words := p.words(func() bool { return false })
	p.punctuation('}')
	if earlier, found := lookUp(p.scope, p.scope.groups, number); found {
		if p.scope.forgetExpansions(); !p.extending {
			words = earlier.With(words)
		}
	}
	define(p.scope, p.scope.groups, number, words)
	return number
}

func (p *moduleParser) nodeDefinition() int {
	at, number := p.start, p.numberAfterSigil()
	node := p.scope.Node(number)
	if _, awaited := p.pending.nodes[node]; awaited {
		delete(p.pending.nodes, node)
	} else {
		if node != nil && !p.extending {
			p.failRedefined(at, "metadata "+p.token())
		}
		if node != nil {
			node.replaced.Store(true)
		}
		node = &Node{number: number, scope: p.scope}
		define(p.scope, p.scope.nodes, number, node)
	}
	p.next()
	p.punctuation('=')
	node.text = p.nodeText()
	return number
}

func (p *moduleParser) namedNode() *NamedNode {
	named := &NamedNode{Name: p.token()[1:]}
	if earlier := p.module.Named(named.Name); earlier != nil && !p.extending { // a second line adds to the first
		named.Nodes = earlier.Nodes
	}
	p.next()
	p.punctuation('=')
	p.punctuation('!')
	p.punctuation('{')
	p.list('}', func() { named.Nodes = append(named.Nodes, p.node()) })
	return named
}
