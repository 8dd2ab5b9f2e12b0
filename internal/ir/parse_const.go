package ir

import (
	"math/big"
	"strconv"
	"strings"
)

var keywordConsts = map[string]ConstKind{
	"null": NullConst, "zeroinitializer": ZeroConst, "undef": UndefConst, "poison": PoisonConst, "none": OtherConst,
}

// atValue reports whether the current word starts a value, and so is no attribute.
func (p *parser) atValue() bool {
	switch word := p.token(); word {
	case "noundef", "nonnull", "align":
		return false
	case "true", "false", "splat", "blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth", "asm":
		return true
	default:
		_, isKeyword := keywordConsts[word]
		return isKeyword || opByName[word] != OpUnknown
	}
}

func (p *parser) typedConst() *Const { return p.constant(p.valueType()) }

func (p *parser) constant(t *Type) *Const {
	switch p.kind {
	case numberToken:
		return p.number(t)
	case globalToken:
		if t.Kind != PointerKind {
			p.fail("%s is a pointer, not %s", p.token(), t)
		}
		return GlobalRef(t, p.globalName())
	case bytesToken:
		c := &Const{Kind: BytesConst, Typ: t, Name: Unquote(p.token()[1:])}
		if t.Kind != ArrayKind || !t.Elem.IsInt(8) || t.Len != len(c.Name) {
			p.fail("this string is a [%d x i8], not %s", len(c.Name), t)
		}
		p.next()
		return c
	case '[', '{', '<':
		return p.aggregate(t)
	case wordToken:
		return p.wordConst(t)
	}
	p.failExpecting("a value")
	return nil
}

func (p *parser) globalName() string { return Unquote(p.expect(globalToken, "a name such as @f")[1:]) }

func (p *parser) number(t *Type) *Const {
	start, text := p.start, p.token()
	var c *Const
	p.next()
	switch t.Kind {
	case IntKind:
		if len(text) > maxDigits {
			p.failAt(start, "a number has at most %d digits", maxDigits)
		}
		c = parseInteger(t, text)
	case FloatKind:
		if strings.HasSuffix(text, "nan") && p.kind == '(' {
			p.skipBrackets(nil)
		}
		c = parseFloat(t, p.since(start))
	case OtherKind:
		c = &Const{Kind: OtherConst, Typ: t, Text: text}
	}
	if c == nil {
		p.failAt(start, "'%s' is not a value of type %s", text, t)
	}
	return c
}

// maxDigits bounds the time to read a number, which grows with the square of its length.
const maxDigits = 100_000

func parseInteger(t *Type, text string) *Const {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return NewInt(t, n)
	}
	digits, base := text, 10
	if strings.HasPrefix(text, "u0x") || strings.HasPrefix(text, "s0x") {
		digits, base = text[3:], 16
	}
	n, ok := new(big.Int).SetString(digits, base)
	if !ok {
		return nil
	}
	if text[0] == 's' && n.Sign() > 0 { // the highest bit that is set is the sign
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(n.BitLen())))
	}
	return NewBig(t, n)
}

func (p *parser) aggregate(t *Type) *Const {
	p.enter()
	defer p.leave()
	start, kind, closing := p.start, ArrayKind, p.kind+2
	packed := p.kind == '<' && p.peek().kind == '{'
	switch {
	case packed:
		p.next()
		kind, closing = StructKind, '}'
	case p.kind == '{':
		kind = StructKind
	case p.kind == '<':
		kind = VectorKind
	}
	if t.Kind != kind {
		p.failAt(start, "this constant is not of type %s", t)
	}
	p.next()
	c := &Const{Kind: AggregateConst, Typ: t}
	defined := !t.Opaque // a struct's body may come later in the file
	p.list(closing, func() {
		at := p.start
		elem := p.typedConst()
		if defined && !elem.Typ.Equal(t.Member(len(c.Elems))) {
			p.failAt(at, "element %d of %s cannot have type %s", len(c.Elems), t, elem.Typ)
		}
		c.Elems = append(c.Elems, elem)
	})
	if packed {
		p.punctuation('>')
	}
	if defined && len(c.Elems) != t.Len+len(t.Fields) {
		p.failAt(start, "%s has %d elements, not %d", t, t.Len+len(t.Fields), len(c.Elems))
	}
	return c
}

func (p *parser) wordConst(t *Type) *Const {
	p.enter()
	defer p.leave()
	start, word := p.start, p.token()
	if kind, found := keywordConsts[word]; found {
		if kind == NullConst && t.Kind != PointerKind {
			p.fail("null is a pointer, not %s", t)
		}
		p.next()
		if kind == ZeroConst && t.Kind == IntKind {
			return Zero(t)
		}
		return &Const{Kind: kind, Typ: t, Text: word}
	}
	if op := opByName[word]; op != OpUnknown {
		return p.constExpr(op, t)
	}
	c := &Const{Kind: OtherConst, Typ: t}
	switch word {
	case "true", "false":
		if !t.IsInt(1) {
			p.fail("%s is an i1, not %s", word, t)
		}
		p.next()
		return NewBool(word == "true")
	case "splat":
		p.next()
		p.punctuation('(')
		c.Kind, c.Elems = SplatConst, []*Const{p.typedConst()}
		if t.Kind != VectorKind || !t.Elem.Equal(c.Elems[0].Typ) {
			p.failAt(start, "this splat is not of type %s", t)
		}
		p.punctuation(')')
		return c
	case "blockaddress":
		p.next()
		p.punctuation('(')
		c.Kind, c.Name = BlockConst, p.globalName()
		p.punctuation(',')
		spelling := p.expect(localToken, "a block")[1:]
		c.Block = Unquote(spelling)
		if p.punctuation(')'); !isNumber(c.Block) || spelling == c.Block { // else only the text tells the name "7" from the number
			return c
		}
	case "dso_local_equivalent", "no_cfi":
		p.next()
		c.Kind, c.Name = GlobalConst, p.globalName()
	case "asm":
		for p.accept(wordToken) { //nolint:revive // skips sideeffect and its kin
		}
		p.expect(stringToken, "the assembly text")
		p.punctuation(',')
		p.expect(stringToken, "the constraints")
		c.Kind = AsmConst
	default:
		if p.peek().kind != '(' {
			p.failExpecting("a value")
		}
		p.next()
		// Elems keeps the globals inside visible to Walk.
		p.skipBrackets(func() bool {
			if p.kind != globalToken {
				return false
			}
			c.Elems = append(c.Elems, GlobalRef(Ptr, p.globalName()))
			return true
		})
	}
	c.Text = p.since(start)
	return c
}

func (p *parser) constExpr(op Op, t *Type) *Const {
	start := p.start
	p.next()
	expr := &Instr{Op: op, Typ: t}
	c := &Const{Kind: ExprConst, Typ: t, Expr: expr}
	flags := p.start
	for p.kind == wordToken {
		word := p.token()
		if p.next(); word == "inrange" {
			p.skipBrackets(nil)
		}
	}
	if expr.Flags = Words(p.since(flags)); op == OpICmp || op == OpFCmp {
		expr.Flags, expr.Pred = "", Pred(expr.Flags)
	}
	p.punctuation('(')
	if op == OpGEP {
		expr.Elem = p.parseType()
		p.punctuation(',')
	}
	keepText := false
	p.list(')', func() {
		if p.kind == numberToken {
			p.addIndex(expr)
			return
		}
		keepText = p.acceptWord("inrange") || keepText
		expr.Args = append(expr.Args, p.typedConst())
		if op.IsCast() {
			p.expectWord("to")
			expr.Typ = p.valueType()
		}
	})
	if least, most := constOperands(op); len(expr.Args) < least || len(expr.Args) > most {
		p.failAt(start, "this is not a valid constant %s", op)
	}
	if keepText {
		c.Text = p.since(start)
	}
	return c
}

// constOperands returns how many operands a constant expression may have.
func constOperands(op Op) (least, most int) {
	switch {
	case op == OpGEP:
		return 1, MaxFileSize
	case op.IsCast(), op == OpFNeg, op == OpExtractValue:
		return 1, 1
	case op.IsBinary(), op == OpICmp, op == OpFCmp, op == OpExtractElement, op == OpInsertValue:
		return 2, 2
	case op == OpSelect, op == OpInsertElement, op == OpShuffleVector:
		return 3, 3
	}
	return 1, 0
}

func (p *parser) addIndex(in *Instr) {
	rare := in.rare()
	rare.Indices = append(rare.Indices, p.count("an index"))
}
