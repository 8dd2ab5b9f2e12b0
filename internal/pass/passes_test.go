package pass_test

import (
	"fmt"
	"strings"
	"testing"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

const everyPass = "globalopt,jump-threading,loop-rotate,jump-threading"

func write(t *testing.T, m *ir.Module) string { return testkit.WriteFile(t, "after.ll", m.String()) }

func TestCodeWithoutAProfileStaysWithout(t *testing.T) {
	after := optimize(t, testkit.Module(t, "internal/pass/testdata/awkward.ll"), everyPass)
	if text := after.String(); strings.Contains(text, "!prof") {
		t.Errorf("a claim was made up:\n%s", text)
	}
}

func TestAwkwardForms(t *testing.T) {
	m := testkit.Module(t, "internal/pass/testdata/awkward.ll")
	for _, pipeline := range []string{"lcssa", "loop-simplify", "jump-threading", everyPass} {
		testkit.Opt(t, write(t, optimize(t, m, pipeline)), "verify")
	}
	after := optimize(t, m, everyPass)
	for _, name := range []string{"computed", "sharedPad", "funclets", "unreachableCycle"} {
		if text := after.Func(name).String(); !strings.Contains(text, "%more.guard") {
			t.Errorf("the loop was not rotated:\n%s", text)
		}
	}
	if after.Func("keepOptnone") != m.Func("keepOptnone") {
		t.Error("an optnone function was changed")
	}
	if text := after.Func("keepConvergent").String(); strings.Count(text, "@barrier") != 1 || strings.Count(text, "@once") != 1 {
		t.Errorf("a call was duplicated:\n%s", text)
	}
	for name, shrinks := range map[string]bool{"escapes": false, "watched": false, "three": false, "punned": false, "listed": false, "local": true, "bit": true} {
		if g := after.Global(name); g.Elem.IsInt(1) != shrinks {
			t.Errorf("got %s", g)
		}
	}
}

func TestCopiesOfACallShareItsCounts(t *testing.T) {
	f := optimize(t, testkit.Parse(t, `define void @f(ptr %p) !prof !{!"function_entry_count", i64 10} {
entry:
  br label %head
head:
  %more = call i1 %p(), !prof !{!"VP", i32 0, i64 40, i64 777, i64 40}
  br i1 %more, label %body, label %done, !prof !{!"branch_weights", i32 30, i32 10}
body:
  store i8 0, ptr %p
  br label %head
done:
  ret void
}`), "loop-rotate").Func("f")
	for _, want := range []string{"i64 10, i64 777, i64 10}", "i64 30, i64 777, i64 30}"} {
		if !strings.Contains(f.String(), want) {
			t.Errorf("no call has %s:\n%s", want, f)
		}
	}
}

func TestDebugInformationChangesNoCode(t *testing.T) {
	source := testkit.Path(t, "internal/pass/testdata/sample.c")
	var code []string
	for _, debug := range []string{"-g0", "-g"} {
		raw := testkit.Run(t, testkit.Tool(t, "clang"), "-O2", debug, "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", source, "-o", "-")
		m := testkit.Parse(t, testkit.Opt(t, testkit.WriteFile(t, "raw.ll", raw), "sroa,simplifycfg"))
		after := optimize(t, m, everyPass)
		verified := testkit.Opt(t, write(t, after), "verify")
		if debug == "-g" && (!strings.Contains(verified, "#dbg_value") || !strings.Contains(verified, "DW_OP_deref_size")) {
			t.Errorf("debug information was lost:\n%s", verified)
		}
		var ops strings.Builder
		for _, f := range after.Funcs() {
			for in := range f.Instrs() {
				fmt.Fprintln(&ops, in.Op, len(in.Args))
			}
		}
		code = append(code, ops.String())
	}
	if code[0] != code[1] {
		t.Errorf("without -g:\n%s\nwith it:\n%s", code[0], code[1])
	}
}

func TestCsmithProgramsStayValidAndBeatLLVM(t *testing.T) {
	for _, pipeline := range []string{"loop-rotate", "jump-threading", "globalopt"} {
		var ours, theirs int
		for seed := 1; seed <= 4; seed++ {
			path := testkit.Csmith(t, seed)
			m := testkit.Module(t, path)
			after := testkit.Parse(t, testkit.Opt(t, write(t, optimize(t, m, pipeline)), "verify"))
			if interpret(t, after).Behavior != interpret(t, m).Behavior {
				t.Errorf("%s changed the behaviour of seed %d", pipeline, seed)
			}
			ours, theirs = ours+sitesOff(t, after), theirs+sitesOff(t, testkit.Parse(t, testkit.Opt(t, path, pipeline)))
		}
		if ours > theirs {
			t.Errorf("%s leaves %d sites off, LLVM's %d", pipeline, ours, theirs)
		}
	}
}

func sitesOff(t failer, m *ir.Module) (off int) {
	for name, counts := range interpret(t, m).Counts {
		for _, site := range profile.Sites(m.Func(name)) {
			claim, measured := profile.ClaimOf(site), counts.Of(site)
			if profile.Sum(measured) > 0 && (claim.Weights == nil || profile.Exceeds(profile.Error(claim, measured), 0.05)) {
				off++
			}
		}
	}
	return off
}

// manyLoops returns a function of 3n blocks: a row of loops, each of which passes its result to the next.
func manyLoops(n int) string {
	var text strings.Builder
	text.WriteString("define i32 @f(i32 %i0) !prof !0 {\ne0:\n  br label %h1\n")
	for k := 1; k <= n; k++ {
		fmt.Fprintf(&text, `h%[1]d:
  %%i%[1]d = phi i32 [ %%i%[2]d, %%e%[2]d ], [ %%n%[1]d, %%b%[1]d ]
  %%c%[1]d = icmp slt i32 %%i%[1]d, %[1]d
  br i1 %%c%[1]d, label %%b%[1]d, label %%e%[1]d, !prof !1
b%[1]d:
  %%n%[1]d = mul i32 %%i%[1]d, 3
  br label %%h%[1]d
e%[1]d:
  br label %%h%[3]d
`, k, k-1, k+1)
	}
	fmt.Fprintf(&text, "h%d:\n  ret i32 %%i%d\n}\n", n+1, n)
	return text.String() + `!0 = !{!"function_entry_count", i64 10}` + "\n" + `!1 = !{!"branch_weights", i32 30, i32 10}` + "\n"
}

// wideSwitch returns a function whose n cases all meet in one block.
func wideSwitch(n int) string {
	var cases, blocks, inputs strings.Builder
	for k := range n {
		fmt.Fprintf(&cases, "i32 %d, label %%c%[1]d\n", k)
		fmt.Fprintf(&blocks, "c%d:\n  br label %%join\n", k)
		fmt.Fprintf(&inputs, ", [ %d, %%c%[1]d ]", k)
	}
	return "define i32 @f(i32 %x) {\nentry:\n  switch i32 %x, label %join [\n" + cases.String() + "]\n" + blocks.String() +
		"join:\n  %r = phi i32 [ -1, %entry ]" + inputs.String() + "\n  ret i32 %r\n}\n"
}

// manyExits returns a function of n stages. Each can leave for one block, by a branch that one way into it settles.
func manyExits(n int) string {
	var stages, inputs strings.Builder
	for k := range n {
		fmt.Fprintf(&stages, `a%[1]d:
  %%y%[1]d = load volatile i32, ptr @g
  %%c%[1]d = icmp eq i32 %%y%[1]d, 77
  br i1 %%c%[1]d, label %%l%[1]d, label %%m%[1]d
l%[1]d:
  store i32 1, ptr @g
  br label %%m%[1]d
m%[1]d:
  %%p%[1]d = phi i32 [ 0, %%l%[1]d ], [ %%y%[1]d, %%a%[1]d ]
  %%q%[1]d = add i32 %%p%[1]d, %[1]d
  %%d%[1]d = icmp eq i32 %%p%[1]d, 0
  br i1 %%d%[1]d, label %%exit, label %%a%[2]d
`, k, k+1)
		fmt.Fprintf(&inputs, ", [ %%q%d, %%m%[1]d ]", k)
	}
	return fmt.Sprintf("@g = global i32 0\ndefine i32 @f() {\n%sa%d:\n  br label %%exit\nexit:\n"+
		"  %%r = phi i32 [ -1, %%a%[2]d ]%s\n  ret i32 %%r\n}\n", &stages, n, &inputs)
}

func TestThreadingIntoAWideBlock(t *testing.T) {
	const stages = 3000
	f := optimize(t, testkit.Parse(t, manyExits(stages)), "jump-threading").Func("f")
	result := f.Blocks[len(f.Blocks)-1].Phis()[0]
	if len(result.Args) != 2*stages+1 {
		t.Fatalf("the exit has %d ways in, want %d", len(result.Args), 2*stages+1)
	}
	for i, from := range result.Blocks {
		if stage, threaded := strings.CutPrefix(from.Name, "l"); threaded && ir.Ref(result.Args[i]) != stage {
			t.Fatalf("%s brings %s", from.Ref(), ir.Ref(result.Args[i]))
		}
	}
}

// deepNest returns a function of n loops, each inside the last.
func deepNest(n int) string {
	var text strings.Builder
	text.WriteString("define void @f(i32 %n) {\nh0:\n  br label %h1\nl0:\n  ret void\n")
	for k := 1; k <= n; k++ {
		fmt.Fprintf(&text, `h%[1]d:
  %%i%[1]d = phi i32 [ 1, %%h%[2]d ], [ %%n%[1]d, %%l%[1]d ]
  %%c%[1]d = icmp slt i32 %%i%[1]d, %%n
  br i1 %%c%[1]d, label %%h%[3]d, label %%l%[2]d
l%[1]d:
  %%n%[1]d = mul i32 %%i%[1]d, 3
  br label %%h%[1]d
`, k, k-1, k+1)
	}
	return text.String() + fmt.Sprintf("h%d:\n  br label %%l%d\n}\n", n+1, n)
}

func TestDeepNest(t *testing.T) {
	const depth = 5000
	rotated := optimize(t, testkit.Parse(t, deepNest(depth)), "loop-rotate").Func("f")
	if got := strings.Count(rotated.String(), ".guard = icmp"); got != depth {
		t.Errorf("%d of %d loops have a guard", got, depth)
	}
}

func TestHugeFunctions(t *testing.T) {
	const loops, cases = 33_400, 50_000
	rotated := optimize(t, testkit.Parse(t, manyLoops(loops)), "loop-rotate,jump-threading").Func("f")
	if got := strings.Count(rotated.String(), ".guard = icmp"); got != loops {
		t.Errorf("%d of %d loops have a guard", got, loops)
	}
	if got := weights(rotated, profile.Branch); !sameWeights(got[:2], [][]uint64{{10, 0}, {20, 10}}) {
		t.Errorf("the first loop has weights %v", got[:2])
	}
	threaded := optimize(t, testkit.Parse(t, wideSwitch(cases)), everyPass).Func("f")
	if got := len(threaded.Blocks[0].Succs()); got != cases+1 {
		t.Errorf("the switch has %d arms", got)
	}
}
