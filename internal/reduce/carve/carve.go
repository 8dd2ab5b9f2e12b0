// Package carve cuts the code around a site out of a program, and gives it a
// small driver in place of the rest.
//
// It keeps a region of blocks, contracts the others to single branches, and
// turns what came from outside (loads, calls, other blocks' values) into inputs.
// It then searches, on the interpreter, for inputs that run the region. The
// original program is never run, so its size does not matter. The result is a
// guess: the caller must test whether it still shows the finding.
package carve

import (
	"context"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/compose"
)

// Part is a function to keep a piece of.
type Part struct {
	Func   *ir.Function // loaded
	Counts profile.Counts
	Seeds  []*ir.Block // the region grows from these; the first must run
	// Called keeps the calls to the function, and therefore its signature.
	Called bool
}

// Memory says what becomes of loads and stores.
type Memory int

// The ways to treat memory, from the one that gives the smallest code.
const (
	// Inputs makes each load an input.
	Inputs Memory = iota
	// Cells keeps globals and allocas, and gives every other address a variable of its own.
	Cells
	// Arena keeps all addresses too, and lets pointers point into one array. It needs opaque pointers.
	Arena
)

// Options say how much to keep.
type Options struct {
	Blocks int // of each function, beside the seeds
	Memory Memory
	Seed   uint64 // of the search for inputs
}

// Programs returns small programs that hold the same code and differ in their
// drivers, or none if no inputs were found that reach the seeds.
func Programs(ctx context.Context, m *ir.Module, parts []Part, options Options) []*ir.Module {
	if options.Memory == Arena && m.Scope.TypedPointers() {
		return nil
	}
	c := &carver{source: m, out: m.Fork(), options: options, called: map[string]bool{}, addresses: map[string]int64{}, cells: map[string]*ir.Const{}}
	for _, p := range parts {
		c.called[p.Func.Name] = p.Called
	}
	for _, f := range m.Funcs() {
		if f.Defined {
			c.out.RemoveFunc(f.Name)
		}
	}
	var pieces []*piece
	for _, p := range parts {
		pieces = append(pieces, c.cut(p))
	}
	if slices.Contains(pieces, nil) {
		return nil
	}
	c.assemble(pieces)
	return newDriver(c, pieces).programs(ctx)
}

// carver builds the module that the drivers are added to.
type carver struct {
	source, out *ir.Module
	options     Options
	called      map[string]bool
	addresses   map[string]int64     // the numbers that stand for addresses
	cells       map[string]*ir.Const // the variables that stand for memory behind pointers
	usesTape    bool
}

// assemble adds the pieces and removes what they do not mention. It first
// clears the initialisers that would bring the rest of the program back in.
func (c *carver) assemble(pieces []*piece) {
	for _, g := range c.out.Globals() {
		if g.Init != nil && !c.isData(g.Init) {
			g = g.Clone()
			g.Init = ir.Zero(g.Elem)
			c.out.SetGlobal(g)
		}
	}
	for _, named := range c.out.AllNamed() {
		c.out.SetNamed(named.Name, nil)
	}
	var names []string
	for _, p := range pieces {
		c.out.SetFunc(p.f)
		names = append(names, p.f.Name)
	}
	compose.KeepReachable(c.out, names...)
}

// isData reports whether a constant names nothing but variables that the module defines.
func (c *carver) isData(k *ir.Const) bool {
	data := true
	k.Walk(func(k *ir.Const) {
		if k.Kind == ir.GlobalConst {
			g := c.source.Global(k.Name)
			data = data && g != nil && g.Init != nil && (g.Keyword == "global" || g.Keyword == "constant")
		}
		data = data && k.Kind != ir.BlockConst
	})
	return data
}

// fresh returns a name that the source does not use; the same one each time.
func (c *carver) fresh(stem string) string { return compose.UnusedName(c.source, stem) }

// variable returns the address of a new global, which it adds at the first call.
func (c *carver) variable(name string, t *ir.Type) *ir.Const {
	if name = c.fresh(name); c.out.Global(name) == nil {
		return compose.Variable(c.out, name, ir.Zero(t))
	}
	return ir.GlobalRef(c.out.Scope.PointerTo(t, 0), name)
}

// sink returns an instruction that uses v and that no pass may remove or speculate.
func (c *carver) sink(v ir.Value) *ir.Instr {
	store := compose.Store(v, c.variable("sink."+v.Type().String(), v.Type()))
	store.Flags = "volatile"
	return store
}
