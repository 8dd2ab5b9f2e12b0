package derive

import "weighbridge/internal/ir"

// MayFail reports whether, going by attributes alone, a call of m may end without returning.
func MayFail(m *ir.Module, call *ir.Instr) bool { return (*Exits)(nil).mayFail(m, call) }

// NeverReturns reports whether a call of m is marked as one that does not return.
func NeverReturns(m *ir.Module, call *ir.Instr) bool { return hasAttr(m, call, "noreturn") }

// ReturnsTwice reports whether an instruction is a call that may return more often than it is made.
func ReturnsTwice(in *ir.Instr) bool { return returnsTwice(in) }
