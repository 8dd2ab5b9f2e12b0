package edit

import (
	"slices"

	"weighbridge/internal/ir"
)

// Rewrite describes a value that now has several definitions.
type Rewrite struct {
	// Def returns the value at the end of a block that defines it, and nil for any other
	// block. Uses inside a defining block, other than by phis, are left as they are.
	Def func(*ir.Block) ir.Value
	// Force, if set, accepts the blocks that get a phi even if only one value arrives.
	Force func(*ir.Block) bool
	// Shortcut, if set, returns for a block that defines nothing a dominator that holds the same
	// value, or the block itself. It spares the walk through the blocks between them.
	Shortcut func(*ir.Block) *ir.Block
	// Suffix is added to the value's name to name the phis.
	Suffix string
}

// RewriteUses gives each use of in the definition that reaches it, and returns the phis
// that this needed. Debug records never cause a phi. It costs the size of in's live range.
func (e *Editor) RewriteUses(in *ir.Instr, how Rewrite) []*ir.Instr {
	type use struct {
		user    *ir.Instr
		operand int
		value   *reaching
	}
	r := rewriter{Editor: e, how: how, of: in, at: make(map[*ir.Block]*reaching)}
	var uses, mentions []use
	for _, user := range e.Users(in) {
		for i, arg := range user.Args {
			if arg == ir.Value(in) && (user.Op == ir.OpPhi || how.Def(user.Block) == nil) {
				uses = append(uses, use{user, i, r.explore(useBlock(user, i))})
			}
		}
	}
	for _, watcher := range e.watchers[in] {
		if watcher.Block != nil && how.Def(watcher.Block) == nil {
			mentions = append(mentions, use{user: watcher, value: r.explore(watcher.Block)})
		}
	}
	r.dropTrivialMerges()
	for _, u := range uses {
		if v := r.materialize(u.value); v != ir.Value(in) {
			e.SetArg(u.user, u.operand, v)
		}
	}
	for _, u := range mentions {
		if v := u.value.resolved().value; v == nil {
			if how.Force == nil {
				e.replaceMentions(u.user, in, ir.Poison(in.Typ))
			}
		} else if v != ir.Value(in) {
			e.replaceMentions(u.user, in, v)
		}
	}
	return r.phis
}

// JoinCopies mends the uses of a block's instructions outside it, after another
// block has been given their copies, so that both blocks now define them. shortcut is as in Rewrite.
func (e *Editor) JoinCopies(b, other *ir.Block, copies Mapping, shortcut func(*ir.Block) *ir.Block) {
	inside := func(at *ir.Block) bool { return at == b }
	for _, in := range slices.Clone(b.Instrs) {
		copied, found := copies[in]
		if !found || len(e.watchers[in]) == 0 && !e.UsedOutside(in, inside) {
			continue
		}
		e.RewriteUses(in, Rewrite{Suffix: ".merge", Shortcut: shortcut, Def: func(at *ir.Block) ir.Value {
			switch at {
			case b:
				return in
			case other:
				return copied
			}
			return nil
		}})
	}
}

// reaching is the value at the end of one block: a definition, or a merge of what its predecessors hold.
type reaching struct {
	block  *ir.Block
	value  ir.Value    // nil for a merge that has no phi yet
	inputs []*reaching // of a merge, one for each edge
	same   *reaching   // set once a merge proves to have one input
}

func (v *reaching) resolved() *reaching {
	root := v
	for root.same != nil {
		root = root.same
	}
	for v != root {
		v.same, v = root, v.same
	}
	return root
}

type rewriter struct {
	*Editor
	how    Rewrite
	of     *ir.Instr
	at     map[*ir.Block]*reaching
	defs   []*reaching
	merges []*reaching // inputs come first, where cycles allow
	phis   []*ir.Instr
}

// explore walks back from a block to the definitions that reach it.
func (r *rewriter) explore(from *ir.Block) *reaching {
	var stack []*reaching
	visit := func(b *ir.Block) *reaching {
		if r.how.Shortcut != nil && r.how.Def(b) == nil {
			b = r.how.Shortcut(b)
		}
		v := r.at[b]
		if v != nil {
			return v
		}
		if def := r.how.Def(b); def != nil {
			v = r.definition(def)
		} else if len(r.Preds(b)) == 0 {
			v = r.definition(ir.Poison(r.of.Typ))
		} else {
			v = &reaching{block: b}
			stack = append(stack, v)
		}
		r.at[b] = v
		return v
	}
	start := visit(from)
	for len(stack) > 0 {
		top := stack[len(stack)-1]
		if preds := r.Preds(top.block); len(top.inputs) < len(preds) {
			top.inputs = append(top.inputs, visit(preds[len(top.inputs)]))
		} else {
			stack, r.merges = stack[:len(stack)-1], append(r.merges, top)
		}
	}
	return start
}

func (r *rewriter) definition(value ir.Value) *reaching {
	for _, def := range r.defs {
		if ir.SameValue(def.value, value) {
			return def
		}
	}
	r.defs = append(r.defs, &reaching{value: value})
	return r.defs[len(r.defs)-1]
}

func (r *rewriter) dropTrivialMerges() {
	if r.how.Force != nil {
		r.merges = slices.DeleteFunc(r.merges, func(v *reaching) bool { return r.how.Force(v.block) })
	}
	for before := -1; before != len(r.merges); {
		before = len(r.merges)
		r.merges = slices.DeleteFunc(r.merges, func(v *reaching) bool {
			var only *reaching
			for _, input := range v.inputs {
				if input = input.resolved(); input != v && input != only {
					if only != nil {
						return false
					}
					only = input
				}
			}
			if v.same = only; only == nil {
				v.same = r.definition(ir.Poison(r.of.Typ))
			}
			return true
		})
	}
}

// materialize returns v as an operand, and inserts the phis that it rests on.
func (r *rewriter) materialize(v *reaching) ir.Value {
	var unfilled []*reaching
	operand := func(v *reaching) ir.Value {
		if v = v.resolved(); v.value == nil {
			phi := &ir.Instr{Op: ir.OpPhi, Typ: r.of.Typ, Name: Suffixed(r.of.Name, r.of.Unnamed, r.how.Suffix)}
			r.Insert(v.block, len(v.block.Phis()), phi)
			v.value, r.phis, unfilled = phi, append(r.phis, phi), append(unfilled, v)
		}
		return v.value
	}
	result := operand(v)
	for i := 0; i < len(unfilled); i++ {
		merge := unfilled[i]
		for edge, pred := range r.Preds(merge.block) {
			r.AddIncoming(merge.value.(*ir.Instr), operand(merge.inputs[edge]), pred)
		}
	}
	return result
}
