package ir

import (
	"hash/maphash"
	"strings"
)

// memo remembers what stretches of a body's text were parsed to. A long body
// spells the same few types, constants and nodes again and again.
type memo struct {
	types  recall[*Type]
	consts recall[*Const]
	nodes  recall[*Node]
}

// recall keeps the latest value for each hash of a text.
type recall[T any] [128]struct {
	text  string
	value T
}

var memoSeed = maphash.MakeSeed()

func (r *recall[T]) slot(text string) int {
	return int(maphash.String(memoSeed, text) % uint64(len(r)))
}

// get returns what the text from the current token up to end stands for, and consumes it.
func (r *recall[T]) get(p *parser, end int, parse func() T) T {
	text := p.text[p.start:end]
	entry := &r[r.slot(text)]
	if entry.text == text {
		p.end = end
		p.next()
		return entry.value
	}
	value := parse()
	if p.previousEnd == end {
		entry.text, entry.value = text, value
	}
	return value
}

// closerOf guesses where the first bracket from the current token on is closed, and returns the
// offset after that, or -1. A wrong guess only costs time: get remembers what a parse confirms.
func (p *parser) closerOf(opening, closing byte) int {
	const longest = 400
	depth := 0
	for i := p.start; i < min(len(p.text), p.start+longest); i++ {
		switch p.text[i] {
		case opening:
			depth++
		case closing:
			if depth--; depth <= 0 {
				return i + 1
			}
		}
	}
	return -1
}

func (p *parser) sharedType() *Type {
	if p.memo != nil && p.kind == '[' {
		if end := p.closerOf('[', ']'); end > 0 {
			return p.memo.types.get(p, end, p.baseType)
		}
	}
	return p.baseType()
}

func (p *parser) sharedConstant(t *Type) *Const {
	end := -1
	switch {
	case p.memo == nil:
	case p.kind == globalToken, p.kind == numberToken && t.Kind == IntKind:
		end = p.end
	case strings.HasPrefix(p.text[p.start:], "getelementptr "):
		end = p.closerOf('(', ')')
	}
	if end < 0 {
		return p.constant(t)
	}
	if entry := &p.memo.consts[p.memo.consts.slot(p.text[p.start:end])]; entry.value != nil && entry.value.Typ != t {
		entry.text = "" // the same spelling may be of another type
	}
	return p.memo.consts.get(p, end, func() *Const { return p.constant(t) })
}
