package record

import (
	"hash/maphash"
	"testing"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

// The releases that the tests use.
const (
	newest = "22"
	older  = "16"
)

func find(t *testing.T, release string) *toolchain.Toolchain {
	t.Helper()
	found, err := toolchain.Find(t.Context(), release)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func optimizer(t *testing.T, release string, recorder Recorder) *Optimizer {
	t.Helper()
	return New(find(t, release), Options{Recorder: recorder})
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

// compiled returns the IR of testdata/traps.cpp.
func compiled(t *testing.T, release string, cflags ...string) *ir.Module {
	t.Helper()
	options := load.Options{Toolchain: func() (*toolchain.Toolchain, error) { return find(t, release), nil }, CFlags: cflags}
	m, err := load.Module(t.Context(), []string{"testdata/traps.cpp"}, options)
	if err == nil {
		err = m.LoadAll()
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}
