package ir

import (
	"slices"
	"strings"
)

var (
	intPreds   = []Pred{EQ, NE, UGT, UGE, ULT, ULE, SGT, SGE, SLT, SLE}
	floatPreds = []Pred{
		"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
	}
)

// operand parses a value of type t into the instruction's arguments.
func (p *bodyParser) operand(t *Type) { p.args = append(p.args, p.value(t)) }

// typedOperand parses a type and a value, and returns the type.
func (p *bodyParser) typedOperand() *Type {
	t := p.valueType()
	p.operand(t)
	return t
}

func (p *bodyParser) nextOperand() *Type {
	p.punctuation(',')
	return p.typedOperand()
}

// moreOperands reports whether a comma follows that neither options nor attachments come after.
func (p *bodyParser) moreOperands() bool {
	if p.kind != ',' {
		return false
	}
	comma := p.lexer
	if p.next(); p.atType() || p.kind == numberToken {
		return true
	}
	p.lexer = comma
	return false
}

// atNextStatement reports whether the current word no longer belongs to the instruction.
func (p *bodyParser) atNextStatement() bool {
	if p.afterStatement() {
		return true
	}
	word := p.token()
	return p.kind == wordToken && (word == "to" || isCallMarker(word) || opByName[word] != OpUnknown)
}

func isCallMarker(word string) bool { return word == "tail" || word == "musttail" || word == "notail" }

// instruction parses from the opcode to the last operand.
func (p *bodyParser) instruction(in *Instr, named bool) {
	if p.kind != wordToken {
		p.failExpecting("an instruction")
	}
	marker := ""
	if isCallMarker(p.token()) {
		if marker = p.expect(wordToken, "tail"); !p.atWord("call") {
			p.failExpecting("'call'")
		}
	}
	in.Op = opByName[p.token()]
	switch op := in.Op; {
	case op == OpUnknown, op == OpCatchSwitch, op == OpCatchRet, op == OpCleanupRet, op == OpCatchPad, op == OpCleanupPad:
		p.carriedAlong(in, named)
	case op == OpCall || op == OpInvoke || op == OpCallBr:
		p.next()
		p.call(in, marker)
	case op.IsTerminator():
		p.next()
		p.terminator(in)
	case op >= OpAlloca && op <= OpAtomicRMW:
		p.next()
		p.memoryAccess(in)
	default:
		p.next()
		in.Flags = p.wordsBeforeType()
		p.computation(in)
	}
}

func (p *bodyParser) terminator(in *Instr) {
	switch in.Op {
	case OpRet:
		if t := p.parseType(); t.Kind != VoidKind {
			p.operand(t)
		}
	case OpResume:
		p.typedOperand()
	case OpBr:
		if p.atWord("label") {
			p.successor()
			return
		}
		if at := p.start; !p.typedOperand().IsInt(1) {
			p.failAt(at, "a branch's condition must be an i1")
		}
		p.punctuation(',')
		p.successor()
		p.punctuation(',')
		p.successor()
	case OpSwitch:
		p.switchCases()
	case OpIndirectBr:
		p.typedOperand()
		p.punctuation(',')
		p.labels()
	}
}

func (p *bodyParser) labels() {
	p.punctuation('[')
	p.list(']', p.successor)
}

func (p *bodyParser) switchCases() {
	at := p.start
	t := p.typedOperand()
	if t.Kind != IntKind {
		p.failAt(at, "a switch's condition must be an integer")
	}
	p.punctuation(',')
	p.successor()
	for p.punctuation('['); !p.accept(']'); {
		at := p.start
		value := p.typedConst()
		if value.Kind != IntConst || !value.Typ.Equal(t) {
			p.failAt(at, "a case of this switch must be an %s constant", t)
		}
		p.args = append(p.args, value)
		p.punctuation(',')
		p.successor()
	}
}

func (p *bodyParser) computation(in *Instr) {
	switch in.Op {
	case OpPhi:
		p.phi(in)
		return
	case OpLandingPad:
		p.landingPad(in)
		return
	case OpICmp, OpFCmp:
		p.predicate(in)
	}
	at := p.start
	in.Typ = p.typedOperand()
	switch op := in.Op; {
	case op.IsBinary():
		p.punctuation(',')
		p.operand(in.Typ)
	case op == OpICmp || op == OpFCmp:
		p.punctuation(',')
		p.operand(in.Typ)
		in.Typ = shapedLike(in.Typ, I1)
	case op.IsCast():
		p.expectWord("to")
		in.Typ = p.valueType()
	case op == OpSelect:
		if !in.Typ.Scalar().IsInt(1) {
			p.failAt(at, "a select's condition must be an i1 or a vector of them")
		}
		in.Typ = p.nextOperand()
		p.nextOperand()
	case op == OpVAArg:
		p.punctuation(',')
		in.Typ = p.valueType()
	case op == OpExtractValue || op == OpInsertValue:
		p.aggregateAccess(in)
	case op == OpExtractElement || op == OpInsertElement || op == OpShuffleVector:
		if in.Typ.Kind != VectorKind {
			p.failAt(at, "%s takes a vector, not %s", op, in.Typ)
		}
		p.vectorAccess(in)
	}
}

// shapedLike returns scalar, or a vector of it as long as shape if that is one.
func shapedLike(shape, scalar *Type) *Type {
	if shape.Kind != VectorKind {
		return scalar
	}
	return &Type{Kind: VectorKind, Len: shape.Len, Scalable: shape.Scalable, Elem: scalar}
}

// predicate moves the last of a comparison's flags to its Pred.
func (p *bodyParser) predicate(in *Instr) {
	flags := string(in.Flags)
	cut := strings.LastIndexAny(flags, " \t\n") + 1
	in.Flags, in.Pred = Words(strings.TrimSpace(flags[:cut])), Pred(flags[cut:])
	known := intPreds
	if in.Op == OpFCmp {
		known = floatPreds
	}
	if !slices.Contains(known, in.Pred) {
		p.failAt(p.previousEnd-len(in.Pred), "expected a predicate of %s, such as %s", in.Op, known[1])
	}
}

func (p *bodyParser) phi(in *Instr) {
	in.Typ = p.valueType()
	for more := p.kind == '['; more; more = p.moreOperands() {
		p.punctuation('[')
		p.operand(in.Typ)
		p.punctuation(',')
		p.blockOperand()
		p.punctuation(']')
	}
}

func (p *bodyParser) landingPad(in *Instr) {
	in.Typ = p.valueType()
	if p.acceptWord("cleanup") {
		in.Flags = "cleanup"
	}
	for p.acceptWord("catch") || p.acceptWord("filter") {
		p.typedOperand()
	}
}

func (p *bodyParser) vectorAccess(in *Instr) {
	p.nextOperand()
	switch in.Op {
	case OpExtractElement:
		in.Typ = in.Typ.Elem
	case OpInsertElement:
		p.nextOperand()
	default:
		in.Typ = shapedLike(p.nextOperand(), in.Typ.Elem)
	}
}

func (p *bodyParser) aggregateAccess(in *Instr) {
	if in.Op == OpInsertValue {
		p.nextOperand()
	}
	p.punctuation(',')
	member := in.Typ
	for more := true; more; more = p.moreOperands() {
		at := p.start
		p.addIndex(in)
		index := in.Indices[len(in.Indices)-1]
		if member.Kind == VectorKind || index >= member.Len+len(member.Fields) {
			p.failAt(at, "%s has no member %d", member, index)
		}
		member = member.Member(index)
	}
	if in.Op == OpExtractValue {
		in.Typ = member
	}
}

// untypedOperand parses a local of any type, or a constant of type t.
func (p *bodyParser) untypedOperand(t *Type) {
	if p.kind == localToken {
		t = unknownType
	}
	p.operand(t)
}
