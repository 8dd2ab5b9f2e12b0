package interp

import (
	"path/filepath"
	"reflect"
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
				path, e := enginetest.Compile(t, testkit.Tool(t, "clang"), source, level), New(engine.Options{})
				m := testkit.Module(t, path)
				result := enginetest.Results(t, e, m)[0]
				enginetest.WantTruth(t, path, result)
				scattered, err := engine.Probe(t.Context(), e, m, 2)
				if err != nil {
					t.Fatal(err)
				}
				for _, again := range scattered {
					if again.Elapsed = result.Elapsed; !reflect.DeepEqual(again, result) {
						t.Errorf("at other addresses: %v, %q", again.Err, again.Output)
					}
				}
			})
		}
	}
}

func TestRealPrograms(t *testing.T) {
	for _, name := range []string{"images.c", "duktape.c"} {
		enginetest.AgreesWithClaims(t, New(engine.Options{}), testkit.Module(t, testkit.Program(t, name)))
	}
}
