package inline

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/ir/fold"
)

// symbols knows who refers to each function.
type symbols struct {
	uses      map[string]int
	pinned    map[string]bool     // named in metadata, where a reference cannot be taken out
	comdats   map[string]int      // how many members each has
	callers   map[string][]string // who calls a function with a telling argument; may hold former callers
	bottomUp  []string            // the definitions, callees first
	component map[string]int      // functions that can call each other in a cycle share a number
}

func newSymbols(m *ir.Module) *symbols {
	s := &symbols{
		uses: map[string]int{}, pinned: m.Scope.GlobalsInMetadata(), comdats: map[string]int{},
		callers: map[string][]string{}, component: map[string]int{},
	}
	for _, g := range m.Globals() {
		if g.Init != nil {
			g.Init.EachGlobal(func(name string) { s.uses[name]++ })
		}
		s.comdats[g.Comdat()]++
	}
	var visible, local []*ir.Function
	for _, f := range m.Funcs() {
		s.count(f, 1)
		s.noteCalls(f)
		s.comdats[f.Comdat()]++
		if ir.IsLocal(f.Linkage()) {
			local = append(local, f)
		} else if f.Defined {
			visible = append(visible, f)
		}
	}
	s.order(append(visible, local...))
	return s
}

// order sorts definitions so that each comes after those it calls, and after
// those whose address it takes, since inlining may turn that into a call.
func (s *symbols) order(funcs []*ir.Function) {
	number := make(map[string]int, len(funcs))
	for i, f := range funcs {
		number[f.Name] = i
	}
	calls, refers := make([][]int, len(funcs)), make([][]int, len(funcs))
	for i, f := range funcs {
		var named []int
		for in := range f.Instrs() {
			if callee, found := number[in.CalleeName()]; found && in.Call != nil {
				calls[i] = append(calls[i], callee)
			}
			in.EachGlobal(func(name string) {
				if target, found := number[name]; found {
					named = append(named, target)
				}
			})
		}
		refers[i] = slices.Concat(calls[i], named)
	}
	outer := make([]int, len(funcs))
	for i, members := range cfg.SCCs(refers) {
		for _, v := range members {
			outer[v] = i
		}
	}
	for i, members := range cfg.SCCs(calls) {
		for _, v := range members {
			s.bottomUp, s.component[funcs[v].Name] = append(s.bottomUp, funcs[v].Name), i
		}
	}
	slices.SortStableFunc(s.bottomUp, func(a, b string) int { return outer[number[a]] - outer[number[b]] })
}

// count adds a function's references to the uses, or takes them away.
func (s *symbols) count(f *ir.Function, sign int) {
	f.EachGlobal(func(name string) { s.uses[name] += sign })
	if sign < 0 {
		return
	}
	pin := func(t *ir.Template) {
		for _, v := range t.Values {
			if c, ok := v.(*ir.Const); ok {
				c.EachGlobal(func(name string) { s.pinned[name] = true })
			}
		}
		for _, part := range t.Parts {
			ir.GlobalsIn(part, func(name string) { s.pinned[name] = true })
		}
	}
	for in := range f.Instrs() {
		for _, record := range in.DebugRecords() {
			pin(record)
		}
		for _, arg := range in.Args {
			if t, ok := arg.(*ir.Template); ok {
				pin(t)
			}
		}
	}
}

func (s *symbols) noteCalls(f *ir.Function) {
	for in := range f.Instrs() {
		if name := in.CalleeName(); name != "" && hasTellingArg(in) {
			if known := s.callers[name]; len(known) == 0 || known[len(known)-1] != f.Name {
				s.callers[name] = append(known, f.Name)
			}
		}
	}
}

func hasTellingArg(call *ir.Instr) bool { return slices.ContainsFunc(call.CallArgs(), fold.Narrow) }

// dead reports whether f can be deleted, once it has gained so many uses.
func (s *symbols) dead(f *ir.Function, gained int) bool {
	if s.uses[f.Name]+gained > 0 || s.pinned[f.Name] {
		return false
	}
	switch comdat := f.Comdat(); f.Linkage() {
	case "internal", "private":
		return comdat != f.Name || s.comdats[comdat] == 1
	case "linkonce", "linkonce_odr", "available_externally":
		return comdat == "" || s.comdats[comdat] == 1 // the linker keeps or drops a comdat as a whole
	}
	return false
}

func (s *symbols) remove(f *ir.Function) {
	s.count(f, -1)
	s.comdats[f.Comdat()]--
}
