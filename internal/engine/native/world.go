package native

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
)

// variable is the definition of a variable, an alias or an ifunc.
type variable struct {
	fragment // the type, then the initialiser, aliasee or resolver
	global   *ir.Global
	print    fingerprint
	size     int64
	align    int64
	section  string
	err      error
}

// rigid reports whether a program can tell that the variable is there without naming it.
func (v *variable) rigid() bool {
	return v.section != "" || !isVariable(v.global) || isSpecial(v.global.Name)
}

func isVariable(g *ir.Global) bool { return g.Keyword == "global" || g.Keyword == "constant" }

// isSpecial reports whether a variable means something to LLVM itself.
func isSpecial(name string) bool { return strings.HasPrefix(name, "llvm.") }

// world is all that a program holds beside function bodies. Modules that agree on
// it share an executable. It may hold variables that some of its modules lack.
type world struct {
	first     *ir.Module // all its modules bind names and export functions as this one does
	variables map[*symbol]*variable
	exports   map[*symbol]bool // functions that keep their names
	assembly  string           // the lines of `module asm`
	revision  int              // counts the variables that were added
	err       error
}

func (p *planner) newWorld(m *ir.Module) *world {
	w := &world{first: m, variables: map[*symbol]*variable{}, exports: map[*symbol]bool{}, assembly: moduleAssembly(m)}
	for _, f := range m.Funcs() {
		if s := p.symbols.current[f.Name]; s.exported {
			w.exports[s] = true
		}
	}
	for _, g := range m.Globals() {
		if v := p.variableOf(m, g); v != nil {
			s := p.symbols.current[g.Name]
			s.makeRoom(v)
			w.variables[s] = v
			if v.err != nil {
				w.err = v.err
			}
		}
	}
	return w
}

// extendWorld adds m's new variables to the latest world, and reports whether m can run in it.
func (p *planner) extendWorld(m *ir.Module, changed ir.Difference) bool {
	w := p.world
	if w.err != nil || w.assembly != moduleAssembly(m) {
		return false
	}
	for _, name := range changed.Funcs {
		if s := p.symbols.current[name]; s.exported && w.exports[s] != (m.Func(name) != nil) {
			return false
		}
	}
	added := map[*symbol]*variable{}
	for _, name := range changed.Globals {
		s := p.symbols.current[name]
		old, v := w.variables[s], p.variableOf(m, m.Global(name))
		switch {
		case v == nil:
			if old != nil && old.rigid() {
				return false
			}
		case v.err != nil, old == nil && (v.rigid() || s.exported):
			return false
		case old == nil:
			s.makeRoom(v)
			added[s] = v
		case s.makeRoom(v), old.print != v.print, old.section != v.section:
			return false
		}
	}
	for s, v := range added {
		w.variables[s] = v
		w.revision++
	}
	return true
}

// makeRoom fits the symbol's place to v, and reports whether it had to change.
func (s *symbol) makeRoom(v *variable) bool {
	before := *s
	s.size, s.align, s.writable = max(s.size, v.size), max(s.align, v.align), s.writable || v.global.Keyword != "constant"
	return *s != before
}

// variableOf returns the definition of g, or nil if the program needs none.
func (p *planner) variableOf(m *ir.Module, g *ir.Global) *variable {
	if g == nil || p.symbols.current[g.Name].class == library {
		return nil
	}
	tail := ir.Words(g.Tail)
	section, _ := tail.Value("section")
	if isSpecial(g.Name) && g.Name != constructorsName && g.Name != destructorsName || section == `"llvm.metadata"` {
		return nil
	}
	if v := p.variables[g]; v != nil && v.err == nil {
		return v
	}
	v := &variable{global: g, section: section}
	w := p.newWriter(m, g.Scope)
	switch {
	case isSpecial(g.Name):
		w.structors(g.Init)
	case isVariable(g):
		layout := ir.NewLayout(m.DataLayout)
		stated, _ := tail.Value("align")
		align, _ := strconv.ParseInt(stated, 10, 64)
		v.size, v.align = int64(layout.Size(g.Elem)), cmp.Or(align, int64(layout.Align(g.Elem)))
		w.copy(g.Elem.String() + " " + ir.Ref(g.Init))
	case g.Keyword == "ifunc" && m.Func(firstName(g.Init)) != nil:
		resolver := m.Func(firstName(g.Init))
		w.copy(p.target.pointerTo(resolver.Type().String()) + " @" + ir.Quote(resolver.Name))
	case g.Init.Kind == ir.ExprConst: // an alias spells no type before an expression
		w.copy(g.Elem.String() + ", " + ir.Ref(g.Init))
	default:
		w.copy(g.Elem.String() + ", " + g.Init.Typ.String() + " " + ir.Ref(g.Init))
	}
	v.fragment, v.err = w.fragment(), w.err
	v.print = v.fingerprint()
	p.variables[g] = v
	return v
}

// The lists of functions that run before and after main.
const (
	constructorsName = "llvm.global_ctors"
	destructorsName  = "llvm.global_dtors"
)

// structors writes a list's entries, one to a line. It drops their keys: LLVM
// skips an entry whose key is only declared, as all functions are where the list goes.
func (w *writer) structors(list *ir.Const) {
	for _, entry := range list.Elems {
		if len(entry.Elems) >= 2 {
			w.copy(w.target.structor(ir.Ref(entry.Elems[0]), ir.Ref(entry.Elems[1])) + "\n")
		}
	}
}

func (t target) structorType() string {
	return "{ i32, " + t.pointerTo("void ()") + ", " + t.pointerTo("i8") + " }"
}

func (t target) structor(priority, function string) string {
	return t.structorType() + " { i32 " + priority + ", " + t.pointerTo("void ()") + " " + function + ", " + t.pointerTo("i8") + " null }"
}

func moduleAssembly(m *ir.Module) string {
	var lines strings.Builder
	for _, d := range m.Directives() {
		if text := strings.TrimSpace(d.Text()); strings.HasPrefix(text, "module") {
			lines.WriteString(text + "\n")
		}
	}
	return lines.String()
}

// uses reports whether one of the bodies, or any variable, mentions a name.
func (w *world) uses(name string, bodies []*body) bool {
	for _, v := range w.variables {
		if slices.Contains(v.uses, name) {
			return true
		}
	}
	return slices.ContainsFunc(bodies, func(b *body) bool { return slices.Contains(b.uses, name) })
}
