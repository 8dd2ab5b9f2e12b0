package ir

import "strings"

type bodyParser struct {
	*parser
	function *Function
	numbers  numbering
	locals   *locals
	numInstr int
	memo     *memo
	copier   *copier // nil if there is no Likeness

	current *Instr // the instruction being parsed, whose type is not settled

	// An instruction's parts are gathered in scratch space, and then kept in slabs.
	args   []Value
	blocks []*Block
	uses   []use
	meta   []Attachment
	attrs  []Words
	instrs []*Instr
	store  *slabs
}

// unknownType is the type of a value that no use has given a type yet.
var unknownType = &Type{Kind: OtherKind, Keyword: "token"}

func parseBody(f *Function, pending *pendingRefs, store *slabs, like Likeness) (err error) {
	defer catch(&err)
	p := &bodyParser{parser: newParser(f.Scope, f.source, f.body), function: f, store: store}
	p.pending = pending
	p.memo, _ = f.Scope.memos.Get().(*memo)
	if p.memo == nil {
		p.memo = &memo{}
	}
	defer f.Scope.memos.Put(p.memo)
	p.locals = &p.memo.locals
	p.locals.begin(min(strings.Count(f.source.text, "\n"), len(f.source.text)/8) + len(f.Params))
	defer p.locals.end()
	if like.helps(f) {
		p.copier = &p.memo.copier
		p.copier.begin(like)
		defer p.copier.end()
	}
	for _, param := range f.Params {
		named, taken := p.locals.find(localKey(param.Name, param.Unnamed))
		if taken {
			p.fail("two parameters are named %%%s", param.Name)
		}
		named.value = param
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
	if p.copier != nil {
		p.adoptCopies()
	}
	p.checkAwaited()
	f.Blocks, f.numInstr = blocks, p.numInstr
	return nil
}

func (p *bodyParser) block() *Block {
	spelling := ""
	if p.kind == labelToken {
		spelling = p.text[p.start : p.end-1]
	}
	name, unnamed := p.numbers.take(p.parser, spelling)
	earlier := p.claim(localKey(name, unnamed), p.start)
	if earlier.value != nil {
		p.fail("%%%s is a block, but is used as a value", Quote(name))
	}
	if earlier.block == nil {
		earlier.block = p.newBlock()
	}
	b := earlier.block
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
			b.Instrs = p.store.lists.keep(p.instrs)
			return b
		}
	}
}

func (p *bodyParser) newInstr() *Instr { return &p.store.instrs.take(1, (len(p.text)-p.start)/64)[0] }

func (p *bodyParser) newBlock() *Block {
	return &p.store.ownBlocks.take(1, (len(p.text)-p.start)/512)[0]
}

// statement parses an instruction with the debug records before it, its name and its attachments.
func (p *bodyParser) statement() (in *Instr) {
	var records []*Template
	for p.kind == recordToken {
		start := p.start
		p.next()
		records = append(records, p.bracketedTemplate(start))
	}
	if p.copier == nil {
		in = p.namedOperation()
	} else {
		in = p.copyOrParse()
	}
	if records != nil {
		if in.rare().Records = records; p.copier != nil {
			p.copier.parsed = append(p.copier.parsed, in)
		}
	}
	return in
}

func (p *bodyParser) namedOperation() *Instr {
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
		attached := p.knownAttachment()
		p.meta, in.detached = append(p.meta, attached), in.detached && attached.Node.number >= 0
	}
	in.Meta, in.span.end, p.current = p.store.meta.keep(p.meta), int32(p.previousEnd), nil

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
	p.settleType(in, usedAs, start)
	return in
}

// settleType holds the type of a result against the one that earlier uses gave it.
func (p *bodyParser) settleType(in *Instr, usedAs *Type, at int) {
	if in.Typ == unknownType {
		in.Typ = usedAs
	} else if usedAs != unknownType && usedAs != in.Typ && !usedAs.Equal(in.Typ) {
		p.failAt(at, "%s has type %s, but is used as %s", Ref(in), in.Typ, usedAs)
	}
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

// blockOperand parses a block's name into the instruction's blocks.
func (p *bodyParser) blockOperand() {
	if p.kind != localToken {
		p.failExpecting("a block such as %exit")
	}
	p.uses = append(p.uses, use{offset: p.start, slot: len(p.blocks)})
	p.blocks = append(p.blocks, p.localBlock(hole{p.start, p.end}))
	p.next()
}

// successor parses `label %name` into the instruction's blocks.
func (p *bodyParser) successor() {
	p.expectWord("label")
	p.blockOperand()
}
