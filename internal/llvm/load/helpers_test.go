package load

import (
	"testing"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
)

// The releases that the tests use.
const (
	newest = "22"
	older  = "16"
)

func tryLoad(t *testing.T, release string, options Options, inputs ...string) (*ir.Module, error) {
	t.Helper()
	options.Toolchain = func() (*toolchain.Toolchain, error) { return toolchain.Find(t.Context(), release) }
	return Module(t.Context(), inputs, options)
}

func load(t *testing.T, options Options, inputs ...string) *ir.Module {
	t.Helper()
	m, err := tryLoad(t, newest, options, inputs...)
	if err == nil {
		err = m.LoadAll()
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}
