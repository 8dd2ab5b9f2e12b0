package interp

import "weighbridge/internal/ir"

// Clang lowers va_arg to code that reads the va_list, and whose branches are
// sites. So a variadic call lays out its arguments exactly as the ABI does, in one
// stack object: a ready va_list, the saved registers, then the overflow area.
// On Apple's AArch64 the va_list is only a pointer into the overflow area.

// The x86-64 va_list and its register save area.
const (
	vaListSize     = 24
	vaOverflowAt   = 8
	vaRegistersAt  = 16
	integerRegsEnd = 6 * 8
	vectorRegsEnd  = integerRegsEnd + 8*16

	savedRegsStart = 32
	overflowStart  = savedRegsStart + vectorRegsEnd
)

// argClass is how the ABI passes an argument.
type argClass struct {
	cursor      int    // 0 for an integer register, 1 for a vector register
	step, end   uint64 // in the register save area; 0 for an argument that is always in memory
	size, align uint64 // in the overflow area
}

func alignUp(x, align uint64) uint64 { return (x + align - 1) &^ (align - 1) }

func (t *target) classOf(typ *ir.Type, inMemory bool) argClass {
	c := argClass{size: alignUp(t.sizeOf(typ), 8), align: max(uint64(t.layout.Align(typ)), 8)}
	switch {
	case inMemory || t.arch != x86 || typ.Keyword == "x86_fp80":
	case c.size > 16 || typ.Kind == ir.StructKind || typ.Kind == ir.ArrayKind:
		unsupported("a variadic call with a %s", typ)
	case typ.Kind == ir.FloatKind || typ.Kind == ir.VectorKind:
		c.cursor, c.step, c.end = 1, 16, vectorRegsEnd
	default:
		c.step, c.end, c.align = c.size, integerRegsEnd, max(c.size, 8)
	}
	return c
}

// take returns the offset of the next register for an argument, if one is left.
func (c argClass) take(cursors *[2]uint64) (offset uint64, ok bool) {
	offset = cursors[c.cursor]
	if ok = c.step > 0 && offset+c.step <= c.end; ok {
		cursors[c.cursor] += c.step
	}
	return offset, ok
}

// varargArea is the layout of one call's variadic arguments.
type varargArea struct {
	fixed   int       // registers of the arguments before them
	cursors [2]uint64 // past those arguments
	parts   []varargPart
	size    uint64
}

// varargPart places one register, or the bytes that a byval argument points to.
type varargPart struct {
	offset, size uint64
	indirect     bool
}

func (l *lowerer) varargArea(call *ir.Instr) *varargArea {
	cursors := [2]uint64{0, integerRegsEnd}
	area := &varargArea{cursors: cursors, size: overflowStart}
	for i, arg := range call.CallArgs() {
		t, words, copied := arg.Type(), wordsOf(arg.Type()), l.byValue(call, i)
		if copied != nil {
			t = copied
		}
		class := l.classOf(t, copied != nil)
		offset, inRegister := class.take(&cursors)
		if i < len(call.Elem.Fields) {
			area.fixed, area.cursors = area.fixed+words, cursors
			continue
		}
		if offset += savedRegsStart; !inRegister {
			offset = alignUp(area.size, class.align)
			area.size = offset + class.size
		}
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

// packVarargs returns the address of the va_list.
func (m *machine) packVarargs(area *varargArea, args []uint64) uint64 {
	if area == nil {
		return 0
	}
	list := m.alloca(area.size, pageSize)
	m.write(list, area.size)
	m.store(list, 8, area.cursors[1]<<32|area.cursors[0])
	m.store(list+vaRegistersAt, 8, list+savedRegsStart)
	m.store(list+m.program.overflowPointer(), 8, list+overflowStart)
	for i, part := range area.parts {
		if word := args[area.fixed+i]; part.indirect {
			m.move(list+part.offset, word, part.size)
		} else {
			m.store(list+part.offset, part.size, word)
		}
	}
	return list
}

// overflowPointer returns where a va_list points to the overflow area.
func (t *target) overflowPointer() uint64 { return vaOverflowAt * bit(t.arch == x86) }

// vaListSize stops on a target whose va_list the interpreter does not know.
func (t *target) vaListSize() uint64 {
	if t.arch == x86 {
		return vaListSize
	}
	if t.arch != aarch64 || !t.apple {
		unsupported("a va_list on this target")
	}
	return 8
}

func (l *lowerer) vaCopy(to, from operand) {
	size := l.vaListSize()
	l.helper(func(m *machine) { m.move(m.get(to), m.get(from), size) })
}

func (l *lowerer) vaStart(list operand) {
	require(l.source.Variadic)
	area := operand{reg: reg(l.code.params + 1)}
	if l.madeUp { // the function that is called first has no area, and gets a made-up one
		passed, wanted := area, &want{typ: ir.Ptr, promise: promise{nonNull: true, noAlias: true}}
		area = l.produceBy(func(m *machine) uint64 {
			if m.get(passed) != 0 {
				return m.get(passed)
			}
			return m.chooseWord(Origin{Source: Argument, Name: "..."}, 0, wanted)
		})
	}
	l.vaCopy(list, area)
}

func (l *lowerer) vaArg(in *ir.Instr) value {
	l.vaListSize()
	list, class := l.operand(in.Args[0]), l.classOf(in.Typ, false)
	return l.loadValue(in.Typ, pointerTo(l.produceBy(func(m *machine) uint64 { return m.nextVararg(m.get(list), class) })))
}

// nextVararg advances a va_list, and returns the argument's address.
func (m *machine) nextVararg(list uint64, class argClass) uint64 {
	if class.step > 0 {
		cursors := [2]uint64{m.load(list, 4), m.load(list+4, 4)}
		if offset, ok := class.take(&cursors); ok {
			m.store(list, 8, cursors[1]<<32|cursors[0])
			return m.load(list+vaRegistersAt, 8) + offset
		}
	}
	pointer := list + m.program.overflowPointer()
	address := alignUp(m.load(pointer, 8), class.align)
	m.store(pointer, 8, address+class.size)
	return address
}

// varargs yields the variadic arguments of a libc function.
type varargs struct {
	m     *machine
	words []uint64 // of a direct call
	list  uint64   // the address of a va_list; 0 in a direct call
}

func (m *machine) directArgs(words []uint64) *varargs { return &varargs{m: m, words: words} }

func (m *machine) listedArgs(list uint64) *varargs {
	if m.program.vaListSize() == 8 { // passed by value
		copied := m.libcObject(spareID, spareSize, nil)
		m.store(copied, 8, list)
		list = copied
	}
	return &varargs{m: m, list: list}
}

// next returns an integer or a pointer.
func (v *varargs) next() uint64 { return v.nextOf(ir.I64)[0] }

func (v *varargs) nextOf(t *ir.Type) (words [2]uint64) {
	n := wordsOf(t)
	if v.list != 0 {
		address := v.m.nextVararg(v.list, v.m.program.classOf(t, false))
		for i := range n {
			words[i] = v.m.load(address+8*uint64(i), 8)
		}
		return words
	}
	if len(v.words) < n {
		v.m.trap(trapMissingArgument)
	}
	v.words = v.words[copy(words[:n], v.words):]
	return words
}
