package code

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// This file finds the calls that may return more often than they are made.

// forkers are the functions of the C library that return in two processes. None is marked returns_twice.
var forkers = []string{"fork", "_Fork", "__fork", "forkpty"}

// findForks says of each definition whether it may return in two processes, and under "" whether a
// call through a pointer may. It returns nil if the module never forks.
//
//	define i32 @spawn() {           ; returns twice, as @fork does
//	  %pid = call i32 @fork()
//	  ret i32 %pid
func findForks(m *ir.Module) (map[string]bool, error) {
	found := slices.DeleteFunc(slices.Clone(forkers), func(name string) bool { return m.Func(name) == nil })
	if len(found) == 0 {
		return nil, nil
	}
	if err := m.LoadAll(); err != nil {
		return nil, err
	}
	forks, callers, taken := map[string]bool{"": false}, map[string][]string{}, AddressTaken(m)
	for _, f := range m.Funcs() {
		forks[f.Name] = false
		for in := range f.Instrs() {
			if in.Call != nil {
				callee := Resolve(m, in.CalleeName())
				callers[callee] = append(callers[callee], f.Name)
			}
		}
	}
	for ; len(found) > 0; found = found[1:] {
		if name := found[0]; !forks[name] {
			if forks[name], found = true, append(found, callers[name]...); taken[name] {
				found = append(found, "")
			}
		}
	}
	return forks, nil
}

// Forks reports whether the program may become two processes.
func (e *Exits) Forks() bool { return e != nil && e.forks != nil }

// ReturnsTwice reports whether an instruction of m is a call that may return more often than it is made. e may be nil.
func (e *Exits) ReturnsTwice(m *ir.Module, in *ir.Instr) bool {
	if in.Call == nil {
		return false
	}
	name := in.CalleeName()
	wellKnown := strings.HasSuffix(name, "setjmp") || name == "vfork" || name == "getcontext" || name == "swapcontext" || slices.Contains(forkers, name)
	if wellKnown || Suspends(in) {
		return true
	}
	if e.Forks() {
		name = Resolve(m, name)
		// A function that a pass made may hold any code.
		if forks, known := e.forks[name]; forks || !known && Defines(m, name) {
			return true
		}
	}
	return !in.CallsIntrinsic() && m.CallHas(in, "returns_twice")
}

// ReturnsTwice reports whether an instruction is a call that may return more often than it is made.
func (b *Body) ReturnsTwice(in *ir.Instr) bool {
	if in.Call == nil {
		return false
	}
	if b.repeats == nil {
		b.repeats = make([]bool, len(b.Code))
		for i, in := range b.Code {
			b.repeats[i] = b.exits.ReturnsTwice(b.Module, in)
		}
	}
	return b.repeats[in.Index]
}
