package ir

import (
	"iter"
	"sort"
	"sync"
	"sync/atomic"
)

// Function is a definition or a declaration.
type Function struct {
	Name     string
	Defined  bool
	Prefix   Words // between the keyword and the result type: "internal fastcc noundef"
	Result   *Type
	Params   []*Param
	Variadic bool
	Suffix   Words // after the parameters: `unnamed_addr #0 section "s" comdat align 2`
	// Extras are the constants after Suffix: personality, prefix and prologue.
	Extras []Extra
	Meta   Attachments
	Blocks []*Block // nil until Load
	Scope  *Scope   // resolves the types, attribute groups and metadata that the function mentions

	source   excerpt
	header   span // meta to end holds the attachments
	body     int  // offset of the opening brace in source.text
	state    editState
	load     sync.Once
	loadErr  error
	loaded   atomic.Bool
	numInstr int

	findLines sync.Once
	lineEnds  []int32 // offsets in source.text; see Line
}

// Extra is a keyword and a constant in a function's header.
type Extra struct {
	Keyword string
	Value   *Const
}

type editState uint8

const (
	asRead    editState = iota
	annotated           // only attachments changed, so the text is patched
	rewritten           // printed from the fields
)

// Load parses the body if that has not happened. It is safe for concurrent use.
func (f *Function) Load() error { return f.LoadLike(Likeness{}) }

// LoadLike is Load for a function that is much like an earlier version.
func (f *Function) LoadLike(like Likeness) error {
	if f.loaded.Load() {
		return f.loadErr
	}
	return f.loadInto(new(slabs), like)
}

func (f *Function) loadInto(store *slabs, like Likeness) error {
	f.load.Do(func() {
		if f.Defined && f.Blocks == nil {
			f.loadErr = parseBody(f, nil, store, like)
		}
		f.loaded.Store(true)
	})
	return f.loadErr
}

// Parsed returns f if it is loaded, and otherwise a loaded copy, so that f goes on holding only its text.
// The caller may call release once nothing refers to the blocks and instructions of what it got.
func (f *Function) Parsed(like Likeness) (parsed *Function, release func(), err error) {
	if parsed = f; !f.loaded.Load() {
		parsed = f.Unloaded()
	}
	if parsed == f {
		return f, func() {}, f.LoadLike(like)
	}
	store := newBorrowingSlabs()
	return parsed, store.release, parsed.loadInto(store, like)
}

// Type returns the function's type.
func (f *Function) Type() *Type {
	t := &Type{Kind: FuncKind, Elem: f.Result, Variadic: f.Variadic, Fields: make([]*Type, len(f.Params))}
	for i, p := range f.Params {
		t.Fields[i] = p.Typ
	}
	return t
}

// Linkage returns the function's linkage keyword, "external" if none is written.
func (f *Function) Linkage() string { return linkageOf(f.Prefix) }

// Attrs returns the function's attributes, with groups expanded.
func (f *Function) Attrs() Words { return f.Scope.Expand(f.Suffix) }

// Comdat returns the name of the function's comdat, or "".
func (f *Function) Comdat() string { return comdatOf(f.Name, f.Suffix) }

// Personality returns the function's personality routine, or nil.
func (f *Function) Personality() *Const {
	for _, extra := range f.Extras {
		if extra.Keyword == "personality" {
			return extra.Value
		}
	}
	return nil
}

// Counterpart returns the instruction of f that stands where in does in a function with the same code.
func (f *Function) Counterpart(in *Instr) *Instr {
	return f.Blocks[in.Block.Index].Instrs[in.Position()]
}

// Instrs yields the instructions in order.
func (f *Function) Instrs() iter.Seq[*Instr] {
	return func(yield func(*Instr) bool) {
		for _, b := range f.Blocks {
			for _, in := range b.Instrs {
				if !yield(in) {
					return
				}
			}
		}
	}
}

// IsStub reports whether a loaded body is one `unreachable`: what stands for a function
// that was not recorded, and what the inliner leaves of one that it will delete.
func (f *Function) IsStub() bool {
	return f.numInstr == 1 && f.Blocks[0].Term().Op == OpUnreachable
}

// NumInstrs returns the number of instructions at the last Load or Renumber.
func (f *Function) NumInstrs() int { return f.numInstr }

// InstrAt returns the instruction that has an Index, or nil.
func (f *Function) InstrAt(index int) *Instr {
	at := sort.Search(len(f.Blocks), func(i int) bool { return f.Blocks[i].Term().Index >= index })
	if index < 0 || at == len(f.Blocks) {
		return nil
	}
	instrs := f.Blocks[at].Instrs
	return instrs[index-instrs[0].Index]
}

// SetMeta attaches node to an instruction of f, or to f itself if in is nil.
// A nil node removes the attachment. The rest of f's text stays as it was read.
func (f *Function) SetMeta(in *Instr, kind string, node *Node) {
	if f.state < annotated { // others may be reading the code of a rewritten function
		f.state = annotated
	}
	if in == nil {
		f.Meta = f.Meta.With(kind, node)
	} else {
		in.Meta = in.Meta.With(kind, node)
	}
}

// ReplaceUses rewrites every use of a key of with, following chains of replacements.
func (f *Function) ReplaceUses(with map[Value]Value) {
	replacement := func(v Value) Value {
		for range len(with) {
			next, found := with[v]
			if !found {
				break
			}
			v = next
		}
		return v
	}
	for in := range f.Instrs() {
		in.Remap(replacement)
	}
}
