package code

import (
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Guard is an arm that keeps the runs with one value away from a call.
type Guard struct {
	Site    *ir.Instr
	Arm     int
	Against *ir.Const // a function, or a length
}

// Guards returns the arms that test a call's target or length right before it, nearest first.
//
//	      %is = icmp eq ptr %p, @f
//	      br i1 %is, label %direct, label %rest    ; its first arm
//	rest: call void %p()
func (b *Body) Guards(call *ir.Instr, kind profile.ValueKind) (guards []Guard) {
	subject := profile.Subject(call, kind)
	if subject == nil || call.Call == nil || !b.CFG().Reachable(call.Block) {
		return nil
	}
	for block := call.Block; len(b.CFG().Preds(block)) == 1; {
		term := b.CFG().Preds(block)[0].Term()
		found := guardsIn(term, block, subject)
		if found == nil {
			break
		}
		guards, block = append(guards, found...), term.Block
	}
	return guards
}

func guardsIn(term *ir.Instr, rest *ir.Block, subject ir.Value) (guards []Guard) {
	if term.Op == ir.OpSwitch && term.Args[0] == subject && term.Blocks[0] == rest {
		for arm := 1; arm < len(term.Blocks); arm++ {
			if length := ir.AsInt(term.Args[arm]); length != nil {
				guards = append(guards, Guard{term, arm, length})
			}
		}
		return guards
	}
	if term.Op != ir.OpBr || len(term.Blocks) != 2 {
		return nil
	}
	test, isInstr := term.Args[0].(*ir.Instr)
	if !isInstr || test.Op != ir.OpICmp || test.Pred != ir.EQ && test.Pred != ir.NE || test.Args[0] != subject {
		return nil
	}
	equal := 0
	if test.Pred == ir.NE {
		equal = 1
	}
	against, isConst := test.Args[1].(*ir.Const)
	if !isConst || against.Kind != ir.GlobalConst && against.Kind != ir.IntConst || term.Blocks[equal] == rest {
		return nil
	}
	return []Guard{{term, equal, against}}
}

// ValuesOf returns the values under which the runs with a constant for target or length may be counted,
// and whether all the runs with the first of them have that constant. It returns none for other operands.
func ValuesOf(m *ir.Module, operand ir.Value) (values []uint64, only bool) {
	c, isConst := operand.(*ir.Const)
	switch {
	case !isConst:
		return nil, false
	case c.Kind == ir.IntConst:
		return []uint64{profile.SizeRange(c.Bits)}, profile.IsExactSize(c.Bits)
	case c.Kind != ir.GlobalConst:
		return nil, false
	}
	name := profile.Aliasee(m, c.Name)
	if profile.DefinesSymbol(m, name) && m.Func(name) != nil {
		return []uint64{profile.GUID(name)}, true
	}
	return []uint64{profile.GUID(name), profile.Outside}, m.Func(name) != nil
}
