package inline

import (
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
	"weighbridge/internal/pass/edit"
)

// addressOf takes the constant offsets off a pointer of the caller.
func (a *analysis) addressOf(v ir.Value) address {
	at := address{base: v, exact: true}
	for range 16 { // unreachable code can hold a cycle
		in, ok := at.base.(*ir.Instr)
		if !ok || in.Op != ir.OpGEP && in.Op != ir.OpBitCast {
			break
		}
		if in.Op == ir.OpGEP {
			offset, constant := a.constantOffset(in, func(v ir.Value) ir.Value { return v })
			if !constant || !in.Flags.Has("inbounds") {
				return address{}
			}
			at.offset += offset
		}
		at.base = in.Args[0]
	}
	return at
}

// constantOffset returns the bytes that a getelementptr adds, if its indices are known.
func (a *analysis) constantOffset(gep *ir.Instr, known func(ir.Value) ir.Value) (offset int64, constant bool) {
	t := gep.Elem
	for i, index := range gep.Args[1:] {
		c := ir.AsInt(known(index))
		switch {
		case c == nil || t == nil:
			return 0, false
		case i > 0 && t.Kind == ir.StructKind:
			offset, t = offset+int64(a.layout.FieldOffset(t, int(c.Bits))), t.Member(int(c.Bits))
			continue
		case i > 0:
			t = t.Member(0)
		}
		offset += c.Signed() * int64(a.layout.Size(t))
	}
	return offset, true
}

func (a *analysis) offset(gep *ir.Instr) bool {
	at, found := a.addresses[gep.Args[0]]
	offset, constant := a.constantOffset(gep, a.known)
	if !constant {
		a.escape(gep.Args[0])
		return a.fitsAddressingMode(gep)
	}
	if found {
		a.addresses[gep] = address{at.base, at.offset + offset, at.exact && gep.Flags.Has("inbounds")}
	}
	return true
}

// promoted reports whether v points into an alloca that would be kept in registers, and notes the saving.
func (a *analysis) promoted(v ir.Value) bool {
	base := a.addresses[v].base
	_, found := a.promotable[base]
	if found {
		a.promotable[base] += a.instrCost
	}
	return found
}

// escape gives up on keeping in registers the allocas that these values point into.
func (a *analysis) escape(values ...ir.Value) {
	for _, v := range values {
		base := a.addresses[v].base
		if saved, found := a.promotable[base]; found {
			a.cost += saved
			delete(a.promotable, base)
			a.clobber()
		}
	}
}

// clobber gives up on reusing loaded values.
func (a *analysis) clobber() { a.cost, a.reloadCosts, a.loaded = a.cost+a.reloadCosts, 0, nil }

func (a *analysis) access(in *ir.Instr) bool {
	pointer := in.Args[len(in.Args)-1]
	if !edit.IsPlainAccess(in) {
		a.escape(pointer)
	}
	switch {
	case a.promoted(pointer):
		return true
	case in.Op == ir.OpStore:
		a.clobber()
	case a.loaded != nil:
		var key any = pointer
		if c, ok := pointer.(*ir.Const); ok {
			key = ir.Ref(c)
		}
		if a.loaded[key] && edit.IsPlainAccess(in) {
			a.reloadCosts += a.instrCost
			return true
		}
		a.loaded[key] = true
	}
	return false
}

func (a *analysis) compare(in *ir.Instr) bool {
	x, y := a.addresses[in.Args[0]], a.addresses[in.Args[1]]
	if x.exact && y.exact && x.base == y.base {
		result, _ := fold.Compare(in.Pred, ir.NewInt(ir.I64, x.offset), ir.NewInt(ir.I64, y.offset))
		a.constants[in.Index] = ir.NewBool(result)
		return true
	}
	if c, ok := in.Args[1].(*ir.Const); !ok || c.Kind != ir.NullConst {
		a.escape(in.Args[0])
		return false
	}
	param, isParam := in.Args[0].(*ir.Param)
	nonNull := isAlloca(x.base) || isParam && (param.Attrs.Has("nonnull") || a.call.Call.ArgAttrs[param.Index].Has("nonnull"))
	if global, ok := a.known(in.Args[0]).(*ir.Const); ok && global.Kind == ir.GlobalConst {
		nonNull = true
	}
	if nonNull && (in.Pred == ir.EQ || in.Pred == ir.NE) {
		a.constants[in.Index] = ir.NewBool(in.Pred == ir.NE)
		return true
	}
	return a.promoted(in.Args[0])
}

// findEphemeral marks the instructions that only serve an llvm.assume or the debugger, and so cost nothing.
func (b *body) findEphemeral() {
	if b.ephemeral != nil {
		return
	}
	b.ephemeral = make([]bool, b.f.NumInstrs())
	users := make([]int, b.f.NumInstrs())
	var work []*ir.Instr
	for in := range b.f.Instrs() {
		for _, arg := range in.Args {
			if operand, ok := arg.(*ir.Instr); ok {
				users[operand.Index]++
			}
		}
		if name := in.CalleeName(); name == "llvm.assume" || strings.HasPrefix(name, "llvm.dbg.") {
			work = append(work, in)
		}
	}
	for ; len(work) > 0; work = work[1:] {
		b.ephemeral[work[0].Index] = true
		for _, arg := range work[0].Args {
			if operand, ok := arg.(*ir.Instr); ok {
				if users[operand.Index]--; users[operand.Index] == 0 && !edit.HasEffect(operand) {
					work = append(work, operand)
				}
			}
		}
	}
}
