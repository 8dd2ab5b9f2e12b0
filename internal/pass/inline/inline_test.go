package inline_test

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/pass"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

// inlined runs the pass with opt's flags, and returns the module and the remarks.
func inlined(t *testing.T, m *ir.Module, args ...string) (*ir.Module, string) {
	t.Helper()
	var remarks strings.Builder
	all := regexp.MustCompile("inline")
	options := pass.Options{Stderr: &remarks, Remarks: all, RemarksMissed: all}
	flags := flag.NewFlagSet("opt", flag.ContinueOnError)
	flags.Var(&options.Scale, "bfi-scale", "")
	if options.Inline.Register(flags); flags.Parse(args) != nil {
		t.Fatal("bad flags")
	}
	before := m.String()
	after, err := pass.NewOptimizer(options).Record(t.Context(), m, step.Request{Pipeline: "inline", Step: func(s *step.Step) error { return checkOrigins(s) }})
	if err == nil {
		err = verify.Module(after)
	}
	if err != nil || m.String() != before {
		t.Fatalf("the pass failed or edited its input: %v", err)
	}
	return after, remarks.String()
}

// checkOrigins follows each copied site back through the calls that brought it.
func checkOrigins(s *step.Step) error {
	at := func(name string, index int32) *ir.Instr { return slices.Collect(s.Before.Func(name).Instrs())[index] }
	change := s.Changes[0]
	if change.After.NumInstrs() > 5000 {
		return nil
	}
	for _, site := range profile.Sites(change.After)[1:] {
		origin, function := change.Origins.At(site.Instr.Index), change.After.Name
		for _, call := range origin.Via {
			if call.Func != function || at(call.Func, call.Index).Call == nil {
				return fmt.Errorf("%s came by no call of %s", site.Instr, function)
			}
			if function = at(call.Func, call.Index).CalleeName(); function == "" {
				function = origin.Func // an indirect call that became direct
			}
		}
		if origin.Func != function || at(origin.Func, origin.Index).Op != site.Instr.Op {
			return fmt.Errorf("%s has the origin %v", site.Instr, origin)
		}
	}
	return nil
}

// save writes a module, which LLVM must accept without a word: it only warns of bad debug information.
func save(t *testing.T, m *ir.Module, opt string) string {
	t.Helper()
	path := testkit.WriteFile(t, "out.ll", m.String())
	if out, err := exec.CommandContext(t.Context(), opt, "-passes=verify", "-disable-output", path).CombinedOutput(); err != nil || len(out) > 0 {
		t.Fatalf("opt: %v\n%.2000s", err, out)
	}
	return path
}

func calls(f *ir.Function, callee string) (n int) {
	for in := range f.Instrs() {
		if in.CalleeName() == callee {
			n++
		}
	}
	return n
}

func remarksOfLLVM(t *testing.T, path string, args ...string) string {
	args = append([]string{"-passes=require<profile-summary>,cgscc(inline)", "-pass-remarks=inline", "-pass-remarks-missed=inline", "-disable-output", path}, args...)
	out, err := exec.CommandContext(t.Context(), testkit.Tool(t, "opt"), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("opt: %v\n%s", err, out)
	}
	return string(out)
}

func TestColdCallSiteDependsOnTheScale(t *testing.T) {
	m := testkit.Module(t, "testdata/cases/cold-call.ll")
	current, _ := inlined(t, m)
	caller := current.Func("caller")
	if calls(caller, "grow") != 1 || calls(caller, "insert") != 0 || calls(current.Func("often"), "grow") != 0 {
		t.Errorf("only the cold call should stay:\n%s", current)
	}
	if got := freq.Branches(current, caller).Blocks(freq.Current).Frequency(caller.Blocks[1]); got != 9002696048640 {
		t.Errorf("the call's block has frequency %d", got)
	}
	if legacy, _ := inlined(t, m, "-bfi-scale=legacy"); calls(legacy.Func("caller"), "grow") != 0 || calls(legacy.Func("insert"), "grow") != 1 {
		t.Errorf("2%% of an entry of 8 is 0, so nothing in @caller is cold:\n%s", legacy)
	}
}

func TestRemarksAreLLVMs(t *testing.T) {
	path := testkit.Path(t, "testdata/cases/cold-call.ll")
	for _, args := range []string{
		"", "-inline-threshold=50", "-inline-threshold=0", "-inline-cold-callsite-threshold=141", "-cold-callsite-rel-freq=30",
		"-inline-instr-cost=9 -inline-call-penalty=3", "-locally-hot-callsite-threshold=7 -hot-callsite-rel-freq=1",
	} {
		if _, got := inlined(t, testkit.Module(t, path), strings.Fields(args)...); got != remarksOfLLVM(t, path, strings.Fields(args)...) {
			t.Errorf("%s: got\n%swant\n%s", args, got, remarksOfLLVM(t, path, strings.Fields(args)...))
		}
	}
}

func TestAttributesDecideAsInLLVM(t *testing.T) {
	for _, c := range []struct{ linkage, callee, site, caller string }{
		{callee: "noinline"}, {callee: "alwaysinline"}, {callee: "inlinehint"}, {callee: "cold"}, {callee: "null_pointer_is_valid"},
		{site: "noinline"}, {site: "alwaysinline"}, {callee: "alwaysinline", site: "noinline"},
		{caller: "optsize"}, {caller: "minsize"}, {caller: "sanitize_address"}, {callee: `"target-features"="+avx"`},
		{linkage: "weak"}, {linkage: "internal"}, {linkage: "linkonce_odr"}, {linkage: "available_externally"},
	} {
		text := fmt.Sprintf("declare void @far()\ndefine %s void @f() %s {\n call void @far()\n call void @far()\n ret void\n}\n"+
			"define void @g() %[4]s {\n call void @f() %[3]s\n ret void\n}\n", c.linkage, c.callee, c.site, c.caller)
		path := testkit.WriteFile(t, "in.ll", text)
		after, got := inlined(t, testkit.Parse(t, text))
		if want := remarksOfLLVM(t, path); got != want {
			t.Errorf("%+v: got\n%swant\n%s", c, got, want)
		}
		if kept := strings.Contains(testkit.Opt(t, path, "inline"), "@f()"); kept != (after.Func("f") != nil) {
			t.Errorf("%+v: LLVM keeps the callee: %v", c, kept)
		}
	}
}

func TestCopyingAnArgumentCostsAsInLLVM(t *testing.T) {
	for _, typ := range []string{"i8", "{ i64, i64, i8 }", "[99 x i32]"} {
		text := fmt.Sprintf("define void @f(ptr byval(%s) %%p) {\n ret void\n}\n"+
			"define void @g(ptr %%p) {\n call void @f(ptr byval(%[1]s) %%p)\n ret void\n}\n", typ)
		_, got := inlined(t, testkit.Parse(t, text))
		if want := remarksOfLLVM(t, testkit.WriteFile(t, "in.ll", text)); got != want {
			t.Errorf("%s: got\n%swant\n%s", typ, got, want)
		}
	}
}

func TestAnIntrinsicThatThrowsReachesTheHandler(t *testing.T) {
	after, _ := inlined(t, testkit.Parse(t, `
declare void @llvm.coro.resume(ptr)
declare void @llvm.sideeffect()
define void @resume(ptr %coroutine) {
  call void @llvm.coro.resume(ptr %coroutine)
  call void @llvm.sideeffect()
  ret void
}
define void @g(ptr %coroutine) personality ptr @resume {
  invoke void @resume(ptr %coroutine) to label %done unwind label %caught
caught:
  landingpad i32 catch ptr null
  br label %done
done:
  ret void
}`))
	save(t, after, testkit.Tool(t, "opt"))
	if text := after.Func("g").String(); !strings.Contains(text, "invoke void @llvm.coro.resume") {
		t.Errorf("got\n%s", text)
	}
}

func TestCountsDecideUnderASummary(t *testing.T) {
	text := "declare void @far()\ndefine void @f() {\n" + strings.Repeat(" call void @far()\n", 9) + " ret void\n}\n" +
		"define void @main(i1 %c) {\nentry:\n call void @f()\n br label %loop\nloop:\n call void @f()\n br i1 %c, label %loop, label %done\ndone:\n ret void\n}\n"
	m := profile.Annotate(testkit.Parse(t, text), profile.ModuleCounts{"f": {5_000_001}, "main": {1, 4_999_999, 1}})
	path := save(t, m, testkit.Tool(t, "opt"))
	for _, arg := range []string{"-inline-enable-cost-benefit-analysis", "-inline-enable-cost-benefit-analysis=false"} {
		after, got := inlined(t, testkit.Module(t, path), arg)
		if want := remarksOfLLVM(t, path, arg); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
		if entries, _ := freq.EntryCount(after.Func("f")); entries != 1 || after.Func("main").Blocks[0].Instrs[0].CalleeName() != "f" {
			t.Errorf("only the call that ran once should stay:\n%s", after)
		}
	}
}

func TestEachCopyTakesItsOwnExecutions(t *testing.T) {
	for _, path := range []string{"internal/pass/inline/testdata/shares.ll", "testdata/cases/inline-constant-argument.ll", "testdata/cases/always-inline-entry-count.ll"} {
		after, _ := inlined(t, testkit.Module(t, path))
		table := testkit.Run(t, testkit.Path(t, "tools/truth"), save(t, after, testkit.Tool(t, "opt")))
		if !strings.HasPrefix(table, "0 of ") {
			t.Errorf("%s:\n%s%s", path, table, after)
		}
	}
	after, _ := inlined(t, testkit.Module(t, "internal/pass/inline/testdata/shares.ll"))
	var counts []string
	for _, f := range after.Funcs() {
		for in := range f.Instrs() {
			if in.CalleeName() == "far" {
				counts = append(counts, in.Meta.Get("prof").Operands()[1].Text)
			}
		}
	}
	if want := []string{"i32 30", "i32 30", "i32 100"}; !slices.Equal(counts, want) {
		t.Errorf("the calls of @far claim %v, want %v", counts, want)
	}
}

// Only the bounds can tell these two calls apart: nothing folds.
func TestCopiesOfALoopGetTheirOwnTripCounts(t *testing.T) {
	after, _ := inlined(t, profile.Annotate(testkit.Parse(t, `
define internal void @spin(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
define i32 @main() {
  call void @spin(i32 3)
  call void @spin(i32 99)
  ret i32 0
}`), profile.ModuleCounts{"spin": {2, 100, 2}, "main": {1}}))
	var got [][]uint64
	for _, site := range profile.Sites(after.Func("main"))[1:] {
		got = append(got, profile.ClaimOf(site).Weights)
	}
	if fmt.Sprint(got) != "[[2 1] [98 1]]" {
		t.Errorf("got %v, want 2:1 and 98:1", got)
	}
}

func TestAwkwardCallsBehaveAsBefore(t *testing.T) {
	clang, source := testkit.Tool(t, "clang"), testkit.Path(t, "internal/pass/inline/testdata/awkward.cpp")
	run := func(path string, flags ...string) string {
		program := filepath.Join(t.TempDir(), "program")
		testkit.Run(t, clang, append(flags, "-w", path, "-lstdc++", "-o", program)...)
		return testkit.Run(t, program)
	}
	want := run(source)
	raw := testkit.WriteFile(t, "raw.ll", testkit.Run(t, clang, "-w", "-g", "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-", source))
	for _, pipeline := range []string{"verify", "function(sroa,simplifycfg)", "declare-to-assign,function(sroa,instcombine,tailcallelim)"} {
		path := testkit.WriteFile(t, "in.ll", testkit.Opt(t, raw, pipeline))
		after, remarks := inlined(t, testkit.Module(t, path), "-inline-threshold=5000", "-inline-cold-callsite-threshold=5000")
		if got := run(save(t, after, testkit.Tool(t, "opt"))); got != want {
			t.Errorf("after %s the program prints\n%swant\n%s", pipeline, got, want)
		}
		const throughPointer = `'_ZL7scratchi' inlined into 'main' .* at callsite _ZL5applyPFiiEi:0:\d+ @ main:11:\d+;`
		if regexp.MustCompile(throughPointer).MatchString(remarks) == (pipeline == "verify") {
			t.Errorf("after %s: a call through an argument is inlined if, and only if, the argument is in a register", pipeline)
		}
		for _, remark := range []string{
			`'_ZL5twicei' inlined into 'main' with .* at callsite main:5:15;`, `'_ZL6spoils3Big' inlined`, `'_ZL7tangledii' inlined`, `'_ZL7ignoresiz' inlined`,
			`'_ZL7onStacki' inlined .*always inline attribute`, `: varargs`, `: exposes returns twice`, `: indirect branch`,
			`awkward.cpp:16:\d+: '_Z8mayThrowi' not inlined into 'main' .*: noinline function attribute`,
		} {
			if !regexp.MustCompile(remark).MatchString(remarks) {
				t.Errorf("after %s there is no remark %s in\n%s", pipeline, remark, remarks)
			}
		}
	}
}

func TestEachCopyHasItsOwnAliasScopes(t *testing.T) {
	after, _ := inlined(t, testkit.Module(t, "internal/pass/inline/testdata/scopes.ll"))
	aliases, err := exec.CommandContext(t.Context(), testkit.Tool(t, "opt"), "-passes=aa-eval", "-evaluate-aa-metadata", "-print-no-aliases",
		"-disable-output", save(t, after, testkit.Tool(t, "opt"))).CombinedOutput()
	if got := strings.Count(string(aliases), "NoAlias: "); err != nil || got != 2 {
		t.Errorf("each load should be apart from its own store alone: %v\n%s", err, aliases)
	}
}

func TestCallerTakesOnWhatTheCalleeNeeds(t *testing.T) {
	after, _ := inlined(t, testkit.Parse(t, `
define void @f() sspstrong "min-legal-vector-width"="256" {
  ret void
}
define void @g() local_unnamed_addr #0 section "text" align 16 {
  call void @f()
  ret void
}
attributes #0 = { mustprogress ssp alignstack=16 "min-legal-vector-width"="0" "no-nans-fp-math"="true" }`))
	got := testkit.Parse(t, testkit.Opt(t, save(t, after, testkit.Tool(t, "opt")), "verify")).Func("g").Attrs()
	if want := `local_unnamed_addr sspstrong alignstack=16 "min-legal-vector-width"="256" section "text" align 16`; string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCalleesThatOthersNameStay(t *testing.T) {
	after, _ := inlined(t, testkit.Parse(t, `
$pair = comdat any
@address = global ptr @taken
@twin = linkonce_odr global i32 0, comdat($pair)
define internal void @taken() { ret void }
define internal void @noted() { ret void }
define linkonce_odr void @pair() comdat { ret void }
define internal void @free() { ret void }
define void @g() {
  call void @taken()
  call void @noted()
  call void @pair()
  call void @free()
  ret void
}
!notes = !{!0}
!0 = !{ptr @noted}`))
	save(t, after, testkit.Tool(t, "opt"))
	if len(after.Funcs()) != 4 || after.Func("free") != nil || after.Func("g").NumInstrs() != 1 {
		t.Errorf("every call should go, and only @free with it:\n%s", after)
	}
}

func TestManyCallsInOneBlock(t *testing.T) {
	const n = 20_000
	after, _ := inlined(t, testkit.Parse(t, "@g = global i32 0\ndefine void @f(i1 %c) {\n %p = alloca i32\n br i1 %c, label %a, label %b\na:\n"+
		" store volatile i32 1, ptr @g\n br label %b\nb:\n ret void\n}\ndefine void @main(i1 %c) {\n"+strings.Repeat(" call void @f(i1 %c)\n", n)+" ret void\n}"))
	if got := len(after.Func("main").Blocks); got != 2*n+1 {
		t.Errorf("%d blocks, want %d", got, 2*n+1)
	}
}

func TestRareShapesStayValid(t *testing.T) {
	after, remarks := inlined(t, testkit.Module(t, "internal/pass/inline/testdata/corners.ll"))
	save(t, after, testkit.Tool(t, "opt"))
	if slices.ContainsFunc(after.Funcs(), func(f *ir.Function) bool { return ir.IsLocal(f.Linkage()) }) {
		t.Errorf("every internal function should be inlined away:\n%s", remarks)
	}
}
