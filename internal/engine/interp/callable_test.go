package interp

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"weighbridge/internal/testkit"
)

const testFuel = 100_000

// callable parses a module in which semicolons end lines.
func callable(t *testing.T, text string) *Callable {
	t.Helper()
	return NewLoader().Load(testkit.Parse(t, strings.ReplaceAll(text, ";", "\n")))
}

func trials(c *Callable, n int) (all []Trial) {
	for seed := range uint64(n) {
		var trial Trial
		c.Explore(Input{Function: "f", Seed: seed}, testFuel, func(t Trial, _ []Comparison) { trial = t.Clone() })
		all = append(all, trial)
	}
	return all
}

// holds is a function that has undefined behaviour unless its body leaves %ok true.
func holds(prelude, body string) string {
	return prelude + ";define void @f(i32 %x, ptr nonnull %p, ptr noalias nonnull %q) vscale_range(2,4) {;" + body +
		";br i1 %ok, label %yes, label %no;yes:;ret void;no:;unreachable;}"
}

func TestFactsHoldInMadeUpCalls(t *testing.T) {
	const big, small, tiny = `target datalayout = "E-p:32:32"`, `target datalayout = "e-p:32:32"`, `target datalayout = "e-p:16:16"`
	const roundTrip = "%%n = ptrtoint ptr %%p to i%d;%%m = add i%[1]d %%n, 4;%%r = inttoptr i%[1]d %%m to ptr;" +
		"store ptr %%r, ptr %%q;%%s = load ptr, ptr %%q;%%g = getelementptr i8, ptr %%p, i32 4;%%ok = icmp eq ptr %%s, %%g"
	lanes := func(want string) string {
		return ";%b = bitcast <4 x i8> %v to i32;%ok = icmp eq i32 %b, u0x" + want
	}
	const v, mask = "<4 x i8> <i8 1, i8 2, i8 3, i8 4>", "<4 x i1> <i1 1, i1 0, i1 1, i1 1>"
	for name, text := range map[string]string{
		"big-endian bytes":     holds(big, "store i32 258, ptr %p;%g = getelementptr i8, ptr %p, i32 3;%b = load i8, ptr %g;%ok = icmp eq i8 %b, 2"),
		"big-endian wide":      holds(big, "store i128 7, ptr %p;%g = getelementptr i8, ptr %p, i32 15;%b = load i8, ptr %g;%ok = icmp eq i8 %b, 7"),
		"big-endian lanes":     holds(big, "%v = freeze "+v+lanes("01020304")),
		"big-endian global":    holds(big+";@g = constant i16 258", "%b = load i8, ptr @g;%ok = icmp eq i8 %b, 1"),
		"32-bit pointers":      holds(small, fmt.Sprintf(roundTrip, 32)),
		"16-bit pointers":      holds(tiny, fmt.Sprintf(roundTrip, 16)),
		"a pointer's size":     holds(small+";@t = constant {ptr, i32} {ptr @t, i32 5}", "%r = load ptr, ptr @t;%g = getelementptr i8, ptr %r, i32 4;%n = load i32, ptr %g;%ok = icmp eq i32 %n, 5"),
		"noalias":              holds("", "store i32 1, ptr %q;store i32 2, ptr %p;%n = load i32, ptr %q;%ok = icmp eq i32 %n, 1"),
		"a copy is the same":   holds("", "call void @llvm.memcpy(ptr %q, ptr %p, i64 16, i1 0);%a = load ptr, ptr %q;%b = load ptr, ptr %p;%ok = icmp eq ptr %a, %b"),
		"a pure call":          holds("declare i32 @g(i32) memory(none)", "%a = call i32 @g(i32 %x);%b = call i32 @g(i32 %x);%ok = icmp eq i32 %a, %b"),
		"a range":              holds("declare range(i32 700, 703) i32 @g()", "%a = call i32 @g();%ok = icmp ugt i32 %a, 699"),
		"range metadata":       holds("!0 = !{i8 -3, i8 -1}", "%a = load i8, ptr %p, !range !0;%ok = icmp slt i8 %a, -1"),
		"an internal global":   holds("@g = internal global i32 9", "%a = load i32, ptr @g;%ok = icmp eq i32 %a, 9"),
		"an out parameter":     holds("declare void @g(ptr)", "%s = alloca i32;call void @g(ptr %s);%a = load i32, ptr %s;%ok = icmp eq i32 %a, %a"),
		"assembly":             holds("", `%a = call i32 asm "mov", "=r,r"(i32 %x);%b = call i32 @llvm.hexagon.A2.abs(i32 %a);%ok = icmp eq i32 %b, %b`),
		"a function pointer":   holds("", "%a = call i32 %p(i32 %x);%ok = icmp eq i32 %a, %a"),
		"frozen poison":        holds("", "%a = freeze i32 poison;%ok = icmp eq i32 %a, %a"),
		"vscale":               holds("", "%s = call <vscale x 2 x i32> @llvm.stepvector();%a = call i32 @llvm.vector.reduce.add(<vscale x 2 x i32> %s);%n = call i32 @llvm.vscale();%b = mul i32 %n, 3;%ok = icmp eq i32 %a, %b"),
		"splice":               holds("", "%v = call <4 x i8> @llvm.vector.splice("+v+", "+v+", i32 -1)"+lanes("03020104")),
		"interleave":           holds("", "%v = call <4 x i8> @llvm.vector.interleave2(<2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>)"+lanes("04020301")),
		"insert":               holds("", "%v = call <4 x i8> @llvm.vector.insert("+v+", <2 x i8> <i8 8, i8 9>, i64 2)"+lanes("09080201")),
		"compress, expand":     holds("", "call void @llvm.masked.compressstore("+v+", ptr %p, "+mask+");%v = call <4 x i8> @llvm.masked.expandload(ptr %p, <4 x i1> <i1 0, i1 1, i1 1, i1 1>, <4 x i8> zeroinitializer)"+lanes("04030100")),
		"a hardware loop":      holds("", "%n = call i32 @llvm.start.loop.iterations(i32 %x);%a = call i32 @llvm.loop.decrement.reg(i32 %n, i32 4);%b = sub i32 %x, 4;%ok = icmp eq i32 %a, %b"),
		"a hidden counter":     holds("", "call void @llvm.set.loop.iterations(i32 2);%a = call i1 @llvm.loop.decrement(i32 1);%b = call i1 @llvm.loop.decrement(i32 1);%ok = icmp ugt i1 %a, %b"),
		"a pattern":            holds("", "call void @llvm.experimental.memset.pattern(ptr %p, i16 258, i64 2, i1 0);%v = load <4 x i8>, ptr %p, align 1"+lanes("01020102")),
		"atomic elements":      holds("", "call void @llvm.memset.element.unordered.atomic(ptr %p, i8 7, i64 4, i32 1);%v = load <4 x i8>, ptr %p, align 1"+lanes("07070707")),
		"match":                holds("", "%m = call <4 x i1> @llvm.experimental.vector.match("+v+", <2 x i8> <i8 2, i8 4>, "+mask+");%v = zext <4 x i1> %m to <4 x i8>"+lanes("01000000")),
		"a load that may stop": holds("", "store i8 5, ptr %p;%r = call {<4 x i8>, i32} @llvm.vp.load.ff(ptr %p, "+mask+", i32 3);%w = extractvalue {<4 x i8>, i32} %r, 0;%n = extractvalue {<4 x i8>, i32} %r, 1;%i = sub i32 %n, 3;%a = extractelement <4 x i8> %w, i32 %i;%ok = icmp eq i8 %a, 5"),
		"histogram":            holds("", "store i8 3, ptr %p;%w = getelementptr i8, ptr %p, <4 x i64> zeroinitializer;call void @llvm.experimental.vector.histogram.uadd.sat(<4 x ptr> %w, i8 100, "+mask+");%a = load i8, ptr %p;%ok = icmp eq i8 %a, 255"),
		"fixed point":          holds("", "%v = call <4 x i8> @llvm.smul.fix.sat("+v+", <4 x i8> <i8 -3, i8 5, i8 -100, i8 100>, i32 1)"+lanes("7F8005FE")),
		"isdigit":              holds("declare i32 @isdigit(i32)", "%a = call i32 @isdigit(i32 55);%ok = icmp eq i32 %a, 1"),
		"predicated store":     holds("", "store i32 0, ptr %p;call void @llvm.vp.store("+v+", ptr %p, "+mask+", i32 3);%v = load <4 x i8>, ptr %p, align 1"+lanes("00030001")),
		"predicated sum":       holds("", "%w = call <4 x i8> @llvm.vp.udiv("+v+", <4 x i8> <i8 1, i8 0, i8 1, i8 0>, "+mask+", i32 3);%a = call i8 @llvm.vp.reduce.add(i8 10, <4 x i8> %w, "+mask+", i32 3);%ok = icmp eq i8 %a, 14"),
	} {
		for _, trial := range trials(callable(t, text), 20) {
			if trial.Outcome.Ending != Returned {
				t.Errorf("%s: %v: %v", name, trial.Outcome.Ending, trial.Outcome.Err)
				break
			}
		}
	}
}

func TestBrokenPromisesAreUndefined(t *testing.T) {
	const decides = ";%ok = icmp eq i32 %a, %a"
	for name, text := range map[string]string{
		"nsw":             holds("", "%a = add nsw i32 2147483647, 1"+decides),
		"a lane's nuw":    holds("", "%v = sub nuw <2 x i32> <i32 1, i32 0>, splat (i32 1);%a = extractelement <2 x i32> %v, i32 1"+decides),
		"a poison member": holds("", "%v = insertvalue {i32, i32} poison, i32 1, 0;%a = extractvalue {i32, i32} %v, 1"+decides),
		"inbounds":        holds("", "%g = getelementptr inbounds i8, ptr null, i64 8;%ok = icmp ne ptr %g, null"),
		"nnan":            holds("", "%d = fdiv nnan double 0.0, 0.0;%ok = fcmp uno double %d, %d"),
		"assume":          holds("", "call void @llvm.assume(i1 false);%a = add i32 1, 1"+decides),
		"noundef":         holds("declare i32 @g(i32 noundef)", "%a = call i32 @g(i32 undef)"+decides),
		"nonnull":         holds("declare i32 @g(ptr)", "%a = call i32 @g(ptr nonnull noundef null)"+decides),
		"dereferenceable": holds("declare i32 @g(ptr dereferenceable(8))", "%s = alloca i32;%a = call i32 @g(ptr %s)"+decides),
		"range":           holds("!0 = !{i32 0, i32 2}", "store i32 5, ptr %p;%a = load i32, ptr %p, !range !0"+decides),
		"align":           holds("", "%g = getelementptr i8, ptr %p, i64 1;%a = load i32, ptr %g, align 4"+decides),
		"a lifetime":      holds("", "%s = alloca i32;store i32 1, ptr %s;call void @llvm.lifetime.start(ptr %s);%a = load i32, ptr %s"+decides),
		"fresh memory":    holds("declare nonnull ptr @malloc(i64)", "%s = call ptr @malloc(i64 4);%a = load i32, ptr %s"+decides),
	} {
		if outcome := trials(callable(t, text), 1)[0].Outcome; outcome.Ending != Undefined {
			t.Errorf("%s: %v: %v", name, outcome.Ending, outcome.Err)
		}
	}
}

func TestAnInputMeansTheSameInAnotherVersion(t *testing.T) {
	const prelude = `@g = external global i16;@type = external constant ptr;declare i32 @pure(i32) memory(none) nounwind;declare void @use(i32);`
	before := callable(t, prelude+`define i32 @f(ptr nonnull %p) personality ptr null {
		%q = load ptr, ptr %p, !nonnull !{};%low = load i16, ptr %q;%at = getelementptr i16, ptr %q, i64 1;%high = load i16, ptr %at
		%x = zext i16 %low to i32;%y = zext i16 %high to i32;%unused = call i32 @pure(i32 77);%a = call i32 @pure(i32 %x)
		invoke void @use(i32 %y) to label %done unwind label %pad
		done:;ret i32 %a
		pad:;%e = landingpad {ptr, i32} cleanup;resume {ptr, i32} %e;}`)
	const optimised = `define i32 @f(ptr nonnull %p) {
		%early = load i16, ptr @g;%q = load ptr, ptr %p;%both = load i32, ptr %q, align 2;%x = and i32 %both, 65535;%y = lshr i32 %both, 16
		call void @use(i32 %y);%a = call i32 @pure(i32 %x);ret i32 %a;}`
	after, wrong := callable(t, "@first = global i8 0;"+prelude+optimised), callable(t, prelude+strings.Replace(optimised, "lshr", "xor", 1))
	endings, caught := map[Ending]int{}, 0
	for _, trial := range trials(before, 200) {
		endings[trial.Outcome.Ending]++
		if again := after.Replay(trial.Input, testFuel); !again.Agrees(trial.Outcome) {
			t.Fatalf("%+v, then %+v", trial, again)
		}
		caught += int(bit(!wrong.Replay(trial.Input, testFuel).Agrees(trial.Outcome)))
	}
	if endings[Threw] == 0 || endings[Returned] < 150 || caught < 190 {
		t.Errorf("the endings are %v, and a wrong version differs in %d", endings, caught)
	}
	if first, second := trials(before, 5), trials(before, 5); !reflect.DeepEqual(first, second) {
		t.Errorf("the same seeds give %v, then %v", first, second)
	}
}

func TestEndings(t *testing.T) {
	for body, want := range map[string]Ending{
		"call void @exit(i32 1);unreachable":       Exited,
		"call void @llvm.trap();unreachable":       Exited,
		"br label %l;l:;br label %l":               OutOfFuel,
		"call void @f();ret void":                  OutOfFuel,
		"%v = freeze <99999 x i8> poison;ret void": Unsupported,
	} {
		if got := trials(callable(t, "declare void @exit(i32) noreturn;define void @f() {;"+body+";}"), 1)[0].Outcome; got.Ending != want {
			t.Errorf("%s: %v (%v), want %v", body, got.Ending, got.Err, want)
		}
	}
	input := trials(callable(t, "define void @f(i32 %x) {;ret void;}"), 1)[0].Input
	if got := callable(t, "define void @f() {;ret void;}").Replay(input, testFuel); got.Ending != Unsupported {
		t.Errorf("a call of a function that has lost a parameter: %v", got.Ending)
	}
}
