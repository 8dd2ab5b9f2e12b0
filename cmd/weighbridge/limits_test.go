package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"weighbridge/internal/report"
	"weighbridge/internal/testkit"
)

// longChain has a block for each of n tests, all of which run.
func longChain(n int) string {
	var text strings.Builder
	text.WriteString("@g = global i32 0\ndefine i32 @main() {\n  br label %b0\n")
	for i := range n {
		fmt.Fprintf(&text, "b%[1]d:\n  %%v%[1]d = load volatile i32, ptr @g\n  %%c%[1]d = icmp ne i32 %%v%[1]d, 7\n"+
			"  br i1 %%c%[1]d, label %%b%[2]d, label %%out\n", i, i+1)
	}
	fmt.Fprintf(&text, "b%d:\n  ret i32 0\nout:\n  ret i32 1\n}\n", n)
	return text.String()
}

// wideSwitch takes each of n cases once.
func wideSwitch(n int) string {
	var cases, blocks strings.Builder
	for i := range n {
		fmt.Fprintf(&cases, "    i32 %[1]d, label %%c%[1]d\n", i)
		fmt.Fprintf(&blocks, "c%[1]d:\n  store volatile i32 %[1]d, ptr @g\n  br label %%next\n", i)
	}
	return "@g = global i32 0\ndefine i32 @main() {\nentry:\n  br label %loop\nloop:\n  %i = phi i32 [ 0, %entry ], [ %j, %next ]\n" +
		"  switch i32 %i, label %out [\n" + cases.String() + "  ]\n" + blocks.String() +
		"next:\n  %j = add i32 %i, 1\n  br label %loop\nout:\n  ret i32 0\n}\n"
}

func TestHugeFunctionsAreChecked(t *testing.T) {
	for name, c := range map[string]struct {
		text       string
		claim, lie string
		wantSites  int
	}{
		"100,000 blocks": {longChain(100_000), `"function_entry_count", i64 1}`, `"function_entry_count", i64 9}`, 100_001},
		"50,000 cases":   {wideSwitch(50_000), `"branch_weights", i32 1,`, `"branch_weights", i32 99999,`, 2},
	} {
		t.Run(name, func(t *testing.T) {
			measured := testkit.Run(t, "sh", capped(2048, "measure", testkit.WriteFile(t, "huge.ll", c.text), "-o", "-")...)
			before := testkit.WriteFile(t, "before.ll", measured)
			after := testkit.WriteFile(t, "after.ll", strings.Replace(measured, c.claim, c.lie, 1))
			var document report.Document
			output := testkit.Run(t, "weighbridge", "check", before, "--after", after, "--fail-on", "none", "--format", "json")
			if err := json.Unmarshal([]byte(output), &document); err != nil {
				t.Fatal(err)
			}
			if len(document.Findings) != 1 || document.Result.Sites != c.wantSites || document.Result.Off != 1 {
				t.Errorf("%d findings, and the result %+v", len(document.Findings), document.Result)
			}
		})
	}
}

// capped returns the arguments for sh that run weighbridge under `ulimit -v`.
func capped(mebibytes int, args ...string) []string {
	return append([]string{"-c", fmt.Sprintf(`ulimit -v %d && exec weighbridge "$@"`, mebibytes<<10), "sh"}, args...)
}

func TestTooMuchForACapOnMemoryIsRefusedInWords(t *testing.T) {
	t.Parallel()
	chain := testkit.WriteFile(t, "chain.ll", longChain(400_000))
	for want, args := range map[string][]string{
		"--stdin: /dev/zero: larger than 256 MiB": capped(2048, "measure", testkit.Path(t, "examples/drain.ll"), "-o", "-", "--stdin", "/dev/zero"),
		"out of memory: the job needs more than":  capped(1700, "opt", chain),
	} {
		if output, err := exec.CommandContext(t.Context(), "sh", args...).CombinedOutput(); !strings.HasPrefix(string(output), "weighbridge: "+want) {
			t.Errorf("want %s, got %v and:\n%.500s", want, err, output)
		}
	}
}

func TestAnAllocationThatFailsIsToldInWordsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	// With a setting of the user's, nothing watches the heap.
	scratch := t.TempDir()
	command := exec.CommandContext(t.Context(), "sh", capped(1700, "opt", testkit.WriteFile(t, "chain.ll", longChain(400_000)))...)
	command.Env = append(command.Environ(), "GOGC=off", "TMPDIR="+scratch)
	output, _ := command.CombinedOutput()
	want := regexp.MustCompile("^weighbridge: out of memory: the job needs more than .* leaves for it\n$")
	if left, _ := os.ReadDir(scratch); !want.Match(output) || command.ProcessState.ExitCode() != statusTrouble || len(left) > 0 {
		t.Errorf("%v, leaving %v:\n%.500s", command.ProcessState, left, output)
	}
}

func TestInputThatCannotFitIsRefusedBeforeItIsParsed(t *testing.T) {
	t.Parallel()
	command := exec.CommandContext(t.Context(), "sh", capped(2048, "check", "-", "-O2")...)
	line := "; " + strings.Repeat("x", 1<<20-3) + "\n"
	var lines []io.Reader
	for range 250 {
		lines = append(lines, strings.NewReader(line))
	}
	command.Stdin = io.MultiReader(lines...)
	output, _ := command.CombinedOutput()
	want := regexp.MustCompile("^weighbridge: out of memory: reading the 250 MiB of .* that `ulimit -v` leaves for it\n$")
	if !want.Match(output) || command.ProcessState.ExitCode() != statusTrouble {
		t.Errorf("%v:\n%.500s", command.ProcessState, output)
	}
}
