package ir_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"weighbridge/internal/ir"
	"weighbridge/internal/testkit"
)

func read(text string) (*ir.Module, error) {
	m, err := ir.Read("in.ll", []byte(text))
	if err != nil {
		return nil, err
	}
	return m, m.LoadAll()
}

func TestErrorsGivePlaceAndCause(t *testing.T) {
	const head = "define i32 @f(i32 %x) {\n"
	for _, c := range []struct{ name, text, want string }{
		{"missing comma", head + "  %y = add i32 %x 1\n  ret i32 %y\n}", "in.ll:2:19: expected ',', found '1'\n  %y = add i32 %x 1\n                  ^"},
		{"undefined value", head + "  ret i32 %y\n}", "in.ll:2:11: %y is not defined in @f"},
		{"undefined block", head + "  br label %gone\n}", "in.ll:2:12: %gone is not defined"},
		{"wrong type", head + "  ret i64 %x\n}", "in.ll:2:11: %x has type i32, not i64"},
		{"misspelt opcode", head + "  %y = ad i32 %x, 1\n  ret i32 %y\n}", "in.ll:2:8: unknown instruction 'ad': did you mean 'add'?"},
		{"prose", head + "  some words here\n  ret i32 0\n}", "in.ll:2:3: expected an instruction, found 'some'"},
		{"no terminator", head + "  %y = add i32 %x, 1\nnext:\n  ret i32 %y\n}", "in.ll:3:1: block %0 ends without a terminator"},
		{"twice", head + "  %x = add i32 1, 1\n  ret i32 0\n}", "in.ll:2:3: %x is defined twice"},
		{"bad predicate", head + "  %c = icmp oeq i32 %x, 1\n  ret i32 0\n}", "in.ll:2:13: expected a predicate of icmp"},
		{"cut in a body", head + "  %y = add i32 %x,", "in.ll:2:19: the file ends inside @f: it is cut off"},
		{"cut before metadata", "define void @f() !prof !0 {\n  ret void\n}\n", "in.ll:1:24: metadata !0 is not defined: is the file cut off?"},
		{"cut in a string", `@s = global [2 x i8] c"a`, "in.ll:1:22: this string or comment never ends"},
		{"missing brace", head + "  ret i32 0\n\ndefine void @g() {\n  ret void\n}\n", "in.ll:4:1: expected '}' to end @f"},
		{"two modules", head + "  ret i32 0\n}\n" + head + "  ret i32 0\n}\n", "in.ll:4:12: @f is defined twice: does the file hold more than one module?"},
		{"two named modules", "source_filename = \"a\"\nsource_filename = \"b\"\n", "in.ll:2:1: source_filename is defined twice"},
		{"two fences", "```\ndeclare void @a()\n```\n```\ndeclare void @b()\n```\n", "more than one module, in the code blocks at lines 1 and 4"},
		{"line in a fence", "Text.\n\n```llvm\n" + head + "ret i32 %y\n}\n```\n", "in.ll:5:9:"},
		{"bitcode", "BC\xC0\xDE", "this is bitcode"},
		{"type in itself", "%t = type { i8, [2 x %t] }", "contains itself"},
		{"deep type", "@g = external global " + strings.Repeat("[1 x ", 5000), "nested more than 1000 deep"},
		{"deep constant", "@g = global ptr " + strings.Repeat("getelementptr (i8, ptr ", 5000), "nested more than 1000 deep"},
		{"deep metadata", "!0 = " + strings.Repeat("!{", 5000), "nested more than 1000 deep"},
		{"short array", "@g = global [2 x i8] [i8 1]", "[2 x i8] has 2 elements, not 1"},
		{"terminal codes", "@g = \x1b[2J", `@g = \1B[2J`},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := read(c.text)
			var syntax *ir.SyntaxError
			if !errors.As(err, &syntax) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v\nwant %s", err, c.want)
			}
		})
	}
}

func encodeUTF16(text string, bigEndian bool) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		pair := []byte{byte(unit), byte(unit >> 8)}
		if bigEndian {
			slices.Reverse(pair)
		}
		out = append(out, pair...)
	}
	return string(out)
}

func TestFilesAsPeopleHaveThemReadAlike(t *testing.T) {
	clean := strings.ReplaceAll(testkit.ReadFile(t, "examples/drain.ll"), "@done", `@"erledigt ü"`)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	compact := func(t *testing.T, text string) string {
		m, err := read(text)
		if err != nil {
			t.Fatal(err)
		}
		m = rewritten(m)
		m.Compact()
		return m.String()
	}
	want := compact(t, clean)
	for name, text := range map[string]string{
		"CRLF": crlf, "CR": strings.ReplaceAll(clean, "\n", "\r"), "BOM": "\uFEFF" + clean,
		"tabs": strings.ReplaceAll(clean, "  ", "\t"), "flush left": strings.ReplaceAll(clean, "\n  ", "\n"),
		"no-break spaces": strings.ReplaceAll(clean, "\n  ", "\n\u00A0\u00A0"), "no final newline": strings.TrimSpace(clean),
		"UTF-16": encodeUTF16("\uFEFF"+crlf, false), "UTF-16 BE": encodeUTF16("\uFEFF"+crlf, true),
		"colours": strings.ReplaceAll(clean, "br ", "\x1b[1;32mbr\x1b[0m "),
		"fence":   "A `report`.\n```llvm\n" + clean + "```\nRun:\n```bash\nopt x.ll\n```\n",
	} {
		t.Run(name, func(t *testing.T) {
			if got := compact(t, text); got != want {
				t.Error(firstDifference(got, want))
			}
		})
	}
}

func TestWhatIsNoTextIsCalledThat(t *testing.T) {
	const module = "; one\ndeclare void @f()\n"
	for text, line := range map[string]string{encodeUTF16(module, false): "1", encodeUTF16(module, true): "1", "\x7fELF\x02\x00": "1", module + "\x00": "3"} {
		_, err := read(text)
		testkit.WantError(t, err, "this is not text: line "+line)
	}
}

func TestBytesThatAreNoUTF8Stay(t *testing.T) {
	for _, mark := range []string{"", "\uFEFF"} {
		if m, err := read(mark + "declare void @\"gr\xF6\xDFe\"() ; \xE9\n"); err != nil || m.Func("gr\xF6\xDFe") == nil {
			t.Errorf("%q: %v", mark, err)
		}
	}
}

func constant(t interface{ Fatal(...any) }, text string) *ir.Const {
	m, err := read("@g = global " + text)
	if err != nil {
		t.Fatal(err)
	}
	return m.Global("g").Init
}

func TestFloatLiterals(t *testing.T) {
	for text, want := range map[string][2]uint64{
		"half 1.0": {0x3C00}, "half 65504.0": {0x7BFF}, "half 0x3E70000000000000": {1}, "half f0x3c00": {0x3C00}, "half -inf": {0xFC00},
		"bfloat -2.0": {0xC000}, "float 0x7FF8000000000000": {0x7FC00000}, "float +nan(0x1)": {0x7FC00001}, "float +snan(0x1)": {0x7F800001},
		"double 0x1.fp13": {math.Float64bits(0x1.fp13)}, "double 1.0e+400": {math.Float64bits(math.Inf(1))},
		"x86_fp80 1.0": {1 << 63, 0x3FFF}, "x86_fp80 0xK4000C000000000000001": {0xC000000000000001, 0x4000},
		"fp128 0xL00000000000000013FFF000000000000": {1, 0x3FFF << 48}, "fp128 -2.0": {0, 0xC000 << 48},
	} {
		if c := constant(t, text); [2]uint64{c.Bits, c.High} != want {
			t.Errorf("%s has the bits %#x %#x, want %#x", text, c.Bits, c.High, want)
		}
	}
}

func TestFloatsRoundAsTheHardwareDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := math.Ldexp(rapid.Float64Range(-2, 2).Draw(t, "significand"), rapid.IntRange(-155, 130).Draw(t, "exponent"))
		if got := constant(t, fmt.Sprintf("float 0x%016X", math.Float64bits(x))).Bits; got != uint64(math.Float32bits(float32(x))) {
			t.Fatalf("%g became %#x", x, got)
		}
	})
}

func TestAnyNameSurvivesQuoting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := string(rapid.SliceOfN(rapid.Byte(), 1, 8).Draw(t, "name"))
		m, err := ir.Parse("in.ll", "declare void @"+ir.Quote(name)+"()")
		if err != nil || m.Func(name) == nil {
			t.Fatalf("%s was not read back: %v", ir.Quote(name), err)
		}
	})
}

func TestLayoutAgreesWithLLVM(t *testing.T) {
	types := []string{
		"i1", "i24", "i64", "i128", "i200", "x86_fp80", "ptr", "ptr addrspace(1)", "<3 x i32>", "<9 x i1>", "[3 x i24]",
		"{}", "{ i8, i64 }", "<{ i8, i64 }>", "{ i8, { i16, fp128 }, i8 }", "{ i8, <2 x ptr> }",
	}
	for _, spec := range []string{"", "e-p1:32:32-i64:64-i128:128-f80:128", "pu1(small):16:16", "E-p:32:32-i64:32-f64:32:64-f80:32-v128:64-a:32"} {
		text := fmt.Sprintf("target datalayout = %q\n", spec)
		for i, typ := range types {
			text += fmt.Sprintf("define i64 @f%d() {\n  %%p = getelementptr %s, ptr null, i32 1\n  %%n = ptrtoint ptr %%p to i64\n  ret i64 %%n\n}\n", i, typ)
		}
		folded := testkit.Parse(t, testkit.Opt(t, testkit.WriteFile(t, "sizes.ll", text), "instcombine"))
		for i, typ := range types {
			parsed, err := folded.Scope.ParseType(typ)
			if err != nil {
				t.Fatal(err)
			}
			want := ir.AsInt(folded.Func(fmt.Sprint("f", i)).Blocks[0].Term().Args[0]).Bits
			if got := ir.NewLayout(spec).Size(parsed); uint64(got) != want {
				t.Errorf("under %q, %s has size %d, want %d", spec, typ, got, want)
			}
		}
	}
}

func TestExtendSharesWhatItLeavesAlone(t *testing.T) {
	m := testkit.Parse(t, "declare void @kept()\ndefine void @f() !a !0 {\n  ret void\n}\n!0 = !{i32 1}\n")
	next, err := m.Extend("define void @f() !a !1 {\n  unreachable\n}\n!1 = !{!0}\n")
	if err != nil {
		t.Fatal(err)
	}
	if diff := ir.Diff(m, next); !slices.Equal(diff.Funcs, []string{"f"}) {
		t.Errorf("the modules differ in %v", diff)
	}
	want := "declare void @kept()\n\ndefine void @f() !a !0 {\n  unreachable\n}\n\n!0 = !{!1}\n!1 = !{i32 1}\n"
	if got := next.String(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAnOperandIsNoAttribute(t *testing.T) {
	const words = ir.Words(`section "cold" gc "align" align 8 "noinline"="a b" memory(argmem: read)`)
	for name, want := range map[string]string{"cold": "", "section": `"cold"`, "align": "8", "noinline": "a b", "memory": "argmem: read", "read": ""} {
		if got, found := words.Value(name); got != want || found != (want != "") {
			t.Errorf("%s is %q, %v; want %q", name, got, found, want)
		}
	}
}
