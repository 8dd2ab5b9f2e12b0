package verify_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/testkit"
)

var mutants = flag.Int("mutants", 200, "how many broken modules to compare with opt")

func sound(t *testing.T) string { return testkit.ReadFile(t, "internal/ir/verify/testdata/sound.ll") }

func check(text string) error {
	m, err := ir.Parse("in.ll", text)
	if err != nil {
		return err
	}
	return verify.Module(m)
}

// llvmFault returns what opt has against a module, or "".
func llvmFault(t *testing.T, text string) string {
	opt := exec.CommandContext(t.Context(), testkit.Tool(t, "opt"), "-passes=verify", "-disable-output")
	opt.Stdin = strings.NewReader(text)
	if out, err := opt.CombinedOutput(); err != nil {
		return fmt.Sprint(string(out), err)
	}
	return ""
}

func TestEachFaultIsNamed(t *testing.T) {
	for _, c := range []struct{ old, edited, want string }{
		{"[ %start, %entry ], ", "", "in.ll:16: in @loops, block %head: the phi lacks a value for an edge from %entry"},
		{"[ %more, %other ]", "[ %more, %other ], [ 1, %entry ]", "%entry, which is not a predecessor"},
		{"[ %wide, %head ], ", "[ %sum, %head ], ", "two different values for %head"},
		{"add i64 %sum, %step", "add i64 %sum, %more", "%more, defined in %other, does not dominate"},
		{"add nsw i32 %i", "add nsw i32 %next", "%next, defined in %latch, does not dominate"},
		{"%kind, %seen", "%kind, %first", "%first, defined in %entry, does not dominate"},
		{"i32 3, label %done", "i32 2, label %done", "two cases for 2"},
		{"label %done, label %rethrow", "label %done, label %entry", "nothing may branch to the entry"},
		{"label %done, label %rethrow", "label %done, label %pad", "not by unwinding"},
		{"%done unwind label %pad", "%done unwind label %rethrow", "does not begin with a landingpad"},
		{" personality ptr @personality", "", "needs a function with a personality"},
		{" cleanup", "", "needs a clause or cleanup"},
		{"ret i32 %picked", "ret void", "ret returns void from a function that returns i32"},
		{"@printf(ptr @text, i32 %i)", "@printf()", "0 arguments do not suit"},
		{"ptr @table,", "ptr @tabel,", "@tabel is neither defined nor declared"},
		{"ptr @shapes", "ptr blockaddress(@shapes, %gone)", "names no block"},
		{"%pair, align 8", "%pair, align 3", "not a power of two"},
		{"sext i32", "trunc i32", "trunc cannot convert i32 to i64"},
		{"fadd double", "add double", "add needs integers"},
		{", i32 3, i32 4}\n!2", ", i32 3}\n!2", "the number of branch weights is 1, but this br needs 2"},
		{"%n, 1\n", "%n, 2\n", "has no member 2"},
		{"%printed = call", "%printed = musttail call", "must be followed by ret"},
	} {
		text := strings.Replace(sound(t), c.old, c.edited, 1)
		if err := check(text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q for %q: got %v, want %q", c.edited, c.old, err, c.want)
		}
		if llvmFault(t, text) == "" {
			t.Errorf("opt accepts %q for %q", c.edited, c.old)
		}
	}
}

func TestEveryFaultIsReported(t *testing.T) {
	text := strings.NewReplacer("@table,", "@a,", "ptr @text", "ptr @b", "@risky(i32 %n)", "@c(i32 %n)").Replace(sound(t))
	var faults verify.Faults
	if !errors.As(check(text), &faults) {
		t.Fatal("no faults")
	}
	var got []string
	for _, f := range faults {
		got = append(got, fmt.Sprint(f.Symbol, f.Block, ":", f.Line))
	}
	if want := []string{"loops%entry:13", "loops%other:23", "throws%entry:43"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBadEditsAreCaught(t *testing.T) {
	for want, edit := range map[string]func(f *ir.Function){
		"is not in the function":       func(f *ir.Function) { f.Blocks[0].RemoveIf(func(in *ir.Instr) bool { return in.Name == "start" }) },
		"a block that is not in":       func(f *ir.Function) { f.Blocks = f.Blocks[:len(f.Blocks)-1] },
		"does not end in a terminator": func(f *ir.Function) { f.Blocks[0].Instrs = f.Blocks[0].Instrs[:2] },
		"the block is empty":           func(f *ir.Function) { f.Blocks[4].Instrs = nil },
		"br cannot have 0 operands":    func(f *ir.Function) { f.Blocks[0].Term().Args = nil },
		"but br needs i1":              func(f *ir.Function) { f.Blocks[0].Term().Args[0] = f.Params[0] },
	} {
		m := testkit.Parse(t, sound(t))
		f := m.Func("loops").Clone()
		edit(f)
		f.Renumber()
		if err := verify.Function(m, f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatLLVMAcceptsPasses(t *testing.T) {
	texts := []string{
		sound(t),
		"define i32 @f(i32 %x) {\n %y = call i32 @llvm.abs.i32(i32 %x, i1 false)\n ret i32 %y\n}",
		"define i32* @f(i8* %p) {\n ret i8* %p\n}",
		"declare void @g(i64)\ndefine void @f() {\n call void @g(i8 1)\n ret void\n}",
		"define void @f() {\n ret void\ndead:\n %p = phi i32\n br label %end\nend:\n ret void\n}",
	}
	for _, text := range texts {
		if fault, err := llvmFault(t, text), check(text); fault != "" || err != nil {
			t.Errorf("%s\nopt: %s\nours: %v", text, fault, err)
		}
	}
	if err := verify.Module(testkit.Module(t, testkit.Csmith(t, 7))); err != nil {
		t.Error(err)
	}
}

// mutate deletes, moves or repeats a line of a body, or swaps one of its words for another of the same kind.
func mutate(rng *rand.Rand, text string) string {
	lines := strings.Split(text, "\n")
	at := rng.IntN(len(lines))
	for !strings.HasPrefix(lines[at], "  ") {
		at = rng.IntN(len(lines))
	}
	kinds := []string{`%[a-z]+`, `%[a-z]+`, `label %[a-z]+`, `\b(i\d+|ptr|double)\b`, `@[a-z]+`, `!\d`, ` \d\b`, `= (add|fadd|[sz]ext|trunc|bitcast|sitofp)`}
	switch choice := rng.IntN(len(kinds) + 3); choice {
	case len(kinds):
		lines = slices.Delete(lines, at, at+1)
	case len(kinds) + 1:
		lines[at], lines[at-1] = lines[at-1], lines[at]
	case len(kinds) + 2:
		line := lines[at]
		lines = slices.Insert(slices.Delete(lines, at, at+1), max(0, min(at+rng.IntN(11)-5, len(lines)-1)), line)
	default:
		word := regexp.MustCompile(kinds[choice])
		places := word.FindAllStringIndex(lines[at], -1)
		if places == nil {
			return mutate(rng, text)
		}
		others := word.FindAllString(strings.Join(lines[max(0, at-12):min(at+12, len(lines))], "\n"), -1)
		place := places[rng.IntN(len(places))]
		lines[at] = lines[at][:place[0]] + others[rng.IntN(len(others))] + lines[at][place[1]:]
	}
	return strings.Join(lines, "\n")
}

func TestMutantsAreJudgedAsByLLVM(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	original, accepted := sound(t), 0
	for range *mutants {
		text := mutate(rng, original)
		fault, err := llvmFault(t, text), check(text)
		if strings.HasPrefix(fault, "expected either branch_weights or VP") {
			continue // LLVM 14 accepts any kind of !prof on an instruction
		}
		if (fault == "") != (err == nil) {
			lines := strings.Split(text, "\n")
			t.Errorf("new lines: %q\nopt: %s\nours: %v", slices.DeleteFunc(lines, func(l string) bool { return strings.Contains(original, l+"\n") }), fault, err)
		}
		if err == nil {
			accepted++
		}
	}
	if accepted == 0 || accepted == *mutants {
		t.Errorf("%d of %d mutants are sound; the comparison needs both kinds", accepted, *mutants)
	}
}
