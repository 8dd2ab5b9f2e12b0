package inline

import (
	"cmp"
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// This file says what instructions become on x86-64, which stands in for every
// target. A module without a triple gets LLVM's plainer target-independent answers.

// makesNoCode reports whether an instruction needs no machine instruction.
func (a *analysis) makesNoCode(in *ir.Instr) bool {
	switch in.Op {
	case ir.OpFreeze, ir.OpExtractValue:
		return true
	case ir.OpBitCast:
		return in.Typ.Kind == ir.PointerKind || a.m.Triple != ""
	}
	if a.m.Triple == "" || !in.Op.IsCast() || in.Typ.Kind == ir.VectorKind {
		return false
	}
	switch from := in.Args[0].Type(); in.Op {
	case ir.OpTrunc, ir.OpPtrToInt, ir.OpIntToPtr:
		return true
	case ir.OpZExt, ir.OpSExt:
		load, ok := in.Args[0].(*ir.Instr)
		return in.Op == ir.OpZExt && from.Bits == 32 && in.Typ.Bits == 64 || ok && load.Op == ir.OpLoad && from.Bits > 1 && in.Typ.Bits <= 64
	}
	return false
}

// fitsAddressingMode reports whether a getelementptr with a variable index can be part of the access that uses it.
func (a *analysis) fitsAddressingMode(gep *ir.Instr) bool {
	t, scale := gep.Elem, 0
	for i, index := range gep.Args[1:] {
		c := ir.AsInt(a.known(index))
		if i > 0 && c != nil {
			t = t.Member(int(c.Bits))
		} else if i > 0 {
			t = t.Member(0)
		}
		if t == nil || c == nil && scale != 0 {
			return false
		}
		if c == nil {
			scale = a.layout.Size(t)
		}
	}
	return scale == 1 && !ir.IsConst(gep.Args[0]) || a.m.Triple != "" && (scale == 2 || scale == 4 || scale == 8)
}

// switchSize returns the number of instructions, less one, that a switch is lowered to.
func switchSize(in *ir.Instr, hasTarget bool, attrs ir.Words) int {
	cases := len(in.Args) - 1
	defaults := 1
	if b := in.Blocks[0]; b.FirstNonPhi().Op == ir.OpUnreachable {
		defaults = 0
	}
	if span := caseSpan(in); hasTarget && span > 0 {
		density := uint64(10)
		if attrs.Has("optsize") || attrs.Has("minsize") {
			density = 40
		}
		if span <= 64 && suitsBitTests(in) {
			cases = 1
		} else if cases >= 4 && span <= uint64(cases)*100/density && !isOn(attrs, "no-jump-tables") {
			return int(span) + 2 + 2*defaults
		}
	}
	if cases <= 3 {
		return 2 * (cases - 1 + defaults)
	}
	return 2 * (3*cases/2 - 1) // a balanced tree of comparisons
}

// caseSpan returns how many values lie from the least case to the greatest, or 0.
func caseSpan(in *ir.Instr) uint64 {
	cases := in.Args[1:]
	if len(cases) == 0 || slices.ContainsFunc(cases, func(v ir.Value) bool { return ir.AsInt(v) == nil }) {
		return 0
	}
	order := func(a, b ir.Value) int { return cmp.Compare(ir.AsInt(a).Signed(), ir.AsInt(b).Signed()) }
	return uint64(ir.AsInt(slices.MaxFunc(cases, order)).Signed()-ir.AsInt(slices.MinFunc(cases, order)).Signed()) + 1
}

func suitsBitTests(in *ir.Instr) bool {
	targets := make(map[*ir.Block]bool)
	for _, b := range in.Blocks[1:] {
		targets[b] = true
	}
	return len(targets) <= 3 && len(in.Args)-1 >= [...]int{0, 3, 5, 6}[len(targets)]
}

func isFreeIntrinsic(family string) bool {
	return slices.Contains([]string{
		"lifetime", "noalias", "invariant", "launder", "strip", "expect", "objectsize", "sideeffect", "pseudoprobe",
		"annotation", "var", "ptr", "threadlocal", "allow", "ssa",
	}, family)
}

// becomesInstruction reports whether f is a function of the C library that needs no call.
func becomesInstruction(f *ir.Function) bool {
	if f == nil || ir.IsLocal(f.Linkage()) {
		return false
	}
	plain := []string{
		"copysign", "fabs", "fmin", "fmax", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "sqrt", "exp10", "pow", "exp2",
	}
	for _, suffix := range []string{"", "f", "l"} {
		if name, found := strings.CutSuffix(f.Name, suffix); found && slices.Contains(plain, name) {
			return true
		}
	}
	return slices.Contains([]string{"floor", "floorf", "ceil", "round", "ffs", "ffsl", "abs", "labs", "llabs"}, f.Name)
}
