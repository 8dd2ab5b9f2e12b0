package thread

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/profile"
)

// unfoldIncomingSelect looks for a select that feeds a phi of b and of whose arms at least
// one settles b's branch. It makes the select a branch, so that each arm is a way in of its own.
func (t *threader) unfoldIncomingSelect(b *ir.Block) bool {
	for _, phi := range b.Phis() {
		for i, pred := range phi.Blocks {
			choice, ok := phi.Args[i].(*ir.Instr)
			if !ok || !isScalarSelect(choice) || choice.Block != pred || !edit.IsJump(pred.Term()) || len(t.Users(choice)) != 1 {
				continue
			}
			var targets [2]*ir.Block
			for arm := range targets {
				a := t.arrive(pred, b)
				a.assume(choice.Args[0], arm == 0, 0)
				a.learn(phi, a.carried(choice.Args[1+arm], phi, 0))
				targets[arm] = a.successor(b.Term())
			}
			if targets[0] != targets[1] && t.mayCopy(b, len(b.Instrs)-1) {
				t.unfoldIntoEdges(choice, phi, i)
				return true
			}
		}
	}
	return false
}

func isScalarSelect(in *ir.Instr) bool {
	kind, _ := profile.SiteOf(in)
	return kind == profile.Select
}

// unfoldIntoEdges ends the select's block with a branch on its condition; both edges lead to the phi.
func (t *threader) unfoldIntoEdges(choice, phi *ir.Instr, operand int) {
	pred, b := choice.Block, phi.Block
	detour := t.NewBlock("select.unfold", pred)
	jump := edit.Jump(b)
	jump.Meta = edit.LocationOf(pred.Term())
	t.Append(detour, jump)
	for _, other := range b.Phis() {
		if other == phi {
			t.AddIncoming(phi, choice.Args[1], detour)
		} else {
			t.AddIncoming(other, other.Incoming(pred), detour)
		}
	}
	t.SetArg(phi, operand, choice.Args[2])
	// Poison that b would branch on is undefined behaviour already, unless a call keeps b from getting that far.
	reachesBranch := !slices.ContainsFunc(b.Instrs, func(in *ir.Instr) bool { return in.Call != nil && !edit.IsAnnotation(in) })
	t.branchLike(choice, detour, b, !reachesBranch || !poisons(phi, b.Term().Args[0], maxDepth))
}

// poisons reports whether v is poison whenever the phi is.
func poisons(phi *ir.Instr, v ir.Value, depth int) bool {
	in, ok := v.(*ir.Instr)
	if !ok || in == phi || depth == 0 {
		return in == phi
	}
	return in.Block == phi.Block && (in.Op == ir.OpICmp || in.Op.IsBinary() || in.Op.IsCast()) &&
		slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return poisons(phi, arg, depth-1) })
}

// branchLike replaces a select, and the jump that ends its block, by a branch with the select's condition and claim.
func (t *threader) branchLike(choice *ir.Instr, yes, no *ir.Block, freeze bool) {
	b, condition := choice.Block, choice.Args[0]
	if freeze { // a select may test poison, but a branch may not
		frozen := &ir.Instr{Op: ir.OpFreeze, Typ: ir.I1, Name: "cond.fr", Args: []ir.Value{condition}, Meta: edit.LocationOf(choice)}
		t.Insert(b, len(b.Instrs)-1, frozen)
		condition = frozen
	}
	branch := &ir.Instr{Op: ir.OpBr, Typ: ir.Void, Args: []ir.Value{condition}, Blocks: []*ir.Block{yes, no}, Meta: edit.LocationOf(choice)}
	for _, kind := range []string{"prof", "unpredictable"} {
		branch.Meta = branch.Meta.With(kind, choice.Meta.Get(kind))
	}
	t.SetTerminator(b, branch)
	t.Inherit(branch, choice)
	t.SetArms(branch, slices.Clone(t.Arms(choice))...)
	t.SetCount(yes, t.Arms(branch)[0])
	t.Remove(choice)
}

// unfoldOwnSelect makes a select of b a branch, if some way into b settles its condition and could then be threaded.
func (t *threader) unfoldOwnSelect(b *ir.Block, ways []*ir.Block) bool {
	phis := len(b.Phis())
	if phis == 0 || len(ways) < 2 || t.headers[b] {
		return false
	}
	for at := phis; at < min(len(b.Instrs), phis+maxScan); at++ {
		choice := b.Instrs[at]
		// A select of truth values is a logical and or or, which is cheaper as it is.
		if !isScalarSelect(choice) || choice.Typ.IsInt(1) || !t.mayCopy(b, at) {
			continue
		}
		if slices.ContainsFunc(ways, func(pred *ir.Block) bool {
			return mayLeave(pred, b) && ir.AsInt(t.arrive(pred, b).value(choice.Args[0], 0)) != nil
		}) {
			t.unfoldIntoDiamond(choice, at)
			return true
		}
	}
	return false
}

func (t *threader) unfoldIntoDiamond(choice *ir.Instr, at int) {
	b := choice.Block
	rest := t.SplitBlock(b, at+1, edit.Suffixed(b.Name, b.Unnamed, ".rest"))
	detour := t.NewBlock("select.unfold", b)
	t.Append(detour, edit.Jump(rest))
	phi := &ir.Instr{
		Op: ir.OpPhi, Typ: choice.Typ, Flags: choice.Flags, Name: choice.Name, Unnamed: choice.Unnamed,
		Args: slices.Clone(choice.Args[1:]), Blocks: []*ir.Block{detour, b},
	}
	t.Insert(rest, 0, phi)
	t.ReplaceUses(choice, phi)
	t.branchLike(choice, detour, rest, true)
}
