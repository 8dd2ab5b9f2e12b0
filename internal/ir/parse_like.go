package ir

import (
	"slices"
	"strings"
)

// Likeness says that much of a function reads as an earlier version did, so that those
// instructions can be copied, which is several times as fast as parsing them. It is a hint:
// a line is copied only if its text is the same, but for the numbers of unnamed values.
// The text must be valid, since a name that is defined twice may go unnoticed. The zero value says nothing.
type Likeness struct {
	Earlier *Function // loaded
	Kept    []Kept    // in order
}

// Kept says that the instructions from Start to just before End may be those of the earlier version from From on.
type Kept struct{ Start, End, From int }

func (l Likeness) helps(f *Function) bool {
	return l.Earlier != nil && l.Earlier.loaded.Load() && l.Earlier.loadErr == nil && l.Earlier.state == asRead && l.Earlier.Scope == f.Scope && len(l.Kept) > 0
}

// copier is the part of a bodyParser that follows a Likeness. The named instructions that it copies are
// left out of the table of locals. The lines that are parsed find them there at the end, in adoptCopies.
type copier struct {
	Likeness
	block *Block // of the earlier version, where the latest candidate was

	images  []*Instr // by Index in the earlier version: what has its name now
	copies  []*Instr // those with names
	parsed  []*Instr
	numbers []renumbered // of the line that is being copied; empty if its text is just the same
}

type renumbered struct{ was, is string }

func (c *copier) begin(like Likeness) {
	c.Likeness, c.block, c.images = like, like.Earlier.Blocks[0], zeroed(c.images, like.Earlier.numInstr)
}

// end lets go of both functions.
func (c *copier) end() {
	clear(c.images)
	clear(c.copies)
	clear(c.parsed)
	*c = copier{images: c.images, copies: c.copies[:0], parsed: c.parsed[:0]}
}

// candidate returns the earlier instruction that the one of an Index may be, or nil.
func (c *copier) candidate(index int) *Instr {
	for len(c.Kept) > 0 && c.Kept[0].End <= index {
		c.Kept = c.Kept[1:]
	}
	if len(c.Kept) == 0 || index < c.Kept[0].Start {
		return nil
	}
	from, blocks := c.Kept[0].From+index-c.Kept[0].Start, c.Earlier.Blocks
	if from < 0 || from >= c.Earlier.numInstr {
		return nil
	}
	if at := from - c.block.Instrs[0].Index; at == len(c.block.Instrs) {
		c.block = blocks[c.block.Index+1]
	} else if at < 0 || at > len(c.block.Instrs) {
		c.block = c.Earlier.InstrAt(from).Block
	}
	return c.block.Instrs[from-c.block.Instrs[0].Index]
}

// copyOrParse returns the next instruction, after its debug records.
func (p *bodyParser) copyOrParse() *Instr {
	c := p.copier
	old := c.candidate(p.numInstr)
	in := p.copy(old)
	if in == nil {
		in = p.namedOperation()
		c.parsed = append(c.parsed, in)
	}
	if old != nil && !in.Unnamed && in.Name == old.Name {
		c.images[old.Index] = in
	}
	return in
}

// copy returns nil, and consumes nothing, unless the text is that of old.
func (p *bodyParser) copy(old *Instr) *Instr {
	if old == nil || !old.detached {
		return nil
	}
	c, start := p.copier, p.start
	length := c.match(c.Earlier.source.text[old.span.start:old.span.end], p.text[start:])
	isNamed := p.kind == localToken
	if length == 0 || isNamed != (old.Name != "") || isNamed && p.text[start+1] == '"' || !p.findOperands(old) {
		return nil
	}
	spelling := p.text[start+1 : max(p.end, start+1)]
	if !p.skipTo(start+length, old.Call != nil) {
		return nil
	}
	var in *Instr
	name, usedAs := spelling, old.Typ
	switch {
	case old.Unnamed:
		in, usedAs = p.defineValue(spelling, start)
	case isNamed:
		in = p.newInstr()
		c.copies = append(c.copies, in)
	default:
		in, name = p.newInstr(), ""
	}
	*in = *old
	in.Name, in.Rare, in.Args, in.Meta = name, nil, p.store.values.keep(p.args), p.store.meta.keep(old.Meta)
	in.span = span{int32(start), int32(start+length) - (old.span.end - old.span.meta), int32(start + length)}
	if old.Call != nil {
		in.Call = p.store.copyCall(old.Call)
	}
	in.Blocks = p.store.blocks.keep(old.Blocks)
	for i, b := range old.Blocks {
		in.Blocks[i] = p.blockCalled(c.keyOf(b.Name, b.Unnamed), hole{start, start})
	}
	p.settleType(in, usedAs, start)
	return in
}

// match returns the length of the line that text begins with, if that is old but for its numbers, and otherwise 0.
func (c *copier) match(old, text string) (length int) {
	c.numbers = c.numbers[:0]
	if len(text) > len(old) && text[len(old)] == '\n' && text[:len(old)] == old {
		return len(old)
	}
	for {
		literal := strings.IndexByte(old, '%') + 1
		if literal == 0 {
			literal = len(old)
		}
		if !strings.HasPrefix(text[length:], old[:literal]) {
			return 0
		}
		if old, length = old[literal:], length+literal; old == "" {
			break
		}
		if isDigit(old[0]) {
			n := renumbered{old[:nameEnd(old, 0)], text[length:nameEnd(text, length)]}
			if !isNumber(n.is) || c.renumber(n.was, n.is) != n.is {
				return 0
			}
			c.numbers, old, length = append(c.numbers, n), old[len(n.was):], length+len(n.is)
		}
	}
	if !strings.HasPrefix(text[length:], "\n") {
		return 0
	}
	return length
}

func (c *copier) renumber(was, otherwise string) string {
	for _, n := range c.numbers {
		if n.was == was {
			return n.is
		}
	}
	return otherwise
}

func (c *copier) keyOf(name string, unnamed bool) string {
	if unnamed {
		return c.renumber(name, name)
	}
	return localKey(name, false)
}

// findOperands gathers what the operands of an earlier instruction are now. It reports false if one is not defined
// yet, or if the line has a number that is no operand's, as a type or a string may.
func (p *bodyParser) findOperands(old *Instr) bool {
	c, numbers := p.copier, 0
	count := func(unnamed bool) {
		if unnamed {
			numbers++
		}
	}
	p.args = append(p.args[:0], old.Args...)
	for i, arg := range p.args {
		var now Value
		switch was := arg.(type) {
		case *Instr:
			if count(was.Unnamed); was.Unnamed {
				now = p.locals.defined(c.renumber(was.Name, was.Name))
			} else if image := c.images[was.Index]; image != nil {
				now = image
			}
		case *Param:
			count(was.Unnamed)
			now = p.locals.defined(c.keyOf(was.Name, was.Unnamed))
		default:
			continue
		}
		if p.args[i] = now; now == nil || now.Type() != arg.Type() && !now.Type().Equal(arg.Type()) {
			return false
		}
	}
	count(old.Unnamed)
	for _, b := range old.Blocks {
		count(b.Unnamed)
	}
	return (len(c.numbers) == 0 || numbers == len(c.numbers)) && !slices.ContainsFunc(old.Meta, func(a Attachment) bool { return a.Node.replaced.Load() })
}

// adoptCopies puts the copies in the place of the names that the parsed lines still await.
func (p *bodyParser) adoptCopies() {
	if p.locals.awaited == 0 {
		return
	}
	var maybeAwaited [1 << 12]bool // spares hashing most names
	digest := func(name string) int {
		return (len(name) + int(name[0])<<3 + int(name[len(name)-1])<<6 + int(name[len(name)/2])<<9) % len(maybeAwaited)
	}
	for _, l := range p.locals.all {
		if l.firstAt != 0 && l.key != "" {
			maybeAwaited[digest(l.key)] = true
		}
	}
	adopted := map[Value]Value{}
	for _, in := range p.copier.copies {
		if !maybeAwaited[digest(in.Name)] {
			continue
		}
		if place := *p.locals.placeOf(in.Name); place != 0 && p.locals.all[place-1].firstAt != 0 && p.locals.all[place-1].value != nil {
			awaited := p.claim(in.Name, int(in.span.start)).value
			adopted[awaited] = in
			p.settleType(in, awaited.Type(), int(in.span.start))
		}
	}
	for _, in := range p.copier.parsed {
		in.Remap(func(v Value) Value {
			if awaited, isInstr := v.(*Instr); isInstr && awaited.Block == nil && adopted[v] != nil {
				return adopted[v]
			}
			return v
		})
	}
}
