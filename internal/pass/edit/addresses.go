package edit

import (
	"slices"

	"weighbridge/internal/ir"
)

// Addresses holds, for each function, the names of its blocks that a blockaddress refers to.
type Addresses map[string]map[string]bool

// AddressedBlocks finds the blocks of m whose address is taken. The functions must be loaded.
func AddressedBlocks(m *ir.Module) Addresses {
	addressed := make(Addresses)
	note := func(c *ir.Const) {
		if c.Kind == ir.BlockConst {
			if addressed[c.Name] == nil {
				addressed[c.Name] = make(map[string]bool)
			}
			addressed[c.Name][c.Block] = true
		}
	}
	for _, g := range m.Globals() {
		if g.Init != nil {
			g.Init.Walk(note)
		}
	}
	for _, f := range m.Funcs() {
		walkConstants(f, note)
	}
	return addressed
}

func walkConstants(f *ir.Function, visit func(*ir.Const)) {
	for in := range f.Instrs() {
		for _, arg := range in.Args {
			if c, ok := arg.(*ir.Const); ok {
				c.Walk(visit)
			}
		}
	}
}

type blockName struct{ function, block string }

// NameAddressedBlocks returns m, or a fork of it, in which every block whose address is taken
// has a name, and those blocks. A number would change with any edit before the block.
func NameAddressedBlocks(m *ir.Module) (*ir.Module, Addresses) {
	addressed := AddressedBlocks(m)
	fork, names := m.Fork(), make(map[blockName]string)
	for function, blocks := range addressed {
		numbered := func(b *ir.Block) bool { return b.Unnamed && blocks[b.Name] }
		if f := m.Func(function); f != nil && slices.ContainsFunc(f.Blocks, numbered) {
			fork.SetFunc(nameBlocks(f, numbered, names))
		}
	}
	if len(names) == 0 {
		return m, addressed
	}
	for _, g := range m.Globals() {
		if init := renamed(g.Init, names); init != g.Init {
			g = g.Clone()
			g.Init = init
			fork.SetGlobal(g)
		}
	}
	for _, f := range fork.Funcs() {
		mentions := false
		walkConstants(f, func(c *ir.Const) { mentions = mentions || c.Kind == ir.BlockConst })
		if mentions {
			fork.SetFunc(renameOperands(f, names))
		}
	}
	return fork, AddressedBlocks(fork)
}

func nameBlocks(f *ir.Function, which func(*ir.Block) bool, names map[blockName]string) *ir.Function {
	taken := make(map[string]bool)
	for _, p := range f.Params {
		taken[p.Name] = true
	}
	for _, b := range f.Blocks {
		taken[b.Name] = true
		for _, in := range b.Instrs {
			taken[in.Name] = true
		}
	}
	f = f.Clone()
	for _, b := range f.Blocks {
		if which(b) {
			name := "label." + b.Name
			for taken[name] {
				name += "."
			}
			names[blockName{f.Name, b.Name}] = name
			b.Name, b.Unnamed = name, false
		}
	}
	f.Renumber()
	return f
}

func renameOperands(f *ir.Function, names map[blockName]string) *ir.Function {
	f = f.Clone()
	for in := range f.Instrs() {
		in.Remap(func(v ir.Value) ir.Value {
			if c, ok := v.(*ir.Const); ok {
				return renamed(c, names)
			}
			return v
		})
	}
	f.Renumber()
	return f
}

// renamed returns c itself if it mentions none of the blocks.
func renamed(c *ir.Const, names map[blockName]string) *ir.Const {
	if c == nil {
		return nil
	}
	changed, differs := *c, false
	inner := func(part *ir.Const) *ir.Const {
		result := renamed(part, names)
		differs = differs || result != part
		return result
	}
	if name, found := names[blockName{c.Name, c.Block}]; found && c.Kind == ir.BlockConst {
		changed.Block, changed.Text, differs = name, "", true
	}
	changed.Elems = slices.Clone(c.Elems)
	for i, elem := range c.Elems {
		changed.Elems[i] = inner(elem)
	}
	if c.Expr != nil {
		changed.Expr, changed.Text = c.Expr.Clone(), ""
		changed.Expr.Remap(func(v ir.Value) ir.Value { return inner(v.(*ir.Const)) })
	}
	if !differs {
		return c
	}
	return &changed
}
