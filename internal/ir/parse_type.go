package ir

import (
	"math"
	"strconv"
	"strings"
)

var keywordTypes = map[string]*Type{
	"void": Void, "ptr": Ptr, "label": Label, "metadata": Metadata, "token": Token, "float": Float, "double": Double,
	"half":      {Kind: FloatKind, Bits: 16, Keyword: "half"},
	"bfloat":    {Kind: FloatKind, Bits: 16, Keyword: "bfloat"},
	"x86_fp80":  {Kind: FloatKind, Bits: 80, Keyword: "x86_fp80"},
	"fp128":     {Kind: FloatKind, Bits: 128, Keyword: "fp128"},
	"ppc_fp128": {Kind: FloatKind, Bits: 128, Keyword: "ppc_fp128"},
	"x86_mmx":   {Kind: OtherKind, Bits: 64, Keyword: "x86_mmx"},
	"x86_amx":   {Kind: OtherKind, Bits: 8192, Keyword: "x86_amx"},
}

func isIntegerType(word string) bool { return (word[0] == 'i' || word[0] == 'b') && isNumber(word[1:]) }

// atType reports whether a type starts at the current token.
func (p *parser) atType() bool {
	if p.kind != wordToken {
		return p.kind == localToken || p.kind == '[' || p.kind == '{' || p.kind == '<'
	}
	switch word := p.token(); word {
	case "ptr", "target":
		return true
	case "inbounds", "nuw", "nsw", "noundef", "align": // frequent enough to skip the tests below
		return false
	default:
		return isIntegerType(word) || keywordTypes[word] != nil || p.atNewType()
	}
}

// couldBeType reports whether a word looks like a type from a later LLVM: it has a width, and is no calling convention or DW_OP_lit0.
func couldBeType(word string) bool {
	return strings.ContainsAny(word, "0123456789") && !strings.Contains(word, "cc") && !strings.HasPrefix(word, "DW_")
}

// atNewType recognises such a word where a keyword cannot stand.
func (p *parser) atNewType() bool {
	if !couldBeType(p.token()) {
		return false
	}
	switch ahead := p.peek(); ahead.kind {
	case localToken:
		return !p.namesType(ahead.token()) && p.pending == nil
	case globalToken, numberToken, ',', ')', ']', '>', '}':
		return true
	default:
		return false
	}
}

// namesType reports whether a local token, such as %pair, is the name of a type.
func (p *parser) namesType(token string) bool { return p.scope.Type(Unquote(token[1:])) != nil }

func (p *parser) parseType() *Type {
	if t := p.commonType(); t != nil {
		return t
	}
	p.enter()
	t := p.baseType()
	suffixes := 0
	for ; p.kind == '*' || p.kind == '(' || p.atWord("addrspace"); suffixes++ {
		p.enter()
		if p.kind == '(' {
			t = p.functionType(t)
			continue
		}
		space := p.addrSpace()
		p.punctuation('*')
		t, p.typed = pointerTo(t, space, true), true
	}
	p.depth -= 1 + suffixes
	return t
}

// commonType is the short way for the types of nearly all operands, where a value or a comma follows.
func (p *parser) commonType() (t *Type) {
	if c := p.at(p.end + 1); p.kind != wordToken || p.at(p.end) != ',' && (p.at(p.end) != ' ' || c != '%' && c != '@' && !isDigit(c)) {
		return nil
	}
	switch p.token() {
	case "ptr":
		t = Ptr
	case "i1":
		t = I1
	case "i8":
		t = I8
	case "i16":
		t = I16
	case "i32":
		t = I32
	case "i64":
		t = I64
	default:
		return nil
	}
	p.next()
	return t
}

func (p *parser) addrSpace() int {
	if !p.acceptWord("addrspace") {
		return 0
	}
	p.punctuation('(')
	var space int
	if p.kind == stringToken {
		space = p.scope.addrSpace(p.expect(stringToken, "a name"))
	} else {
		space = p.count("an address space")
	}
	p.punctuation(')')
	return space
}

func (p *parser) functionType(result *Type) *Type {
	t := &Type{Kind: FuncKind, Elem: result}
	p.next()
	p.list(')', func() {
		if p.accept(ellipsisToken) {
			t.Variadic = true
		} else {
			t.Fields = append(t.Fields, p.valueType())
		}
	})
	return t
}

// valueType parses a type that a value can have.
func (p *parser) valueType() *Type {
	start := p.start
	t := p.parseType()
	if t.Kind == VoidKind || t.Kind == FuncKind {
		p.failAt(start, "no value has the type %s", t)
	}
	return t
}

func (p *parser) baseType() *Type {
	switch p.kind {
	case wordToken:
		return p.wordType()
	case localToken:
		return p.namedType()
	case '[':
		p.next()
		return p.sequenceType(&Type{Kind: ArrayKind}, ']')
	case '{':
		return p.structType()
	case '<':
		if p.next(); p.kind == '{' {
			t := p.structType()
			t.Packed = true
			p.punctuation('>')
			return t
		}
		t := &Type{Kind: VectorKind, Scalable: p.acceptWord("vscale")}
		if t.Scalable {
			p.expectWord("x")
		}
		return p.sequenceType(t, '>')
	}
	p.failExpecting("a type")
	return nil
}

func (p *parser) wordType() *Type {
	start, word := p.start, p.token()
	switch {
	case word == "ptr":
		p.next()
		return pointerTo(nil, p.addrSpace(), false)
	case isIntegerType(word):
		bits, err := strconv.Atoi(word[1:])
		if err != nil || bits < 1 || bits > MaxIntBits {
			p.fail("an integer has 1 to %d bits", MaxIntBits)
		}
		p.next()
		if word[0] == 'b' {
			return &Type{Kind: IntKind, Bits: bits, Keyword: word}
		}
		return Int(bits)
	case keywordTypes[word] != nil:
		p.next()
		return keywordTypes[word]
	case word == "target" || couldBeType(word):
		p.skipWord()
		return &Type{Kind: OtherKind, Keyword: p.since(start)}
	}
	p.failExpecting("a type")
	return nil
}

func (p *parser) namedType() *Type {
	name := Unquote(p.token()[1:])
	t := p.scope.Type(name)
	switch {
	case t != nil:
	case p.pending != nil:
		t = p.pending.namedType(p.scope, name, p.start)
	default:
		p.fail("expected a type, but %s is not one", p.token())
	}
	p.next()
	return t
}

func (p *parser) sequenceType(t *Type, closing tokenKind) *Type {
	start := p.start
	if digits, joined := strings.CutSuffix(p.token(), "x"); joined && isNumber(digits) { // [2x i8]
		p.end--
	}
	if n, err := strconv.ParseUint(p.token(), 10, 64); err == nil && n > math.MaxInt {
		t.Len, t.Keyword = math.MaxInt, p.token() // no such array fits in memory, so only its spelling matters
		p.next()
	} else {
		t.Len = p.count("the number of elements")
	}
	p.expectWord("x")
	t.Elem = p.valueType()
	if t.Kind == VectorKind && (t.Len == 0 || t.Len >= 1<<32) {
		p.failAt(start, "a vector cannot have %d elements", t.Len)
	}
	p.punctuation(closing)
	return t
}

func (p *parser) structType() *Type {
	t := &Type{Kind: StructKind}
	p.next()
	p.list('}', func() { t.Fields = append(t.Fields, p.valueType()) })
	return t
}
