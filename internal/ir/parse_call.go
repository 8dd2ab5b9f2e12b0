package ir

// call parses a call, invoke or callbr after its opcode.
func (p *bodyParser) call(in *Instr, marker string) {
	in.Call = &Call{Marker: marker}
	in.Flags = p.wordsBeforeType()
	written := p.parseType()
	p.untypedOperand(Ptr)
	callee, calleeIsLocal := p.args[0], len(p.uses) > 0
	p.args, p.attrs = p.args[:0], p.attrs[:0]

	var types []*Type
	p.punctuation('(')
	p.list(')', func() {
		if marker == "musttail" && p.accept(ellipsisToken) {
			return
		}
		t, attrs := p.valueType(), Words("")
		if t != Metadata {
			attrs = p.words(p.atValue)
		}
		types, p.attrs = append(types, t), append(p.attrs, attrs)
		p.argument(t)
	})
	in.Call.ArgAttrs = p.store.attrs.keep(p.attrs)
	if in.Elem = written; written.Kind != FuncKind {
		in.Elem = &Type{Kind: FuncKind, Elem: written, Fields: types}
	}
	in.Typ = in.Elem.Elem
	in.Call.Attrs = p.words(p.atNextStatement)
	if p.accept('[') {
		p.list(']', func() { p.bundle(in.Call) })
	}
	if calleeIsLocal {
		p.uses[0].slot = len(p.args)
	}
	p.args = append(p.args, callee)

	if in.Op == OpCall {
		return
	}
	p.expectWord("to")
	p.successor()
	if in.Op == OpInvoke {
		p.expectWord("unwind")
		p.successor()
	} else {
		p.labels()
	}
}

// argument parses a call's operand. Metadata may begin with the name of a type, which looks like a local.
func (p *bodyParser) argument(t *Type) {
	if t == Metadata {
		p.args = append(p.args, p.metadataOperand())
	} else {
		p.operand(t)
	}
}

func (p *bodyParser) bundle(call *Call) {
	tag, before := Unquote(p.expect(stringToken, "the tag of an operand bundle")), len(p.args)
	p.punctuation('(')
	p.list(')', func() { p.argument(p.valueType()) })
	call.Bundles = append(call.Bundles, Bundle{Tag: tag, Args: len(p.args) - before})
}
