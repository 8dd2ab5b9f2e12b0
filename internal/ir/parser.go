package ir

import (
	"fmt"
	"strconv"
	"strings"
)

// Limits of the parser, far above real use.
const (
	MaxFileSize = 1 << 28 // bytes of text
	MaxNesting  = 1000    // of types, constants and metadata
	MaxIntBits  = 1 << 23 // as in LLVM
)

// parser has what the parsers of modules and of bodies share. It reports an
// error by panicking with a *SyntaxError, which catch turns into a result.
type parser struct {
	lexer
	source excerpt
	scope  *Scope
	depth  int
	typed  bool // pointers are written i8*
	// pending is set while the top level is read, where types and nodes may be used before they are defined.
	pending *pendingRefs
}

func newParser(scope *Scope, source excerpt, offset int) *parser {
	p := &parser{lexer: lexer{text: source.text, end: offset}, source: source, scope: scope, typed: scope.TypedPointers()}
	p.next()
	return p
}

func catch(err *error) {
	switch problem := recover().(type) {
	case nil:
	case *SyntaxError:
		*err = problem
	default:
		panic(problem)
	}
}

func (p *parser) failAt(offset int, format string, args ...any) {
	panic(p.source.errorAt(offset, Printable(fmt.Sprintf(format, args...))))
}

func (p *parser) fail(format string, args ...any) { p.failAt(p.start, format, args...) }

func (p *parser) failExpecting(what string) {
	switch {
	case p.kind == endToken:
		p.failAt(p.previousEnd, "expected %s, but the file ends here: is it cut off?", what)
	case p.kind == badToken:
		p.fail("this string or comment never ends: is the file cut off?")
	case p.end-p.start > 40:
		p.fail("expected %s, found '%s...'", what, p.text[p.start:p.start+40])
	}
	p.fail("expected %s, found '%s'", what, p.token())
}

func (p *parser) accept(kind tokenKind) bool {
	if p.kind != kind {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(kind tokenKind, what string) string {
	if p.kind != kind {
		p.failExpecting(what)
	}
	token := p.token()
	p.next()
	return token
}

func (p *parser) punctuation(c tokenKind) {
	if p.kind != c {
		p.failExpecting("'" + string(rune(c)) + "'")
	}
	p.next()
}

func (p *parser) atWord(word string) bool { return p.kind == wordToken && p.token() == word }

func (p *parser) acceptWord(word string) bool { return p.atWord(word) && p.accept(wordToken) }

func (p *parser) expectWord(word string) {
	if !p.acceptWord(word) {
		p.failExpecting("'" + word + "'")
	}
}

func (p *parser) peek() lexer {
	ahead := p.lexer
	ahead.next()
	return ahead
}

// since returns the text from start to the end of the last token consumed.
func (p *parser) since(start int) string { return p.text[start:max(start, p.previousEnd)] }

// list parses elements, separated by commas, up to and including the closing character.
func (p *parser) list(closing tokenKind, element func()) {
	if p.accept(closing) {
		return
	}
	for element(); p.accept(','); {
		element()
	}
	if p.kind != closing {
		p.failExpecting("',' or '" + string(rune(closing)) + "'")
	}
	p.next()
}

func (p *parser) count(what string) int {
	n, err := strconv.Atoi(p.token())
	if p.kind != numberToken || err != nil || n < 0 {
		p.failExpecting(what)
	}
	p.next()
	return n
}

// numberAfterSigil returns the 7 of the current token !7 or #7.
func (p *parser) numberAfterSigil() int {
	n, err := strconv.ParseUint(p.token()[1:], 10, 32)
	if err != nil {
		p.fail("'%s' is not a valid number", p.token())
	}
	return int(n)
}

func (p *parser) enter() {
	if p.depth++; p.depth > MaxNesting {
		p.fail("nested more than %d deep, which is the limit", MaxNesting)
	}
}

func (p *parser) leave() { p.depth-- }

// skipBrackets consumes an opening bracket and all up to its partner. It calls
// visit, if not nil, at each token between them; visit may consume tokens and says whether it did.
func (p *parser) skipBrackets(visit func() bool) {
	var closers []tokenKind
	for {
		if len(closers) > 0 && visit != nil && visit() {
			continue
		}
		switch p.kind {
		case '(':
			closers = append(closers, ')')
		case '[', '{', '<':
			closers = append(closers, p.kind+2)
		case ')', ']', '}', '>', endToken, badToken, strayToken:
			if len(closers) == 0 {
				p.failExpecting("'(' or '{'")
			}
			last := closers[len(closers)-1]
			if p.kind != last {
				p.failExpecting("'" + string(rune(last)) + "'")
			}
			closers = closers[:len(closers)-1]
		default:
			if len(closers) == 0 {
				p.failExpecting("'(' or '{'")
			}
		}
		if len(closers) > MaxNesting {
			p.fail("nested more than %d deep, which is the limit", MaxNesting)
		}
		if p.next(); len(closers) == 0 {
			return
		}
	}
}

// skipWord consumes one keyword or attribute with what belongs to it:
// nounwind, memory(read), align 4, section "s", "key"="value", #3.
func (p *parser) skipWord() {
	word := p.token()
	p.next()
	switch {
	case p.kind == '(' && word[0] != '#' && word[0] != '"':
		p.skipBrackets(nil)
	case p.kind == '=' && word[0] != '#':
		p.next()
		if !p.accept(stringToken) {
			p.expect(numberToken, "the attribute's value")
		}
	case takesOperand(word):
		if !p.accept(numberToken) && !p.accept(stringToken) {
			p.failExpecting("the value of '" + word + "'")
		}
	}
}

// words consumes keywords and attributes until stop returns true or something else comes.
func (p *parser) words(stop func() bool) Words {
	start := p.start
	for (p.kind == wordToken || p.kind == stringToken || p.kind == groupToken) && !stop() {
		p.skipWord()
	}
	return Words(withoutComments(p.since(start)))
}

func (p *parser) wordsBeforeType() Words { return p.words(p.atType) }

// tail consumes options such as ", align 4", up to any attachments.
func (p *parser) tail(start int) string {
	for p.kind == ',' && !strings.HasPrefix(p.text[p.end:], " !") {
		comma := p.lexer
		if p.next(); p.kind != wordToken {
			p.lexer = comma
			break
		}
		p.skipWord()
	}
	return p.since(start)
}

func (p *parser) attachment() Attachment {
	kind := p.expect(metaNameToken, "a metadata attachment such as !prof")[1:]
	return Attachment{kind, p.node()}
}

// node parses !7, or a node written in place.
func (p *parser) node() *Node {
	if p.kind == metaIDToken {
		return p.numberedNode()
	}
	return &Node{number: -1, text: p.nodeText(), scope: p.scope}
}

func (p *parser) nodeText() string {
	start := p.start
	p.acceptWord("distinct")
	if !p.accept('!') {
		p.expect(metaNameToken, "a metadata node")
	}
	p.skipBrackets(func() bool { return p.kind == metaIDToken && p.numberedNode() != nil })
	return p.since(start)
}

func (p *parser) numberedNode() *Node {
	number := p.numberAfterSigil()
	node := p.scope.Node(number)
	switch {
	case node != nil:
	case p.pending != nil:
		node = p.pending.node(p.scope, number, p.start)
	default:
		p.fail("metadata !%d is not defined: is the file cut off?", number)
	}
	p.next()
	return node
}
