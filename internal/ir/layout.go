package ir

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
	"sync"
)

// Layout gives the sizes and alignments of types, in bytes, under a data layout
// string. It is safe for concurrent use. Sizes saturate at MaxSize.
type Layout struct {
	BigEndian   bool
	PointerBits int // of address space 0

	pointers  map[int]pointerLayout
	aligns    map[byte]map[int]int // 'i', 'f' or 'v', then the width in bits
	aggregate int
	structs   sync.Map // *Type to *structLayout
}

// MaxSize is the size of every type that is too large to exist.
const MaxSize = math.MaxInt >> 2

type pointerLayout struct{ bits, align int }

type structLayout struct {
	size, align int
	offsets     []int
}

// NewLayout reads a data layout string. What it does not set has LLVM's default.
func NewLayout(spec string) *Layout {
	l := &Layout{
		pointers: map[int]pointerLayout{0: {64, 8}},
		aligns: map[byte]map[int]int{
			'i': {1: 1, 8: 1, 16: 2, 32: 4, 64: 4},
			'f': {16: 2, 32: 4, 64: 8, 128: 16},
			'v': {64: 8, 128: 16},
		},
		aggregate: 1,
	}
	for part := range strings.SplitSeq(spec, "-") {
		if part == "" {
			continue
		}
		var numbers [3]int
		for i, text := range strings.SplitN(part[1:], ":", 4) {
			text, _, _ = strings.Cut(strings.TrimLeft(text, "eu"), "(") // a pointer's space may have flags and a name
			if n, err := strconv.ParseUint(text, 10, 24); err == nil && i < len(numbers) {
				numbers[i] = int(n)
			}
		}
		switch kind := part[0]; kind {
		case 'E':
			l.BigEndian = true
		case 'p':
			l.pointers[numbers[0]] = pointerLayout{max(numbers[1], 8), max(numbers[2]/8, 1)}
		case 'i', 'f', 'v':
			l.aligns[kind][numbers[0]] = max(numbers[1]/8, 1)
		case 'a':
			l.aggregate = max(numbers[1]/8, 1)
		}
	}
	l.PointerBits = l.pointers[0].bits
	return l
}

func (l *Layout) pointer(t *Type) pointerLayout {
	if p, found := l.pointers[t.AddrSpace]; found {
		return p
	}
	return l.pointers[0]
}

// Bits returns the number of bits in a value of a scalar or vector type.
func (l *Layout) Bits(t *Type) int {
	switch t.Kind {
	case PointerKind:
		return l.pointer(t).bits
	case VectorKind:
		return saturatedProduct(t.Len, l.Bits(t.Elem))
	default:
		return t.Bits
	}
}

// StoreSize returns how many bytes a store of type t writes.
func (l *Layout) StoreSize(t *Type) int {
	switch t.Kind {
	case ArrayKind:
		return saturatedProduct(t.Len, l.Size(t.Elem))
	case StructKind:
		return l.structOf(t).size
	default:
		return (l.Bits(t) + 7) / 8
	}
}

// Size returns the distance between the elements of an array of t.
func (l *Layout) Size(t *Type) int { return alignUp(l.StoreSize(t), l.Align(t)) }

// Align returns the ABI alignment of t.
func (l *Layout) Align(t *Type) int {
	switch t.Kind {
	case PointerKind:
		return l.pointer(t).align
	case IntKind:
		return l.integerAlign(t.Bits)
	case ArrayKind:
		return l.Align(t.Elem)
	case StructKind:
		if t.Packed {
			return 1
		}
		return max(l.structOf(t).align, l.aggregate)
	}
	kind := byte('v')
	if t.Kind == FloatKind {
		kind = 'f'
	}
	if align, found := l.aligns[kind][l.Bits(t)]; found {
		return align
	}
	return 1 << bits.Len(uint(max(l.StoreSize(t), 1)-1))
}

// integerAlign is that of the next wider integer in the layout, or else of the widest.
func (l *Layout) integerAlign(width int) int {
	if align, found := l.aligns['i'][width]; found {
		return align
	}
	next, widest := math.MaxInt, 0
	for listed := range l.aligns['i'] {
		widest = max(widest, listed)
		if listed > width {
			next = min(next, listed)
		}
	}
	return l.aligns['i'][min(next, widest)]
}

// FieldOffset returns where the i'th field of a struct begins.
func (l *Layout) FieldOffset(t *Type, i int) int { return l.structOf(t).offsets[i] }

func (l *Layout) structOf(t *Type) *structLayout {
	if known, found := l.structs.Load(t); found {
		return known.(*structLayout)
	}
	s := &structLayout{align: 1, offsets: make([]int, len(t.Fields))}
	for i, field := range t.Fields {
		if !t.Packed {
			align := l.Align(field)
			s.size, s.align = alignUp(s.size, align), max(s.align, align)
		}
		s.offsets[i] = s.size
		s.size = min(s.size+l.Size(field), MaxSize)
	}
	s.size = alignUp(s.size, s.align)
	l.structs.Store(t, s)
	return s
}

func alignUp(size, align int) int { return min((size+align-1)/align*align, MaxSize) }

func saturatedProduct(a, b int) int {
	if high, low := bits.Mul64(uint64(a), uint64(b)); high == 0 && low < MaxSize {
		return int(low)
	}
	return MaxSize
}
