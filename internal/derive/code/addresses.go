package code

import "weighbridge/internal/ir"

// AddressTaken returns the functions and globals that m, whose bodies are loaded, names other than to call them.
func AddressTaken(m *ir.Module) map[string]bool {
	taken := map[string]bool{}
	for _, g := range m.Globals() {
		if g.Init != nil {
			AddGlobals(taken, g.Init)
		}
	}
	for _, f := range m.Funcs() {
		for _, extra := range f.Extras {
			AddGlobals(taken, extra.Value)
		}
		for in := range f.Instrs() {
			operands := in.Args
			if in.CalleeName() != "" {
				operands = operands[:len(operands)-1]
			}
			for _, operand := range operands {
				AddGlobals(taken, operand)
			}
		}
	}
	return taken
}

// Resolve returns the function that an alias stands for, and any other name as it is.
func Resolve(m *ir.Module, name string) string {
	const mostAliases = 8
	for range mostAliases {
		alias := m.Global(name)
		if alias == nil || alias.Keyword != "alias" || alias.Init == nil {
			break
		}
		alias.Init.Walk(func(c *ir.Const) {
			if c.Kind == ir.GlobalConst {
				name = c.Name
			}
		})
	}
	return name
}

// AddGlobals adds the names that an operand refers to, if it is a constant.
func AddGlobals(names map[string]bool, operand ir.Value) {
	if c, isConst := operand.(*ir.Const); isConst {
		c.Walk(func(c *ir.Const) {
			if c.Kind == ir.GlobalConst {
				names[c.Name] = true
			}
		})
	}
}
