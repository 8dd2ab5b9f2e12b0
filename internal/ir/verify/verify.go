// Package verify tells whether a module is well formed.
//
// It checks what the rest of weighbridge relies on: control flow, SSA form,
// types, symbols and profile metadata. It never rejects what LLVM accepts, and
// lets pass what it does not know, so it accepts some modules that LLVM rejects.
package verify

import (
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// Fault is one way in which a module is malformed.
type Fault struct {
	File    string
	Line    int    // 0 if the code was not read from text
	Symbol  string // the function or global
	Block   string // empty outside a body
	Message string
	Instr   string // the instruction at fault, as it prints; may be empty
}

func (f Fault) String() string {
	var s strings.Builder
	switch {
	case f.File != "" && f.Line > 0:
		fmt.Fprintf(&s, "%s:%d: ", f.File, f.Line)
	case f.File != "":
		s.WriteString(f.File + ": ")
	}
	s.WriteString("in @" + ir.Quote(f.Symbol))
	if f.Block != "" {
		s.WriteString(", block " + f.Block)
	}
	s.WriteString(": " + f.Message)
	if f.Instr != "" {
		s.WriteString("\n  " + f.Instr)
	}
	return s.String()
}

// Faults is the error for a malformed module. It holds every fault, in the module's order.
type Faults []Fault

const faultsShown = 20

func (faults Faults) Error() string {
	var lines []string
	for _, fault := range faults[:min(len(faults), faultsShown)] {
		lines = append(lines, fault.String())
	}
	if more := len(faults) - faultsShown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

func (faults Faults) asError() error {
	if len(faults) == 0 {
		return nil
	}
	return faults
}

// Module loads and checks all of m. The error is a syntax error or [Faults].
func Module(m *ir.Module) error {
	if err := m.LoadAll(); err != nil {
		return err
	}
	symbols := &symbols{module: m}
	found := ir.EachFunc(m.Funcs(), func(f *ir.Function) Faults { return checkFunction(symbols, f) })
	return append(checkGlobals(symbols), slices.Concat(found...)...).asError()
}

// Function loads and checks f, whose globals are those of m. The error is a syntax error or [Faults].
func Function(m *ir.Module, f *ir.Function) error {
	if err := f.Load(); err != nil {
		return err
	}
	return checkFunction(&symbols{module: m}, f).asError()
}

// checker gathers the faults of one function.
type checker struct {
	symbols *symbols
	f       *ir.Function
	faults  Faults
	quiet   bool // the function is too broken for its instructions to be printed
}

func checkFunction(symbols *symbols, f *ir.Function) Faults {
	c := &checker{symbols: symbols, f: f}
	c.header()
	if f.Defined && c.structure() {
		c.controlFlow()
		for in := range f.Instrs() {
			c.constants(in)
			c.weights(in)
			if !slices.ContainsFunc(in.Args, hasUnknownType) {
				c.types(in)
			}
		}
	}
	slices.SortStableFunc(c.faults, func(a, b Fault) int { return a.Line - b.Line })
	return c.faults
}

// fail records a fault of the function as a whole.
func (c *checker) fail(format string, args ...any) {
	c.faults = append(c.faults, Fault{
		File: c.symbols.module.File, Line: c.f.Line(nil), Symbol: c.f.Name, Message: fmt.Sprintf(format, args...),
	})
}

// failIn records a fault of a block.
func (c *checker) failIn(b *ir.Block, format string, args ...any) {
	c.fail(format, args...)
	c.faults[len(c.faults)-1].Block = b.Ref()
}

// failAt records a fault of an instruction.
func (c *checker) failAt(in *ir.Instr, format string, args ...any) {
	const widest = 160
	c.failIn(in.Block, format, args...)
	fault := &c.faults[len(c.faults)-1]
	fault.Line = c.f.Line(in)
	// Printing is linear in the operands, and a huge switch can have a fault in each.
	if !c.quiet && len(c.faults) <= faultsShown {
		fault.Instr, _, _ = strings.Cut(strings.TrimSpace(in.String()), "\n")
		if len(fault.Instr) > widest {
			fault.Instr = strings.ToValidUTF8(fault.Instr[:widest], "") + " ..."
		}
	}
}
