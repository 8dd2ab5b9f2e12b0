package derive

import "weighbridge/internal/ir"

// Exits says which calls may have ended other than by returning: through exit,
// longjmp or an exception. No correct pass changes that, so one Exits serves a whole pipeline.
type Exits struct {
	assumed  bool
	returns  map[string]bool // the definitions that returned whenever they were called
	indirect bool            // so did every call through a pointer
}

// AssumeReturns returns the Exits under which every call returns, unless it is
// marked noreturn or is an invoke. It is for profiles that come with no program.
func AssumeReturns() *Exits { return &Exits{assumed: true} }

// FindExits works out which definitions of m always returned. It loads those that may have run.
func FindExits(m *ir.Module, premises Premises) (*Exits, error) {
	e := &Exits{returns: make(map[string]bool), indirect: true}
	for _, f := range m.Funcs() {
		if f.Defined {
			e.returns[f.Name] = true
		}
	}
	callers := make(map[string][]string) // of each callee; "" stands for any pointer
	var failing []string
	for _, f := range m.Funcs() {
		if !f.Defined || !premises.mayRun(f.Name) {
			continue
		}
		if err := f.Load(); err != nil {
			return nil, err
		}
		b := newBody(m, f)
		b.assume(premises.Of(f.Name))
		for _, in := range b.instrs {
			switch {
			case !b.mayRun(in.Block):
			case in.Op == ir.OpResume || in.Call != nil && !b.provenToReturn(in) && e.mayFail(m, in):
				failing = append(failing, f.Name)
			case in.Call != nil && !b.provenToReturn(in) && !markedToReturn(m, in):
				callers[in.CalleeName()] = append(callers[in.CalleeName()], f.Name)
			}
		}
	}
	for len(failing) > 0 {
		name := failing[len(failing)-1]
		if failing = failing[:len(failing)-1]; e.returns[name] {
			e.returns[name], e.indirect = false, false
			failing = append(append(failing, callers[name]...), callers[""]...)
			delete(callers, "")
		}
	}
	return e, nil
}

// mayFail reports whether a call of m may have ended without returning. e may be nil.
func (e *Exits) mayFail(m *ir.Module, call *ir.Instr) bool {
	name := call.CalleeName()
	switch {
	case call.CallsIntrinsic():
		return m.CallHas(call, "noreturn") || call.Op == ir.OpInvoke
	case e != nil && e.returns[name], markedToReturn(m, call):
		return false
	case m.CallHas(call, "noreturn"):
		return true
	case e != nil && e.assumed:
		return call.Op == ir.OpInvoke
	case name == "":
		return e == nil || !e.indirect
	}
	callee := m.Func(name)
	return callee == nil || callee.Defined || !libraryReturns(name)
}
