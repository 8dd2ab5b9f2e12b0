package compose

import (
	"regexp"

	"weighbridge/internal/ir"
)

// symbolOrString matches strings too, so that an @ inside one is passed over.
var symbolOrString = regexp.MustCompile(`@?"[^"]*"|@[-\w$.]+`)

// WithSuffix returns a copy of m with a suffix on each symbol that it defines.
func WithSuffix(m *ir.Module, suffix string) (*ir.Module, error) {
	return ir.Parse(m.File, symbolOrString.ReplaceAllStringFunc(m.String(), func(token string) string {
		if name := ir.Unquote(token[1:]); token[0] == '@' && defines(m, name) {
			return "@" + ir.Quote(name+suffix)
		}
		return token
	}))
}

func defines(m *ir.Module, name string) bool {
	f, g := m.Func(name), m.Global(name)
	return f != nil && f.Defined || g != nil && g.Init != nil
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
