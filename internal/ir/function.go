package ir

import (
	"iter"
	"slices"
	"strconv"
	"sync"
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
	numInstr int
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
func (f *Function) Load() error {
	f.load.Do(func() {
		if f.Defined && f.Blocks == nil {
			f.loadErr = parseBody(f, nil)
		}
	})
	return f.loadErr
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

// NumInstrs returns the number of instructions at the last Load or Renumber.
func (f *Function) NumInstrs() int { return f.numInstr }

// Renumber must follow any edit other than SetMeta, and makes the function
// print from its fields. It sets every Index and parent pointer, numbers the
// values that have no name, and makes names unique by adding a number.
func (f *Function) Renumber() {
	f.state = rewritten
	names := newNamer(f)
	for i, p := range f.Params {
		p.Index = i
		if f.Defined {
			names.assign(&p.Name, &p.Unnamed)
		}
	}
	f.numInstr = 0
	for i, b := range f.Blocks {
		b.Index, b.Func = i, f
		names.assign(&b.Name, &b.Unnamed)
		for _, in := range b.Instrs {
			in.Index, in.Block = f.numInstr, b
			f.numInstr++
			if in.Typ.Kind == VoidKind {
				in.Name, in.Unnamed = "", false
			} else {
				names.assign(&in.Name, &in.Unnamed)
			}
		}
	}
}

// namer hands out the names of one function. The first bearer of a name keeps it.
type namer struct {
	given  map[string]bool // false while a name is only wished for
	number int
	suffix int
}

func newNamer(f *Function) *namer {
	n := &namer{given: make(map[string]bool)}
	for _, b := range f.Blocks {
		if !b.Unnamed {
			n.given[b.Name] = false
		}
		for _, in := range b.Instrs {
			if !in.Unnamed && in.Name != "" {
				n.given[in.Name] = false
			}
		}
	}
	return n
}

func (n *namer) assign(name *string, unnamed *bool) {
	if *unnamed || *name == "" {
		*name, *unnamed = strconv.Itoa(n.number), true
		n.number++
		return
	}
	for base, taken := *name, n.given[*name]; taken; _, taken = n.given[*name] {
		n.suffix++
		*name = base + strconv.Itoa(n.suffix)
	}
	n.given[*name] = true
}

// SetMeta attaches node to an instruction of f, or to f itself if in is nil.
// A nil node removes the attachment. The rest of f's text stays as it was read.
func (f *Function) SetMeta(in *Instr, kind string, node *Node) {
	f.state = max(f.state, annotated)
	if in == nil {
		f.Meta = f.Meta.With(kind, node)
	} else {
		in.Meta = in.Meta.With(kind, node)
	}
}

func (f *Function) cloneHeader() *Function {
	clone := &Function{
		Name: f.Name, Defined: f.Defined, Prefix: f.Prefix, Result: f.Result, Variadic: f.Variadic,
		Suffix: f.Suffix, Extras: slices.Clone(f.Extras), Meta: slices.Clone(f.Meta), Scope: f.Scope,
		source: f.source, header: f.header, body: f.body, state: f.state,
	}
	for _, p := range f.Params {
		param := *p
		clone.Params = append(clone.Params, &param)
	}
	return clone
}

// Clone returns a deep copy of a loaded function, or of a declaration. Blocks
// and instructions keep their Index, which maps the copy to the original.
func (f *Function) Clone() *Function {
	clone := f.cloneHeader()
	clone.numInstr = f.numInstr
	instrs := make([]*Instr, f.numInstr)
	for _, b := range f.Blocks {
		block := &Block{Name: b.Name, Unnamed: b.Unnamed, Index: b.Index, Func: clone, Instrs: make([]*Instr, len(b.Instrs))}
		for i, in := range b.Instrs {
			block.Instrs[i] = in.Clone()
			block.Instrs[i].Block = block
			instrs[in.Index] = block.Instrs[i]
		}
		clone.Blocks = append(clone.Blocks, block)
	}
	counterpart := func(v Value) Value {
		switch v := v.(type) {
		case *Param:
			return clone.Params[v.Index]
		case *Instr:
			if v.Block == nil {
				return Poison(v.Typ)
			}
			return instrs[v.Index]
		}
		return v
	}
	for in := range clone.Instrs() {
		in.Remap(counterpart)
		for i, b := range in.Blocks {
			in.Blocks[i] = clone.Blocks[b.Index]
		}
	}
	return clone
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
