package llvm

import (
	"hash/maphash"
	"strings"
	"testing"

	"weighbridge/internal/ir"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

// The releases that the tests use.
const (
	newest = "22"
	older  = "16"
)

func find(t *testing.T, release string) *Toolchain {
	t.Helper()
	found, err := Find(t.Context(), release)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func optimizer(t *testing.T, release string, recorder Recorder) *Optimizer {
	t.Helper()
	return NewOptimizer(find(t, release), Options{Recorder: recorder})
}

func tryLoad(t *testing.T, release string, options LoadOptions, inputs ...string) (*ir.Module, error) {
	t.Helper()
	options.Toolchain = func() (*Toolchain, error) { return Find(t.Context(), release) }
	return Load(t.Context(), inputs, options)
}

func load(t *testing.T, release string, options LoadOptions, inputs ...string) *ir.Module {
	t.Helper()
	m, err := tryLoad(t, release, options, inputs...)
	if err == nil {
		err = m.LoadAll()
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func sample(t *testing.T, name string) *ir.Module {
	t.Helper()
	return testkit.Module(t, "testdata/cases/"+name+".ll")
}

// record returns a pipeline's steps and its last module. It checks what holds for every step.
func record(t *testing.T, o *Optimizer, m *ir.Module, request step.Request) ([]*step.Step, *ir.Module) {
	t.Helper()
	var steps []*step.Step
	var latest *ir.Module
	request.Start = func(m *ir.Module) error {
		latest = m
		return m.LoadAll()
	}
	request.Step = func(s *step.Step) error {
		if steps = append(steps, s); s.Index != len(steps) || s.Before != latest {
			t.Errorf("step %d (%s) does not follow the one before", s.Index, s.Pass)
		}
		latest = s.After
		return s.After.LoadAll()
	}
	last, err := o.Record(t.Context(), m, request)
	if err != nil {
		t.Fatal(err)
	}
	return steps, last
}

var contentSeed = maphash.MakeSeed()

// contents identifies each symbol's text, whatever numbers its metadata and attribute groups have.
func contents(m *ir.Module) map[string]uint64 {
	d := splitDump(m.String())
	c := &comparison{differ: &differ{seed: contentSeed}, dump: d, contents: map[int]nodeContent{}}
	hashes := map[string]uint64{}
	for _, e := range d.entities {
		hashes[e.name] = c.content(e.text, c.node).hash
	}
	return hashes
}

// run runs a module under the lli of a release, which verifies it first, and returns its output.
func run(t *testing.T, release string, m *ir.Module) string {
	t.Helper()
	return testkit.Run(t, "lli-"+release, "-O0", "--dlopen=libstdc++.so.6", testkit.WriteFile(t, "module.ll", m.String()))
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}
