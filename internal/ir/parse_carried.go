package ir

import (
	"slices"
	"strings"
)

// carriedAlong keeps an instruction as text, with holes for its local values and blocks.
func (p *bodyParser) carriedAlong(in *Instr, named bool) {
	if in.Op == OpUnknown {
		p.checkNewOpcode()
	}
	var form strings.Builder
	copied := p.start
	hole := func(mark byte) {
		form.WriteString(p.text[copied:p.start])
		form.WriteByte(mark)
		copied = p.end
	}
	visit := func() bool {
		switch {
		case p.acceptWord("label"):
			hole(blockHole)
			p.blockOperand()
		case p.kind == globalToken, p.kind == localToken && !p.namesType(p.token()):
			hole(valueHole)
			p.untypedOperand(Ptr)
		default:
			return false
		}
		return true
	}
	for p.next(); !p.atEndOfForm(); {
		switch {
		case p.kind == '(' || p.kind == '[' || p.kind == '{' || p.kind == '<':
			p.skipBrackets(visit)
		case p.kind == badToken || p.kind == strayToken:
			p.failExpecting("an operand")
		case !visit():
			p.next()
		}
	}
	in.Rare = &Rare{Form: form.String() + p.since(copied)}
	if last := len(p.blocks) - 1; last > 0 && unwindsToBlock(in) { // LLVM counts that block as the first successor
		p.blocks = slices.Concat(p.blocks[last:], p.blocks[:last])
	}
	if in.Op.IsPad() {
		in.Typ = Token
	} else if named {
		in.Typ = unknownType
	}
}

// unwindsToBlock reports whether in is a catchswitch whose text ends in `unwind label %b`.
func unwindsToBlock(in *Instr) bool {
	return in.Op == OpCatchSwitch && in.Form[len(in.Form)-1] == blockHole
}

func (p *bodyParser) atEndOfForm() bool {
	return p.startsLine && !p.atWord("unwind") && !p.atWord("to") || p.kind == '}' || p.kind == ',' && p.peek().kind == metaNameToken
}

// checkNewOpcode refuses what is more likely a slip than an opcode of a later LLVM.
func (p *bodyParser) checkNewOpcode() {
	word := p.token()
	if word == "define" || word == "declare" || word == "attributes" {
		p.fail("expected '}' to end @%s before this", Quote(p.function.Name))
	}
	for _, known := range opNames[1:] {
		if oneSlipApart(word, known) {
			p.fail("unknown instruction '%s': did you mean '%s'?", word, known)
		}
	}
	opcode := p.lexer
	p.next()
	p.words(func() bool { return p.startsLine || p.atType() })
	hasOperand := !p.startsLine && p.atType() && (p.kind != localToken || p.namesType(p.token()))
	if p.lexer = opcode; !hasOperand || p.atType() {
		p.failExpecting("an instruction")
	}
}

// oneSlipApart reports whether one wrong, missing, extra or swapped letter turns a into b.
func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
