package check_test

import (
	"context"
	"strings"
	"testing"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/measure/runs"
	"weighbridge/internal/testkit"
)

// fickle is an interpreter that changes the output of some of its runs.
type fickle struct {
	engine.Engine
	runs    int
	differs func(run int, edited bool) bool
}

func (f *fickle) Run(ctx context.Context, modules []*ir.Module) ([]engine.Result, error) {
	results, err := f.Engine.Run(ctx, modules)
	for i := range results {
		if f.runs++; f.differs(f.runs, strings.Contains(modules[i].Func("main").String(), "%unused")) {
			results[i].Behavior.OutputHash[0]++
		}
	}
	return results, err
}

func TestAMiscompileMustRepeatAndTheInputMustToo(t *testing.T) {
	for name, c := range map[string]struct {
		differs func(run int, edited bool) bool
		blamed  bool
	}{
		"the step always differs":   {func(_ int, edited bool) bool { return edited }, true},
		"the step differs at first": {func(run int, edited bool) bool { return edited && run < 8 }, false},
		"a clock ticks once":        {func(run int, _ bool) bool { return run > 2 }, false},
		"the input differs later":   {func(run int, edited bool) bool { return edited || run > 7 }, false},
	} {
		source, err := runs.Open(t.Context(), testkit.Module(t, "examples/drain.ll"), &fickle{Engine: interp.New(engine.Options{}), differs: c.differs})
		if err != nil {
			t.Fatal(err)
		}
		options := interpreted(t, "").Options
		options.Optimizer = scripted{edits: [][2]string{{"  br label %poll", "  %unused = add i32 1, 2\n  br label %poll"}}}
		report, err := check.Run(t.Context(), source, options)
		if err != nil {
			t.Fatal(err)
		}
		blamed := len(report.Findings) == 1 && report.Findings[0].Kind == finding.Behavior
		if told := strings.Contains(strings.Join(report.Notes, ""), "does not repeat its output"); blamed != c.blamed || told == c.blamed {
			t.Errorf("%s: the findings are %q, and the notes %q", name, lines(report.Findings), report.Notes)
		}
	}
}

func TestNoPassIsBlamedForTheOrderOfAllocas(t *testing.T) {
	report := mustCheck(t, fromC(t, "testdata/faults/stack-direction.c"), optionsFor(t, "inline", "native", record.Plugin))
	if len(report.Findings) > 0 || !report.Partial || !strings.Contains(strings.Join(report.Notes, ""), "where its allocas lie") {
		t.Errorf("the findings are %q, and the notes %q", lines(report.Findings), report.Notes)
	}
}
