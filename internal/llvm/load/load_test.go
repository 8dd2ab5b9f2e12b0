package load

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

const small = "\ndefine void @f() {\n  ret void\n}\n"

// bodies returns a module's text from its first function on, which leaves out its name.
func bodies(m *ir.Module) string {
	_, text, _ := strings.Cut(m.String(), "\ndefine ")
	return text
}

func TestOneTextFileNeedsNoLLVM(t *testing.T) {
	none := Options{Toolchain: func() (*toolchain.Toolchain, error) { return nil, errors.New("none installed") }, Stdin: strings.NewReader(small)}
	for _, input := range []string{"-", testkit.WriteFile(t, "A B.LL", small), testkit.WriteFile(t, "bug.md", "See:\n```llvm"+small+"```\n")} {
		if m, err := Module(t.Context(), []string{input}, none); err != nil || m.Func("f") == nil {
			t.Errorf("%s: %v", input, err)
		}
	}
	_, err := Module(t.Context(), []string{"testdata/count.c"}, none)
	testkit.WantError(t, err, "compiling testdata/count.c takes LLVM's clang: none installed")
}

func TestSourcesAsPeopleHaveThem(t *testing.T) {
	text := testkit.ReadFile(t, "internal/llvm/load/testdata/count.c")
	want := bodies(load(t, Options{}, "testdata/count.c"))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`#include "beside.h"` + "\n")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := os.WriteFile("beside.h", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"my prog.C": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), "-dash.c": text, "@at.c": text, "wide.c": wide,
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := bodies(load(t, Options{}, name)); got != want {
			t.Errorf("%s gives another module", name)
		}
	}
}

func TestSourcesAreReadyToOptimise(t *testing.T) {
	text := load(t, Options{CFlags: []string{"-O0"}}, "testdata/count.c").String() + load(t, Options{}, "testdata/count.c").String()
	for _, unwanted := range []string{"optnone", "alloca", "call i64 @llvm.expect"} {
		if strings.Contains(text, unwanted) {
			t.Errorf("the IR has %s", unwanted)
		}
	}
	if !strings.Contains(text, "for.body:") {
		t.Error("the IR has lost its names")
	}
}

func TestLinkingEveryKindOfInput(t *testing.T) {
	bitcode := testkit.Run(t, "opt-22", "-o", "-", testkit.WriteFile(t, "one.ll", "define i32 @one() { ret i32 1 }"))
	two := testkit.WriteFile(t, "two.CXX", `extern "C" int two() { return 2; }`)
	main := testkit.WriteFile(t, "main.c", `int printf(const char *, ...), one(void), two(void), three(void);
		int main(void) { printf("%d", one() + two() + three()); }`)
	options := Options{Stdin: strings.NewReader("define i32 @three() { ret i32 3 }")}
	if got := testkit.Lli(t, newest, load(t, options, main, testkit.WriteFile(t, "one.o", bitcode), two, "-")); got != "6" {
		t.Errorf("got %q", got)
	}
	_, err := tryLoad(t, newest, Options{}, two, two)
	testkit.WantError(t, err, "cannot link the inputs", "'two'", "multiply defined")
}

func TestBadInputs(t *testing.T) {
	newer := testkit.Run(t, "opt-22", "-o", "-", testkit.WriteFile(t, "new.ll", "declare void @f(ptr captures(none))"))
	for want, input := range map[string]string{
		"no such file":             "missing.c",
		"is a directory":           t.TempDir(),
		"bad.c:1:25: error":        testkit.WriteFile(t, "bad.c", "int main(void) { return x; }"),
		"bare.c: this is not text": testkit.WriteFile(t, "bare.c", "i\x00n\x00t\x00"),
		"a.out: this is not text":  testkit.WriteFile(t, "a.out", "\x7fELF\x00\x00"),
		"too new for LLVM 16":      testkit.WriteFile(t, "new.bc", newer),
		"rejected the module":      testkit.WriteFile(t, "cut.bc", newer[:100]),
	} {
		_, err := tryLoad(t, older, Options{}, input)
		testkit.WantError(t, err, want)
	}
}

func TestOptnoneGetsAWarning(t *testing.T) {
	warning := ""
	input := testkit.WriteFile(t, "O0.ll", testkit.Run(t, "clang-22", "-S", "-emit-llvm", "-o", "-", "testdata/count.c"))
	load(t, Options{Warn: func(message string) { warning += message }}, input)
	if !strings.Contains(warning, "@main and 2 more are marked optnone") {
		t.Errorf("got %q", warning)
	}
}

func TestClangsProfiles(t *testing.T) {
	// instrumented builds and runs the program, under another path than Load will be given.
	instrumented := func(flags ...string) (raw string) {
		dir := t.TempDir()
		program, raw := filepath.Join(dir, "count"), filepath.Join(dir, "count.profraw")
		testkit.Run(t, "clang-22", append(flags, testkit.Path(t, "internal/llvm/load/testdata/count.c"), "-o", program)...)
		testkit.Run(t, "env", "LLVM_PROFILE_FILE="+raw, program)
		return raw
	}
	frontEnd, irLevel := filepath.Join(t.TempDir(), "count.profdata"), instrumented("-O2", "-fprofile-generate")
	testkit.Run(t, "llvm-profdata-22", "merge", "-o", frontEnd, instrumented("-fprofile-instr-generate"))
	plain := testkit.WriteFile(t, "count.ll",
		testkit.Run(t, "clang-22", "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-", "testdata/count.c"))
	for _, c := range []struct {
		input   string
		options Options
		want    []uint64
	}{
		{"testdata/count.c", Options{Profile: frontEnd}, []uint64{8, 64}}, // clang adds 1
		{"testdata/count.c", Options{Profile: irLevel, CFlags: []string{"-g"}}, []uint64{7, 63}},
		{"testdata/count.c", Options{CFlags: []string{"-fprofile-use=" + instrumented("-fprofile-generate")}}, []uint64{7, 63}},
		{plain, Options{Profile: irLevel}, []uint64{7, 63}},
	} {
		c.options.Warn = func(message string) { t.Errorf("%+v: %s", c.options, message) }
		m := load(t, c.options, c.input)
		if got := lastClaim(m.Func("visit")); !slices.Equal(got, c.want) || !strings.Contains(m.String(), "ProfileSummary") {
			t.Errorf("%+v: got weights %v, or no summary", c.options, got)
		}
	}
	_, err := tryLoad(t, newest, Options{Profile: frontEnd}, plain)
	testkit.WantError(t, err, "cannot be applied to the IR")
	_, err = tryLoad(t, newest, Options{Profile: plain}, "testdata/count.c")
	testkit.WantError(t, err, "cannot read the profile")
	_, err = tryLoad(t, newest, Options{}, "testdata/count.c", frontEnd)
	testkit.WantError(t, err, "give it with --profile")
	for _, newer := range []string{frontEnd, irLevel} {
		_, err = tryLoad(t, older, Options{Profile: newer}, "testdata/count.c")
		testkit.WantError(t, err, newer+" comes from another release of LLVM")
	}

	warning := ""
	other := testkit.WriteFile(t, "count.c", "int main(int argc, char **argv) { return argc; }")
	load(t, Options{Profile: irLevel, Warn: func(message string) { warning += message }}, other)
	if !strings.Contains(warning, "no profile") {
		t.Errorf("a stale profile: got %q", warning)
	}
}

func lastClaim(f *ir.Function) []uint64 {
	sites := profile.Sites(f)
	return profile.ClaimOf(sites[len(sites)-1]).Weights
}
