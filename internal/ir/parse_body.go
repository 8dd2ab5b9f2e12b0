package ir

import (
	"strconv"
	"strings"
)

// numbering hands out the numbers of a function's unnamed values.
type numbering struct{ next int }

// take returns the name for a definition written as spelling, which is empty if none was written.
func (n *numbering) take(p *parser, spelling string) (name string, unnamed bool) {
	switch {
	case spelling == "" || spelling == `""`:
		n.next++
		return strconv.Itoa(n.next - 1), true
	case !isNumber(spelling):
		return Unquote(spelling), false
	}
	number, err := strconv.ParseUint(spelling, 10, 32)
	if err != nil || int(number) < n.next {
		p.fail("this value must be numbered %%%d or higher", n.next)
	}
	n.next = int(number) + 1
	return spelling, true
}

// local is what a name stands for in a function: a value or a block.
type local struct {
	value Value
	block *Block
}

type bodyParser struct {
	*parser
	function *Function
	numbers  numbering
	locals   map[string]local
	awaited  map[string]int // the names used but not yet defined, with the offset of the first use
	numInstr int
	memo     *memo

	current *Instr // the instruction being parsed, whose type is not settled

	// An instruction's parts are gathered in scratch space, and then kept in slabs.
	args      []Value
	blocks    []*Block
	uses      []use
	meta      []Attachment
	attrs     []Words
	instrs    []*Instr
	instrSlab slab[Instr]
	valueSlab slab[Value]
	blockSlab slab[*Block]
	metaSlab  slab[Attachment]
	attrSlab  slab[Words]
	callSlab  slab[Call]
}

// slab hands out short slices of a few large allocations.
type slab[T any] struct {
	free []T
	used int
}

// take returns n zero values. About as many as expected will be asked for later.
func (s *slab[T]) take(n, expected int) []T {
	if len(s.free) < n {
		s.free = make([]T, n+min(expected, 150))
	}
	taken := s.free[:n:n]
	s.free, s.used = s.free[n:], s.used+n
	return taken
}

func (s *slab[T]) keep(values []T) []T {
	if len(values) == 0 {
		return nil
	}
	kept := s.take(len(values), s.used+8)
	copy(kept, values)
	return kept
}

// unknownType is the type of a value that no use has given a type yet.
var unknownType = &Type{Kind: OtherKind, Keyword: "token"}

func parseBody(f *Function, pending *pendingRefs) (err error) {
	defer catch(&err)
	lines := min(strings.Count(f.source.text, "\n"), len(f.source.text)/8) + 1
	p := &bodyParser{
		parser: newParser(f.Scope, f.source, f.body), function: f,
		locals: make(map[string]local, lines*3/4), awaited: map[string]int{},
	}
	p.pending = pending
	p.memo, _ = f.Scope.memos.Get().(*memo)
	if p.memo == nil {
		p.memo = &memo{}
	}
	defer f.Scope.memos.Put(p.memo)
	for _, param := range f.Params {
		key := localKey(param.Name, param.Unnamed)
		if _, taken := p.locals[key]; taken {
			p.fail("two parameters are named %%%s", param.Name)
		}
		p.locals[key] = local{value: param}
		if param.Unnamed {
			p.numbers.take(p.parser, param.Name)
		}
	}
	p.punctuation('{')
	var blocks []*Block
	for len(blocks) == 0 || p.kind != '}' {
		if len(blocks) > 0 && p.atWord("uselistorder") {
			p.skipLine()
			continue
		}
		b := p.block()
		b.Index, b.Func = len(blocks), f
		blocks = append(blocks, b)
	}
	p.checkAwaited()
	f.Blocks, f.numInstr = blocks, p.numInstr
	return nil
}

// localKey keeps the name "7" apart from the number 7.
func localKey(name string, unnamed bool) string {
	if !unnamed && isNumber(name) {
		return `"` + name
	}
	return name
}

// keyAt returns the key of the local name in a stretch of the text.
func (p *bodyParser) keyAt(at hole) string {
	spelling := p.text[at.start+1 : at.end]
	if spelling[0] != '"' {
		return spelling
	}
	return localKey(Unquote(spelling), false)
}

func (p *bodyParser) checkAwaited() {
	first, name := -1, ""
	for key, offset := range p.awaited {
		if first < 0 || offset < first {
			first, name = offset, key
		}
	}
	if first >= 0 {
		p.failAt(first, "%%%s is not defined in @%s", Quote(name), Quote(p.function.Name))
	}
}

// claim marks a name as defined at the current token, and returns what earlier uses made of it.
func (p *bodyParser) claim(key string, at int) local {
	earlier, used := p.locals[key]
	if used {
		if _, awaited := p.awaited[key]; !awaited {
			p.failAt(at, "%%%s is defined twice", Quote(key))
		}
		delete(p.awaited, key)
	}
	return earlier
}

func (p *bodyParser) block() *Block {
	spelling := ""
	if p.kind == labelToken {
		spelling = p.text[p.start : p.end-1]
	}
	name, unnamed := p.numbers.take(p.parser, spelling)
	key := localKey(name, unnamed)
	earlier := p.claim(key, p.start)
	if earlier.value != nil {
		p.fail("%%%s is a block, but is used as a value", Quote(name))
	}
	b := earlier.block
	if b == nil {
		b = &Block{}
		p.locals[key] = local{block: b}
	}
	b.Name, b.Unnamed = name, unnamed
	p.accept(labelToken)

	p.instrs = p.instrs[:0]
	for {
		if p.kind == labelToken || p.kind == '}' {
			p.fail("block %%%s ends without a terminator such as br or ret", Quote(name))
		}
		in := p.statement()
		in.Block, in.Index = b, p.numInstr
		p.numInstr++
		p.instrs = append(p.instrs, in)
		if in.Op.IsTerminator() || in.Op == OpUnknown && (p.kind == labelToken || p.kind == '}') {
			b.Instrs = append(make([]*Instr, 0, len(p.instrs)), p.instrs...)
			return b
		}
	}
}

func (p *bodyParser) newInstr() *Instr { return &p.instrSlab.take(1, (len(p.text)-p.start)/64)[0] }

// statement parses an instruction with the debug records before it, its name and its attachments.
func (p *bodyParser) statement() *Instr {
	var records []*Template
	for p.kind == recordToken {
		start := p.start
		p.next()
		records = append(records, p.bracketedTemplate(start))
	}
	start, named := p.start, p.kind == localToken
	var in *Instr
	usedAs := unknownType
	if named {
		in, usedAs = p.defineValue(p.text[p.start+1:p.end], start)
		p.next()
		p.punctuation('=')
	} else {
		in = p.newInstr()
	}
	in.Typ, p.current = Void, in
	p.operation(in, named)
	in.span = span{start: int32(start), meta: int32(p.previousEnd)}
	for p.meta = p.meta[:0]; p.accept(','); {
		p.meta = append(p.meta, p.attachment())
	}
	in.Meta, in.span.end, p.current = p.metaSlab.keep(p.meta), int32(p.previousEnd), nil
	if records != nil {
		if in.Rare == nil {
			in.Rare = &Rare{}
		}
		in.Records = records
	}

	switch {
	case in.Typ.Kind == VoidKind && named:
		p.failAt(start, "this instruction has no result to name")
	case in.Typ.Kind == VoidKind:
		return in
	case !named:
		var numbered *Instr
		numbered, usedAs = p.defineValue("", start)
		in.Name, in.Unnamed = numbered.Name, true
		*numbered, in = *in, numbered
	}
	if in.Typ == unknownType {
		in.Typ = usedAs
	} else if usedAs != unknownType && !usedAs.Equal(in.Typ) {
		p.failAt(start, "%s has type %s, but is used as %s", Ref(in), in.Typ, usedAs)
	}
	return in
}

// defineValue returns the instruction that a name stands for, and the type that earlier uses gave it.
func (p *bodyParser) defineValue(spelling string, at int) (in *Instr, usedAs *Type) {
	name, unnamed := p.numbers.take(p.parser, spelling)
	key := localKey(name, unnamed)
	earlier := p.claim(key, at)
	if earlier.block != nil {
		p.failAt(at, "%%%s is a value, but is used as a block", Quote(key))
	}
	if in, _ = earlier.value.(*Instr); in == nil {
		in = p.newInstr()
		in.Typ, p.locals[key] = unknownType, local{value: in}
	}
	in.Name, in.Unnamed = name, unnamed
	return in, in.Typ
}

// value parses an operand of type t. With unknownType, a local may have any.
func (p *bodyParser) value(t *Type) Value {
	if p.kind != localToken {
		if t == Metadata {
			return p.metadataOperand()
		}
		return p.constant(t)
	}
	v := p.localValue(hole{p.start, p.end}, t)
	p.uses = append(p.uses, use{offset: p.start, typ: t, slot: len(p.args)})
	p.next()
	return v
}

func (p *bodyParser) localValue(at hole, t *Type) Value {
	key := p.keyAt(at)
	found, known := p.locals[key]
	switch {
	case !known:
		in := p.newInstr()
		in.Typ = t
		found.value = in
		p.locals[key], p.awaited[key] = found, at.start
	case found.block != nil:
		p.failAt(at.start, "%s is a block, not a value", p.text[at.start:at.end])
	case t == unknownType || t.Equal(found.value.Type()) || found.value == Value(p.current):
	case found.value.Type() == unknownType:
		found.value.(*Instr).Typ = t
	default:
		p.failAt(at.start, "%s has type %s, not %s", p.text[at.start:at.end], found.value.Type(), t)
	}
	return found.value
}

// blockOperand parses a block's name into the instruction's blocks.
func (p *bodyParser) blockOperand() {
	if p.kind != localToken {
		p.failExpecting("a block such as %exit")
	}
	p.uses = append(p.uses, use{offset: p.start, slot: len(p.blocks)})
	p.blocks = append(p.blocks, p.localBlock(hole{p.start, p.end}))
	p.next()
}

func (p *bodyParser) localBlock(at hole) *Block {
	key := p.keyAt(at)
	found, known := p.locals[key]
	if !known {
		found.block = &Block{}
		p.locals[key], p.awaited[key] = found, at.start
	} else if found.block == nil {
		p.failAt(at.start, "%s is a value, not a block", p.text[at.start:at.end])
	}
	return found.block
}

// successor parses `label %name` into the instruction's blocks.
func (p *bodyParser) successor() {
	p.expectWord("label")
	p.blockOperand()
}

// templateBuilder cuts the values and nodes out of a stretch of text.
type templateBuilder struct {
	Template
	p      *bodyParser
	copied int
}

// take consumes a node or a typed value if one starts here.
func (t *templateBuilder) take() bool {
	p := t.p
	var v Value
	start := p.start
	switch {
	case p.kind == metaIDToken:
		v = p.numberedNode()
	case p.atType() && p.text[p.previousEnd-1] != '!':
		typ := p.valueType()
		if p.kind != localToken && p.kind != globalToken {
			p.constant(typ)
			return true
		}
		start = p.start
		v = p.value(typ)
	default:
		return false
	}
	t.Parts, t.Values = append(t.Parts, p.text[t.copied:start]), append(t.Values, v)
	t.copied = p.previousEnd
	return true
}

func (t *templateBuilder) finish() *Template {
	return &Template{Parts: append(t.Parts, t.p.since(t.copied)), Values: t.Values}
}

// bracketedTemplate returns the text from start to the end of the brackets that open here.
func (p *bodyParser) bracketedTemplate(start int) *Template {
	builder := templateBuilder{p: p, copied: start}
	p.skipBrackets(builder.take)
	return builder.finish()
}

func (p *bodyParser) metadataOperand() *Template {
	p.enter()
	defer p.leave()
	builder := templateBuilder{p: p, copied: p.start}
	switch {
	case builder.take():
	case p.accept('!') && p.accept(stringToken):
	default:
		p.accept(metaNameToken)
		return p.bracketedTemplate(builder.copied)
	}
	return builder.finish()
}
