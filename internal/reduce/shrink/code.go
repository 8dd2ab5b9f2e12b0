package shrink

import (
	"iter"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/compose"
)

// The moves in this file change the bodies of functions.

func (s *subject) instrs() iter.Seq[*ir.Instr] {
	return func(yield func(*ir.Instr) bool) {
		for _, f := range s.Module.Funcs() {
			for in := range f.Instrs() {
				if !yield(in) {
					return
				}
			}
		}
	}
}

// sites yields the sites other than entries, with their counts.
func (s *subject) sites() iter.Seq2[*ir.Instr, []uint64] {
	return func(yield func(*ir.Instr, []uint64) bool) {
		for _, f := range s.Module.Funcs() {
			if !f.Defined {
				continue
			}
			for _, site := range profile.Sites(f)[1:] {
				if !yield(site.Instr, s.Counts[f.Name].Of(site)) {
					return
				}
			}
		}
	}
}

// takeArm makes a site always take one arm.
func takeArm(site *ir.Instr, arm int) change {
	if site.Op == ir.OpSelect {
		return onInstr(site, func(e *edit.Editor, in *ir.Instr) { replace(e, in, in.Args[1+arm]) })
	}
	return onInstr(site, func(e *edit.Editor, in *ir.Instr) { setTerminator(e, in.Block, edit.Jump(in.Blocks[arm])) })
}

func hottest(counts []uint64) int { return slices.Index(counts, slices.Max(counts)) }

// dropColdArms leaves what the program does as it is.
func dropColdArms(s *subject) (changes []change) {
	for site, counts := range s.sites() {
		if len(counts) > 0 && profile.Sum(counts) == slices.Max(counts) {
			changes = append(changes, takeArm(site, hottest(counts)))
		}
	}
	return changes
}

// takeHotArms makes sites that went several ways take their hottest.
func takeHotArms(s *subject) (changes []change) {
	for site, counts := range s.sites() {
		if len(counts) > 0 && profile.Sum(counts) > slices.Max(counts) {
			changes = append(changes, takeArm(site, hottest(counts)))
		}
	}
	return changes
}

// takeOtherArms is what removes loops, whose hottest arm never ends.
func takeOtherArms(s *subject) (changes []change) {
	for site, counts := range s.sites() {
		for arm := range min(len(counts), maxArmsTried) {
			if arm != hottest(counts) {
				changes = append(changes, takeArm(site, arm))
			}
		}
	}
	return changes
}

const maxArmsTried = 6

func dropCases(s *subject) (changes []change) {
	for site := range s.sites() {
		if site.Op != ir.OpSwitch {
			continue
		}
		for _, value := range site.Args[1:] {
			changes = append(changes, onBlock(site.Block, func(e *edit.Editor, b *ir.Block) {
				if at := slices.Index(b.Term().Args, value); b.Term().Op == ir.OpSwitch && at > 0 {
					term := b.Term().Clone()
					term.Args, term.Blocks, term.Meta = slices.Delete(term.Args, at, at+1), slices.Delete(term.Blocks, at, at+1), nil
					setTerminator(e, b, term)
				}
			}))
		}
	}
	return changes
}

// returnEarly makes a block return, or return zero.
func returnEarly(s *subject) (changes []change) {
	for in := range s.instrs() {
		if in.Op == ir.OpBr || in.Op == ir.OpSwitch || in.Op == ir.OpRet && len(operandInstrs(in)) > 0 {
			changes = append(changes, onInstr(in, func(e *edit.Editor, in *ir.Instr) { setTerminator(e, in.Block, compose.Return(e.Func.Result)) }))
		}
	}
	return changes
}

// byLastValue replaces the chosen instructions by the value that each last had.
func byLastValue(chosen func(*ir.Instr) bool) move {
	return func(s *subject) (changes []change) {
		for in := range s.instrs() {
			if !chosen(in) || in.Op.IsPad() || in.Op.IsTerminator() && in.Op != ir.OpInvoke {
				continue
			}
			var value ir.Value
			if in.Typ.Kind != ir.VoidKind {
				value = s.lastValue(in)
			}
			changes = append(changes, onInstr(in, func(e *edit.Editor, in *ir.Instr) { replace(e, in, value) }))
		}
		return changes
	}
}

func isCall(in *ir.Instr) bool { return in.Call != nil }

func isEffect(in *ir.Instr) bool { return in.Call == nil && in.Typ.Kind == ir.VoidKind }

func isValue(in *ir.Instr) bool { return in.Call == nil && in.Typ.Kind != ir.VoidKind }

// byOperand replaces instructions by one of their operands, or by a parameter.
func byOperand(s *subject) (changes []change) {
	for in := range s.instrs() {
		if in.Op.IsTerminator() || in.Op == ir.OpSelect {
			continue
		}
		for i, arg := range in.Args[:min(len(in.Args), 3)] {
			if arg.Type().Equal(in.Typ) && arg != ir.Value(in) {
				changes = append(changes, onInstr(in, func(e *edit.Editor, in *ir.Instr) {
					if i < len(in.Args) && in.Args[i] != ir.Value(in) {
						replace(e, in, in.Args[i])
					}
				}))
			}
		}
		if i := slices.IndexFunc(in.Block.Func.Params, func(p *ir.Param) bool { return p.Typ.Equal(in.Typ) }); i >= 0 {
			changes = append(changes, onInstr(in, func(e *edit.Editor, in *ir.Instr) { replace(e, in, e.Func.Params[i]) }))
		}
	}
	return changes
}

// intoPhi replaces an operation on a phi of constants by a phi of its results.
func intoPhi(s *subject) (changes []change) {
	for in := range s.instrs() {
		if operands := operandInstrs(in); !edit.IsPure(in) || in.Op == ir.OpPhi || len(operands) != 1 || operands[0].Op != ir.OpPhi {
			continue
		}
		changes = append(changes, onInstr(in, func(e *edit.Editor, in *ir.Instr) {
			at := slices.IndexFunc(in.Args, isLocal)
			if at < 0 {
				return
			}
			old, ok := in.Args[at].(*ir.Instr)
			if !ok || old.Op != ir.OpPhi {
				return
			}
			phi := &ir.Instr{Op: ir.OpPhi, Name: in.Name, Unnamed: in.Unnamed, Typ: in.Typ, Blocks: slices.Clone(old.Blocks)}
			for _, incoming := range old.Args {
				args := slices.Clone(in.Args)
				args[at] = incoming
				result, isConstant := fold.SimplifyWith(in, args).(*ir.Const)
				if !isConstant {
					return
				}
				phi.Args = append(phi.Args, result)
			}
			e.Insert(old.Block, 0, phi)
			replace(e, in, phi)
		}))
	}
	return changes
}

// storeOperand stores what a value was computed from, which may have another type.
func storeOperand(s *subject) (changes []change) {
	for in := range s.instrs() {
		if in.Op != ir.OpStore || s.Module.Scope.TypedPointers() {
			continue
		}
		changes = append(changes, onInstr(in, func(e *edit.Editor, in *ir.Instr) {
			if stored, ok := in.Args[0].(*ir.Instr); ok && edit.IsPure(stored) && stored.Op != ir.OpPhi {
				e.SetArg(in, 0, stored.Args[0])
				e.RemoveDead(stored)
			}
		}))
	}
	return changes
}

// byVariable replaces a computation by a load of its last value, which no function pass can fold.
func byVariable(s *subject) (changes []change) {
	for in := range s.instrs() {
		if in.Typ.Kind != ir.IntKind || in.Op == ir.OpPhi || in.Op.IsTerminator() || len(operandInstrs(in)) == 0 && in.Call == nil {
			continue
		}
		value := s.lastValue(in)
		changes = append(changes, func(d *draft) {
			onInstr(in, func(e *edit.Editor, in *ir.Instr) {
				load := loadOfNew(d.module, value)
				load.Name, load.Unnamed = in.Name, in.Unnamed
				e.Insert(in.Block, slices.Index(in.Block.Instrs, in), load)
				replace(e, in, load)
			})(d)
		})
	}
	return changes
}

// loadOfNew adds a variable to m, and returns an instruction that loads it.
func loadOfNew(m *ir.Module, value *ir.Const) *ir.Instr {
	return loadOfNamed(m, compose.UnusedName(m, "in"), value)
}

func loadOfNamed(m *ir.Module, name string, value *ir.Const) *ir.Instr {
	return &ir.Instr{Op: ir.OpLoad, Typ: value.Typ, Args: []ir.Value{compose.Variable(m, name, value)}}
}

// tidyBlocks merges and bypasses blocks.
func tidyBlocks(s *subject) (changes []change) {
	for in := range s.instrs() {
		if !edit.IsJump(in) {
			continue
		}
		changes = append(changes, onInstr(in, func(e *edit.Editor, in *ir.Instr) {
			if b := in.Block; !e.MergeIntoPred(in.Blocks[0]) && b != e.Entry() && len(b.Instrs) == 1 {
				e.Bypass(b)
			}
		}))
	}
	return changes
}

// tidyFunctions folds and removes all that can be in a function.
func tidyFunctions(s *subject) (changes []change) {
	for _, f := range s.Module.Funcs() {
		if f.Defined {
			changes = append(changes, func(d *draft) { d.editor(f).Tidy() })
		}
	}
	return changes
}

// plainOperands puts small constants in place of operands, and a variable in place of an address within it.
func plainOperands(s *subject) (changes []change) {
	for in := range s.instrs() {
		args := in.Args
		if in.Call != nil {
			args = in.CallArgs()
		} else if _, arms := profile.SiteOf(in); arms > 0 && in.Op != ir.OpSelect {
			continue
		}
		for i, arg := range args {
			if in.Op == ir.OpSelect && i == 0 {
				continue
			}
			for _, plain := range plainer(arg, in) {
				changes = append(changes, onInstr(in, func(e *edit.Editor, in *ir.Instr) {
					if i < len(in.Args) {
						old := operandInstrs(in)
						e.SetArg(in, i, plain)
						e.RemoveDead(old...)
					}
				}))
			}
		}
	}
	return changes
}

func plainer(arg ir.Value, user *ir.Instr) []*ir.Const {
	t := arg.Type()
	k, isConstant := arg.(*ir.Const)
	switch {
	case !isConstant && (user.Op == ir.OpPhi || user.Op == ir.OpSelect || edit.HasEffect(user)) && t.Kind != ir.OtherKind:
		return []*ir.Const{ir.Zero(t)}
	case !isConstant:
		return nil
	case k.Kind == ir.IntConst && (k.Signed() < -9 || k.Signed() > 9):
		return []*ir.Const{ir.NewInt(t, 1), ir.NewInt(t, 3)}
	case k.Kind == ir.ExprConst && k.Expr.Args[0].Type().Equal(t):
		return []*ir.Const{k.Expr.Args[0].(*ir.Const)}
	case k.Kind == ir.ExprConst || k.Kind == ir.UndefConst || k.Kind == ir.PoisonConst || k.Kind == ir.GlobalConst && user.Op != ir.OpLoad:
		return []*ir.Const{ir.Zero(t)}
	}
	return nil
}
