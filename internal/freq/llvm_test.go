package freq_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/testkit"
)

var corpus = flag.String("corpus", "", "a glob of further modules to compare with opt")

// randomFunction returns a function that exercises every heuristic.
func randomFunction(rng *rand.Rand, name string) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	var s strings.Builder
	n := 3 + rng.IntN(10)
	fmt.Fprintf(&s, "define void @%s(i32 %%x, ptr %%p, double %%d) personality ptr @plain {\n", name)
	for b := range n {
		target := func() string {
			if rng.IntN(5) == 0 {
				return fmt.Sprintf("label %%b%d", 1+rng.IntN(n))
			}
			return fmt.Sprintf("label %%b%d", min(n, b+1+rng.IntN(3)))
		}
		weights := func(arms int) string {
			if rng.IntN(3) > 0 {
				return ""
			}
			text := `, !prof !{!"branch_weights"`
			for range arms {
				text += ", i32 " + pick("0", "1", "3", "2000", "123456789", "-1")
			}
			return text + "}"
		}
		fmt.Fprintf(&s, "b%d:\n call void @%s()\n", b, pick("cold", "plain", "plain", "plain", "plain", "plain", "plain"))
		fmt.Fprintf(&s, " %%v%d = %s\n", b, pick("add i32 %x, 1", "and i32 %x, 4", "and i32 %x, 6", "call i32 @strcmp(ptr %p, ptr %p)"))
		fmt.Fprintf(&s, " %%c%d = %s\n", b, pick(
			fmt.Sprintf("icmp %s i32 %%v%d, %s", pick("eq", "ne", "slt", "sgt", "ult", "sle"), b, pick("0", "1", "-1", "5")),
			"icmp "+pick("eq", "ne", "ult")+" ptr %p, null",
			"fcmp "+pick("oeq", "one", "ueq", "une", "ord", "uno", "olt")+" double %d, 1.0"))
		switch kind := rng.IntN(12); {
		case kind == 0 && b > 0:
			s.WriteString(pick(" unreachable\n", " call void @dies()\n unreachable\n", " ret void\n"))
		case kind == 1:
			fmt.Fprintf(&s, " switch i32 %%x, %s [ i32 1, %s i32 2, %s ]%s\n", target(), target(), target(), weights(3))
		case kind == 2:
			fmt.Fprintf(&s, " invoke void @plain() to %s unwind label %%pad%d%s\n", target(), b, weights(2))
			fmt.Fprintf(&s, "pad%d:\n landingpad i32 cleanup\n br %s\n", b, target())
		case kind < 5:
			fmt.Fprintf(&s, " br %s\n", target())
		default:
			fmt.Fprintf(&s, " br i1 %%c%d, %s, %s%s\n", b, target(), target(), weights(2))
		}
	}
	fmt.Fprintf(&s, "b%d:\n ret void\n}\n", n)
	return s.String()
}

const prelude = `
declare void @plain()
declare void @cold() cold
declare void @dies() noreturn
declare i32 @strcmp(ptr, ptr)

define void @"resets its counter"(i1 %go) {
  br label %head
head:
  %n = phi i32 [ 0, %0 ], [ %kept, %latch ]
  %next = add i32 %n, 1
  %full = icmp sge i32 %next, 10
  br i1 %full, label %reset, label %latch
reset:
  br label %latch
latch:
  %kept = phi i32 [ %next, %head ], [ 0, %reset ]
  br i1 %go, label %head, label %1
1:
  ret void
}

define void @funclets() personality ptr @plain {
  invoke void @plain() to label %"done$" unwind label %dispatch
dispatch:
  %outer = catchswitch within none [label %first, label %second] unwind label %cleanup
first:
  %one = catchpad within %outer []
  catchret from %one to label %"done$"
second:
  %two = catchpad within %outer []
  unreachable
cleanup:
  %last = cleanuppad within none []
  cleanupret from %last unwind to caller
done$:
  ret void
}
`

// printedByLLVM returns the output of a printing pass, one piece for each definition.
func printedByLLVM(t *testing.T, path, pass string) []string {
	out, err := exec.CommandContext(t.Context(), testkit.Tool(t, "opt"), "-disable-output", "-passes="+pass, path).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.Split(string(out), "Printing analysis ")[1:]
}

func definitions(m *ir.Module) (funcs []*ir.Function) {
	for _, f := range m.Funcs() {
		if f.Defined {
			funcs = append(funcs, f)
		}
	}
	return funcs
}

var frequencyLine = regexp.MustCompile(`(?m)^( - .*: float = )(\S+), int = (\d+)`)

// sameFrequencies allows for the last printed digit, and for LLVM's hottest block being 2^54-1.
func sameFrequencies(ours, theirs []string) bool {
	number := func(text string) float64 {
		x, _ := strconv.ParseFloat(text, 64)
		return x
	}
	return ours[1] == theirs[1] && (ours[3] == theirs[3] || ours[3] == "18014398509481984" && theirs[3] == "18014398509481983") &&
		(ours[2] == theirs[2] || number(theirs[2]) < 1e-12 && math.Abs(number(ours[2])-number(theirs[2])) <= 1e-3*number(theirs[2])+1e-19)
}

func compareWithLLVM(t *testing.T, path string) {
	m := testkit.Module(t, path)
	probabilities, frequencies := printedByLLVM(t, path, "print<branch-prob>"), printedByLLVM(t, path, "print<block-freq>")
	edges, blocks := 0, 0
	for i, f := range definitions(m) {
		p := freq.Branches(m, f)
		theirs := strings.Split("Printing analysis "+probabilities[i], "\n")
		for k, line := range strings.Split(p.String(), "\n") {
			if line != theirs[k] {
				t.Errorf("@%s:\n got %s\nwant %s", f.Name, line, theirs[k])
			}
		}
		edges += len(theirs) - 3
		if g := cfg.New(f); g.Loops(g.Dominators()).Irreducible {
			continue
		}
		want := frequencyLine.FindAllStringSubmatch(frequencies[i], -1)
		for k, got := range frequencyLine.FindAllStringSubmatch(p.Blocks(freq.Current).String(), -1) {
			if blocks++; !sameFrequencies(got, want[k]) {
				t.Errorf("@%s:\n got %s\nwant %s", f.Name, got[0], want[k][0])
			}
		}
	}
	if t.Logf("%s: compared %d edges and %d blocks", filepath.Base(path), edges, blocks); edges == 0 || blocks == 0 {
		t.Error("nothing was compared")
	}
}

func TestRandomFunctionsAgreeWithLLVM(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var text strings.Builder
	text.WriteString(prelude)
	for i := range 2000 {
		text.WriteString(randomFunction(rng, fmt.Sprint("f", i)))
	}
	compareWithLLVM(t, testkit.WriteFile(t, "random.ll", text.String()))
}

func TestProgramsAgreeWithLLVM(t *testing.T) {
	paths, _ := filepath.Glob(*corpus)
	for _, path := range append(paths, testkit.Csmith(t, 7)) {
		compareWithLLVM(t, path)
	}
}
