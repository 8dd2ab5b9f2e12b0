package interp

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/enginetest"
	"weighbridge/internal/ir"
	"weighbridge/internal/testkit"
)

// probes builds a module that applies operations to random operands and prints
// each result's bytes, so that LLVM's code generator can be the reference.
type probes struct {
	random            *rand.Rand
	functions, script strings.Builder
	count             int
}

const probeRounds = 12

// operand returns a constant that is often at an edge of its type.
func (p *probes) operand(t *ir.Type) string {
	if t.Kind == ir.VectorKind {
		lanes := make([]string, t.Len)
		for i := range lanes {
			lanes[i] = t.Elem.String() + " " + p.operand(t.Elem)
		}
		return "<" + strings.Join(lanes, ", ") + ">"
	}
	if t.Kind == ir.FloatKind {
		values := []float64{0, 1, -1, 0.5, 2.5, -3.5, 1e-6, 60000, p.random.NormFloat64() * 100, p.random.Float64()}
		pattern := formatOf(t).encode(big.NewFloat(values[p.random.IntN(len(values))]))
		return fmt.Sprintf("bitcast (i%d %s to %s)", t.Bits, pattern, t)
	}
	x := toBig([]uint64{p.random.Uint64(), p.random.Uint64(), p.random.Uint64(), p.random.Uint64()})
	switch p.random.IntN(4) {
	case 0:
		x = big.NewInt(p.random.Int64N(5) - 2)
	case 1:
		x = powerOfTwo(t.Bits - 1)
		x.Sub(x, big.NewInt(p.random.Int64N(2)))
	}
	return truncate(x, t.Bits).String()
}

// add probes a body that computes %r from %a, %b and %c. T stands for their type, R for the result's.
func (p *probes) add(t, result *ir.Type, body string) {
	p.count++
	name, width := fmt.Sprint("@p", p.count), lanesOf(result)*result.Scalar().Bits
	body = strings.NewReplacer("T", t.String(), "R", result.String(), "; ", "\n  ").Replace(body)
	label := strings.ReplaceAll(body, "\n ", ";")
	fmt.Fprintf(&p.functions, "%s.label = constant [%d x i8] c\"%s\\00\"\n", name, len(label)+1, label)
	fmt.Fprintf(&p.functions, `define void %s(ptr %%x, ptr %%y, ptr %%z) {
  %%a = load %[2]s, ptr %%x
  %%b = load %[2]s, ptr %%y
  %%c = load %[2]s, ptr %%z
  %s
  %%bits = bitcast %s %%r to i%d
  %%wide = zext i%[5]d %%bits to i1024
  store i1024 %%wide, ptr @result
  call void @show(ptr %[1]s.label, i64 %[6]d)
  ret void
}
`, name, t, body, result, width, (width+63)/64)
	for round := range probeRounds {
		for i := range 3 {
			fmt.Fprintf(&p.functions, "%s.%d.%d = constant %s %s\n", name, round, i, t, p.operand(t))
		}
		fmt.Fprintf(&p.script, "  call void %s(ptr %[1]s.%[2]d.0, ptr %[1]s.%[2]d.1, ptr %[1]s.%[2]d.2)\n", name, round)
	}
}

func (p *probes) check(t *testing.T) {
	t.Helper()
	text := p.functions.String() + `
@result = global i1024 0
@hex = constant [5 x i8] c"%lx \00"
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
define void @show(ptr %label, i64 %words) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr i64, ptr @result, i64 %i
  %word = load i64, ptr %at
  call i32 (ptr, ...) @printf(ptr @hex, i64 %word)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %words
  br i1 %more, label %loop, label %done
done:
  call i32 @puts(ptr %label)
  ret void
}
define i32 @main() {
` + p.script.String() + "  ret i32 0\n}\n"
	enginetest.AgreesWithTruth(t, New(engine.Options{}), testkit.WriteFile(t, "probes.ll", text))
}

func newProbes() *probes { return &probes{random: rand.New(rand.NewPCG(1, 2))} }

// literal spells a constant of a scalar or vector type.
func literal(t *ir.Type, text string) string {
	if t.Kind == ir.VectorKind {
		return fmt.Sprintf("splat (%s %s)", t.Elem, text)
	}
	return text
}

func (p *probes) integers(t *ir.Type) {
	width, flags := t.Scalar().Bits, withScalar(t, ir.I1)
	amount := "%n = urem T %b, " + literal(t, fmt.Sprint(width)) + "; "
	divisor := "%h = and T %b, " + literal(t, "-4") + "; %n = or T %h, " + literal(t, "2") + "; "
	for op := range strings.FieldsSeq("add sub mul and or xor") {
		p.add(t, t, "%r = "+op+" T %a, %b")
	}
	for op := range strings.FieldsSeq("udiv sdiv urem srem") {
		p.add(t, t, divisor+"%r = "+op+" T %a, %n")
	}
	for op := range strings.FieldsSeq("shl lshr ashr") {
		p.add(t, t, amount+"%r = "+op+" T %a, %n")
		p.add(t, t, "%r = "+op+" T %a, "+literal(t, fmt.Sprint(width*2/3)))
	}
	for pred := range strings.FieldsSeq("eq ne ult ule ugt uge slt sle sgt sge") {
		p.add(t, flags, "%r = icmp "+pred+" T %a, %b")
	}
	for name := range strings.FieldsSeq("smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat") {
		p.add(t, t, "%r = call T @llvm."+name+"(T %a, T %b)")
	}
	for name := range strings.FieldsSeq("sadd uadd ssub usub smul umul") {
		p.add(t, flags, "%p = call {T, R} @llvm."+name+".with.overflow(T %a, T %b); %r = extractvalue {T, R} %p, 1")
	}
	for call := range strings.SplitSeq("abs(T %a, i1 0)|ctlz(T %a, i1 0)|cttz(T %a, i1 0)|ctpop(T %a)|bitreverse(T %a)|"+
		"fshl(T %a, T %b, T %c)|fshr(T %a, T %b, T %c)|fshr(T %a, T %b, T "+literal(t, "3")+")", "|") {
		p.add(t, t, "%r = call T @llvm."+call)
	}
	p.add(t, t, amount+"%r = call T @llvm.sshl.sat(T %a, T %n)")
	p.add(t, withScalar(t, ir.I8), "%r = call R @llvm.scmp(T %a, T %b)")
	p.add(t, withScalar(t, ir.Int(width+64)), "%r = sext T %a to R")
	p.add(t, withScalar(t, ir.Int(width-2)), "%r = trunc T %a to R")
	p.add(t, withScalar(t, ir.Float), "%r = sitofp T %a to R")
	p.add(t, withScalar(t, ir.Double), "%r = uitofp T %a to R")
}

func TestIntegerInstructions(t *testing.T) {
	p := newProbes()
	for _, typ := range []*ir.Type{ir.Int(7), ir.I32, ir.Int(41), ir.I64, ir.Int(100), ir.Int(128), vectorOf(3, ir.I16)} {
		p.integers(typ)
	}
	p.add(ir.Int(144), ir.Int(144), "%r = call T @llvm.bswap(T %a)")
	p.check(t)
}

func TestFloatInstructions(t *testing.T) {
	p := newProbes()
	named := func(keyword string, bits int) *ir.Type {
		return &ir.Type{Kind: ir.FloatKind, Bits: bits, Keyword: keyword}
	}
	for _, typ := range []*ir.Type{named("half", 16), ir.Float, ir.Double, named("x86_fp80", 80), vectorOf(2, ir.Float)} {
		flags := withScalar(typ, ir.I1)
		for op := range strings.FieldsSeq("fadd fsub fmul") {
			p.add(typ, typ, "%r = "+op+" T %a, %b")
		}
		for op := range strings.FieldsSeq("fdiv frem") { // the bits of a NaN are not specified
			p.add(typ, typ, "%q = "+op+" T %a, %b; %n = fcmp ord T %q, %q; %r = select "+flags.String()+" %n, T %q, T %c")
		}
		for pred := range strings.FieldsSeq("oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno") {
			p.add(typ, flags, "%q = fdiv T %a, %b; %r = fcmp "+pred+" T %q, %c")
		}
		for name := range strings.FieldsSeq("floor ceil trunc round rint fabs") {
			p.add(typ, typ, "%r = call T @llvm."+name+"(T %a)")
		}
		for name := range strings.FieldsSeq("copysign minnum maxnum") {
			p.add(typ, typ, "%r = call T @llvm."+name+"(T %a, T %b)")
		}
		for _, classes := range []int{0x3, 0x204, 0x108, 0x90, 0x60, 0x1c0} {
			p.add(typ, flags, fmt.Sprintf("%%q = fdiv T %%a, %%b; %%r = call R @llvm.is.fpclass(T %%q, i32 %d)", classes))
		}
		p.add(typ, typ, "%r = fneg T %a")
		p.add(typ, typ, "%m = call T @llvm.fabs(T %a); %r = call T @llvm.sqrt(T %m)")
		p.add(typ, withScalar(typ, ir.I32), "%r = fptosi T %a to R")
		p.add(typ, withScalar(typ, ir.I8), "%r = call R @llvm.fptoui.sat(T %a)")
		if typ.Bits != 16 { // compiled code rounds a half only at the end of these
			p.add(typ, typ, "%r = call T @llvm.fma(T %a, T %b, T %c)")
			p.add(typ, typ, "%r = call T @llvm.powi(T %a, i32 -5)")
			p.add(typ, withScalar(typ, named("half", 16)), "%r = fptrunc T %a to R")
		}
	}
	p.check(t)
}

func TestVectorInstructions(t *testing.T) {
	p := newProbes()
	bytes, shorts, ints := vectorOf(16, ir.I8), vectorOf(8, ir.I16), vectorOf(4, ir.I32)
	for name := range strings.FieldsSeq("add mul and or xor smax smin umax umin") {
		p.add(shorts, ir.I16, "%r = call R @llvm.vector.reduce."+name+"(T %a)")
	}
	p.add(vectorOf(4, ir.Float), ir.Float, "%r = call R @llvm.vector.reduce.fadd(R 1.0, T %a)")
	p.add(vectorOf(4, ir.Float), ir.Float, "%r = call R @llvm.vector.reduce.fmax(T %a)")
	p.add(bytes, vectorOf(2, ir.I64), "%r = bitcast T %a to R")
	p.add(vectorOf(3, ir.I64), vectorOf(8, ir.Int(24)), "%r = bitcast T %a to R")
	p.add(ints, vectorOf(3, ir.I32), "%r = shufflevector T %a, T %b, R <i32 7, i32 0, i32 4>")
	const index = "%e = extractelement T %c, i32 0; %i = and i32 %e, 3; "
	p.add(ints, ir.I32, index+"%r = extractelement T %a, i32 %i")
	p.add(ints, ints, index+"%r = insertelement T %a, i32 9, i32 %i")
	p.add(bytes, ir.I16, "%m = icmp slt T %a, %b; store <16 x i1> %m, ptr @result; %r = load R, ptr @result")
	const enabled = "%m = icmp slt T %a, %b; "
	p.add(ints, ints, enabled+"%r = call T @llvm.masked.load(ptr %z, <4 x i1> %m, T %a)")
	p.add(ints, ints, enabled+"store T %a, ptr @result; call void @llvm.masked.store(T %c, ptr @result, <4 x i1> %m); %r = load T, ptr @result")
	p.add(ints, ints, enabled+"%i = and T %b, splat (i32 3); %g = getelementptr i32, ptr %z, T %i; "+
		"%r = call T @llvm.masked.gather(<4 x ptr> %g, <4 x i1> %m, T %a)")
	p.add(ints, ir.I64, enabled+"%r = call R @llvm.experimental.cttz.elts(<4 x i1> %m, i1 0)")
	p.add(ints, ir.I32, enabled+"%r = call R @llvm.experimental.vector.extract.last.active(T %c, <4 x i1> %m, R 7)")
	if newTarget(ir.NewModule()).arch == x86 {
		for _, sse := range []struct {
			name         string
			from, result *ir.Type
		}{
			{"pmadd.wd", shorts, ints}, {"pmulh.w", shorts, shorts}, {"pmulhu.w", shorts, shorts}, {"pavg.b", bytes, bytes},
			{"psad.bw", bytes, vectorOf(2, ir.I64)}, {"packssdw.128", ints, shorts}, {"packuswb.128", shorts, bytes},
		} {
			p.add(sse.from, sse.result, "%r = call R @llvm.x86.sse2."+sse.name+"(T %a, T %b)")
		}
		for name := range strings.FieldsSeq("pslli psrli psrai") {
			p.add(ints, ints, "%e = extractelement T %c, i32 0; %n = and i32 %e, 63; %r = call T @llvm.x86.sse2."+name+".d(T %a, i32 %n)")
		}
		p.add(bytes, ir.I32, "%r = call R @llvm.x86.sse2.pmovmskb.128(T %a)")
	}
	p.check(t)
}
