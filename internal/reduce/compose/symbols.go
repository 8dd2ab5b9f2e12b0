package compose

import (
	"strconv"

	"weighbridge/internal/ir"
)

// UnusedName returns a name for a new symbol of m: the stem, with a number if it needs one.
func UnusedName(m *ir.Module, stem string) string {
	name := stem
	for n := 1; m.Func(name) != nil || m.Global(name) != nil; n++ {
		name = stem + strconv.Itoa(n)
	}
	return name
}

// Variable adds a variable to m, or replaces the one of that name, and returns its address.
func Variable(m *ir.Module, name string, value *ir.Const) *ir.Const {
	m.SetGlobal(&ir.Global{Name: name, Keyword: "global", Elem: value.Typ, Init: value, Scope: m.Scope})
	return ir.GlobalRef(m.Scope.PointerTo(value.Typ, 0), name)
}

// Definitions names the functions that m defines.
func Definitions(m *ir.Module) (names []string) {
	for _, f := range m.Funcs() {
		if f.Defined {
			names = append(names, f.Name)
		}
	}
	return names
}

// Declaration returns what can stand for a definition that is left out.
func Declaration(f *ir.Function) *ir.Function {
	declared, linkage := f.Declaration(), f.Linkage()
	declared.Prefix = declared.Prefix.Without(func(word string) bool { return word == linkage })
	declared.Suffix = declared.Attrs().Without(func(word string) bool { return word == "comdat" })
	return declared
}

// KeepReachable removes the symbols of a loaded module that the named ones do not lead to.
func KeepReachable(m *ir.Module, roots ...string) {
	var work []string
	used := map[string]bool{}
	use := func(name string) {
		if !used[name] {
			used[name], work = true, append(work, name)
		}
	}
	useIn := func(k *ir.Const) {
		if k.Kind == ir.GlobalConst || k.Kind == ir.BlockConst {
			use(k.Name)
		}
	}
	for _, name := range roots {
		use(name)
	}
	for ; len(work) > 0; work = work[1:] {
		if f := m.Func(work[0]); f != nil {
			eachConstant(f, useIn)
		} else if g := m.Global(work[0]); g != nil && g.Init != nil {
			g.Init.Walk(useIn)
		}
	}
	for _, f := range m.Funcs() {
		if !used[f.Name] {
			m.RemoveFunc(f.Name)
		}
	}
	for _, g := range m.Globals() {
		if !used[g.Name] {
			m.RemoveGlobal(g.Name)
		}
	}
	m.Compact()
}

// eachConstant calls visit for every constant in a loaded function, and those inside them.
func eachConstant(f *ir.Function, visit func(*ir.Const)) {
	for _, extra := range f.Extras {
		extra.Value.Walk(visit)
	}
	for in := range f.Instrs() {
		for _, arg := range in.Args {
			if k, ok := arg.(*ir.Const); ok {
				k.Walk(visit)
			}
		}
	}
}
