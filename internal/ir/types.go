package ir

import (
	"cmp"
	"strconv"
	"strings"
)

// TypeKind tells the families of types apart.
type TypeKind uint8

// The families of types.
const (
	VoidKind    TypeKind = iota
	IntKind              // i32; also the byte type b8
	FloatKind            // half, bfloat, float, double, x86_fp80, fp128, ppc_fp128
	PointerKind          // ptr, ptr addrspace(1), i8*
	VectorKind           // <4 x i32>, <vscale x 4 x i32>
	ArrayKind            // [4 x i32]
	StructKind           // { i32, ptr }, <{ i8 }>, %name
	FuncKind             // i32 (ptr, ...)
	OtherKind            // label, metadata, token, target("..."), x86_amx
)

// Type is an IR type. Types are immutable; compare them with Equal.
type Type struct {
	Kind      TypeKind
	Packed    bool    // struct
	Opaque    bool    // named struct without a body
	Variadic  bool    // function
	Scalable  bool    // vector
	Bits      int     // integer, float
	Len       int     // vector, array
	AddrSpace int     // pointer
	Elem      *Type   // element; result of a function; pointee of a typed pointer
	Fields    []*Type // struct fields, function parameters
	Name      string  // of a named type, without the % sign
	Keyword   string  // spelling of a type that is one word, such as "double"
}

// Common types.
var (
	Void     = &Type{Kind: VoidKind, Keyword: "void"}
	Ptr      = &Type{Kind: PointerKind, Keyword: "ptr"}
	Label    = &Type{Kind: OtherKind, Keyword: "label"}
	Metadata = &Type{Kind: OtherKind, Keyword: "metadata"}
	Token    = &Type{Kind: OtherKind, Keyword: "token"}
	Float    = &Type{Kind: FloatKind, Bits: 32, Keyword: "float"}
	Double   = &Type{Kind: FloatKind, Bits: 64, Keyword: "double"}
	I1       = Int(1)
	I8       = Int(8)
	I16      = Int(16)
	I32      = Int(32)
	I64      = Int(64)
)

var smallInts = func() (types [129]*Type) {
	for bits := range types {
		types[bits] = newInt(bits)
	}
	return types
}()

func newInt(bits int) *Type {
	return &Type{Kind: IntKind, Bits: bits, Keyword: "i" + strconv.Itoa(bits)}
}

// Int returns the integer type of the given width.
func Int(bits int) *Type {
	if bits < len(smallInts) {
		return smallInts[bits]
	}
	return newInt(bits)
}

// IsInt reports whether t is the scalar integer type of the given width.
func (t *Type) IsInt(bits int) bool { return t.Kind == IntKind && t.Bits == bits }

// Scalar returns the element type of a vector, and any other type unchanged.
func (t *Type) Scalar() *Type {
	if t.Kind == VectorKind {
		return t.Elem
	}
	return t
}

// Member returns the type of the i'th member of a struct, array or vector, or nil.
func (t *Type) Member(i int) *Type {
	switch {
	case t.Kind == ArrayKind || t.Kind == VectorKind:
		return t.Elem
	case t.Kind == StructKind && i >= 0 && i < len(t.Fields):
		return t.Fields[i]
	}
	return nil
}

// Equal reports whether two types are the same. Named structs compare by name,
// and pointers by address space alone, as in LLVM 15 and later.
func (t *Type) Equal(u *Type) bool {
	if t == u {
		return true
	}
	if t == nil || u == nil || t.Kind != u.Kind {
		return false
	}
	if t.Kind == PointerKind {
		return t.AddrSpace == u.AddrSpace
	}
	if t.Kind == StructKind && (t.Name != "" || u.Name != "") {
		return t.Name == u.Name
	}
	if t.Keyword != u.Keyword || t.Len != u.Len || t.Packed != u.Packed ||
		t.Variadic != u.Variadic || t.Scalable != u.Scalable || len(t.Fields) != len(u.Fields) {
		return false
	}
	for i, field := range t.Fields {
		if !field.Equal(u.Fields[i]) {
			return false
		}
	}
	return t.Elem.Equal(u.Elem)
}

func (t *Type) String() string {
	switch {
	case t.Name != "":
		return "%" + Quote(t.Name)
	case t.Keyword != "":
		return t.Keyword
	}
	switch t.Kind {
	case PointerKind:
		space := ""
		if t.AddrSpace != 0 {
			space = " addrspace(" + strconv.Itoa(t.AddrSpace) + ")"
		}
		if t.Elem == nil {
			return "ptr" + space
		}
		return t.Elem.String() + space + "*"
	case VectorKind:
		if t.Scalable {
			return "<vscale x " + strconv.Itoa(t.Len) + " x " + t.Elem.String() + ">"
		}
		return "<" + strconv.Itoa(t.Len) + " x " + t.Elem.String() + ">"
	case ArrayKind:
		return "[" + cmp.Or(t.Keyword, strconv.Itoa(t.Len)) + " x " + t.Elem.String() + "]"
	case FuncKind:
		return t.Elem.String() + " (" + t.fieldList() + ")"
	default:
		return braced(t.fieldList(), t.Packed)
	}
}

func (t *Type) fieldList() string {
	fields := make([]string, len(t.Fields), len(t.Fields)+1)
	for i, field := range t.Fields {
		fields[i] = field.String()
	}
	if t.Variadic {
		fields = append(fields, "...")
	}
	return strings.Join(fields, ", ")
}

func braced(members string, packed bool) string {
	text := "{}"
	if members != "" {
		text = "{ " + members + " }"
	}
	if packed {
		return "<" + text + ">"
	}
	return text
}
