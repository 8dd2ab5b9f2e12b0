package ir

import "strconv"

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
	if number, _ := smallNumber(spelling); number == n.next && number > 0 {
		n.next++
		return spelling, true
	}
	number, err := strconv.ParseUint(spelling, 10, 32)
	if err != nil || int(number) < n.next {
		p.fail("this value must be numbered %%%d or higher", n.next)
	}
	n.next = int(number) + 1
	return spelling, true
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

// claim marks a name as defined at the current token, and returns what earlier uses made of it.
func (p *bodyParser) claim(key string, at int) *local {
	earlier, used := p.locals.find(key)
	if used {
		if earlier.firstAt == 0 {
			p.failAt(at, "%%%s is defined twice", Quote(key))
		}
		earlier.firstAt = 0
		p.locals.awaited--
	}
	return earlier
}

// defineValue returns the instruction that a name stands for, and the type that earlier uses gave it.
func (p *bodyParser) defineValue(spelling string, at int) (in *Instr, usedAs *Type) {
	name, unnamed := p.numbers.take(p.parser, spelling)
	earlier := p.claim(localKey(name, unnamed), at)
	if earlier.block != nil {
		p.failAt(at, "%%%s is a value, but is used as a block", Quote(earlier.key))
	}
	if in, _ = earlier.value.(*Instr); in == nil {
		in = p.newInstr()
		in.Typ, earlier.value = unknownType, in
	}
	in.Name, in.Unnamed = name, unnamed
	return in, in.Typ
}

// use finds a name, and awaits its definition if it is new.
func (p *bodyParser) use(key string, at hole) (found *local, known bool) {
	if found, known = p.locals.find(key); !known {
		found.firstAt = at.start
		p.locals.awaited++
	}
	return found, known
}

func (p *bodyParser) localValue(at hole, t *Type) Value {
	found, known := p.use(p.keyAt(at), at)
	switch {
	case !known:
		in := p.newInstr()
		in.Typ, found.value = t, in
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

func (p *bodyParser) localBlock(at hole) *Block { return p.blockCalled(p.keyAt(at), at) }

func (p *bodyParser) blockCalled(key string, at hole) *Block {
	found, known := p.use(key, at)
	if !known {
		found.block = p.newBlock()
	} else if found.block == nil {
		p.failAt(at.start, "%s is a value, not a block", p.text[at.start:at.end])
	}
	return found.block
}

func (p *bodyParser) checkAwaited() {
	for i := 0; p.locals.awaited > 0; i++ {
		if l := p.locals.all[i]; l.firstAt != 0 {
			p.failAt(l.firstAt, "%%%s is not defined in @%s", Quote(l.key), Quote(p.function.Name))
		}
	}
}
