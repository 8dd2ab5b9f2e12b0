package shrink

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/reduce/compose"
)

// change is one way to make a module smaller. It must cope with a draft in
// which other changes have already removed what it refers to.
type change func(*draft)

// draft is a fork of a module while changes are made to it.
type draft struct {
	module *ir.Module
	open   map[*ir.Function]*openFunction // by the original
	last   []func()                       // what must wait until the editors are closed
}

type openFunction struct {
	*edit.Editor
	instrs []*ir.Instr // the copies, by the original's Index
	blocks []*ir.Block
}

// apply returns the module with the changes made, and without the symbols that then go unused.
func (s *subject) apply(changes []change) *ir.Module {
	d := &draft{module: s.Module.Fork(), open: map[*ir.Function]*openFunction{}}
	for _, c := range changes {
		c(d)
	}
	for _, e := range d.open {
		e.RemoveUnreachable()
		d.module.SetFunc(e.Finish().After)
	}
	for _, finish := range d.last {
		finish()
	}
	if s.Fragment {
		compose.KeepReachable(d.module, append(compose.Definitions(d.module), s.loose...)...)
	} else {
		compose.KeepReachable(d.module, "main", "llvm.global_ctors", "llvm.global_dtors")
	}
	return d.module
}

func (d *draft) editor(f *ir.Function) *openFunction {
	if d.open[f] == nil {
		e := edit.New(f, nil)
		d.open[f] = &openFunction{e, slices.Collect(e.Func.Instrs()), slices.Clone(e.Func.Blocks)}
	}
	return d.open[f]
}

// onInstr makes a change of an edit to the copy of an instruction.
func onInstr(original *ir.Instr, do func(e *edit.Editor, in *ir.Instr)) change {
	return func(d *draft) {
		e := d.editor(original.Block.Func)
		if in := e.instrs[original.Index]; in.Block != nil && !edit.Removed(in.Block) {
			do(e.Editor, in)
		}
	}
}

// onBlock makes a change of an edit to the copy of a block.
func onBlock(original *ir.Block, do func(e *edit.Editor, b *ir.Block)) change {
	return func(d *draft) {
		e := d.editor(original.Func)
		if b := e.blocks[original.Index]; !edit.Removed(b) {
			do(e.Editor, b)
		}
	}
}

// onModule makes a change of an edit that comes after those to instructions and blocks.
func onModule(do func(m *ir.Module)) change {
	return func(d *draft) { d.last = append(d.last, func() { do(d.module) }) }
}

// onFunc makes a change of an edit to a copy of a function, if that still exists.
func onFunc(name string, do func(m *ir.Module, f *ir.Function)) change {
	return onModule(func(m *ir.Module) {
		if f := m.Func(name); f != nil {
			f = f.Clone()
			m.SetFunc(f)
			do(m, f)
			f.Renumber()
		}
	})
}

// onGlobal makes a change of an edit to a copy of a global.
func onGlobal(name string, do func(g *ir.Global)) change {
	return onModule(func(m *ir.Module) {
		if g := m.Global(name); g != nil {
			g = g.Clone()
			do(g)
			m.SetGlobal(g)
		}
	})
}

func operandInstrs(in *ir.Instr) (defs []*ir.Instr) {
	for _, arg := range in.Args {
		if def, ok := arg.(*ir.Instr); ok {
			defs = append(defs, def)
		}
	}
	return defs
}

// replace removes an instruction and what only it needed. Its users get another
// value, and are folded if they then can be, so that no site is left with a constant condition.
func replace(e *edit.Editor, in *ir.Instr, with ir.Value) {
	var users []*ir.Instr
	if in.Typ.Kind != ir.VoidKind {
		users = e.Users(in)
		e.ReplaceUses(in, with)
	}
	operands := operandInstrs(in)
	if in.Op == ir.OpInvoke {
		e.FoldTo(in.Block, in.Blocks[0])
	} else {
		e.Remove(in)
	}
	e.RemoveDead(operands...)
	e.Propagate(users...)
}

// setTerminator also folds the phis that are left with one way in.
func setTerminator(e *edit.Editor, b *ir.Block, term *ir.Instr) {
	old := b.Term()
	unused := operandInstrs(old)
	var phis []*ir.Instr
	for _, succ := range edit.Distinct(old.Blocks) {
		for _, phi := range succ.Phis() {
			unused = append(unused, operandInstrs(phi)...)
		}
	}
	e.SetTerminator(b, term)
	for _, left := range e.RemoveOrphans(old.Blocks...) {
		phis = append(phis, left.Phis()...)
	}
	e.Propagate(phis...)
	e.RemoveDead(unused...)
}
