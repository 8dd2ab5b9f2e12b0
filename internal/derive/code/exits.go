package code

import (
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// Exits says which calls may have ended other than by returning: through exit,
// longjmp or an exception. No correct pass changes that, so one Exits serves a whole pipeline.
type Exits struct {
	assumed  bool            // see AssumeReturns
	strict   bool            // see AssumingNothing
	returns  map[string]bool // the definitions that returned whenever they were called
	indirect bool            // so did every call through a pointer
	forks    map[string]bool // see findForks
}

// AssumeReturns returns the Exits under which every call returns, unless it is
// marked noreturn or is an invoke. It is for profiles that come with no program.
func AssumeReturns() *Exits { return &Exits{assumed: true} }

// AssumingReturns is AssumeReturns for the program that e, which may be nil, describes.
func (e *Exits) AssumingReturns() *Exits { return &Exits{assumed: true, forks: e.forking()} }

// AssumingNothing returns the Exits under which a call may fail unless it is marked willreturn and nounwind. e may be nil.
func (e *Exits) AssumingNothing() *Exits { return &Exits{strict: true, forks: e.forking()} }

func (e *Exits) forking() map[string]bool {
	if e == nil {
		return nil
	}
	return e.forks
}

// ByCode returns the Exits that the code of m gives when no count is known.
func ByCode(m *ir.Module) (*Exits, error) {
	forks, err := findForks(m)
	return &Exits{forks: forks}, err
}

// FindExits works out which definitions of m always returned. It loads those that may have run.
func FindExits(m *ir.Module, premises Premises) (*Exits, error) {
	e, err := ByCode(m)
	if err != nil {
		return nil, err
	}
	e.returns, e.indirect = make(map[string]bool), true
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
		b.exits = e
		b.Assume(premises.Of(f.Name))
		for _, in := range b.Code {
			switch {
			case !b.MayRun(in.Block):
			case in.Op == ir.OpResume:
				failing = append(failing, f.Name)
			case in.Call == nil || b.ProvenToReturn(in) || EndsCoroutine(in):
			case fails(in):
				failing = append(failing, f.Name)
			case !markedToReturn(m, in):
				callers[calleeOf(m, in)] = append(callers[calleeOf(m, in)], f.Name)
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
	name, isInvoke := calleeOf(m, call), call.Op == ir.OpInvoke
	family := ir.IntrinsicFamily(name)
	switch {
	case family != "" && (isInvoke || NeverReturns(m, call)), EndsCoroutine(call), family == "guard", family == "deoptimize":
		return true, 0
	case markedToReturn(m, call):
		return false, 0
	case e.isStrict():
		return true, 0
	case family != "":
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

func (e *Exits) isStrict() bool { return e != nil && e.strict }

// calleeOf returns the function that a call of m enters, or "" if it goes through a pointer.
func calleeOf(m *ir.Module, call *ir.Instr) string {
	if runsCoroutine(call.CalleeName()) {
		return ""
	}
	return Resolve(m, call.CalleeName())
}
