package report

import (
	"strings"
	"testing"

	"weighbridge/internal/finding"
)

func TestSeveralFilesShowEachCauseOnce(t *testing.T) {
	in := func(id, file, cause string, size int, misplaced float64) *finding.Finding {
		f := branch(id, finding.Derivable, misplaced)
		f.File, f.Cause, f.Shape, f.FunctionSize, f.Formula = file, cause, "copied branch", size, []string{"a - b", "b"}
		return f
	}
	waived, input, accident := in("waived", "a.ll", "wide", 1, 1), in("input", "a.ll", "own", 1, 1), in("accident", "a.ll", "wide", 2, 1)
	waived.Waived, input.Step, accident.Formula = "it is folded", 0, nil
	r := reportOf(in("heavy", "a.ll", "narrow", 9, 1000), in("large", "a.ll", "wide", 90, 5), in("small", "b.ll", "wide", 8, 1), accident, waived, input)
	wantInOrder(t, text(t, r, TextOptions{}), "Cause narrow", "Cause wide")

	r.Engine = "" // the files' counts now have no common scale
	got := text(t, r, TextOptions{})
	wantInOrder(t, got, "Cause wide: loop-rotate: wrong claim, copied branch\n3 findings in 2 files", "b.ll: ", "[small]", "a - b : b", "Cause narrow", "[heavy]",
		"1 finding not shown, being inherited, undetermined or waived", "1 finding not shown, being in the files' own weights")
	if strings.Count(got, "derivable as") != 2 {
		t.Errorf("there are more examples than causes:\n%s", got)
	}
	wantInOrder(t, text(t, r, TextOptions{All: true}), "[small]", "[heavy]", "[input]", "[waived]")
	wantInOrder(t, text(t, r, TextOptions{Top: 1}), "[small]", "1 more cause not shown")
}
