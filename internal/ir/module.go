package ir

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"weighbridge/internal/bug"
)

// Module is a set of globals and functions, in order.
type Module struct {
	File       string // where it was read from, for messages
	Triple     string
	DataLayout string
	Scope      *Scope

	funcs      table[*Function]
	globals    table[*Global]
	namedNodes table[*NamedNode]
	directives []*Directive
	layout     []entity // everything in the order it was read; nil after Compact
	trailer    string
}

// entity is one top-level part of the text that a module was read from.
type entity struct {
	kind   entityKind
	name   string
	number int // of a node or an attribute group
	source excerpt
}

type entityKind uint8

const (
	directiveEntity entityKind = iota
	typeEntity
	comdatEntity
	globalEntity
	functionEntity
	groupEntity
	namedNodeEntity
	nodeEntity
)

// Global is a variable, an alias or an ifunc. It is immutable once it is in a
// module: to change one, change a Clone and call SetGlobal.
type Global struct {
	Name    string
	Prefix  Words  // between = and the keyword: "internal thread_local unnamed_addr"
	Keyword string // "global", "constant", "alias" or "ifunc"
	Elem    *Type
	Init    *Const // the initialiser, aliasee or resolver; nil for a declaration
	Tail    string // ", section \"s\", comdat, align 4"
	Meta    Attachments
	Attrs   Words // attribute groups, which come last
	Scope   *Scope

	source excerpt
}

// Linkage returns the global's linkage keyword, "external" if none is written.
func (g *Global) Linkage() string { return linkageOf(g.Prefix) }

// Comdat returns the name of the global's comdat, or "".
func (g *Global) Comdat() string { return comdatOf(g.Name, Words(g.Tail)) }

// IsVariable reports whether the global is a variable, constant or not, and no alias or ifunc.
func (g *Global) IsVariable() bool { return g.Keyword == "global" || g.Keyword == "constant" }

// Clone returns a copy that prints from its fields.
func (g *Global) Clone() *Global {
	clone := *g
	clone.source = excerpt{}
	return &clone
}

// NamedNode is named metadata, such as !llvm.module.flags. It is immutable.
type NamedNode struct {
	Name  string
	Nodes []*Node

	source excerpt
}

// Directive is a top-level line that is only carried along: source_filename,
// target, module asm, a summary entry.
type Directive struct {
	source excerpt
}

// Text returns the directive as written.
func (d *Directive) Text() string { return d.source.text }

// describesCode reports whether the directive is a ThinLTO summary entry or an order of uses, which an edit makes false.
func (d *Directive) describesCode() bool {
	return strings.HasPrefix(d.Text(), "^") || strings.HasPrefix(d.Text(), "uselistorder")
}

// Directives returns the lines that are only carried along.
func (m *Module) Directives() []*Directive { return m.directives }

// SetSourceFilename names the source of a module that names none.
func (m *Module) SetSourceFilename(name string) {
	source := excerpt{text: "source_filename = " + QuoteString(name) + "\n"}
	m.directives = append([]*Directive{{source}}, m.directives...)
	if m.layout != nil {
		m.layout = append([]entity{{kind: directiveEntity, source: source}}, m.layout...)
	}
}

// RemoveDirectives removes the directives for which drop returns true.
func (m *Module) RemoveDirectives(drop func(*Directive) bool) {
	m.directives = slices.DeleteFunc(slices.Clone(m.directives), drop)
}

// NewModule returns an empty module.
func NewModule() *Module {
	return &Module{
		Scope: newScope(), funcs: newTable[*Function](), globals: newTable[*Global](), namedNodes: newTable[*NamedNode](),
	}
}

// Fork returns a module that shares m's functions and globals but can gain,
// lose and replace them on its own. It is cheap, and safe beside other readers of m.
func (m *Module) Fork() *Module {
	fork := *m
	fork.funcs, fork.globals, fork.namedNodes = m.funcs.fork(), m.globals.fork(), m.namedNodes.fork()
	fork.directives = slices.Clip(m.directives)
	return &fork
}

// Emptied returns a module for m's target and with its Scope, but without functions, globals and named metadata.
func (m *Module) Emptied() *Module {
	empty := NewModule()
	empty.File, empty.Triple, empty.DataLayout, empty.Scope = m.File, m.Triple, m.DataLayout, m.Scope
	return empty
}

// Compact makes the module print in LLVM's order, without the comments between
// its parts and without the types, attribute groups, comdats and metadata that nothing uses.
func (m *Module) Compact() { m.layout, m.trailer = nil, "" }

// Func returns the named function, or nil.
func (m *Module) Func(name string) *Function { return m.funcs.get(name) }

// Funcs returns the definitions and declarations, in order.
func (m *Module) Funcs() []*Function { return m.funcs.all() }

// SetFunc adds f, or puts it in the place of the function of its name.
// f may come from another module.
func (m *Module) SetFunc(f *Function) { m.funcs.set(f.Name, f) }

// RemoveFunc removes the named function, if there is one.
func (m *Module) RemoveFunc(name string) { m.funcs.set(name, nil) }

// Global returns the named variable, alias or ifunc, or nil.
func (m *Module) Global(name string) *Global { return m.globals.get(name) }

// Globals returns the variables, aliases and ifuncs, in order.
func (m *Module) Globals() []*Global { return m.globals.all() }

// SetGlobal adds g, or puts it in the place of the global of its name.
func (m *Module) SetGlobal(g *Global) { m.globals.set(g.Name, g) }

// RemoveGlobal removes the named global, if there is one.
func (m *Module) RemoveGlobal(name string) { m.globals.set(name, nil) }

// Named returns the named metadata, such as "llvm.module.flags", or nil.
func (m *Module) Named(name string) *NamedNode { return m.namedNodes.get(name) }

// AllNamed returns all named metadata, in order.
func (m *Module) AllNamed() []*NamedNode { return m.namedNodes.all() }

// SetNamed sets named metadata, or removes it if there are no nodes.
func (m *Module) SetNamed(name string, nodes []*Node) {
	if len(nodes) == 0 {
		m.namedNodes.set(name, nil)
	} else {
		m.namedNodes.set(name, &NamedNode{Name: name, Nodes: nodes})
	}
}

// LoadAll parses every function body, on all cores, and returns the first error in the text.
func (m *Module) LoadAll() error {
	return cmp.Or(EachFunc(m.Funcs(), (*Function).Load)...)
}

// EachFunc does work on each function, on all cores, and returns the results in order.
func EachFunc[T any](funcs []*Function, work func(*Function) T) []T {
	const funcsPerWorker = 16 // fewer are not worth a goroutine
	results := make([]T, len(funcs))
	var taken atomic.Int64
	drain := func() {
		for i := taken.Add(1) - 1; i < int64(len(funcs)); i = taken.Add(1) - 1 {
			results[i] = work(funcs[i])
		}
	}
	var helpers bug.Group
	for range min(runtime.GOMAXPROCS(0)-1, len(funcs)/funcsPerWorker) {
		helpers.Go(func() error { drain(); return nil })
	}
	drain()
	_ = helpers.Wait() // nothing fails
	return results
}

// Difference lists the names under which two modules hold different functions or globals.
type Difference struct{ Funcs, Globals []string }

// Diff compares two modules by identity, not by text. Between forks of one
// module it skips what they share, so it is cheap.
func Diff(a, b *Module) Difference {
	return Difference{Funcs: a.funcs.diff(&b.funcs), Globals: a.globals.diff(&b.globals)}
}
