package ir

import (
	"slices"
	"strings"
)

// memo remembers what lines of code were parsed to. Most lines differ from an
// earlier one, in this function or in its last version, only in their local names.
// A memo belongs to one Scope, and serves one parser at a time.
type memo struct {
	patterns map[string]*pattern // by the text, less the local names
	key      []byte
	holes    []hole
	nodes    []*Node  // by number, to spare the Scope's lock; nil where none has been seen
	kinds    []string // of attachments
	locals   locals
	copier   copier
}

// Limits on what a memo holds.
const (
	maxPatterns      = 1 << 15
	maxPatternLength = 1 << 10
	maxNodes         = 1 << 20
)

// hole is where a local name, with its % sign, lies in the text.
type hole struct{ start, end int }

// pattern is an instruction without its local operands. It holds nothing of the
// text that it was read from, which would keep all that text in memory.
type pattern struct {
	model Instr
	uses  []use // one for each hole
}

// use is a local name among an instruction's operands.
type use struct {
	offset int
	typ    *Type // nil for a block
	slot   int   // in the instruction's Args or Blocks
}

// operation parses from the opcode to the attachments.
func (p *bodyParser) operation(in *Instr, named bool) {
	end := p.memo.cut(p.text, p.start)
	if known := p.memo.patterns[string(p.memo.key)]; known != nil && p.skipTo(end, known.model.Call != nil) {
		p.instantiate(in, known)
		return
	}
	p.args, p.blocks, p.uses = p.args[:0], p.blocks[:0], p.uses[:0]
	p.instruction(in, named)
	in.Args, in.Blocks = p.store.values.keep(p.args), p.store.blocks.keep(p.blocks)
	in.Tail = p.tail(p.previousEnd - len(in.Tail))
	if p.previousEnd == end {
		p.memo.learn(in, p.uses)
	}
}

// cut sets the key and the holes for the text from start to the attachments or the
// end of the line, and returns that end. It only guesses: learn keeps what a parse confirms.
func (m *memo) cut(text string, start int) (end int) {
	m.key, m.holes = m.key[:0], m.holes[:0]
	length := strings.IndexByte(text[start:min(len(text), start+maxPatternLength)], '\n')
	if length < 0 {
		return -1
	}
	if mark := strings.IndexByte(text[start:start+length], '!'); mark >= 0 {
		if length = mark - len(", "); !strings.HasSuffix(text[start:start+mark], ", ") {
			return -1
		}
	}
	text = text[:start+length]
	for {
		sigil := strings.IndexByte(text[start:], '%')
		if sigil < 0 {
			m.key = append(m.key, text[start:]...)
			return len(text)
		}
		name := start + sigil + 1
		m.key = append(m.key, text[start:name]...)
		if start = nameEnd(text, name); start == name || looksLikeType(text[name:start]) {
			m.key = append(m.key, text[name:start]...)
		} else {
			m.key, m.holes = append(m.key, '\n'), append(m.holes, hole{name - 1, start})
		}
	}
}

func looksLikeType(name string) bool {
	return strings.HasPrefix(name, "struct.") || strings.HasPrefix(name, "class.") || strings.HasPrefix(name, "union.")
}

// learn keeps the instruction that was parsed from the text last cut, if its local operands are just the holes.
func (m *memo) learn(in *Instr, uses []use) {
	if in.Rare != nil || in.Op == OpLandingPad || in.Call != nil && in.Call.Bundles != nil ||
		!slices.EqualFunc(uses, m.holes, func(u use, h hole) bool { return u.offset == h.start }) {
		return
	}
	known := &pattern{uses: slices.Clone(uses), model: Instr{
		Op: in.Op, Typ: in.Typ, Elem: in.Elem, Args: make([]Value, len(in.Args)), Blocks: make([]*Block, len(in.Blocks)),
		Flags: cloned(in.Flags), Pred: cloned(in.Pred), Tail: cloned(in.Tail),
	}}
	for i, arg := range in.Args {
		switch arg := arg.(type) {
		case *Template:
			return
		case *Const:
			arg.Walk(detach)
			known.model.Args[i] = arg
		}
	}
	if in.Call != nil {
		call := &Call{Marker: cloned(in.Call.Marker), Attrs: cloned(in.Call.Attrs), ArgAttrs: slices.Clone(in.Call.ArgAttrs)}
		for i, attrs := range call.ArgAttrs {
			call.ArgAttrs[i] = cloned(attrs)
		}
		known.model.Call, in.Call.Marker, in.Call.Attrs = call, call.Marker, call.Attrs
		copy(in.Call.ArgAttrs, call.ArgAttrs)
	}
	in.Flags, in.Pred, in.Tail, in.detached = known.model.Flags, known.model.Pred, known.model.Tail, true
	if m.patterns == nil || len(m.patterns) == maxPatterns {
		m.patterns = make(map[string]*pattern)
	}
	m.patterns[string(m.key)] = known
}

func cloned[S ~string](text S) S { return S(strings.Clone(string(text))) }

// detach gives a constant that nothing shares yet strings of its own.
func detach(c *Const) {
	c.Name, c.Block, c.Text = cloned(c.Name), cloned(c.Block), cloned(c.Text)
	if c.Expr != nil {
		c.Expr.Flags, c.Expr.Pred = cloned(c.Expr.Flags), cloned(c.Expr.Pred)
	}
}

// skipTo consumes the text up to end, unless the instruction may go on in the next line.
func (p *bodyParser) skipTo(end int, isCall bool) bool {
	ahead := p.lexer
	ahead.end = end
	ahead.next()
	switch ahead.kind {
	case localToken, labelToken, recordToken, '}':
	case wordToken:
		if isCall && ahead.continuesStatement() {
			return false
		}
	default:
		if ahead.startsLine {
			return false
		}
	}
	p.lexer = ahead
	return true
}

// instantiate fills in an instruction from a pattern and the names in the holes.
func (p *bodyParser) instantiate(in *Instr, known *pattern) {
	model := &known.model
	in.Op, in.Typ, in.Elem, in.Flags, in.Pred, in.Tail = model.Op, model.Typ, model.Elem, model.Flags, model.Pred, model.Tail
	in.Args, in.Blocks, in.detached = p.store.values.keep(model.Args), p.store.blocks.keep(model.Blocks), true
	if model.Call != nil {
		in.Call = p.store.copyCall(model.Call)
	}
	for i, u := range known.uses {
		if at := p.memo.holes[i]; u.typ == nil {
			in.Blocks[u.slot] = p.localBlock(at)
		} else {
			in.Args[u.slot] = p.localValue(at, u.typ)
		}
	}
}

// knownAttachment is attachment, but faster for a numbered node that has been seen before, and with a kind that is no part of the text.
func (p *bodyParser) knownAttachment() (found Attachment) {
	number, end, isPlain := p.numberAhead()
	if isPlain && number >= len(p.memo.nodes) {
		p.memo.nodes = append(p.memo.nodes, make([]*Node, number+1-len(p.memo.nodes))...)
	}
	if isPlain && p.memo.nodes[number] != nil && !p.memo.nodes[number].replaced.Load() {
		found, p.end = Attachment{p.token()[1:], p.memo.nodes[number]}, end
		p.next()
	} else if found = p.attachment(); isPlain {
		p.memo.nodes[number] = found.Node
	}
	found.Kind = p.memo.kind(found.Kind)
	return found
}

// numberAhead reads the 7 of `!prof !7`, if that is how the text goes on.
func (p *bodyParser) numberAhead() (number, end int, isPlain bool) {
	if p.kind != metaNameToken || !strings.HasPrefix(p.text[p.end:], " !") {
		return 0, 0, false
	}
	start := p.end + len(" !")
	end = nameEnd(p.text, start)
	number, isPlain = smallNumber(p.text[start:end])
	return number, end, isPlain && number < maxNodes && p.at(end) != '\\'
}

func (m *memo) kind(written string) string {
	const mostKinds = 32
	if i := slices.Index(m.kinds, written); i >= 0 {
		return m.kinds[i]
	}
	kind := cloned(written)
	if len(m.kinds) < mostKinds {
		m.kinds = append(m.kinds, kind)
	}
	return kind
}
