package ir_test

import (
	"testing"

	"weighbridge/internal/testkit"
)

// BenchmarkLoad parses bodies alone, which is what each step of a pipeline costs.
func BenchmarkLoad(b *testing.B) {
	text := testkit.ReadFile(b, testkit.Csmith(b, 2))
	funcs := testkit.Parse(b, text).Funcs()
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		for _, f := range funcs {
			if err := f.Unloaded().Load(); err != nil {
				b.Fatal(err)
			}
		}
	}
}
