package job

import (
	"errors"
	"strings"
	"testing"

	"weighbridge/internal/bug"
	"weighbridge/internal/check"
	"weighbridge/internal/llvm/lit"
	"weighbridge/internal/testkit"
)

func TestAPanicInOneFileIsAnErrorBesideTheOthersFindings(t *testing.T) {
	j, err := New(Options{LLVM: &LLVM{Opt: "opt-22"}, Settings: Settings{Tolerance: check.DefaultTolerance}})
	if err != nil {
		t.Fatal(err)
	}
	s := &suite{job: j, pipeline: "loop-rotate", replayers: map[string]*replayer{}, tests: map[string]bool{}}
	s.files = append(s.files, suiteFile{name: "odd.ll", commands: func() []command {
		var helpers bug.Group
		helpers.Go(func() error { panic("oops") })
		return []command{{skip: skipFor("unreachable", helpers.Wait())}}
	}})
	faulty := testkit.WriteFile(t, "faulty.ll", testkit.ReadFile(t, "testdata/cases/loop-rotate-multi-exit.ll"))
	if err := s.addTests(t.Context(), faulty, lit.Roots{}); err != nil {
		t.Fatal(err)
	}
	report, err := s.check(t.Context())
	if !errors.As(err, new(*bug.Panic)) || !strings.HasPrefix(err.Error(), "odd.ll: internal error") {
		t.Errorf("the error is %v", err)
	}
	if len(report.Findings) == 0 || len(report.Files.Skipped) != 1 || report.Files.Skipped[0].File != "odd.ll" {
		t.Errorf("%d findings, and the files %+v", len(report.Findings), report.Files)
	}
}
