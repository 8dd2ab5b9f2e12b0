package interp

import "weighbridge/internal/ir"

// Variadic arguments all go to one area on the stack, and va_start says that no
// register is left. The code that clang emits for va_arg then reads just that area.

// varargArea is the layout of one call's variadic arguments.
type varargArea struct {
	fixed int // registers of the arguments before them
	parts []varargPart
	size  uint64
}

// varargPart places one register, or the bytes that a byval argument points to.
type varargPart struct {
	offset, size uint64
	indirect     bool
}

func alignUp(x, align uint64) uint64 { return (x + align - 1) &^ (align - 1) }

func (t *target) varargAlign(typ *ir.Type) uint64 {
	if widthOf(typ) > 64 {
		return 16
	}
	return max(uint64(t.layout.Align(typ)), 8)
}

func (l *lowerer) varargArea(call *ir.Instr) *varargArea {
	area := new(varargArea)
	for i, arg := range call.CallArgs() {
		if words := wordsOf(arg.Type()); i < len(call.Elem.Fields) {
			area.fixed += words
			continue
		}
		t, copied := arg.Type(), l.byValue(call, i)
		if copied != nil {
			t = copied
		}
		offset := alignUp(area.size, l.varargAlign(t))
		area.size = alignUp(offset+l.sizeOf(t), 8)
		if copied != nil {
			area.parts = append(area.parts, varargPart{offset, l.sizeOf(t), true})
			continue
		}
		for _, p := range l.pieces(nil, t, offset) {
			area.parts = append(area.parts, varargPart{p.offset, p.size(), false})
		}
	}
	return area
}

func (m *machine) packVarargs(area *varargArea, args []uint64) uint64 {
	if area == nil {
		return m.alloca(0)
	}
	address := m.alloca(area.size)
	m.write(address, area.size)
	for i, part := range area.parts {
		if word := args[area.fixed+i]; part.indirect {
			m.move(address+part.offset, word, part.size)
		} else {
			m.store(address+part.offset, part.size, word)
		}
	}
	return address
}

// vaList describes the target's va_list.
type vaList struct {
	size      uint64
	cursor    uint64 // the offset of the pointer into the area
	exhausted uint64 // its first word, unless that is the cursor
}

func (t *target) vaList() vaList {
	switch {
	case t.arch == x86:
		return vaList{size: 24, cursor: 8, exhausted: 176<<32 | 48} // past 6 integer and 8 vector registers
	case t.arch == aarch64 && t.apple:
		return vaList{size: 8}
	case t.arch != aarch64:
		unsupported("a va_list on this target")
	}
	return vaList{size: 32}
}

func (l *lowerer) vaStart(list operand) {
	form, area := l.vaList(), operand{reg: reg(l.code.params + 1)}
	require(l.source.Variadic)
	l.helper(func(m *machine) {
		m.fill(m.get(list), 0, form.size)
		m.store(m.get(list), 8, form.exhausted)
		m.store(m.get(list)+form.cursor, 8, m.get(area))
	})
}

func (l *lowerer) vaArg(in *ir.Instr) value {
	list, cursor := l.pointer(in.Args[0]), piece{l.vaList().cursor, 64}
	align := l.varargAlign(in.Typ)
	at := l.wordBinary(ir.OpAdd, ir.I64, l.loadPiece(list, cursor), constant(align-1))
	at = l.wordBinary(ir.OpAnd, ir.I64, at, constant(-align))
	l.storePiece(list, cursor, l.wordBinary(ir.OpAdd, ir.I64, at, constant(alignUp(l.sizeOf(in.Typ), 8))))
	return l.loadValue(in.Typ, pointerTo(at))
}

// varargs yields the variadic arguments of a libc function.
type varargs struct {
	m      *machine
	words  []uint64 // of a direct call
	cursor uint64   // into the area of a va_list; 0 in a direct call
}

func (m *machine) directArgs(words []uint64) *varargs { return &varargs{m: m, words: words} }

func (m *machine) listedArgs(list uint64) *varargs {
	if form := m.program.vaList(); form.size > 8 {
		list = m.load(list+form.cursor, 8)
	}
	return &varargs{m: m, cursor: list}
}

func (v *varargs) next() uint64 {
	if v.cursor != 0 {
		v.cursor += 8
		return v.m.load(v.cursor-8, 8)
	}
	if len(v.words) == 0 {
		v.m.trap(trapMissingArgument)
	}
	word := v.words[0]
	v.words = v.words[1:]
	return word
}

// nextWide returns a long double of two words.
func (v *varargs) nextWide() []uint64 {
	v.cursor = alignUp(v.cursor, 16)
	return []uint64{v.next(), v.next()}
}
