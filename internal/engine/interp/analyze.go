package interp

import (
	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// maxFoldDepth bounds the chains of instructions that are folded into their users.
const maxFoldDepth = 4

// fact is what lowering knows about one instruction.
type fact struct {
	reg        reg   // of its result
	alias      reg   // of a variable that holds the result for now; zero if none does
	counter    int32 // of its first arm, if it is a site
	uses       int32
	lastUse    int32 // the Index at which the result is last read, if it stays in its block
	depth      uint8 // of the chain of folded instructions that use it
	leaves     bool  // the result is used outside its block
	notAddress bool  // it has a use other than as the address of a load, store or getelementptr
	notIndex   bool  // it has a use other than as an index of a scalar getelementptr
	escapes    bool  // it has a use other than to load or store a whole alloca
	folded     bool  // its users compute it
	variable   bool  // an alloca that lives in its register
}

// analyze gives out registers and counters, and decides what to fold.
func (l *lowerer) analyze() {
	l.code.slots = 1
	for _, b := range l.source.Blocks {
		for _, in := range b.Instrs {
			if _, arms := profile.SiteOf(in); arms > 0 {
				l.facts[in.Index].counter = int32(l.code.slots)
				l.code.slots += arms
			}
			l.code.readsAddress = l.code.readsAddress || engine.ReadsAddress(in)
			for i, arg := range in.Args {
				if def, ok := arg.(*ir.Instr); ok {
					l.noteUse(def, in, i)
				}
			}
		}
	}
	if !l.strict {
		l.findVariables()
	}
	for _, b := range l.source.Blocks {
		for i := len(b.Instrs) - 1; i >= 0; i-- {
			in := b.Instrs[i]
			if f := &l.facts[in.Index]; !l.strict && l.canFold(in, f) {
				l.fold(in, f)
			} else if !f.variable {
				f.reg = l.registersFor(in.Typ)
			}
		}
	}
}

func (l *lowerer) noteUse(def, user *ir.Instr, position int) {
	f := &l.facts[def.Index]
	reader := user
	if user.Op == ir.OpPhi {
		reader = user.Blocks[position].Term()
	}
	f.uses++
	f.lastUse = max(f.lastUse, int32(reader.Index))
	f.leaves = f.leaves || reader.Block != def.Block || reader.Index <= def.Index
	f.notIndex = f.notIndex || user.Op != ir.OpGEP || position == 0 || !isWord(user.Typ)
	var accessed *ir.Type
	switch {
	case user.Op == ir.OpLoad:
		accessed = user.Typ
	case user.Op == ir.OpStore && position == 1:
		accessed = user.Args[0].Type()
	case user.Op != ir.OpGEP || position > 0 || !isWord(user.Typ):
		f.notAddress = true
	}
	if def.Op == ir.OpAlloca && (accessed == nil || widthOf(accessed) != widthOf(def.Elem)) && !isMarker(user.CalleeName()) {
		f.escapes = true
	}
}

// findVariables moves to registers the scalar allocas whose address is never taken.
// They start as 0, so that reading one too early gives the same in every version.
func (l *lowerer) findVariables() {
	first := l.next
	for _, in := range l.source.Blocks[0].Instrs {
		if f := &l.facts[in.Index]; in.Op == ir.OpAlloca && !f.escapes && isWord(in.Elem) && len(in.Args) == 0 {
			f.variable, f.reg = true, l.temp()
		}
	}
	if l.next > first {
		l.emit(op{code: opClear, dst: first, imm: uint64(l.next - first)})
	}
}

// registersFor leaves the complaint about a type to the instruction that has it.
func (l *lowerer) registersFor(t *ir.Type) reg {
	n := 1
	if t.Kind == ir.VoidKind {
		return zero
	} else if !isWord(t) {
		_ = catch(func() { n = max(wordsOf(t), 1) })
	}
	return l.temps(n)
}

func (l *lowerer) canFold(in *ir.Instr, f *fact) bool {
	if f.depth >= maxFoldDepth || !isWord(in.Typ) || len(in.Args) == 0 || !isWord(in.Args[0].Type()) {
		return false
	}
	if f.leaves {
		// Its base cannot change before a use, since the base dominates it and it dominates the use.
		return in.Op == ir.OpGEP && !f.notAddress && variableIndices(in) == 0 && !isOp(in.Args[0], ir.OpGEP)
	}
	switch in.Op {
	case ir.OpGEP:
		return !f.notAddress && (f.uses == 1 || f.depth == 0 && variableIndices(in) <= 1)
	case ir.OpSExt:
		return !f.notIndex && in.Typ.Bits == 64 && in.Args[0].Type().Bits == 32
	case ir.OpICmp:
		term := in.Block.Term()
		return f.uses == 1 && !l.reversesStack(in) && term.Op == ir.OpBr && len(term.Args) == 1 && term.Args[0] == ir.Value(in)
	}
	return keepsBits(in.Op, in.Args[0].Type(), in.Typ)
}

func isOp(v ir.Value, code ir.Op) bool {
	in, ok := v.(*ir.Instr)
	return ok && in.Op == code
}

func variableIndices(gep *ir.Instr) (n int) {
	for _, index := range gep.Args[1:] {
		n += int(bit(ir.AsInt(index) == nil))
	}
	return n
}

// keepsBits reports whether an operation on one register leaves it as it is.
func keepsBits(code ir.Op, from, to *ir.Type) bool {
	switch code {
	case ir.OpZExt, ir.OpBitCast, ir.OpFreeze, ir.OpIntToPtr, ir.OpPtrToInt, ir.OpPtrToAddr, ir.OpAddrSpaceCast:
		return widthOf(from) <= widthOf(to)
	}
	return false
}

func (l *lowerer) fold(in *ir.Instr, f *fact) {
	f.folded = true
	for _, arg := range in.Args {
		if def, ok := arg.(*ir.Instr); ok {
			operand := &l.facts[def.Index]
			operand.lastUse = max(operand.lastUse, f.lastUse)
			operand.leaves = operand.leaves || f.leaves
			operand.depth = max(operand.depth, f.depth+1)
		}
	}
}
