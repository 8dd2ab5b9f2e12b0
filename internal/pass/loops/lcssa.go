package loops

import (
	"cmp"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
)

// CloseSSA puts a function into loop-closed SSA form: a value that is used
// outside its loop reaches that use through a phi in an exit block.
func CloseSSA(e *edit.Editor) { findLoops(e).closeSSA() }

func (n *nest) closeSSA() {
	var work []*ir.Instr
	for _, b := range n.Blocks() {
		if n.loopOf(b) != nil {
			work = append(work, b.Instrs...)
		}
	}
	soleExits := n.soleExits()
	// A new phi may lie in an outer loop, which it must then leave in the same way.
	for i := 0; i < len(work); i++ {
		work = append(work, n.closeValue(work[i], soleExits)...)
	}
}

// soleExits maps each loop to the one block that it exits to, or to nil if there are several.
func (n *nest) soleExits() map[*loop]*ir.Block {
	exits := make(map[*loop]*ir.Block, len(n.loops))
	for _, b := range n.Blocks() {
		for _, succ := range b.Succs() {
			for l := n.loopOf(b); l != nil && !n.contains(l, succ); l = l.parent {
				if exit, seen := exits[l]; !seen {
					exits[l] = succ
				} else if exit != succ {
					exits[l] = nil
				}
			}
		}
	}
	return exits
}

func (n *nest) closeValue(in *ir.Instr, soleExits map[*loop]*ir.Block) (phis []*ir.Instr) {
	l := n.loopOf(in.Block)
	inside := func(b *ir.Block) bool { return n.contains(l, b) }
	if l == nil || in.Typ.Kind == ir.VoidKind || in.Typ.Equal(ir.Token) || !n.UsedOutside(in, inside) {
		return nil
	}
	return n.RewriteUses(in, edit.Rewrite{
		Suffix: ".lcssa",
		Def: func(b *ir.Block) ir.Value {
			if inside(b) {
				return in
			}
			return nil
		},
		Shortcut: func(b *ir.Block) *ir.Block { return cmp.Or(soleExits[l], b) },
		Force:    func(b *ir.Block) bool { return slices.ContainsFunc(n.Preds(b), inside) },
	})
}
