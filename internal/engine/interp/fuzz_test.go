package interp

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/enginetest"
	"weighbridge/internal/ir"
	"weighbridge/internal/testkit"
)

// FuzzRun checks that whatever parses ends in an orderly way, and the same way twice.
func FuzzRun(f *testing.F) {
	for _, c := range testkit.Cases(f) {
		f.Add(testkit.ReadFile(f, c.Path))
	}
	for _, trap := range traps {
		f.Add(mainWith(trap.body))
	}
	for _, body := range append(undefinedUses, harmless...) {
		f.Add(mainWith(body))
	}
	for _, name := range []string{"enginetest/testdata/sites.ll", "enginetest/testdata/process.ll", "interp/testdata/forms.ll", "interp/testdata/typed.ll"} {
		f.Add(testkit.ReadFile(f, "internal/engine/"+name))
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ir.Parse("fuzz.ll", text)
		if err != nil {
			return
		}
		for _, strict := range []bool{false, true} {
			e := New(engine.Options{MaxSteps: 20000, MemoryLimit: 1 << 22, Timeout: 5 * time.Second, Jobs: 1, Strict: strict})
			results := enginetest.Results(t, e, m, m)
			if err := results[0].Err; errors.Is(err, errInternal) || errors.Is(err, engine.ErrTimeout) {
				t.Fatal(err)
			}
			if results[1].Elapsed = results[0].Elapsed; !reflect.DeepEqual(results[0], results[1]) {
				t.Fatalf("two runs differ:\n%v\n%v", results[0], results[1])
			}
		}
	})
}
