package ir_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"weighbridge/internal/ir"
	"weighbridge/internal/testkit"
)

// rewritten returns the module with everything printed from its fields.
func rewritten(m *ir.Module) *ir.Module {
	m = m.Fork()
	for _, f := range m.Funcs() {
		f = f.Clone()
		f.Renumber()
		m.SetFunc(f)
	}
	for _, g := range m.Globals() {
		m.SetGlobal(g.Clone())
	}
	return m
}

// canonical returns what an opt prints for the text.
func canonical(t *testing.T, opt, text string) string {
	t.Helper()
	printed := testkit.Run(t, opt, "-S", testkit.WriteFile(t, "module.ll", text))
	return regexp.MustCompile(`(?m)^(; ModuleID|source_filename).*$| *; preds = .*$`).ReplaceAllString(printed, "")
}

func checkRoundTrip(t *testing.T, opt, text string) {
	t.Helper()
	m := testkit.Parse(t, text)
	if m.String() != text {
		t.Error("the unedited module does not print as it was read")
	}
	want := canonical(t, opt, text)
	m = rewritten(m)
	if got := canonical(t, opt, m.String()); got != want {
		t.Errorf("printed from its fields, the module differs: %s", firstDifference(got, want))
	}
	m.Compact()
	if got := canonical(t, opt, m.String()); got != want {
		t.Errorf("compacted, the module differs: %s", firstDifference(got, want))
	}
}

func firstDifference(got, want string) string {
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			return "\n got " + gotLines[i] + "\nwant " + wantLines[i]
		}
	}
	return "in length"
}

func TestEveryFormRoundTrips(t *testing.T) {
	checkRoundTrip(t, testkit.Tool(t, "opt"), testkit.ReadFile(t, "internal/ir/testdata/forms.ll"))
}

func TestFormsThatOnlyPeopleWriteRoundTrip(t *testing.T) {
	const text = `target datalayout = "A5-G1-p2(flat):32:32"
@g = addrspace("G") global ptr blockaddress(@f, %"7")
define ptr addrspace(5) @f(ptr addrspace("flat") %p) {
  %a = alloca i8, addrspace("A")
  store i8 0, ptr addrspace(2) %p
  br label %"7"
"7":
  ret ptr addrspace(5) %a
}
!list = !{!0}
!list = !{!1}
!0 = !{}
!1 = !{null}
`
	checkRoundTrip(t, testkit.Tool(t, "opt"), text)
	m := testkit.Parse(t, text)
	m.SetNamed("list", m.Named("list").Nodes[1:])
	if got := m.String(); strings.Count(got, "!list") != 1 || !strings.Contains(got, "!list = !{!1}") {
		t.Errorf("got\n%s", got)
	}
}

func TestStatementsNeedNotFollowLines(t *testing.T) {
	const text = `%size = type i32
%bytes = type %size
%pair = type { [2x i8], <4x i1> }
@wide = external global %bytes align 4
module asm
  "nop"
declare void @stop() nounwind ; not noreturn
    memory(read) "key"="value"
    section "text"
define void @f(ptr %p, %pair %c) {
  call void @stop()
  call void @stop()
    cold
  %x = load atomic %bytes, ptr %p
    acquire, align 4
  store %pair %c, ptr %p
  ret void
}
`
	checkRoundTrip(t, testkit.Tool(t, "opt"), text)
	if attrs := testkit.Parse(t, text).Func("stop").Attrs(); attrs.Has("noreturn") || !attrs.Has("memory") {
		t.Errorf("@stop has the attributes %q", attrs)
	}
}

func TestAnEmptyNameIsTheNextNumber(t *testing.T) {
	m := testkit.Parse(t, "@4 = global i8 0\n@\"\" = global ptr @6\ndeclare void @\"\"()\n")
	if m.Global("5") == nil || m.Func("6") == nil {
		t.Error("the symbols after @4 are not @5 and @6")
	}
}

func TestTypedPointersRoundTrip(t *testing.T) {
	text := testkit.Run(t, "clang-16", "-Xclang", "-no-opaque-pointers", "-g", "-O1", "-S", "-emit-llvm", "-o", "-",
		testkit.Path(t, "internal/ir/testdata/program.cpp"))
	if !testkit.Parse(t, text).Scope.TypedPointers() {
		t.Fatal("the typed pointers went unnoticed")
	}
	// LLVM 16 keeps typed pointers that it reads, and checks their types.
	checkRoundTrip(t, "opt-16", text)
}

func TestClangOutputRoundTrips(t *testing.T) {
	for _, flags := range []string{"-O0", "-O3 -g", "-O2 -g --target=x86_64-pc-windows-msvc", "-O2 --target=aarch64-linux-gnu"} {
		t.Run(flags, func(t *testing.T) {
			args := append(strings.Fields(flags), "-S", "-emit-llvm", "-o", "-", testkit.Path(t, "internal/ir/testdata/program.cpp"))
			checkRoundTrip(t, testkit.Tool(t, "opt"), testkit.Run(t, testkit.Tool(t, "clang"), args...))
		})
	}
}

func TestRealProgramRoundTrips(t *testing.T) {
	checkRoundTrip(t, testkit.Tool(t, "opt"), testkit.ReadFile(t, testkit.Program(t, "json.cpp")))
}

func TestSyntaxOfLaterLLVMIsCarriedAlong(t *testing.T) {
	text := testkit.ReadFile(t, "internal/ir/testdata/future.ll")
	m := testkit.Parse(t, text)
	if got := rewritten(m).String(); got != text {
		t.Errorf("printed from its fields, the module differs: %s", firstDifference(got, text))
	}
}

func TestFunctionFromAnotherModuleBringsWhatItUses(t *testing.T) {
	m := testkit.Parse(t, "define void @a() #0 !prof !0 {\n  ret void\n}\nattributes #0 = { cold }\n!0 = !{!\"function_entry_count\", i64 1}\n")
	m.SetFunc(testkit.Parse(t, `%pair = type { %half, %half }
%half = type { i32 }
$b = comdat nodeduplicate
define void @b() #0 comdat !prof !0 {
  %p = alloca %pair
  ret void
}
attributes #0 = { noinline }
!0 = !{!"function_entry_count", i64 2}
`).Func("b"))
	printed := canonical(t, testkit.Tool(t, "opt"), m.String())
	for _, want := range []string{"%half = type { i32 }", "comdat nodeduplicate", "{ cold }", "{ noinline }", "i64 1}", "i64 2}"} {
		if !strings.Contains(printed, want) {
			t.Errorf("the module lacks %s:\n%s", want, printed)
		}
	}
}

func TestSetMetaChangesNothingElse(t *testing.T) {
	m := testkit.Parse(t, "define void @f(i1 %c){ ; odd\nbr   i1 %c,label %a,label %a ; layout\na: ret void }\n!7 = !{}")
	f := m.Func("f").Clone()
	f.SetMeta(f.Blocks[0].Term(), "prof", ir.NewNode(`!{!"branch_weights", i32 1, i32 2}`))
	edited := m.Fork()
	edited.SetFunc(f)
	want := "define void @f(i1 %c){ ; odd\nbr   i1 %c,label %a,label %a, !prof !8 ; layout\na: ret void }\n!7 = !{}\n" +
		"!8 = !{!\"branch_weights\", i32 1, i32 2}\n"
	if got := edited.String(); got != want {
		t.Errorf("got\n%s", got)
	}
	if strings.Contains(m.String(), "prof") {
		t.Error("editing a fork changed the original")
	}
}

func TestAnEditDropsWhatDescribedTheOldCode(t *testing.T) {
	m := testkit.Parse(t, `@g = global i8 0
define void @f() {
  store i8 1, ptr @g
  store i8 2, ptr @g
  ret void
}
uselistorder ptr @g, { 1, 0 }
^0 = module: (path: "a.o", hash: (0, 0, 0, 0, 0))
`)
	f := m.Func("f").Clone()
	f.Blocks[0].RemoveIf(func(in *ir.Instr) bool { return in.Index == 0 })
	f.Renumber()
	f.SetMeta(nil, "note", ir.NewNode(`!DIBasicType(name: "LLVM reads no field after a summary")`))
	m.SetFunc(f)
	if printed := canonical(t, testkit.Tool(t, "opt"), m.String()); !strings.Contains(printed, "!DIBasicType") {
		t.Errorf("got\n%s", printed)
	}
}

func FuzzParse(f *testing.F) {
	cases, err := filepath.Glob(testkit.Path(f, "testdata/cases/[ci]*.ll"))
	if err != nil {
		f.Fatal(err)
	}
	for _, path := range append(cases, "internal/ir/testdata/future.ll") {
		f.Add([]byte(testkit.ReadFile(f, path)))
	}
	for part := range strings.SplitSeq(testkit.ReadFile(f, "internal/ir/testdata/forms.ll"), "\n\n") {
		f.Add([]byte(part))
	}
	f.Add([]byte("; only a comment\n"))
	f.Add([]byte("@lacksItsComdat = global i8 0, comdat"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := ir.Read("fuzz.ll", data); err != nil {
			_ = err.Error()
		}
		m, err := ir.Parse("fuzz.ll", string(data))
		if err != nil || m.LoadAll() != nil {
			return
		}
		if m.String() != string(data) {
			t.Fatalf("it prints as\n%s", m)
		}
		again := m.Fork() // its lines are now familiar to the parser
		for _, f := range m.Funcs() {
			again.SetFunc(f.Unloaded())
		}
		if err := again.LoadAll(); err != nil {
			t.Fatalf("the second reading fails: %v", err)
		}
		m = rewritten(m)
		if got, want := rewritten(again).String(), m.String(); got != want {
			t.Fatalf("the second reading differs: %s", firstDifference(got, want))
		}
		m.Compact()
		if m.String() == "" && len(m.Funcs()) > 0 {
			t.Fatal("its functions were lost")
		}
	})
}
