package ir

func (p *bodyParser) memoryAccess(in *Instr) {
	if in.Op != OpFence {
		in.Flags = p.wordsBeforeType()
	}
	switch in.Op {
	case OpAlloca:
		if in.Elem = p.valueType(); p.moreOperands() {
			p.typedOperand()
		}
		in.Tail = p.tail(p.previousEnd)
		text, _ := Words(in.Tail).Value("addrspace")
		in.Typ = pointerTo(in.Elem, p.scope.addrSpace(text), p.typed)
		return
	case OpGEP:
		p.elementPointer(in)
		return
	case OpLoad:
		in.Typ = p.valueType()
		p.nextOperand()
	case OpStore:
		p.typedOperand()
		p.nextOperand()
	case OpCmpXchg:
		p.typedOperand()
		in.Typ = &Type{Kind: StructKind, Fields: []*Type{p.nextOperand(), I1}}
		p.nextOperand()
	case OpAtomicRMW:
		p.typedOperand()
		in.Typ = p.nextOperand()
	}
	if p.kind == wordToken { // scope and ordering
		start := p.previousEnd
		p.words(p.atNextStatement)
		in.Tail = p.since(start)
	}
}

func (p *bodyParser) elementPointer(in *Instr) {
	in.Elem = p.parseType()
	at := p.start
	shape := p.nextOperand()
	pointer, member := shape.Scalar(), in.Elem
	if pointer.Kind != PointerKind {
		p.failAt(at, "getelementptr takes a pointer, not %s", shape)
	}
	for p.moreOperands() {
		at := p.start
		if t := p.typedOperand(); t.Kind == VectorKind {
			shape = t
		}
		if len(p.args) > 2 {
			if member = indexedMember(member, p.args[len(p.args)-1]); member == nil {
				p.failAt(at, "this index does not select a member of %s", in.Elem)
			}
		}
	}
	if pointer.Elem != nil {
		pointer = pointerTo(member, pointer.AddrSpace, true)
	}
	in.Typ = shapedLike(shape, pointer)
}

// indexedMember returns the type that an index of getelementptr selects in t, or nil.
func indexedMember(t *Type, index Value) *Type {
	if t.Kind != StructKind {
		return t.Member(0)
	}
	c, isConst := index.(*Const)
	if !isConst {
		return nil
	}
	if len(c.Elems) > 0 {
		c = c.Elems[0]
	}
	if c.Kind != IntConst && c.Kind != ZeroConst {
		return nil
	}
	return t.Member(int(c.Bits))
}
