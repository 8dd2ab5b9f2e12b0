package compose

import (
	"regexp"
	"slices"

	"weighbridge/internal/ir"
)

// symbolOrString matches strings too, so that an @ inside one is passed over.
var symbolOrString = regexp.MustCompile(`@?"[^"]*"|@[-\w$.]+`)

// Renamed returns a loaded copy of m in which some symbols have other names.
func Renamed(m *ir.Module, names map[string]string) (*ir.Module, error) {
	renamed, err := rename(m, func(name string) string { return names[name] })
	if err != nil {
		return nil, err
	}
	return renamed, renamed.LoadAll()
}

// WithSuffix returns a copy of m with a suffix on each symbol that it defines.
func WithSuffix(m *ir.Module, suffix string) (*ir.Module, error) {
	return rename(m, func(name string) string {
		if defines(m, name) {
			return name + suffix
		}
		return ""
	})
}

func rename(m *ir.Module, newName func(string) string) (*ir.Module, error) {
	return ir.Parse(m.File, symbolOrString.ReplaceAllStringFunc(m.String(), func(token string) string {
		if token[0] != '@' {
			return token
		}
		if name := newName(ir.Unquote(token[1:])); name != "" {
			return "@" + ir.Quote(name)
		}
		return token
	}))
}

func defines(m *ir.Module, name string) bool {
	f, g := m.Func(name), m.Global(name)
	return f != nil && f.Defined || g != nil && g.Init != nil
}

// Fits reports whether m would mean the same if it were linked into another module.
func Fits(into, m *ir.Module) bool {
	if m.Triple != into.Triple || m.DataLayout != into.DataLayout || len(m.AllNamed()) != len(into.AllNamed()) {
		return false
	}
	return !slices.ContainsFunc(m.Funcs(), func(f *ir.Function) bool {
		other := into.Func(f.Name)
		return other != nil && (!other.Type().Equal(f.Type()) || other.Attrs() != f.Attrs())
	})
}

// Link adds the symbols of m to another module, which must define none of them.
func Link(into, m *ir.Module) {
	for _, f := range m.Funcs() {
		into.SetFunc(f)
	}
	for _, g := range m.Globals() {
		into.SetGlobal(g)
	}
}
