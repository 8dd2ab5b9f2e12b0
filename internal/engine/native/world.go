package native

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"weighbridge/internal/engine"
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
	latest    *ir.Module
	variables map[*symbol]*variable
	exports   map[*symbol]bool // functions that keep their names
	ifuncs    []*symbol
	assembly  string // the lines of `module asm`
	revision  int    // counts the variables that were added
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
			w.variables[p.symbols.current[g.Name]] = v
			if w.err = cmp.Or(w.err, v.err); g.Keyword == "ifunc" {
				w.ifuncs = append(w.ifuncs, p.symbols.current[g.Name])
			}
		}
	}
	return w
}

// keptWorlds is how many worlds and programs are at hand for a caller that goes back and forth between steps.
const keptWorlds = 8

// worldOf returns a world that m can run in, and makes it the latest.
func (p *planner) worldOf(m *ir.Module) *world {
	var found *world
	for i, w := range slices.Backward(p.worlds) {
		if p.extend(w, m) {
			found, p.worlds = w, slices.Delete(p.worlds, i, i+1)
			break
		}
	}
	if found == nil {
		found = p.newWorld(m)
	}
	found.latest, p.worlds = m, append(p.worlds[max(0, len(p.worlds)+1-keptWorlds):], found)
	return found
}

// extend adds m's new variables to a world, and reports whether m can run in it.
func (p *planner) extend(w *world, m *ir.Module) bool {
	if w.err != nil || w.assembly != moduleAssembly(m) {
		return false
	}
	changed, added := ir.Diff(w.latest, m), map[*symbol]*variable{}
	for _, name := range slices.Concat(changed.Funcs, changed.Globals) {
		was, held := bindingOf(w.latest, name)
		b, holds := bindingOf(m, name)
		if !holds {
			b = was
		}
		s := p.symbols.byBinding[b]
		old, v := w.variables[s], p.variableOf(m, m.Global(name))
		switch {
		case held && was != b, w.exports[s] != (s.exported && m.Func(name) != nil):
			return false
		case v == nil:
			if old != nil && old.rigid() {
				return false
			}
		case v.err != nil, old == nil && (v.rigid() || s.exported):
			return false
		case old == nil:
			added[s] = v
		case old.print != v.print, old.section != v.section:
			return false
		}
	}
	maps.Copy(w.variables, added)
	w.revision += len(added)
	return true
}

// makeRoom fits a symbol's place to one more definition.
func (t *symbolTable) makeRoom(s *symbol, v *variable) {
	align, writable := max(s.align, v.align, usualAlign), s.writable || v.global.Keyword != "constant"
	if s.align > 0 && (align != s.align || writable != s.writable) {
		t.revision++
	}
	s.size, s.align, s.writable = max(s.size, v.size), align, writable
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
		v.size, v.align = int64(layout.Size(g.Elem)), int64(engine.AlignOf(g, layout))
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
	p.symbols.makeRoom(p.symbols.current[g.Name], v)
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
