package interp

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// isMarker reports whether a function is an intrinsic that does nothing when it runs.
func isMarker(name string) bool {
	name, ok := strings.CutPrefix(name, "llvm.")
	if !ok {
		return false
	}
	switch family, _, _ := strings.Cut(name, "."); family {
	case "lifetime", "dbg", "assume", "donothing", "sideeffect", "prefetch", "pseudoprobe", "fake", "var", "instrprof", "va_end":
		return true
	}
	return name == "experimental.noalias.scope.decl" || strings.HasPrefix(name, "invariant.end")
}

// withoutTypes turns "memcpy.p0.p0.i64" into "memcpy".
func withoutTypes(name string) string {
	for at := 0; at+2 < len(name); at++ {
		suffix := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(name[at+1:], "nx"), "b"), "ppc")
		if name[at] == '.' && len(suffix) > 1 && strings.Contains("ipfv", suffix[:1]) && isDigit(suffix[1]) {
			return name[:at]
		}
	}
	return name
}

// arguments are those of an intrinsic. Asking for one that is missing stops lowering.
type arguments []value

func (a arguments) at(i int) value {
	require(i >= 0 && i < len(a))
	return a[i]
}

func (l *lowerer) intrinsic(in *ir.Instr, name string) {
	if l.madeUp && strings.HasPrefix(name, "lifetime.") && len(in.CallArgs()) > 0 {
		l.forgetContent(in.CallArgs()[len(in.CallArgs())-1])
	}
	if isMarker(in.CalleeName()) {
		return
	}
	args := make(arguments, len(in.CallArgs()))
	for i, arg := range in.CallArgs() {
		args[i] = l.value(arg)
	}
	if name = withoutTypes(name); l.madeUp && l.madeUpIntrinsic(in, name, args) {
		return
	}
	for _, family := range []func(string, arguments, *ir.Type) (value, bool){
		l.memoryIntrinsic, l.integerIntrinsic, l.floatIntrinsic, l.hintIntrinsic, l.vectorIntrinsic,
		l.rearrangingIntrinsic, l.maskedIntrinsic, l.predicatedIntrinsic, l.loopIntrinsic, l.x86Intrinsic,
	} {
		if result, known := family(name, args, in.Typ); known {
			l.define(in, result)
			return
		}
	}
	if !l.madeUp {
		unsupported("the intrinsic @%s", in.CalleeName())
	}
	// One that needs no declaration is taken for a pure function if it turns numbers into a result.
	pure := in.Typ.Kind != ir.VoidKind && len(args) > 0 && !slices.ContainsFunc(args, func(v value) bool { return v.width() == 0 || v.typ.Scalar().Kind == ir.PointerKind })
	l.opaqueCall(in, in.CalleeName(), effects{pure: pure, noUnwind: in.Op != ir.OpInvoke})
}

// madeUpIntrinsic lowers the intrinsics that a made-up call runs in its own way.
func (l *lowerer) madeUpIntrinsic(in *ir.Instr, name string, a arguments) bool {
	switch name {
	case "eh.typeid.for":
		typeInfo := a.at(0).word()
		l.define(in, scalar(in.Typ, l.produceBy(func(m *machine) uint64 { return m.selectorOf(m.get(typeInfo)) })))
	case "experimental.guard":
		holds := a.at(0).word()
		l.helper(func(m *machine) {
			if m.get(holds) == 0 {
				m.finish(Exited)
			}
		})
	case "va_start", "va_copy":
		if l.arch != x86 {
			l.opaqueCall(in, name, effects{noUnwind: true})
		}
		return l.arch != x86
	default:
		return false
	}
	return true
}

func (l *lowerer) memoryIntrinsic(name string, a arguments, result *ir.Type) (value, bool) {
	switch strings.TrimSuffix(name, ".element.unordered.atomic") {
	case "memcpy", "memmove", "memcpy.inline":
		to, from, size := a.at(0).word(), a.at(1).word(), a.at(2).word()
		if n := size.imm; size.isConstant() && n > 0 && (n <= 8 || n <= 32 && n%8 == 0) && !l.strict {
			l.storeValue(l.loadValue(ir.Int(8*int(n)), pointerTo(from)), pointerTo(to))
		} else {
			l.helper(func(m *machine) { m.move(m.get(to), m.get(from), m.get(size)) })
		}
	case "memset", "memset.inline":
		to, with, size := a.at(0).word(), a.at(1).word(), a.at(2).word()
		l.helper(func(m *machine) { m.fill(m.get(to), byte(m.get(with)), m.get(size)) })
	case "load.relative":
		table := a.at(0)
		entry := l.indexed(pointerTo(table.word()), l.resize(a.at(1), 64, true).word(), 64, 1)
		return l.binary(ir.OpAdd, table, l.resize(l.loadValue(ir.I32, entry), 64, true)), true
	case "stacksave":
		return scalar(result, l.saveStack()), true
	case "stackrestore":
		l.restoreStack(a.at(0).word())
	case "va_start":
		l.vaStart(a.at(0).word())
	case "va_copy":
		l.vaCopy(a.at(0).word(), a.at(1).word())
	case "ptrmask":
		return l.binary(ir.OpAnd, a.at(0), l.resize(a.at(1), 64, true)), true
	case "trap", "ubsantrap":
		l.helper(func(m *machine) { m.crash("SIGILL") })
	case "debugtrap":
		l.helper(func(m *machine) { m.crash("SIGTRAP") })
	default:
		return value{}, false
	}
	return value{}, true
}

// hintIntrinsic lowers what the optimiser would have resolved, as a code generator does.
func (l *lowerer) hintIntrinsic(name string, a arguments, result *ir.Type) (value, bool) {
	switch name {
	case "expect", "expect.with.probability", "threadlocal.address", "ssa.copy", "annotation", "ptr.annotation",
		"launder.invariant.group", "strip.invariant.group", "arithmetic.fence", "canonicalize":
		return a.at(0), true
	case "invariant.start":
		return splat(result, 0), true
	case "is.constant":
		x := l.current.Args[0]
		c, ok := x.(*ir.Const)
		return splat(result, int64(bit(ok && c.Kind != ir.GlobalConst && c.Kind != ir.ExprConst))), true
	case "objectsize": // unknown: 0 if the minimum is asked for, else -1
		return splat(result, int64(a.at(1).word().imm)-1), true
	case "allow.runtime.check", "allow.ubsan.check", "experimental.widenable.condition", "get.rounding", "flt.rounds":
		return splat(result, 1), true
	}
	return value{}, false
}

func (l *lowerer) vectorIntrinsic(name string, a arguments, result *ir.Type) (value, bool) {
	name = strings.TrimPrefix(name, "experimental.")
	if operation, ok := strings.CutPrefix(name, "vector.reduce."); ok {
		return l.reduce(operation, a, splat(ir.I1, 1))
	}
	switch name {
	case "vscale":
		return splat(result, int64(l.vscale)), l.madeUp
	case "get.vector.length":
		lanes := a.immediate(1) * max(a.immediate(2)*uint64(l.vscale), 1)
		return l.resize(l.extreme(ir.ULT, l.resize(a.at(0), 64, false), splat(ir.I64, int64(lanes))), widthOf(result), false), true
	case "cttz.elts":
		x := a.at(0)
		count := splat(result, int64(lanesOf(x.typ)))
		for i := lanesOf(x.typ) - 1; i >= 0; i-- {
			count = l.choose(l.compare(ir.NE, x.lane(i), splat(x.typ.Scalar(), 0)), splat(result, int64(i)), count)
		}
		return count, true
	case "vector.extract.last.active":
		last := a.at(2)
		for i := range lanesOf(a.at(0).typ) {
			last = l.choose(a.at(1).lane(i), a.at(0).lane(i), last)
		}
		return last, true
	case "stepvector":
		return byLane(result, func(i int) value { return splat(result.Scalar(), int64(i)) }), true
	case "get.active.lane.mask":
		return byLane(result, func(i int) value {
			index := l.binary(ir.OpAdd, l.resize(a.at(0), 128, false), splat(ir.Int(128), int64(i)))
			return l.compare(ir.ULT, index, l.resize(a.at(1), 128, false))
		}), true
	}
	return value{}, false
}

// floatExtremes names the intrinsic that a reduction or an atomicrmw applies.
var floatExtremes = map[string]string{"fmax": "maxnum", "fmin": "minnum", "fmaximum": "maximum", "fminimum": "minimum"}

// reduce leaves out the lanes that are not enabled.
func (l *lowerer) reduce(operation string, a arguments, enabled value) (value, bool) {
	codes := map[string]ir.Op{
		"add": ir.OpAdd, "mul": ir.OpMul, "and": ir.OpAnd, "or": ir.OpOr, "xor": ir.OpXor, "fadd": ir.OpFAdd, "fmul": ir.OpFMul,
	}
	vector := a.at(len(a) - 1)
	result, first := vector.lane(0), 1
	if len(a) == 2 {
		result, first = a.at(0), 0
	}
	for i, known := first, true; i < lanesOf(vector.typ); i++ {
		operands := arguments{result, vector.lane(i)}
		if code, found := codes[operation]; found {
			result = l.binary(code, operands[0], operands[1])
		} else if name, found := floatExtremes[operation]; found {
			result, known = l.floatIntrinsic(name, operands, result.typ)
		} else {
			result, known = l.integerIntrinsic(operation, operands, result.typ)
		}
		if !known {
			return value{}, false
		}
		if on := enabled.lane(i); on.word() != constant(1) {
			result = l.choose(on, result, operands[0])
		}
	}
	return result, true
}
