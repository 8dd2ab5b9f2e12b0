package interp

import (
	"path/filepath"
	"strings"
	"testing"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/enginetest"
	"weighbridge/internal/testkit"
)

func TestProgramsAgreeWithCompiledCode(t *testing.T) {
	sources, err := filepath.Glob("testdata/programs/*.c")
	if err != nil || len(sources) == 0 {
		t.Fatalf("no programs: %v", err)
	}
	for _, source := range sources {
		for _, level := range []string{"-O0", "-O3"} {
			t.Run(strings.TrimSuffix(filepath.Base(source), ".c")+level, func(t *testing.T) {
				enginetest.AgreesWithTruth(t, New(engine.Options{}), enginetest.Compile(t, testkit.Tool(t, "clang"), source, level))
			})
		}
	}
}

func TestRealPrograms(t *testing.T) {
	for _, name := range []string{"images.c", "duktape.c"} {
		enginetest.AgreesWithClaims(t, New(engine.Options{}), testkit.Module(t, testkit.Program(t, name)))
	}
}
