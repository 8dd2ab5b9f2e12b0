package derive

import (
	"slices"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

// This file follows the runs of a function that the step deleted, or folded into another.

// originsAcross returns the origins in source of the instructions of another function.
func (d *deriver) originsAcross(source, target *body) (origins []step.Origin, guessed bool) {
	if sameCode(source, target) {
		for i := range target.instrs {
			origins = append(origins, step.Origin{Func: source.Name, Index: int32(i), Same: true})
		}
		return origins, false
	}
	if change, changed := d.changes[target.Name]; changed {
		return d.lineage.Origins(target.Name), change.Origins == nil
	}
	return nil, true
}

// sameCode reports whether two functions differ only in names and metadata.
func sameCode(f, g *body) bool {
	return len(f.Params) == len(g.Params) && slices.EqualFunc(f.instrs, g.instrs, func(x, y *ir.Instr) bool {
		return x.Op == y.Op && x.Pred == y.Pred && x.Typ.Equal(y.Typ) &&
			slices.EqualFunc(x.Blocks, y.Blocks, func(a, b *ir.Block) bool { return a.Index == b.Index }) &&
			slices.EqualFunc(x.Args, y.Args, func(a, b ir.Value) bool {
				switch a := a.(type) {
				case *ir.Instr:
					other, isInstr := b.(*ir.Instr)
					return isInstr && other.Index == a.Index
				case *ir.Param:
					other, isParam := b.(*ir.Param)
					return isParam && other.Index == a.Index
				case *ir.Const:
					return ir.SameValue(a, b) || x.Call != nil && a == x.Callee() && defines(f.module, x.CalleeName()) && defines(g.module, y.CalleeName())
				}
				return true
			})
	})
}

// absorb hands all the runs of one function to another that has its code, and returns their number.
func (d *deriver) absorb(t transfer) (entry linear.Var) {
	d.absorbed[t] = true
	d.account(t.from).related = true
	entry = d.system.Var()
	d.later(func() { d.relateAcross(t, entry) })
	return entry
}

// becameThunk reports whether a function now only calls another that has the code that it had, and if so relates them.
func (d *deriver) becameThunk(before, after *body) bool {
	calls := realCalls(after.Blocks[0])
	if len(after.Blocks) != 1 || len(calls) != 1 || len(after.sites) != 1 || calls[0].CalleeName() == after.Name {
		return false
	}
	t := transfer{before.Name, calls[0].CalleeName()}
	if target := d.after(t.to); target == nil || !sameCode(before, target) || sameCode(before, after) {
		return false
	}
	all := d.absorb(t)
	a, entry := d.account(before.Name), d.system.Var()
	a.parts = append(a.parts, counts{entry})
	d.thunks = append(d.thunks, func() { d.system.Equate(all, append(d.moved[t], entry)...) })
	return true
}

// followDeleted accounts for the runs of a function that has no body after the step.
func (d *deriver) followDeleted(before *body) {
	a := d.account(before.Name)
	declared := d.step.After.Func(before.Name) != nil
	if !declared && a.uses == nil && a.lost == nil || slices.ContainsFunc(d.transfers, func(t transfer) bool { return t.from == a.name }) {
		if twin := d.twinOf(before); twin != "" {
			t := transfer{a.name, twin}
			if _, found := d.entries[t]; found {
				// Calls through its address went the same way.
				d.moved[t] = append(d.moved[t], d.system.Var())
			} else {
				d.absorb(t)
			}
			return
		}
	}
	if a.uses == nil || !ir.IsLocal(before.Linkage()) || d.guessing {
		d.lose(a.name, d.system.Var(), declared || d.guessing)
	}
	if declared {
		d.allowCallbacks(before)
	}
}

// allowCallbacks allows for the copy in a library that runs in a function's stead: it may call what this one called, or its own copies.
func (d *deriver) allowCallbacks(before *body) {
	for _, in := range before.instrs {
		if callee := d.step.After.Func(in.CalleeName()); callee != nil && !ir.IsLocal(callee.Linkage()) && before.mayRun(in.Block) {
			d.gain(callee.Name, d.system.Var(), false)
		}
	}
}

// twinOf returns a function after the step that has the code of one before it, or "".
func (d *deriver) twinOf(before *body) string {
	for _, t := range d.transfers {
		if t.from == before.Name {
			if target := d.after(t.to); target != nil && sameCode(before, target) {
				return t.to
			}
			return ""
		}
	}
	if alias := d.step.After.Global(before.Name); alias != nil && alias.Init != nil && defines(d.step.After, alias.Init.Name) {
		return alias.Init.Name
	}
	if before.known.At(0).Low == 0 {
		return ""
	}
	for _, f := range d.step.After.Funcs() {
		if f.Defined && len(f.Params) == len(before.Params) && f.Result.Equal(before.Result) && f.Load() == nil &&
			f.NumInstrs() == len(before.instrs) && sameCode(before, d.after(f.Name)) {
			return f.Name
		}
	}
	return ""
}

// followConstructors allows for constructors that the step ran itself.
func (d *deriver) followConstructors() {
	for _, list := range []string{"llvm.global_ctors", "llvm.global_dtors"} {
		before, after := d.step.Before.Global(list), d.step.After.Global(list)
		if before == after || before == nil || before.Init == nil {
			continue
		}
		var left []string
		if after != nil && after.Init != nil {
			after.Init.Walk(func(c *ir.Const) { left = append(left, c.Name) })
		}
		before.Init.Walk(func(c *ir.Const) {
			if c.Kind == ir.GlobalConst && !slices.Contains(left, c.Name) {
				d.lose(c.Name, d.system.Var(), true)
			}
		})
	}
}
