package reduce

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/enginetest"
	"weighbridge/internal/engine/native"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

// miscompiler is a pass that takes signed remainders for unsigned ones.
type miscompiler struct{}

func (miscompiler) Version() string { return "LLVM 0" }

func (miscompiler) Optimize(_ context.Context, m *ir.Module, _ string) (*ir.Module, error) {
	return ir.Parse(m.File, strings.ReplaceAll(m.String(), "srem", "urem"))
}

func (o miscompiler) Record(ctx context.Context, m *ir.Module, request step.Request) (*ir.Module, error) {
	after, err := o.Optimize(ctx, m, "")
	if err != nil {
		return nil, err
	}
	tell := request.Step
	request.Step = func(s *step.Step) error {
		s.Pass, s.Pipeline = "unsign", "unsign"
		return tell(s)
	}
	return step.Given{After: after}.Record(ctx, m, request)
}

// passesLit runs a test's RUN lines with a command in place of opt, which reads and writes IR.
func passesLit(t *testing.T, test, opt string) bool {
	t.Helper()
	words := strings.NewReplacer("opt -passes=unsign -S %s -o", opt+" < "+test+" >", "lli", testkit.Tool(t, "lli"), "%s", test, "%t", filepath.Join(t.TempDir(), "t"))
	for line := range strings.Lines(testkit.ReadFile(t, test)) {
		if command, found := strings.CutPrefix(line, "; RUN: "); found && exec.CommandContext(t.Context(), "sh", "-c", words.Replace(command)).Run() != nil {
			return false
		}
	}
	return true
}

func TestAMiscompileReduces(t *testing.T) {
	options := optionsFor(t, "unsign")
	llvm, err := toolchain.Find(t.Context(), testkit.Tool(t, "opt"))
	if err != nil {
		t.Fatal(err)
	}
	options.Check.Optimizer, options.SecondEngine = miscompiler{}, native.New(llvm, engine.Options{})
	defer options.SecondEngine.Close()
	source := testkit.WriteFile(t, "days.c", `#include <stdio.h>
		static int weekday(int day) { return (day % 7 + 7) % 7; }
		int main(void) {
			int sundays = 0;
			for (int day = 20; day > -20; day--)
				if (weekday(day) == 0) printf("%d: %d\n", ++sundays, day);
			return 1;
		}`)
	result, dir := reduced(t, testkit.Module(t, enginetest.Compile(t, testkit.Tool(t, "clang"), source)), options)
	report := string(result.Files[ReportFile])
	if result.Finding.Kind != finding.Behavior || 3*result.Instructions > 2*result.From || len(result.Notes) > 0 || !strings.Contains(report, "urem") {
		t.Errorf("from %d to %d instructions:\n%s", result.From, result.Instructions, report)
	}
	before, after := testkit.Truth(t, filepath.Join(dir, BeforeFile)), testkit.Truth(t, filepath.Join(dir, AfterFile))
	if before.Status == after.Status && before.Stdout == after.Stdout {
		t.Errorf("before.ll and after.ll do the same:\n%s", report)
	}
	if test := filepath.Join(dir, TestFile); passesLit(t, test, "sed s/srem/urem/g") || !passesLit(t, test, "cat") {
		t.Errorf("the test does not tell the pass from a right one:\n%s", result.Files[TestFile])
	}
}

func TestTheLitTestTellsTwoFailingStatusesApart(t *testing.T) {
	e := &bugReport{reproducer: &reproducer{finding: &finding.Finding{Kind: finding.Behavior}}, opt: []string{"opt", "-passes=unsign", "-S"}, beforeText: "define i32 @main() {\n  ret i32 41\n}\n"}
	if test := testkit.WriteFile(t, TestFile, e.litTest()); passesLit(t, test, "sed s/41/42/") || !passesLit(t, test, "cat") {
		t.Errorf("the test is:\n%s", e.litTest())
	}
}

func TestAChangeThatRestsOnOverflowIsNoted(t *testing.T) {
	result, _ := reduced(t, testkit.Parse(t, `
@most = global i32 2147483647
define i32 @main() {
  %x = load i32, ptr @most
  %next = add nsw i32 %x, 1
  %grew = icmp sgt i32 %next, %x
  %status = zext i1 %grew to i32
  ret i32 %status
}`), optionsFor(t, "instcombine"))
	if report := string(result.Files[ReportFile]); result.Finding.Kind != finding.Behavior || !strings.Contains(report, "the pass may be right") {
		t.Errorf("the report is:\n%s", report)
	}
}
