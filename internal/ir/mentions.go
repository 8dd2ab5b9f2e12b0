package ir

import "strings"

// GlobalsIn calls visit with the name of each global that a piece of IR text refers to.
func GlobalsIn(text string, visit func(name string)) {
	if !strings.Contains(text, "@") {
		return
	}
	rewriteRefs(new(strings.Builder), text, func(ref string) string {
		if ref[0] == '@' {
			visit(Unquote(ref[1:]))
		}
		return ref
	})
}

// GlobalsInMetadata returns the names of the globals that the scope's nodes refer to.
func (s *Scope) GlobalsInMetadata() map[string]bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	names := make(map[string]bool)
	for _, node := range s.nodes {
		GlobalsIn(node.text, func(name string) { names[name] = true })
	}
	return names
}

// EachGlobal calls visit for each reference to a function or a global within a constant.
func (c *Const) EachGlobal(visit func(name string)) {
	c.Walk(func(part *Const) {
		switch part.Kind {
		case GlobalConst, BlockConst:
			visit(part.Name)
		case OtherConst:
			GlobalsIn(part.Text, visit)
		}
	})
}

// EachGlobal does so for an instruction's operands.
func (in *Instr) EachGlobal(visit func(name string)) {
	for _, arg := range in.Args {
		if c, ok := arg.(*Const); ok {
			c.EachGlobal(visit)
		}
	}
	if in.Rare != nil {
		GlobalsIn(in.Form, visit)
	}
}

// EachGlobal does so for a loaded function's header and operands.
func (f *Function) EachGlobal(visit func(name string)) {
	for _, extra := range f.Extras {
		extra.Value.EachGlobal(visit)
	}
	for in := range f.Instrs() {
		in.EachGlobal(visit)
	}
}
