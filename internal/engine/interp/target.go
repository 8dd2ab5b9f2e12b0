package interp

import (
	"runtime"
	"strings"

	"weighbridge/internal/ir"
)

// target is what a module's triple and data layout decide.
type target struct {
	layout *ir.Layout
	arch   architecture
	apple  bool
}

type architecture uint8

const (
	otherArch architecture = iota
	x86
	aarch64
)

func newTarget(m *ir.Module) *target {
	triple := m.Triple
	if triple == "" {
		triple = runtime.GOARCH + "-" + runtime.GOOS
	}
	t := &target{layout: ir.NewLayout(m.DataLayout), apple: strings.Contains(triple, "apple") || strings.Contains(triple, "darwin")}
	if strings.Contains(triple, "windows") || t.layout.BigEndian || t.layout.PointerBits != 64 {
		return t
	}
	switch arch, _, _ := strings.Cut(triple, "-"); arch {
	case "x86_64", "amd64":
		t.arch = x86
	case "aarch64", "arm64":
		t.arch = aarch64
	}
	return t
}

func (t *target) longDouble() *ir.Type {
	switch {
	case t.arch == x86:
		return &ir.Type{Kind: ir.FloatKind, Bits: 80, Keyword: "x86_fp80"}
	case t.apple:
		return ir.Double
	}
	return &ir.Type{Kind: ir.FloatKind, Bits: 128, Keyword: "fp128"}
}

func (t *target) sizeOf(typ *ir.Type) uint64 { return uint64(t.layout.Size(typ)) }

func (t *target) offsetOf(typ *ir.Type, member int) uint64 {
	if typ.Kind == ir.StructKind {
		return uint64(t.layout.FieldOffset(typ, member))
	}
	return uint64(member) * t.sizeOf(typ.Elem)
}

// widthOf returns the bits of an integer, float or pointer, and 0 for any other type.
func widthOf(t *ir.Type) int {
	switch t.Kind {
	case ir.IntKind, ir.FloatKind:
		return t.Bits
	case ir.PointerKind:
		return 64
	}
	return 0
}

// isWord reports whether t is a scalar that fits one register.
func isWord(t *ir.Type) bool { return uint(widthOf(t)-1) < 64 }

func lanesOf(t *ir.Type) int {
	if t.Kind == ir.VectorKind {
		return t.Len
	}
	return 1
}

func membersOf(t *ir.Type) int {
	if t.Kind == ir.StructKind {
		return len(t.Fields)
	}
	return t.Len
}

// withScalar returns a type with the lanes of t and another element type.
func withScalar(t, scalar *ir.Type) *ir.Type {
	if t.Kind != ir.VectorKind {
		return scalar
	}
	return vectorOf(t.Len, scalar)
}

func vectorOf(lanes int, scalar *ir.Type) *ir.Type {
	return &ir.Type{Kind: ir.VectorKind, Len: lanes, Elem: scalar}
}

// wordsOf returns how many registers a value of type t takes. It stops lowering if it cannot have any.
func wordsOf(t *ir.Type) int {
	if isWord(t) {
		return 1
	}
	budget := 4 * maxValueWords // types can be recursive, or grow exponentially with their text
	return countWords(t, &budget)
}

func countWords(t *ir.Type, budget *int) int {
	n := 0
	if *budget--; *budget < 0 || t.Len > maxValueWords {
		unsupported("a value of more than %d words", maxValueWords)
	}
	switch {
	case t.Scalable:
		unsupported("a scalable vector")
	case t.Kind == ir.StructKind:
		for _, field := range t.Fields {
			n += countWords(field, budget)
		}
	case t.Kind == ir.ArrayKind:
		before := *budget
		n = t.Len * countWords(t.Elem, budget)
		*budget -= t.Len * (before - *budget)
	case t.Kind == ir.VectorKind:
		require(t.Len > 0 && widthOf(t.Elem) > 0)
		n = t.Len * countWords(t.Elem, budget)
	default:
		n = (widthOf(t) + 63) / 64
	}
	if n > maxValueWords || *budget < 0 {
		unsupported("a value of more than %d words", maxValueWords)
	}
	return n
}

// piece is the part of a value that one register holds.
type piece struct {
	offset uint64 // in memory
	width  int
	typ    *ir.Type // of the scalar
	word   int      // which of its registers this is
}

func (p piece) isPointer() bool { return p.typ.Kind == ir.PointerKind }

// pieceOf returns one register's piece of a scalar that lies at an offset.
func (t *target) pieceOf(typ *ir.Type, offset uint64, word int) piece {
	p := piece{offset + 8*uint64(word), min(widthOf(typ)-64*word, 64), typ, word}
	if p.isPointer() {
		p.width = t.pointerBits(typ)
	}
	if t.layout.BigEndian {
		p.offset = offset + uint64(t.layout.StoreSize(typ)-8*word) - p.size()
	}
	return p
}

func (p piece) size() uint64 { return uint64(p.width+7) / 8 }

// isPacked reports whether t is a vector whose lanes do not start at whole bytes in memory.
func isPacked(t *ir.Type) bool { return t.Kind == ir.VectorKind && widthOf(t.Elem)%8 != 0 }

// pieces appends the pieces of a value that lies at an offset, in the order of its registers.
func (t *target) pieces(list []piece, typ *ir.Type, offset uint64) []piece {
	switch typ.Kind {
	case ir.VectorKind:
		if isPacked(typ) {
			unsupported("a %s inside an aggregate in memory", typ)
		}
		for i := range typ.Len {
			list = t.pieces(list, typ.Elem, offset+uint64(i*t.layout.Bits(typ.Elem)/8))
		}
	case ir.StructKind, ir.ArrayKind:
		for i := range membersOf(typ) {
			list = t.pieces(list, typ.Member(i), offset+t.offsetOf(typ, i))
		}
	default:
		for word := range (widthOf(typ) + 63) / 64 {
			list = append(list, t.pieceOf(typ, offset, word))
		}
	}
	return list
}
