// Package enginetest is the suite that every engine must pass. What an engine
// counts is compared with tools/truth, or with counts that are plain from the IR.
package enginetest

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"testing"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

// Factory makes the engine under test.
type Factory func(t *testing.T, options engine.Options) engine.Engine

// Run runs the suite.
func Run(t *testing.T, newEngine Factory) {
	tests := []struct {
		name string
		run  func(*testing.T, Factory)
	}{
		{"Cases", testCases},
		{"Csmith", testCsmith},
		{"Sites", testSites},
		{"Process", testProcess},
		{"Versions", testVersions},
		{"Probe", testProbe},
		{"LongOutput", testLongOutput},
		{"Failures", testFailures},
		{"Cancel", testCancel},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { test.run(t, newEngine) })
	}
}

// Start returns an engine that is closed when the test ends.
func (newEngine Factory) Start(t *testing.T, options engine.Options) engine.Engine {
	t.Helper()
	e := newEngine(t, options)
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return e
}

// Results runs modules. The call must succeed, though the programs may fail.
func Results(t testing.TB, e engine.Engine, modules ...*ir.Module) []engine.Result {
	t.Helper()
	results, err := e.Run(t.Context(), modules)
	if err != nil {
		t.Fatal(err)
	}
	if len(results) != len(modules) {
		t.Fatalf("got %d results for %d modules", len(results), len(modules))
	}
	return results
}

// Compile returns the path of a source file's IR.
func Compile(t *testing.T, clang, source string, flags ...string) string {
	t.Helper()
	flags = append(flags, "-w", "-S", "-emit-llvm", "-o", "-", source)
	return testkit.WriteFile(t, "program.ll", testkit.Run(t, clang, flags...))
}

// AgreesWithTruth runs a file, and checks the result as WantTruth does.
func AgreesWithTruth(t *testing.T, e engine.Engine, path string) {
	t.Helper()
	WantTruth(t, path, Results(t, e, testkit.Module(t, path))[0])
}

// WantTruth checks the status, output and counts of a file's run against those of tools/truth.
func WantTruth(t *testing.T, path string, result engine.Result, args ...string) {
	t.Helper()
	m, truth := testkit.Module(t, path), testkit.Truth(t, path, args...)
	var output []byte
	for _, r := range truth.Stdout {
		output = append(output, byte(r))
	}
	wantBehavior(t, result, truth.Status, string(output))
	sites := slices.DeleteFunc(sitesOf(m), func(s profile.Site) bool { return s.Kind == profile.IndirectBr })
	if len(sites) != len(truth.Sites) {
		t.Fatalf("the module has %d sites, but truth sees %d", len(sites), len(truth.Sites))
	}
	for i, site := range sites {
		if got, want := result.Counts[site.Func.Name].Of(site), truth.Sites[i].Measured; !slices.Equal(got, want) {
			t.Fatalf("@%s, %s in %%%s: counted %v, want %v", site.Func.Name, site.Kind, site.Block().Name, got, want)
		}
	}
}

func sitesOf(m *ir.Module) (sites []profile.Site) {
	for _, f := range m.Funcs() {
		if f.Defined {
			sites = append(sites, profile.Sites(f)...)
		}
	}
	return sites
}

func wantBehavior(t *testing.T, result engine.Result, status int, output string) {
	t.Helper()
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	if kept := output[:min(len(output), engine.KeptOutput)]; string(result.Output) != kept {
		t.Fatalf("output: %s", firstDifference(string(result.Output), kept))
	}
	if want := (engine.Behavior{Status: status, OutputHash: sha256.Sum256([]byte(output))}); result.Behavior != want {
		t.Fatalf("behavior is %v, want %v", result.Behavior, want)
	}
}

func firstDifference(got, want string) string {
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	around := func(text string) string { return strconv.Quote(text[max(at-80, 0):min(at+40, len(text))]) }
	return "at byte " + strconv.Itoa(at) + "\n got " + around(got) + "\nwant " + around(want)
}

// testCases relies on the cases' own profiles, which are exact.
func testCases(t *testing.T, newEngine Factory) {
	e := newEngine.Start(t, engine.Options{})
	for _, c := range testkit.Cases(t) {
		t.Run(c.Name, func(t *testing.T) { AgreesWithClaims(t, e, testkit.Module(t, c.Path)) })
	}
}

// AgreesWithClaims checks the counts of a module whose profile is exact.
func AgreesWithClaims(t *testing.T, e engine.Engine, m *ir.Module) {
	t.Helper()
	result := Results(t, e, m)[0]
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	for _, site := range sitesOf(m) {
		got, want := result.Counts[site.Func.Name].Of(site), profile.ClaimOf(site).Weights
		if !slices.Equal(got, want) && profile.Sum(got)+profile.Sum(want) > 0 {
			t.Errorf("@%s, %s in %%%s: counted %v, want %v", site.Func.Name, site.Kind, site.Block().Name, got, want)
		}
	}
}

func testCsmith(t *testing.T, newEngine Factory) {
	e := newEngine.Start(t, engine.Options{})
	for _, seed := range []int{2, 7} {
		path := testkit.Csmith(t, seed)
		AgreesWithClaims(t, e, testkit.Module(t, path))
		AgreesWithTruth(t, e, testkit.WriteFile(t, "O3.ll", testkit.Opt(t, path, "default<O3>")))
	}
}
