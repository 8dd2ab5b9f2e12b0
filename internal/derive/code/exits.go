package code

import (
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// Exits says which calls may have ended other than by returning: through exit,
// longjmp or an exception. No correct pass changes that, so one Exits serves a whole pipeline.
type Exits struct {
	assumed  bool            // see AssumeReturns
	strict   bool            // see AssumeNothing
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
	fails := func(call *ir.Instr) bool {
		fails, _ := e.mayFail(m, call)
		return fails
	}
	for _, f := range m.Funcs() {
		if !f.Defined || !premises.MayRun(f.Name) {
			continue
		}
		if err := f.Load(); err != nil {
			return nil, err
		}
		b := NewBody(m, f)
		b.Assume(premises.Of(f.Name))
		for _, in := range b.Code {
			switch {
			case !b.MayRun(in.Block):
			case in.Op == ir.OpResume:
				failing = append(failing, f.Name)
			case in.Call == nil || b.ProvenToReturn(in):
			case fails(in):
				failing = append(failing, f.Name)
			case !markedToReturn(m, in):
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

// mayFail reports whether a call of m may have ended without returning, and if not, by which rule. e may be nil.
func (e *Exits) mayFail(m *ir.Module, call *ir.Instr) (fails bool, returnsBy rule.Set) {
	name, isInvoke := call.CalleeName(), call.Op == ir.OpInvoke
	switch {
	case call.CallsIntrinsic() && (isInvoke || NeverReturns(m, call)):
		return true, 0
	case markedToReturn(m, call):
		return false, 0
	case e.isStrict():
		return true, 0
	case call.CallsIntrinsic():
		return false, rule.LibraryReturns
	case e != nil && e.returns[name]:
		return false, rule.CalleeReturns
	case NeverReturns(m, call):
		return true, 0
	case e != nil && e.assumed:
		return isInvoke, rule.CallsReturn
	case name == "":
		return e == nil || !e.indirect, rule.CalleeReturns
	}
	callee := m.Func(name)
	return callee == nil || callee.Defined || !LibraryReturns(name), rule.LibraryReturns
}

// AssumeNothing returns the Exits under which a call may fail unless it is marked willreturn and nounwind.
func AssumeNothing() *Exits { return &Exits{strict: true} }

func (e *Exits) isStrict() bool { return e != nil && e.strict }
